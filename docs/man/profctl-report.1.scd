profctl-report(1) "profd"

# NAME

profctl-report - list what jobs requested and did not use, and what to request instead

# SYNOPSIS

*profctl report* [_FILE_]... [_OPTION_]...

# DESCRIPTION

Without a file, *report* asks the daemon, which counts only each task's latest 64 runs. A + marks a
row that has had more. With files it needs no daemon, takes the options of *profctl-import*(1), and
counts every run. Use files for the totals of a period.

UNUSED CORE-H
	The sum of cores x (requested time - duration). A run without *cores* counts as one core. These
	hours were never held, but the scheduler had to plan with them, which keeps jobs out of
	backfill.

UNUSED GB-H
	The sum of nodes x (requested memory - peak) x duration, in 1e9 bytes. This memory was held.

SHARE
	The unused part of what those runs requested.

ASK FOR
	The task's safe limits as *--time* and *--mem* (per node). They are for the cores, GPUs, nodes
	and requests of its latest run, and for any size. The column is empty if the evidence is too
	thin, or the task's name is generic.

Failed and cancelled runs do not count. A run that hit a limit left none of that resource unused.

# OPTIONS

*--by* task|user
	A row for each task (the default), or for each user, with the task that wastes most. A task
	named _USER_/... belongs to that user. A shared task counts for each user who ran it.

*--sort* time|memory
	Order by core-hours (the default) or by GB-hours.

*--user* _NAME_
	Only that user's tasks, and their runs of shared tasks.

*--limit* _N_
	The number of rows. The default is 20, or all in JSON.

*--confidence* _P_
	If above 0.99, raises the limits to the bounds at that confidence.

# JSON

The result has *confidence*, *total*, and *tasks* or *users*. A figure is *null* if no run
contributes to it. The method *task.slack* gives the first five entries below.

*runs*, *timeouts*, *memory_kills*
	The runs that count, and those that hit a limit.

*requested_core_h*, *unused_core_h*, *requested_gb_h*, *unused_gb_h*
	The sums above.

*partial*
	Whether older runs may be missing.

*task*, *latest*
	Of a task: its name, and its latest run's *size*, *cores*, *gpus*, *node_count* and requests.

*users*
	Of a shared task: the first three entries for each *user* who ran it. Users whom the caller may
	not see are counted together, as the user *null*.

*limit_s*, *limit_bytes*
	Of a task: its limits.

*advised_s*, *advised_bytes*, *sbatch_time*, *sbatch_mem*
	The same in whole minutes and MiB, as figures and as *sbatch* takes them.

*user*
	The row's user, or the task's owner. It is *null* for a shared task.

*first_task*
	Of a user: the task that wastes most.

# SEE ALSO

*profctl*(1), and docs/design/limits.md for the rule behind the limits.
