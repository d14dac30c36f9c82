profctl-report(1) "profd"

# NAME

profctl-report - show what jobs held and did not use, and what to request instead

# SYNOPSIS

*profctl report* [_FILE_]... [_OPTION_]...

*profctl report* [_FILE_]... *--user* _NAME_ *--message*

*profctl report* [_FILE_]... *--html* _OUT.html_ [*--anonymous*]

# DESCRIPTION

Without a file, *report* counts every run that the daemon has stored and that the caller may see.
A run that was recorded inside a scheduler's job under another task counts only as that job.
With files it needs no daemon, and takes the options of *profctl-import*(1).

The first table has what was held and not used. A column is left out if no row has its figure.

IDLE CORE-H
	The sum of cores x duration - CPU time, over the jobs that have both *cores* and *cpu_s*. Where
	the scheduler counts hardware threads as cores, one thread on each core shows as half idle.

UNUSED GB-H
	The sum of nodes x (requested memory - peak) x duration, in 1e9 bytes. Failed and cancelled jobs
	show no need, and do not count. A job that ran out of memory left none unused.

GPU-H, IDLE
	The sum of GPUs x duration, and the idle share of it in the jobs that have *gpu_s*.

LOST CORE-H
	All that was held by jobs that were killed at their time or memory limit. These jobs add nothing
	to the idle hours. A job without *cores* counts as one core for each node. The figure is too high
	where jobs save checkpoints, or are interactive sessions that run until their limit.

ENERGY
	An estimate for the idle and the lost hours, as ENERGY below describes.

SHARE
	The figure to its left, as a share of what the same jobs held or requested.

The second table has the requests.

UNUSED LIMIT CORE-H
	The sum of cores x (requested time - duration), without failed and cancelled jobs. These hours
	were never held, but the scheduler had to plan with them, which keeps jobs out of backfill.

ASK FOR
	The task's safe limits as *--time* and *--mem* (per node). They are for the cores, GPUs, nodes
	and requests of its latest run, and for any size. The column is empty if the evidence is too
	thin, or the task's name is generic. Other schedulers' jobs get the options in SCHEDULERS below.

	A limit is cut to the most that any job in the partition has requested, since more may be refused.
	It is left out if the task asks for that already, and a letter then suggests checkpoints. This
	needs the jobs of at least five users in the partition, from any period.

	Fewer cores are advised if at least three jobs finished with their CPU time measured, and half of
	the cores or fewer would do. The number is a quarter above the highest mean of busy cores of any
	job, or 1 for a program with one thread, and at least one for each GPU. It is in the options only
	for a job on one node. The time then allows for the parallel stretches becoming longer, and the
	cores stay if that is more time than the partition has given.

# OPTIONS

*--by* task|user|account|partition
	A row for each task (the default), or for each of the others with its task that wastes most. A
	job counts for its *user*. Without one, a task named _USER_/... counts for that user.

*--sort* waste|cores|gpus|memory|time
	Order by idle and lost core-hours, by idle and lost GPU-hours, by unused GB-hours, or by unused
	time limits. *waste*, the default, adds up the first three, with 8 GB as one core and a GPU as 32.

*--since* _DATE_, *--until* _DATE_
	Only the jobs that ended at or after the one, and before the other. A date such as 2026-03-01
	means the start of that day, and times without a zone are in UTC. A job counts whole in the
	period in which it ended, so periods add up. A stored run with no *ended_at* counts at the time
	of storing. In files, such jobs are left out, and the report says how many.

*--user* _NAME_
	Only that user's jobs.

*--message*
	With *--user*, print a letter to that user in place of the tables. It names the worst tasks that
	have lost work or left over half of something unused, and the options to try.

*--html* _OUT.html_
	Write THE PAGE to that file, or with - to standard output. Only its owner can read the file. An
	existing file is replaced only if it is HTML, by its name or its content.

*--anonymous*
	Give tasks, users, accounts and partitions numbers in place of their names, and leave out the ids
	of jobs. Whoever knows the site may still guess a group from its size.

*--limit* _N_
	The number of rows in each table. The default is 20, all in JSON, and 3 tasks in a letter.

*--confidence* _P_
	If above 0.99, raises the limits to the bounds at that confidence.

*--cores* _N_, *--scheduler* _NAME_, *--head-start* _T_, *--fair-share* _T_, *--default-time* _T_
	With *--html*, as for *profctl-simulate*(1).

# SCHEDULERS

The id of a task's latest job tells its scheduler. A job from any other source gets Slurm's options.
One core, two hours and 4 GiB on one node are:

```
Slurm        --ntasks=1 --cpus-per-task=1 --time=02:00:00 --mem=4G
PBS Pro      -l walltime=02:00:00 -l select=1:ncpus=1:mem=4gb
Torque       -l walltime=02:00:00 -l nodes=1:ppn=1 -l mem=4gb
LSF          -W 02:00 -n 1 -R 'span[hosts=1]' -R 'rusage[mem=4GB/host]' -M 4GB
Grid Engine  -l h_rt=02:00:00 and 1 slot in -pe and 4G of memory for each slot
```

