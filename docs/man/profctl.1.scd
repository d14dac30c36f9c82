profctl(1) "profd"

# NAME

profctl - ask profd what a task will cost on a node, and tell it what tasks have cost

# SYNOPSIS

*profctl* [_OPTION_]... _COMMAND_ [_ARGUMENT_]...

# DESCRIPTION

*profctl* is the client of *profd*(8). A _TASK_ names work that recurs, and a run is one execution
of it. A _NODE_ is a node, or a class of nodes with the same hardware. _NODES_ is a hostlist such as
n[01-16],login. A _FILE_ named - is standard input or output.

Most options set a field that *profd-protocol*(7) describes. They may also be spelt as that field,
with dashes: *--requested-s 3600* is *--requested-time 1h*. In tables, control characters in names
are shown as \\xNN.

# OPTIONS

These may stand before or after the command, and all others anywhere after it. *--* ends the
options, for a name that starts with a dash.

*--json*
	Print the daemon's result as one line of JSON.

*--socket* _PATH_
	The daemon's socket. The default is $PROFD_SOCKET, or else /run/profd/profd.sock. On a site
	without profd, commands use a history in your home directory: see *profctl-home*(1).

*--timeout* _T_
	The longest wait for one answer, connecting included. The default is 5 s, but 30 s for
	commands that send files, 0.5 s for *run* and *record*, and an hour for *backup*, *verify*, *export*,
	*rebuild* and
	*user erase*.

*--help*, *--version*
	After a command, *--help* lists its options with their defaults.

# COMMANDS

## Asking

*query* _TASK_ [_NODE_] [*--with* _FIELD_=_VALUE_]...
	Predict time, memory, power and energy, and give the limits that are safe to enforce.
	*--with* asks about a node that differs from _NODE_ in an option of *node set*. Takes the
	query options and the job options.

*explain* _TASK_ [_NODE_] [*--with* _FIELD_=_VALUE_]...
	Answer as *query* does. Then, for time and for memory, list the ten runs
	that weigh most: each one's share of the weight, what it took, and what that became when moved
	to this job's size, node, cores and request. Further lines give the rest of the weight, and
	*--json* has every run. Other users' runs are only counted, unless you may see their jobs.
	A chart gives the chance that the job ends up in each row's range, and up to that row in all.
	It marks the expected value, the bound, the limit and the request. The rows rise by a constant
	factor, except those that end at the limit or the request. Takes the query options and the job
	options.

*rank* _TASK_ [_NODES_]
	Order the classes of nodes *--by* time, energy or edp (energy times time), and show the best
	*--limit* _N_. Classes that would exceed *--deadline* _T_ or *--max-power* _W_ are excluded.
	*--nodes* stands for _NODES_. Exits 3 if no class is left that has the figure. Takes the query
	options and the job options. With *--choose* width,clock it also finds each class's best width
	or clock, and prints the options for *sbatch*. See *profctl-scale*(1).

*scale* _TASK_ [_NODE_]
	Show what each number of cores would cost, and recommend one. See *profctl-scale*(1).

*convert* _FILE_ [*--from* _NODE_] [*--to* _NODE_] [*--with* _FIELD_=_VALUE_]...
	Convert measured phases to *--node-count* _N_ nodes of other hardware, by *--model* learned
	or classic. Stores nothing. _FILE_ is JSON: an array of phases, a run, a prediction, or the
	parameters of the method *convert*. *--from* defaults to the run's or prediction's node.

*power* _NODE_ [*--load* _U_] [*--mhz* _CLOCK_] [*--with* _FIELD_=_VALUE_]...
	Draw a node's power curve, or show its power at one load. *--mhz* is a cap on the clock. The
	column *+/-* is each point's standard deviation.

*jobs* [*--task* _TASK_] [*--confidence* _P_] [*--watch*]
	Show the running jobs, their phases so far, and when they will end.

*report* [_FILE_]...
	Show what jobs held and did not use, as a table, a letter or a page. See *profctl-report*(1).

*advise* [_FILE_]...
	Write limits for Nextflow, Snakemake or sbatch. See *profctl-advise*(1).

