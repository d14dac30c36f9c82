profctl-simulate(1) "profd"

# NAME

profctl-simulate - show what a head start for short jobs would do to a history's waits

# SYNOPSIS

*profctl simulate* _FILE_... [_OPTION_]...

# DESCRIPTION

*simulate* replays jobs through a backfilling scheduler, once for each of four policies. It takes
the files and options of *profctl-import*(1), needs no daemon and stores nothing. A job is predicted
when it is submitted, from the jobs that have ended in the replay by then.

A head start orders the queue as if a job of a minute had already waited that long, and a job of a
day not at all, logarithmically in between. It changes no job's limit. The policies differ in the
length that they go by:

*first_come*
	None. Jobs are in order of submission.

*by_request*
	The requested time. This needs no prediction, and is what the hook does while profd is down.

*profd*
	The expected time, or the request if nothing is known. This is *act = yes* in
	*profd-slurm.conf*(5).

*by_truth*
	The true length, which shows what a perfect predictor would gain. Only here does the order go
	on beyond a day.

A bad row is reported and left out, and the exit status is 1. On a terminal, progress is shown.

# OPTIONS

*--cores* _N_
	The machine is _N_ cores and nothing else. By default it is the nodes in the files, such as the
	output of *scontrol show node*, or else an SWF log's MaxProcs or MaxNodes.

*--scheduler* easy|slurm
	How many waiting jobs of each partition get a reservation, which no later job may delay: the
	first (easy, the default), or the first 100.

*--head-start* _T_
	The head start of a job of a minute (48h).

*--fair-share* _T_
	The weight on fair share, as the waiting that a factor of 1 is worth (0). For Slurm that is
	*PriorityMaxAge* times *PriorityWeightFairshare* over *PriorityWeightAge*. Users have equal
	shares, and usage halves in a week.

*--default-time* _T_
	The limit of jobs that requested no time. Without it they are left out, unless they are the
	majority: then each gets the longest time that any job took.

# THE REPLAY

With nodes, a job needs its cores, memory and GPUs in its partition, which comes from *sacct* or from
a table's column *partition*. Partitions that share nodes compete for them. A job of no known
partition may run anywhere. Memory counts where every node declares it. Jobs are not placed on
single nodes, so room that is spread over many counts as usable.

A job with no count of cores takes one for each node. One that ran past its request is cut there.
Jobs with no times, or with more cores than their partition has, are left out and counted.

The replay knows of no limits per user, dependencies, holds, reservations, preemption or downtime.
Real waits are therefore usually longer, and the report says so if the means differ by a factor of 2.

# THE REPORT

*--json* prints one object, with the names in bold. What is unknown is null.

*policies*
	For each policy: *mean_wait_s*, *p99_wait_s*, *max_wait_s*, and these two. *slowdown* is the
	mean of wait plus run time over run time, where the divisor is at least 10 s and the ratio at
	least 1. *wide_wait_s* is the mean wait of jobs that take a quarter of the cores or more.

*logged*
	The same of the waits in the log, and the number of *jobs* that have one.

*by_length*, *by_width*, *by_user*
	Groups with a *name*, their *jobs*, and *mean_wait_s* by policy. Users are in order of the
	total waiting that profd saves them. The table shows the first and last five.

*start_times*
	Under first_come and under profd, how far off the start times were that were forecast at
	submission. *predicted* is the forecast of *profctl slurm eta*. *requested* has every job take
	its whole request, as *squeue --start* does. Each has *median_error_s* and *mean_error_s*, and
	the first has the share *within_range*. The *jobs* are a sample of about 2,000 of those that had
	to wait, and fewer if the queue is long.

*recommendation*
	The *verdict* is *gain*, with a *head_start_s* and its figures, *no_gain* or *harm*. A gain is a
	tenth off the slowdown, or a twentieth and a minute off the mean wait. Harm is a tenth and a
	minute more for the 99th percentile or for wide jobs. 48h is tried, and halved down to 6h while
	it harms. *--head-start* is recommended if it does better.

*machine*
	Its *cores*, *memory_bytes*, *gpus*, *nodes* and *partitions*. The *source* is *option*, *nodes*
	or *header*.

*jobs*, *span_s*, *load*
	The jobs that were replayed, the time over which they were submitted, and the share of the
	machine's core time in that span that they needed.

*left_out*, *given_default_time*, *unknown_partition*
	Counts of jobs. The first has *untimed*, *no_request* and *too_wide*.

*scheduler*, *head_start_s*, *fair_share_s*, *default_time_s*
	The settings.

# EXAMPLES

```
scontrol show node >nodes.txt
profctl simulate history.txt nodes.txt --scheduler slurm --fair-share 7d
profctl simulate log.swf --head-start 12h --json
```

# SEE ALSO

*profctl-backtest*(1), *profctl-slurm*(1), *profd-slurm-hook*(7), docs/design/queue.md
