profd-sacct(7) "profd"

# NAME

profd-sacct - how profd reads Slurm's jobs and nodes

# DESCRIPTION

*profctl slurm sync*, *import*, *backtest* and *report* read what *sacct* and *scontrol* print.
These commands lose nothing, and give the same runs as a sync:

```
scontrol --local --all show node >nodes.txt
SLURM_TIME_FORMAT=%s sacct -a -D -P -S now-90days -o \\
Cluster,JobID,User,Account,Partition,WorkDir,State,Submit,Start,End,\\
Elapsed,AdminComment,JobIDRaw,ExitCode,DerivedExitCode,Comment,\\
Timelimit,NNodes,NCPUS,NTasks,NodeList,TotalCPU,ReqMem,AllocTRES,\\
MaxRSS,AveRSS,TRESUsageInTot,ReqCPUFreqMax,AveCPUFreq,\\
ConsumedEnergyRaw,JobName >jobs.txt
```

*sacct* escapes nothing, so a user can give a job a name that reads as further rows. Sync prevents
that with a random delimiter. Prefer it to files if you do not trust your users.

# ACCEPTED OUTPUT

Any parsable output is read: *-P* or *-p*, any *--delimiter* of punctuation, any columns in any
order, any *--units*, and several outputs joined into one file. It needs *JobID* or *JobIDRaw*,
*Elapsed* or *Start* and *End*, and the columns of the template in *profd-slurm.conf*(5). Steps must
follow their job.

- The fixed-width table and *--noheader* are refused.
- A time without a zone is local, as *sacct* wrote it. Set *TZ* for a file from elsewhere. Times
  without a year, and those of SLURM_TIME_FORMAT=relative, are rejected.
- A name may hold the delimiter or a newline. The row is rejected if that text could also belong to
  the comment beside it. A directory may hold them too, and is left out if it can be read in two
  ways. So is a comment, unless the template has {comment}.
- Without *User*, *--set* user=_NAME_ or *UID* stands in. With neither, the template's leading
  {user}/ is dropped. Without *JobName*, *--set* task=_NAME_ stands in.
- Without *State* there is a warning. *ExitCode* and *End* still show failed and running jobs.
- Without *NTasks*, or without *Start* and *End*, there is a warning, and jobs whose steps need them
  get no memory.
- With *-X*, memory and CPU time are unknown until you import output that has the steps.
- Jobs that are waiting or running, never started, or ran on another cluster are skipped.

## JSON

What *sacct -a -D --json* prints is read too, from Slurm 22.05 to 26.05. Its members stand for the
columns below, so it gives the same runs and ids as the text. It may be of any size, since only one
job is held at a time. Several outputs may be joined, and *jq* may have taken the jobs out of them.

An output that is cut short, or in which *sacct* reports an error, gives the jobs that it has and the
exit status 1. The text is smaller and faster to read, and in Slurm 22.05 it says more:

- That release's JSON has 0 for every exit status. So a job that exits on the signal of
  *sbatch --signal* may be *failed* where the text gives *timeout*.
- It names no user for a job without an association. The task is then -/_NAME_, unless *--set*
  user=_NAME_ is given.
- *sacct --json* fails there if SLURM_TIME_FORMAT is %s.

# RUNS

Each task of an array, and each part of a heterogeneous job, is a run. Its *recorded_by* is
*scheduler*, and its other fields come from:

*duration_s*
	*ElapsedRaw* or *Elapsed*, or else *End* less *Start* and *Suspended*. 0 s counts as 0.5 s.

*node*, *node_count*
	The first of *NodeList*, and *NNodes*.

*cores*
	*NCPUS* or *AllocCPUS*.

*gpus*
	*AllocTRES* or *AllocGRES*. Slurm records GPUs only with *AccountingStorageTRES=gres/gpu*. So a
	job that shows none has 0 only if it started after a job of its cluster that shows some, earlier
	in the file or in any sync. Otherwise it has the count in the hook's comment, or no count, which
	matches any query.

*requested_s*
	*req* in the hook's comment, or else *Timelimit*. A year or more counts as no request.

*requested_bytes*
	The limit per node: *mem* in *AllocTRES*. Otherwise *ReqMem*, also in the old forms 4Gn and
	500Mc, unless a step used more than that and was not killed for it.

*cpu_s*
	*TotalCPU*, but only for jobs that ended well, since a killed step's figure leaves out its child
	processes.

*mhz*
	*ReqCPUFreqMax*: the frequency of *--cpu-freq*, or the top of its range. For low, medium and
	highm1 it is *AveCPUFreq*, if that is a possible clock. High and the governors are no cap. Slurm
	applies the option to the steps of *srun*, so those must cover half of the job's time. Several
	clocks are averaged by time.

*gpu_s*
	*gres/gpuutil* in *TRESUsageInTot*, times each step's length, and at most all the job's GPUs for
	all its time. *TRESUsageInAve* or *TRESUsageInMax* stands in, times *NTasks*. Slurm keeps single
	samples and no mean over time, so this is a rough figure. It needs Slurm 23.02,
	*AccountingStorageTRES=gres/gpu* and *AutoDetect*. 0 counts only if *gres/gpumem* shows that the
	GPUs were sampled.