## Recording

*observe* _TASK_ [_NODE_] *--duration* _T_ [*--phase* _NAME_=_T_]... [*--replace*]
	Record a run. With *--replace*, this record replaces the run with the same *--id*. Takes the
	run options and the job options.

*run*, *phase*, *deliver*
	Measure a command, mark its phases, and send spooled runs. See *profctl-run*(1).

*ingest*, *follow*
	Record runs from finished or growing MPI traces. See *profctl-trace*(1).

*import* _FILE_...
	Load runs or nodes from files. See *profctl-import*(1).

*slurm sync*, *slurm check*, *slurm eta* [_JOBID_]...
	Load Slurm's nodes and jobs, check its set-up, and say when jobs will start and end.
	See *profctl-slurm*(1).

*power meter* [_NODE_]
	Measure this machine's power. See *profctl-power-meter*(1).

## Tasks

*tasks*
	List the tasks.

*show* _TASK_
	Show the averages and fits of a task's phases.

*forget* _TASK_ [*--id* _ID_]
	Forget a task and its runs, or one run.

*accuracy* [_TASK_]
	Show how good the daemon's predictions have been, in the form of a backtest's report.

## Nodes

*node set* _NODES_ [*--class* _NAME_] [*--partitions* _A_,_B_]
	Declare nodes, or change their *--cores*, *--gpus*, *--memory*, *--net*, *--cpu-score* or
	*--mhz*. For power give *--power-curve*, or *--idle* and *--peak*, or *--chips*, *--tdp* and
	*--year*, and *--gpu-power* for each busy GPU. *--name* stands for _NODES_.

*node probe* [_NODE_]
	Describe this machine and register it. See *profctl-node-probe*(1).

*node show* _NODE_, *node list*
	Show a node or a class, or list all nodes.

*node remove* _NODES_
	Remove nodes. The runs on them still count.

## Without root

*record*, *socket*, *home stop*
	Record runs from a program, find the daemon for it, and stop your own. See *profctl-home*(1).

## Without a daemon

*trace* _FILE_
	Summarise a trace, or export its timeline for a viewer. See *profctl-trace*(1).

*backtest* _FILE_...
	Score the predictions on a history. See *profctl-backtest*(1).

*simulate* _FILE_...
	Show what a head start for short jobs would do to a history's waits. See *profctl-simulate*(1).

## Operating

All but the first two need an admin. Queries are answered while they run.

*status*
	Show the daemon's version and counts, and the state of its relay.

*metrics*
	Print the metrics that *profd*(8) lists.

*reload*
	Have the daemon read *profd.conf*(5) again, and say whether it was good.

*backup* _FILE_
	Copy the store, with every write that was acknowledged before the command began. The file
	appears whole or not at all, with mode 0600. The daemon needs room for a second copy in its
	state directory, and writes wait while it makes that copy. A damaged store is not copied.

*verify* [_FILE_|_DIR_] [*--salvage* _OUT_]
	Check every event against its checksum, and the structure of the file. Name each event that is
	changed, missing or out of place, with its task and id where those can be read, and exit 1 if
	there is any damage. Without a path the running daemon checks its store, and writes wait
	meanwhile. _DIR_ is the state directory of a stopped daemon, and _FILE_ is a backup or an
	events.db. Nothing is changed or created there. *--json* prints the result of the method
	*verify* in *profd-protocol*(7). A store of release 0.1.0 has no checksums, so only what cannot
	be read is found.

	*--salvage* also writes the sound events to a new store _OUT_, which must not exist, and which
	is restored like a backup. It reads past a damaged header, page or frame of the write-ahead log.
	The exit status is then 0 if _OUT_ was written, and *--json* adds *salvaged_events*.

*export* [_FILE_]
	Write the event log as JSON Lines, by default to standard output, for *import* to read. If
	retention, *user erase* or *rebuild* rewrites the log meanwhile, it fails: run it again.

*rebuild*
	Delete the records of forgotten and replaced runs from the log, and learn the model again.
	Writes wait meanwhile. If it fails, the log and the model stay as they were.

