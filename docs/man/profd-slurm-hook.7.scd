profd-slurm-hook(7) "profd"

# NAME

profd-slurm-hook - annotate Slurm's jobs with predictions, advise their users, and favour short jobs

# SYNOPSIS

_PREFIX_/share/profd/slurm/job_submit.lua

# DESCRIPTION

The hook asks profd about each new job. By default it only writes the prediction into the job's
admin comment, and tells the user of an unfit request. It needs the Lua modules socket and cjson,
and its settings are in *profd-slurm.conf*(5).

It never refuses a job. If profd is absent, slow or gives a bad answer, the job gets no
prediction, and the hook stops asking for *pause_s*. Jobs pass unchanged while the settings cannot be read
or have a mistake. The reason goes to slurmctld's log after "profd:", at most once in ten minutes.

# THE ADMIN COMMENT

The hook adds one word, profd:_key_=_value_,..., and keeps any other text in the comment. Sync reads
the bounds back, so *profctl accuracy* judges the bounds that were really given. A job of which
nothing is known gets only *gpus*, *script* and *rule*, if it has them.

*time*, *bound*
	The expected time and its upper bound, in seconds. Neither exceeds the request.

*mem*, *conf*
	The bound on memory per node, in bytes, and how often the bounds should hold.

*limit*, *mem_limit*
	The safe limits, in seconds and in bytes per node. They are absent if the evidence is too thin.

*guess*
	1 if the task has never run, so that *time* comes from other tasks. A guess has no bounds:
	profd:time=4,guess=1,req=600. It has limits only if the user has run jobs of like names, as
	align_17 follows align_16.

*req*
	The time that the user requested, in seconds.

*gpus*
	The GPUs that the user requested, since Slurm's accounting leaves them out by default.

*script*
	The hash of the script, if the job's name is generic.

*rule*
	The rule of a Snakemake job, which names its task. Slurm's accounting leaves out by default the
	comment that it comes from.

No node has been chosen at submission, so the prediction is for the slowest class in the job's
partitions. Each limit is the largest over those partitions, and is absent if one of them has none.
If the job lists more than four partitions, or one that profd does not know, the prediction is for
no particular class. It then has limits only if profd knows none of the partitions.

# ADVICE

The user gets at most one line, which suggests profd's limits. Without a limit there is no advice. A
request is:

likely too small
	if it is below both the limit and the bound;

far more than it needs
	if it is at least *oversize* times the limit, and 30 minutes or 1 GiB above it.

A default of the partition or the cluster counts as the request. For *--mem-per-cpu* and
*--mem-per-gpu*, the limit is divided among the job's CPUs or GPUs on a node.

Interactive sessions get no limits and no advice, since they last as long as their user stays. Slurm
does not show *--pty* to the hook, so any job without a batch script counts as a session, as from
*salloc* or *srun*. So does a job of Open OnDemand, with sys/dashboard in its name or batch_connect
in its directory.

Generic names such as wrap, bash and sbatch say nothing about the work. docs/design/limits.md lists
them. For such a job the hook hashes the script, its arguments and its directory, and limits come
only from runs with the same hash. So after four jobs of *--wrap small*, a fifth gets advice, and
*--wrap large* gets none. The hash does not cover the environment, or files that the script reads.
Above 32 KiB or 1,024 arguments there is no hash, and so no advice.

# THE QUERY

The hook runs before Slurm applies its defaults and rounds a request up. It does both itself, from
the partition's record and slurm.conf, so that it asks with the figures that *sacct* will record. It
reads the nodes when slurmctld loads it, and the defaults every ten minutes.

Cores
	From the tasks, *--cpus-per-task*, *--mincpus*, *--ntasks-per-node*, *--ntasks-per-gpu*,
	*--cpus-per-gpu*, *DefCpuPerGPU* and *MaxMemPerCPU*, rounded up to whole cores.

Memory
	From *--mem*, *--mem-per-cpu* or *--mem-per-gpu*, or else *DefMemPerGPU*, *DefMemPerCPU* or
	*DefMemPerNode*.

GPUs
	From *--gpus*, *--gres*, *--gpus-per-node*, *--gpus-per-task* and *--ntasks-per-gpu*.

Whole nodes
	From *--exclusive*, *OverSubscribe=EXCLUSIVE* and *--mem=0*, if the partition's nodes are alike.

Time
	From *--time*, or else the partition's *DefaultTime*.

Clock
	The frequency of *--cpu-freq*, or the top of its range. What low and medium stand for depends on
	the node, so such a job gets no time limit.

Time of submission
	The controller's clock.

Account and directory
	The job's account, or else its user's default one, and its working directory. One that is empty
	or too long is left out, and a byte that is not UTF-8 becomes a question mark.

The hook leaves out a figure that it cannot know, and gives no advice on it. A job whose cores or
GPUs are left out gets no limits at all, unless it takes whole nodes. It leaves out:

- memory per CPU or per GPU, if Slurm chooses the number of nodes. The query is then for the fewest
  nodes that hold the job. *--nodes* or *--ntasks-per-node* settles the number;
- the cores, GPUs or memory in which a partition's nodes differ, for a job that takes whole nodes or
  whole cores;
- the figures in which the job's partitions differ;
- cores, if the tasks do not fill a minimum per node, as with *--mincpus=4 --ntasks=2*, since
  releases of Slurm differ there;
- GPUs, with *--gpus-per-socket*.

# THE HEAD START

With *act = yes*, the hook raises a short job's priority as if the job had already waited. A job of
up to a minute gets all of *head_start*, one of a day or more gets none, and the scale in between is
logarithmic. No limit of the job changes.

The length is profd's expected time. A job of which nothing is known goes by its request, and so
does every job while profd is down. With no request, it goes by its partitions' longest *MaxTime*.

The head start is added to the job's site factor, which *sprio -l* shows. The whole of it is worth
*PriorityWeightAge* times *head_start* over *PriorityMaxAge*: 285 for a weight of 1000 and the
defaults. A factor that your own rules have set before the hook is kept. A job keeps its head start
when it is changed.

A user who makes a long job look short gains at most *head_start*. Since age stops counting at
*PriorityMaxAge*, at most half of that is given, so a long job always catches up with new ones.

The hook gives no head start, and logs why, if slurm.conf has:

- a *PriorityType* other than priority/multifactor, which alone has a site factor;
- no *PriorityWeightAge*, since long jobs would then starve;
- so small a weight that the head start is worth under 10;
- a *PrioritySiteFactorPlugin*, which would overwrite the factor.

The hook reads slurm.conf, and cannot see whether an edit is in force. Run *scontrol reconfigure*
after changing these, and *profctl slurm check* to compare.

# SEE ALSO

*profctl-slurm*(1), *profd-slurm.conf*(5), docs/guides/slurm.md
