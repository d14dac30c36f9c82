profctl-import(1) "profd"

# NAME

profctl-import - load runs and nodes from files

# SYNOPSIS

*profctl import* _FILE_... [_OPTION_]...

# DESCRIPTION

*import* reads tables, JSON Lines, Nextflow traces, Snakemake benchmarks, workload logs, profd's own
exports, the output of Slurm's *sacct* and *scontrol*, which *profd-sacct*(7) covers, and the
accounting logs of PBS, Grid Engine and LSF, which *profd-accounting*(7) covers. It tells the format
from the content.

Files are UTF-8, and may be compressed with gzip. - is standard input. A directory stands for all
the files below it that are not hidden, in the order of their names. Rotated copies that follow
their log, as lsb.acct.1 and lsb.acct.2.gz follow lsb.acct, are read before it, highest number
first. Dated ones, such as lsb.acct-20260131, are read before it too, oldest first.

It counts the rows as:

*imported*, *duplicates*
	New, or already known to the daemon.

*skipped*
	Not a finished run: totals, averages, comments, jobs that had not ended, jobs without a run time
	in a log or trace, and a last line that is still being written.

*rejected*
	Bad. The first 100 in a file are reported with their line and column, and the exit status is 1.
	The good rows are still imported.

Recent runs weigh more, so the runs of all files are first sorted by their end, in a temporary file
in $TMPDIR. Runs without a time keep their order. They go first if they come before any run with a
time, and otherwise last. If standard error is a terminal, progress shows from the 5,000th row on.

# OPTIONS

*--map* _FIELD_=_COLUMN_,...
	Where a table keeps a field: see Mapping columns. May be repeated.

*--set* _FIELD_=_VALUE_
	A value for the rows that have none, such as node=n01. May be repeated.

*--without* _FIELD_,...
	Leave these fields out.

*--decimal* point|comma, *--dates* dmy|mdy|unix
	How to read ambiguous numbers and dates.

*--swf-failures* learn|ignore
	Whether to learn from a workload log's failed and cancelled jobs (learn).

*--template* _TEXT_
	Names the tasks of a scheduler's jobs, as in *profd-slurm.conf*(5).

*--cluster* _NAME_
	The cluster of Slurm's jobs, if no column gives it.

*--lsf-memory* _UNIT_/_SCOPE_
	What a plain amount in LSF's rusage[mem=4] means: KB, MB, GB or TB, for each host, task or job
	(MB/host). Either part may stand alone, as in GB or /task.

# IMPORTING AGAIN

Importing a file again, or after it has grown, adds only what is new. So an interrupted import can
be repeated. A run is recognised by:

- its task and *id*, if the row has one, and also its times if other runs share that id;
- its task, *hash* and time of submission, in a Nextflow trace, so a resumed workflow adds only its
  new tasks;
- its task, cluster, job id and restart, in the output of *sacct*;
- its task, job id and start, in an accounting log;
- its 18 fields and the log's *UnixStartTime*, in a workload log;
- otherwise its values, and the number of equal rows before it, so two equal rows are two runs.
  Without *ended_at*, the file's base name counts too.

In the last case, a row becomes a new run if you edit it, or import it with another *--map*, *--set*
or *--without*. To replace a task's runs, run *profctl forget* _TASK_ first.

*submitted_at*, *account*, *partition*, *work_dir*, *mhz* and *gpu_s* play no part in recognising a
run. If stored runs lack them, importing the file again adds them, and counts the rows as duplicates.

## Files that are being written

A last line without a line break is left for the next import if a process has the file open for
writing, or if the file's size is a multiple of 4 KiB, which suggests buffered output. *profctl*
sees only this machine's processes, and unless it is root only your own. It cannot see through a
pipe, so give it the file's name.

If the file has ambiguous values, give *--decimal* and *--dates*, since later rows could otherwise
change how the earlier ones are read.

## Runs that share an id

The tasks of a job array often have one job id. In a table, rows with the same task and id are
different runs if they differ in a field that both have. The run that ended first keeps the id. A
row that only repeats or completes it, or has another *recorded_by*, is a second record of that run.

Across files, and in JSON Lines, one id means one run. If an array is spread over several files,
join them with *cat* and import the result, or map the index too, as in id=job+index.

# TABLES

```
task,node,size,duration_s,cpu_s,peak_memory_bytes,ended_at
align,n01,2e9,41m,5h,11G,2026-01-31 14:05
```