Grid Engine's parallel environments and memory resources differ from site to site, so the user keeps
the script's names for them. So does a user of PBS Pro whose cores stay, for the rest of *select*.
Where Torque limits *vmem*, the value for *mem* goes there.

# THE PAGE

The page is one file that loads nothing. It needs JavaScript only to sort its tables. It opens with
a summary in three or four sentences, and then has these parts:

- Waste over time and by account, or by user if there is only one account. *--by* chooses another
  grouping.
- A backtest as by *profctl-backtest*(1): predicted and requested against true time, and promised
  against actual coverage.
- A simulation as by *profctl-simulate*(1): waiting by job length under each policy. If neither
  *--cores* nor the history gives the machine's size, that is the most cores ever in use at once.
- Tables by account, partition, user and task.
- How many jobs each figure rests on, and what the history cannot show.

The backtest and the simulation start afresh with the chosen jobs, and need at least 30. There is no
simulation of one user's jobs. The page takes about as long as those two commands together.

# ENERGY

A job's part of its nodes is its share of their cores or of their GPUs, whichever is larger. The
energy of idling is what that part draws at rest, for the share of the time that the job's GPUs were
idle, or its cores if it has no GPUs. The watts come from the power curve of the node's class.
Without a curve they come from the job's own *energy_j* and the usual shape of a curve.

The energy of lost work is the job's *energy_j*. Without that it is what the job's part draws at
rest, which is too low. Jobs with neither a curve nor *energy_j* add nothing.

# JSON

The result has *total*, and *tasks*, *users*, *accounts* or *partitions*. A figure is *null* if no
job contributes to it. The total and each row have these:

*jobs*, *held_core_h*, *held_gpu_h*
	All jobs, and what they held.

*measured_core_h*, *idle_core_h*, *measured_gpu_h*, *idle_gpu_h*
	What the jobs held whose use was measured, and the idle part of it.

*idle_gpu_jobs*
	The jobs whose GPUs were busy for less than 1% of the time.

*lost_core_h*, *lost_gpu_h*, *timeouts*, *memory_kills*
	What the jobs held that hit a limit, and their number. The hours are *null* if no job has an
	*outcome*.

*idle_energy_j*, *lost_energy_j*
	See ENERGY.

*jobs_with_cores*, *jobs_with_cpu_time*, *jobs_with_memory*, *jobs_with_time_limit*, *jobs_with_energy*
	How many jobs the figures rest on.

*runs*, *requested_core_h*, *unused_core_h*, *requested_gb_h*, *unused_gb_h*
	The jobs that neither failed nor were cancelled, and the sums of their time limits and memory.

*partial*
	Whether retention may have deleted runs of the period.

A user, an account or a partition has its name as *user*, *account* or *partition*, which is *null*
for the jobs that have none. Its *first_task* is the task that wastes most. A task has these:

*task*, *user*, *latest*
	Its name, its user if it has only one, and its latest run's *size*, *cores*, *gpus*,
	*node_count*, *mhz* and requests.

*users*
	Of a shared task: the figures and *latest* of each *user* who ran it.

*worst_id*, *longest_s*, *peak_memory_bytes*, *busy_cores*
	The job that wasted most, and the highest time, peak and mean of busy cores of any job.

*finished_with_cpu_time*
	The jobs that advice on cores rests on.

*scheduler*, *ceiling_s*, *ceiling_bytes*
	Its scheduler if that is known, and the most that any job in its latest partition has requested.

*limit_s*, *limit_bytes*
	Its limits.

*advised_s*, *advised_bytes*, *sbatch_time*, *sbatch_mem*
	The same within those ceilings and in whole minutes and MiB, as figures and as *sbatch* takes them.

*advised_cores*, *options*
	The fewer cores that would do, and the text of ASK FOR.

The result also says what it covers:

*counts*
	The number of rows before *--limit*, under the name of their array.

*first_ended_at*, *last_ended_at*, *undated*, *left_out_undated*
	The span of the jobs' ends, and the jobs with no date that were counted and left out.

*rejected*
	The rows of the files that could not be read.

*retired_before*, *own_jobs_only*
	The time before which retention has deleted runs, and whether other users' jobs are hidden from
	the caller.

*user*, *confidence*, *message*
	The first two options, and the letter.

# NOTES

A job that is known only from traces, which several replicas have put together, is not counted.

# EXAMPLES

```
profctl report --by account --since 2026-01-01 --until 2026-04-01
profctl report --user ann --message | mail -s 'Your jobs on the cluster' ann
profctl report jobs.txt nodes.txt --html report.html --anonymous
```

# SEE ALSO

*profctl*(1), and docs/design/limits.md for the rule behind the limits.
