profctl(1) "profd"

# NAME

profctl - ask profd what a task will cost on a node, and tell it what tasks have cost

# SYNOPSIS

*profctl* [_OPTION_]... _COMMAND_ [_ARGUMENT_]...

# DESCRIPTION

*profctl* is the client of *profd*(8). A _NODE_ is a node or a class of nodes, and _NODES_ is a
hostlist such as n[01-16],login. A _FILE_ named - is standard input or output.

Values take units: 90m, 1-12:00:00, 4GiB, 10Gbit, 2.4GHz, 300W, 95%. An option that sets a field of
*profd-protocol*(7) may also be given by that field's name, with dashes.

# OPTIONS

These may stand before or after the command. *--* ends all options.

*--json*
	Print the result as JSON.

*--socket* _PATH_
	The daemon's socket.

*--timeout* _T_
	The longest wait for one answer.

*--help*, *--version*
	After a command, *--help* gives its options with their defaults.

# COMMANDS

## Asking

*query* _TASK_ [_NODE_] [*--with* _FIELD_=_VALUE_]...
	Predict time, memory, power and energy. *--with* asks about a node that differs in that
	field. Takes the question options and the job options.

*rank* _TASK_ [_NODES_]
	Order classes of nodes *--by* time, energy or edp, and show the best *--limit* _N_. Classes
	past *--deadline* _T_ or *--max-power* _W_ are left out. *--nodes* stands for _NODES_. Takes
	the question options and the job options.

*convert* _FILE_ [*--from* _NODE_] [*--to* _NODE_] [*--with* _FIELD_=_VALUE_]...
	Move the phases in a JSON file to *--node-count* _N_ other nodes, by *--model* learned or
	classic. Stores nothing.

*power* _NODE_ [*--load* _U_] [*--with* _FIELD_=_VALUE_]...
	Draw a node's power curve, or show what it draws at a load.

*jobs* [*--task* _TASK_] [*--confidence* _P_] [*--watch*]
	Show the running jobs and when they will end.

*report* [_FILE_]... [*--user* _NAME_] [*--confidence* _P_] [*--limit* _N_]
	List what was requested and not used, *--by* task or user, with *--sort* time or memory.
	With files it needs no daemon, and takes the reading options.

## Recording

*observe* _TASK_ [_NODE_] *--duration* _T_ [*--phase* _NAME_=_T_]... [*--replace*]
	Record a run, or with *--replace* put this record in the place of the run with that *--id*.
	Takes the run options and the job options.

*run* *--task* _TASK_ [*--size-of* _PATH_]... [*--mpi* [*--regions*]] [*--spool* _DIR_] _COMMAND_...
	Measure a command and record it. Its input, output, signals and exit status pass through.
	*--size-of* takes the size from files. *--mpi* traces its MPI calls, and *--regions* takes
	phases from MPI_Pcontrol. A run that the daemon does not take waits in _DIR_. Takes
	*--node*, *--id*, *--user*, *--issued-bound-s*, *--issued-bound-bytes*, *--confidence* and
	the job options.

*phase* _NAME_
	Start a phase of the script that *run* measures.

*deliver* [*--spool* _DIR_]
	Send the runs that *run* had to spool.

*ingest* _FILE_...
	Record a run from each job's CLOG or SLOG trace. *--rank* _N_ and *--ranks* _N_ place a
	per-rank file that does not tell them. Takes the run options and the job options.

*follow* _DIR_ [*--give-up* _T_] [*--delete*]
	Stream the traces that appear and grow there. Drop a job that is silent for _T_, and delete
	the per-rank files of one that is recorded. Takes *--task*, *--node*, *--user*, *--id*,
	*--ranks* and the job options, for what a file profd.job beside the traces leaves out.

*import* _FILE_...
	Load runs or nodes from tables, Nextflow traces, Snakemake benchmarks, workload logs,
	Slurm's output or an export. Takes the reading options.

*power meter* [_NODE_] [*--interval* _T_] [*--count* _N_ | *--once*]
	Measure this machine's power and teach its curve. It reads *--source* hwmon or rapl, a
	*--sensor* _FILE_, or a *--command* _PROGRAM_ that ends within *--command-timeout* _T_.
	*--root* _DIR_ holds proc and sys.

## Slurm

*slurm sync* [*--since* _WHEN_] [*--overlap* _T_] [*--state* _FILE_] [*--no-nodes*]
	Load Slurm's nodes, and the jobs that have ended since the bookmark in _FILE_. *--template*
	names their tasks, as in *profd-slurm.conf*(5).

*slurm check*
	Say what is missing or unsafe in the Slurm set-up.

## Tasks

*tasks*
	List the tasks.

*show* _TASK_
	Show the averages and fits of its phases.

*forget* _TASK_ [*--id* _ID_]
	Forget a task and its runs, or one run.

*accuracy* [_TASK_]
	Show how good the daemon's predictions have been.