The columns are the fields of a run or a node, as *profd-protocol*(7) lists them. Runs need *task*
and *duration_s* (or *duration*). Nodes need *name* (or *node*) and one more field. Letter case,
spaces and punctuation in a heading do not matter. Other columns are ignored with a warning. Cells
take the units of *profctl*(1), so 30:00 is 30 minutes, and a time without a zone is in UTC.

Two more columns are understood. *started_at* gives *duration_s* from *ended_at*, or the reverse.
*cpu_percent* gives *cpu_s*, where 100 is one busy core. *--map* and *--without* take them too.
A column *cpus* gives *cores* where nothing else does, and is never *cpu_s*.

*submitted_at* may also be headed submit, submitted, submit_time, time_submit or submission_time,
but a time before 1985 under such a heading is left out. *work_dir* may also be headed cwd,
working_dir or working_directory. A column with the field's own name takes precedence. A bad value
in these two or in *account* is left out with a warning, and the row is still imported.

*outcome* also takes schedulers' words, such as COMPLETED, OUT_OF_MEMORY, NODE_FAIL and "CANCELLED
by 1001". A row that is PENDING or RUNNING is skipped, and so is one that was cancelled and has
neither a start nor a duration.

## Mapping columns

Columns that have a field's own name need no entry in *--map*.

duration_s=elapsed
	Names the column of a field. Leave out any comma in its heading.

duration_s=elapsed:ms
	Also gives the unit of its plain numbers. This is required if the heading names another unit
	than the field's, as mem_kb does. With :h, 1:30 is 90 minutes.

task=workflow+step
	Makes a name from up to four columns, joined by colons.

One map can serve several files, of nodes and of runs. It does not apply to JSON or to logs.
With a map, the text of *sacct* is read as a plain table, so steps are not merged into their
jobs. Among several files, that happens only if the map names *task*.

## What is accepted

- Comma, semicolon, tab or | between cells; quotes; any line endings; a byte-order mark.
- Fewer than 100 lines above the header, empty rows, lines of dashes, # comments and repeated
  headers. All are ignored.
- A row named Total, Sum, Average or Mean. It is skipped if it holds that figure of the durations
  above it, and otherwise it is a run.
- An absent value written as an empty cell, NULL, NA, n/a, NaN, None, Unknown, \\N or -. For *task*
  and *name*, only an empty cell is absent. For *requested_s*, UNLIMITED and Partition_Limit are too.
- Numbers such as 1,234.5 and 1.234,5 and 1 234,5.
- Dates such as 2026-01-31, 31.01.2026, 31 Jan 2026 and "Jan 31, 2026", with or without a time and
  an offset; and Unix time in seconds or milliseconds.

## What is rejected

- A row with fewer or more cells than the header, since its values may have shifted.
- A zone's name other than UTC or GMT. Write the offset.
- A time that a spreadsheet has rounded, such as 1.7193E+12.

## Ambiguous values

The other values in the first 10,000 lines or 4 MiB decide how these are read. If they do not, or
contradict each other, the row is rejected, and the message names the option to give.

1,234 or 1.234
	A number such as 12,5 decides. Without one, the decimal mark is a comma in a file with
	semicolons and a point in any other, and a number with the other mark needs *--decimal*.

01/02/2026
	A date such as 31/01/2026 decides, or *--dates* dmy or mdy.

20260131, or a spreadsheet's day number such as 46053
	These are never read as dates, so write 2026-01-31. They are read as Unix times with *--dates*
	unix, or if another time is a plain number above 0 that looks like neither.

A mapped column of memory is in bytes unless its heading or its cells have a unit. If most of its
numbers are below 1 MiB (512 MiB for a node), the file is refused until *--map* gives the unit.
Larger numbers of KiB look like bytes, so remember to give :KiB for those.

# JSON LINES

Each line is a run or a node. Any figure, also of a phase, may be a string with or without a unit.
*submitted_at*, *account* and *work_dir* are read as in a table.

```
{"task":"align","phases":[{"name":"map","duration_s":"40m"}]}
{"name":"n[01-16]","class":"thin","cores":64}
```

# NEXTFLOW TRACES

This is the file that *nextflow run -with-trace* writes, either raw (milliseconds and bytes) or with
units (1 KB is 1,024 bytes). It needs *process* or *name*, *realtime*, and one more of Nextflow's
columns, such as *hash* or *status*. The columns *script* and *env* may span lines, and hold
separators and quotes. A run's fields come from:

*task*
	*process*, or else *name* without its brackets.