*submitted_at*, *account*, *partition*, *work_dir*
	*Submit*, *Account*, *Partition* and *WorkDir*.

*issued_bound_s*, *issued_bound_bytes*, *confidence*, *script_hash*
	*bound*, *mem*, *conf* and *script* in the hook's comment, which is in *AdminComment*.

## Energy

Slurm charges each job with all that its nodes drew. So a job gets *energy_j* only if it was given
every CPU of its nodes, and was never suspended. The nodes' CPUs are those that *scontrol* shows
earlier in the same command, as in a sync, or else the daemon's *cores* for nodes that were not
probed. Jobs that share CPUs through *OverSubscribe* cannot be told from such jobs.

The figure is *ConsumedEnergyRaw*, *ConsumedEnergy*, or *energy* in *AllocTRES*, from the first of:

. the job's own row, unless steps of *srun* have figures, which Slurm adds up even if they overlap;
. a step that held all the nodes for the whole job;
. the mean power of steps that held all the nodes for 90% of the job.

With *acct_gather_energy/rapl*, Slurm counts only processors and memory, and so does *energy_j*.

## Memory

*peak_memory_bytes* is for the fullest node. *MaxRSS* covers only one task, so the peak is estimated:

. A step's fullest node holds that task, and its share of the other tasks. Their mean comes from
  *TRESUsageInTot* or *AveRSS*. With neither, every task is taken to be as large as the largest.
. Steps of *srun* that overlap in time are added up, spread over the job's nodes.
. The batch, extern and interactive steps last for the whole job, and are added to that.
. Slurm does not say when each peak occurred, so the sum may be too high. It is capped at the job's
  allocation, but never below one step's peak.

## Outcomes

The first rule that fits applies.

. *cancelled*: the job was requeued, preempted or resized, or its node failed.
. *oom*: the job or a step is OUT_OF_MEMORY; or the job completed or failed, and a step was killed
  while above the allocation. *ReqMem* stands in for the allocation only if the job failed.
. *timeout*: TIMEOUT or DEADLINE.
. *cancelled*: CANCELLED.
. *timeout*: the job or a step ended by SIGUSR1, SIGUSR2 or SIGXCPU in the last quarter or the last
  two minutes of its limit; or it is FAILED in both the last quarter and the last two minutes.
. *failed*: FAILED; or COMPLETED with a step that failed, that root cancelled, or that was killed
  above a *ReqMem* which may be the limit.
. *cancelled*: the job is a restart, unless its earlier attempts took at most 5% as long.
. *ok*: COMPLETED.

Rule 5 covers *sbatch --signal*, which Nextflow uses. A script that catches the signal and exits
with 0 looks like one that finished just in time, and is *ok*.

Rule 7 exists because a restart may have resumed from a checkpoint, so its time is not that of a
whole run. Slurm records each run of a *scrontab* job as requeued, so those get no limits.

## Ids

A run's id is slurm:_CLUSTER_:_JOBID_, followed by :_N_ for the Nth restart. If Slurm reuses an id
under the same task, the later job gets slurm:_CLUSTER_:_JOBID_@_END_, with its end in Unix time.

Without the column *Cluster* or the option *--cluster*, the id is slurm::_JOBID_. Without
*JobIDRaw*, an array's tasks have ids such as 8_7. In both cases a later sync records the jobs again.

Restarts and reuse are recognised from the earlier rows with the same id, or from the column
*Restarts* where Slurm has it. Sync fetches all those rows. For files, use *sacct -D*, and import
overlapping files in one command, oldest first. Without *Restarts*, a later attempt that is imported
alone is taken for the first attempt, and for a whole run.

# NODES

*scontrol show node* is read with or without *-o*. A node gets *partitions*, *gpus*, *memory_bytes*
and *cores*. The last is *CPUTot*, which counts hardware threads, as jobs' CPUs do.

Nodes with the same features, sockets, CPUs, GPUs and memory share a class, such as
slurm-epyc+ib-2x64c-512g-4xa100. Memory is rounded as in *profctl-node-probe*(1). Features that name
a place, such as rack7 or switch-2, do not count. Slurm does not know the CPU's model, so name it in
a feature, or probe the nodes.

- A node that is new, or known only from runs, gets that class.
- A node in such a class moves to a new one if its sockets, CPUs, memory or GPUs change, but not if
  only its features do.
- A node that was probed, or was given a class or figures by hand, keeps its class.
- A later probe replaces a class from Slurm, unless that class has GPUs.

Partitions always follow Slurm. A class gets only the figures that it lacks, with a warning if its
nodes differ in CPUs or GPUs. A node that has left Slurm stays until *profctl node remove*.

# SEE ALSO

*profctl-slurm*(1), *profctl-import*(1), *profd-slurm-hook*(7), *sacct*(1)