## Nodes

*node set* _NODES_ [*--class* _NAME_] [*--partitions* _A_,_B_]
	Declare nodes, or change their *--cores*, *--gpus*, *--memory*, *--net*, *--cpu-score* or
	*--mhz*. For power give *--power-curve*, or *--idle* and *--peak*, or *--chips*, *--tdp* and
	*--year*. *--name* stands for _NODES_.

*node probe* [_NODE_] [*--class* _NAME_] [*--cpu-score* _N_ | *--no-benchmark*]
	Describe this machine and register it, or only *--print* the record. *--force* replaces its
	class's score even by a similar one. *--root* _DIR_ holds sys.

*node show* _NODE_
	Show a node or a class.

*node list*
	List the nodes.

*node remove* _NODES_
	Remove nodes. The runs on them still count.

## Without a daemon

*trace* _FILE_
	Summarise a trace.

*backtest* _FILE_... [*--confidence* _P_]
	Score the predictions on a history. Takes the reading options.

## Operating

*status*
	Show the daemon's version and counts.

*metrics*
	Print its figures in Prometheus's text format.

*reload*
	Have it read *profd.conf*(5) again. If the new settings are bad, the old ones stay.

*backup* _FILE_
	Copy the store while the daemon runs.

*export* [_FILE_]
	Write the whole history as JSON Lines, which *import* reads.

*rebuild*
	Purge the log of forgotten and replaced records, and derive the model afresh.

*user erase* _USER_
	Remove a user's tasks and name from the store, for good.

# SHARED OPTIONS

## Job options

*--size* _N_
	The input's size, in any unit that the task keeps to.

*--cores* _N_, *--gpus* _N_, *--node-count* _N_
	What the job is given in all.

*--requested-time* _T_, *--requested-memory* _B_
	Its limits. Memory is per node.

## Question options

*--task* _TASK_, *--node* _NODE_, *--partition* _NAME_
	What runs, and where.

*--confidence* _P_
	How often the bounds are to hold.

*--elapsed* _T_
	How long it has run already.

*--user* _NAME_
	Judge a new task by this user's others.

*--script-hash* _TEXT_
	Stands for the script that it will run. A generic name gets limits only from runs with the
	same one.

*--phases*, *--no-phases*
	Whether to predict each phase too.

## Run options

*--task* _TASK_, *--node* _NODE_, *--user* _NAME_, *--ended-at* _TIME_
	What ran, where, whose it was and when.

*--id* _ID_
	A second record with this id fills in what the first lacks.

*--outcome* ok|timeout|oom|failed|cancelled
	How it ended.

*--recorded-by* scheduler|wrapper
	Who made the record. A scheduler's overrules the others with its id.

*--script-hash* _TEXT_
	Stands for the script that it ran.

*--duration* _T_, *--cpu-time* _T_, *--mpi-time* _T_, *--threads* _N_
	Its time, and the sums over its threads.

*--memory* _B_, *--sent* _B_, *--received* _B_, *--energy* _E_
	Its peak memory, traffic and energy.

*--issued-bound-s* _T_, *--issued-bound-bytes* _B_, *--confidence* _P_
	The bounds that profd gave for it.

*--phases* _JSON_, *--progress* _JSON_
	Those fields of a run, as the protocol has them.

## Reading options

*--map* _FIELD_=_COLUMN_,...
	Where a table keeps a field.

*--set* _FIELD_=_VALUE_, *--without* _FIELD_,...
	Give a value to the rows that have none, or leave fields out.

*--decimal* point|comma, *--dates* dmy|mdy|unix
	How to read numbers and dates where the file does not show it.

*--swf-failures* learn|ignore
	Whether a workload log's failed and cancelled jobs teach.

*--template* _TEXT_
	Names the tasks of Slurm's jobs, as in *profd-slurm.conf*(5).

*--cluster* _NAME_
	The cluster of those jobs, where no column says.

# EXIT STATUS

*0*
	Done.

*1*
	Refused, or bad input.

*2*
	Usage.

*3*
	No prediction yet.

*4*
	The daemon is unreachable or too slow. A write may or may not have been stored.

# ENVIRONMENT

*PROFD_SOCKET*
	The default of *--socket*, in place of /run/profd/profd.sock.

*PROFD_SPOOL*
	The default of *--spool*.

*PROFD_TRACER*
	The library that *run --mpi* preloads, in place of the installed one.

*PROFD_SLURM_CONF*
	A file to read in place of /etc/profd/slurm.conf.

*SLURMD_NODENAME*
	This machine's name as a node, in place of its short host name.

# EXAMPLES

```
profctl node set 'n[01-16]' --class thin --cores 64
profctl observe align n01 --size 2GiB --duration 41m
profctl query align thin --size 6GiB --confidence 99%
```

# SEE ALSO

*profd*(8), *profd-protocol*(7), and the manual that *profd*(8) points to.