*duration_s*, *cpu_s*
	*realtime* and *%cpu*. A task whose *realtime* is 0 is skipped.

*peak_memory_bytes*
	*peak_rss*, or else *rss*.

*node*, *cores*, *requested_s*, *requested_bytes*
	*hostname*, *cpus*, *time* and *memory*.

*ended_at*
	*complete*, or else *submit* and *duration*. Times that are not raw have no zone, and are read
	as local times. Set *TZ* for a trace from elsewhere.

*submitted_at*, *work_dir*
	*submit*, and *workdir* without the hash that names the attempt's own directory.

*size*
	*input_size*, or the column that *--map* size=_COLUMN_ names. *rchar* is not used, since nobody
	knows it before a task runs.

*outcome*
	COMPLETED and CACHED are *ok*, and ABORTED is *cancelled*. FAILED is the first of these that
	fits:

	- *timeout*, if it ran to within 90 s of *time*, and for over half of it.
	- *timeout*, if *exit* is 140, unless it used under half of *time*. That status means SIGUSR2,
	  which Slurm, LSF and Grid Engine send to a Nextflow task at or just before its limit.
	- *oom*, if *exit* is 137.
	- *failed*.

# SNAKEMAKE BENCHMARKS

These are the files of a rule's *benchmark:* directive, as tables or JSON Lines. Only those written
with *--benchmark-extended* name their rule. For the others it is looked up in the workflow's logs,
in .snakemake/log of a directory above the file. If those are gone, or the rule has a *message:*,
give *--set* task=_NAME_. Benchmarks do not say when a job ran, so the runs count in the order of the
arguments. A run's fields come from:

*task*, *cores*, *duration_s*, *cpu_s*
	*rule_name*, *threads*, *s* and *cpu_time*.

*peak_memory_bytes*
	*max_rss*, in MiB. A table's other memory columns, such as *max_pss*, are in MiB too if you map
	them.

*requested_bytes*, *requested_s*
	*mem_mb* and *runtime* in *resources*. *mem_mb* is read as MiB, which is what Slurm is given.

*account*
	*slurm_account* in *resources*, in lower case.

*size*
	The sum of *input_size_mb*, in bytes.

# WORKLOAD LOGS

This is the Standard Workload Format of the Parallel Workloads Archive: comments that start with a
semicolon, and 18 numbers for each job, where -1 is unknown. A job that is recorded in parts counts
once. All logs number their users and executables alike, so give one daemon the logs of only one
cluster. A run's fields come from:

*user*, *task*
	The numbers of the user and the executable: u7 and u7/3, or u7/-1.

*duration_s*, *requested_s*
	The run time, capped at the request; and the requested time, unless it is over a year.

*cores*, *cpu_s*
	The requested processors, or else the allocated ones; and the mean CPU time multiplied by the
	allocated processors.

*peak_memory_bytes*, *requested_bytes*
	Memory per processor, multiplied by the job's processors on one node. If the header lacks
	*MaxProcs* and *MaxNodes*, it is multiplied by all of them.

*account*
	The number of the group: g2.

*submitted_at*, *ended_at*
	*UnixStartTime* plus the submit time; and that plus the wait and run times.

*outcome*
	*timeout* if the job reached its request. Failed and cancelled jobs count as ordinary runs by
	default, since they held their nodes for that long, and logs differ in what they call a failure.

# EXPORTS

*profctl export* writes a heading, the events of *profd-protocol*(7), and an ending:

```
{"format":"profd-export","version":3}
{"origin":"7c8e...","seq":1,"at":1798234137.7,...,"sum":"90f1..."}
{"end":true,"events":1}
```

A new daemon gives the same answers after importing it. A daemon with a history adds the events to
its own, also from an export that retention has compacted. Importing it again adds nothing, and a
later export adds only what is new. A checkpoint in an export of release 0.1.0 is converted to
ordinary events.

Each *sum* is a checksum of all events so far. At a line that was altered, lost or cut, the import
stops with status 1. The events before it stay, and importing the intact file adds the rest.

# EXAMPLES

```
profctl import jobs.csv --map task=app,duration_s=elapsed_ms:ms
profctl import machines.csv --map name=host,mhz=clock:GHz
profctl import benchmarks/align/*.tsv --set task=align
profctl import /var/spool/pbs/server_priv/accounting
xzcat old.swf.xz | profctl import -
```

# SEE ALSO

*profctl*(1), *profctl-backtest*(1), *profctl-report*(1), *profd-accounting*(7), *profd-sacct*(7)