*user erase* _USER_
	Delete the tasks _USER_/... from the store for good, and remove the user's name, accounts and
	working directories from their runs of other tasks. Any other working directory goes too if a
	folder in its path has that name. It rewrites the store, and needs room for a copy in the state
	directory and in /var/tmp.

# SHARED OPTIONS

## Job options

*--size* _N_
	The input's size, in any unit, as long as the task always uses the same one.

*--cores* _N_, *--gpus* _N_, *--node-count* _N_
	What the whole job is given.

*--requested-time* _T_, *--requested-memory* _B_
	The limits that its user asked for. Memory is per node.

*--mhz* _CLOCK_
	The clock or cap that it runs at, such as 2GHz. By default it is the node's.

*--partition* _NAME_
	Where it was submitted.

*--submitted-at* _TIME_, *--account* _NAME_, *--work-dir* _PATH_
	When it was submitted, under which account, and in which directory. For *query*, *explain* and
	*rank*, the pause since earlier jobs counts only if *--submitted-at* is given.

*--script-hash* _TEXT_
	Any text that identifies its script.

## Query options

*--task* _TASK_, *--node* _NODE_, *--partition* _NAME_
	What will run, and where.

*--confidence* _P_
	How often the bounds should hold (0.95).

*--elapsed* _T_
	How long the job has run already.

*--user* _NAME_
	Also draw on this user's other tasks, as far as they are alike.

*--phases*, *--no-phases*
	Whether to predict each phase too.

## Run options

*--task* _TASK_, *--node* _NODE_, *--user* _NAME_, *--ended-at* _TIME_
	What ran, where, for whom and when.

*--id* _ID_, *--recorded-by* scheduler|wrapper
	Records with the same task and id are merged into one run, and the scheduler's takes
	precedence.

*--outcome* ok|timeout|oom|failed|cancelled
	How it ended.

*--duration* _T_, *--cpu-time* _T_, *--mpi-time* _T_, *--threads* _N_
	Its time. CPU and MPI time are summed over its threads.

*--memory* _B_, *--sent* _B_, *--received* _B_, *--energy* _E_, *--gpu-time* _T_
	Its peak memory, traffic and energy, and the time that its GPUs were busy, summed over them.

*--issued-bound-s* _T_, *--issued-bound-bytes* _B_, *--confidence* _P_
	The bounds that profd gave for it.

*--phases* _JSON_, *--progress* _JSON_
	Those fields of a run, as JSON.

# UNITS

A plain number is in the unit of its field. It may have separators: 1,500 is 1500.

Durations
	90, 90m, 1h30m, 250ms, 2d, PT1H30M, "1 day, 2:03:04", and Slurm's 30:00 (minutes and seconds),
	01:30:00 and 1-12:00:00.

Bytes and sizes
	4GiB or 4G (binary, as in Slurm), 4GB (decimal).

Link rates
	10Gbit, 10Gbps or 10Gb/s (bits), 1.2GB/s or 1GiB/s (bytes).

Clock, power and energy
	2.4GHz, 300W, 1.2kW, 500kJ, 1.5kWh.

Shares
	0.95 or 95%.

Times
	Unix time, or a date such as 2026-01-31T14:05:00+01:00. A date without a zone is in UTC.

# EXIT STATUS

*0*
	Done.

*1*
	Refused, bad input, or damage that *verify* found.

*2*
	Bad usage.

*3*
	No prediction yet.

*4*
	The daemon is unreachable or too slow. A write may or may not have been stored.

# ENVIRONMENT

*PROFD_SOCKET*
	The default of *--socket*.

*PROFD_HOME*
	The directory of a history of your own, to use in place of the site's daemon.

*SLURMD_NODENAME*
	This machine's name as a node, in place of its short host name.

# EXAMPLES

```
profctl node set 'n[01-16]' --class thin --cores 64 --memory 256G
profctl observe align n01 --size 2GiB --cores 8 --duration 41m
profctl query align thin --size 6GiB --cores 8 --confidence 99%
profctl query align thin --json | profctl convert - --with cores=4
```

# SEE ALSO

*profd*(8), *profd-protocol*(7)
