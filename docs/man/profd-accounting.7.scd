profd-accounting(7) "profd"

# NAME

profd-accounting - how profd reads the logs of PBS, Grid Engine and LSF

# DESCRIPTION

*profctl import*, *backtest*, *report* and *simulate* read these accounting logs as they are. They
tell the scheduler from the content.

```
profctl report /var/spool/pbs/server_priv/accounting
profctl report $SGE_ROOT/$SGE_CELL/common/accounting*
profctl report $LSB_SHAREDIR/CLUSTER/logdir/lsb.acct*
```

A job's records may lie in several files, so give all the files to one command, oldest first. A
directory or a pattern does that, as *profctl-import*(1) describes.

A copy of a live log may end inside a record. That record is rejected if it may have lost a figure,
and a later import of the whole file adds it.

Only a few figures of each job stay in memory. Importing 365 gzipped PBS logs with a million jobs
peaked at 103 MiB, and a quarter of them at 32 MiB, as the most resident memory of *profctl*.

# RUNS

Each attempt of a job, or of a task of an array, is a run. Jobs that never started are skipped.

*task*
	_USER_/_NAME_, or what *--template* or *profd-slurm.conf*(5) says. {partition} is the queue,
	and {comment} is the name. The tasks of an array have one name.

*id*
	_SCHEDULER_:_JOB_@_START_, with pbs, torque, sge or lsf, and the start in Unix time. So
	files that overlap add each run once, and a job number that comes round again is a new run.

*duration_s*, *requested_s*
	0 s counts as 0.5 s, and a limit of a year or more as none.

*peak_memory_bytes*, *requested_bytes*
	For the fullest node. PBS and LSF add up what a job's hosts used, and the fullest gets its part.
	But all of it counts if the job's CPU time would fit on its first host, and its memory within
	one host's request. Such a job may have run only there, or been seen only there.

*outcome*
	The first rule that fits, in the scheduler's section below. A job is _at its time limit_ if it
	ran to within 1 s of it, and _at its memory limit_ if its peak was 95% of its request or more.
	A kill for CPU time is a *timeout*, since the job needed longer than it ran.

A job that is run again is submitted when the attempt before ended. It may have resumed from a
checkpoint, so it is *cancelled* in place of *ok*, unless the log shows that its earlier attempts
took at most 5% as long.

# PBS PROFESSIONAL, OPENPBS AND TORQUE

An E record ends a job, and an R record an attempt. An array's own record, such as 77[], only sums
up its tasks and is not read. A record is Torque's if it has none of *project*, *exec_vnode* and
*run_count*. Below, requests are those of *Resource_List*, and use is that of *resources_used*.

*duration_s*
	The *walltime* used, which leaves out suspension. If that is 0, or includes earlier attempts,
	it is *end* less *start*.

*submitted_at*, *account*, *partition*
	*ctime*; *account*, or else *project*, or else *group*; and *queue*.

*node*, *node_count*, *cores*
	*exec_host*, or else *nodect* and Torque's *nodes*. *ncpus* counts if it is more.

*gpus*
	*ngpus*, or gpus= in Torque's *nodes*, or a resource named *gpus* or *gpu*.

*requested_bytes*
	The most *mem* that *exec_vnode* gives one host. Otherwise the fullest host's part, by cores, of
	*mem*, *pmem*, *vmem* or *pvmem*.

*peak_memory_bytes*
	That host's part of the *mem* used, or of *vmem* if only virtual memory was requested.

*cpu_s*
	*cput*. A job on several nodes that shows 0 ran where PBS could not see it, and gets neither CPU
	time nor a peak.

*gpu_s*
	*GPU_smUtilization_average_per_node_gpu*, which Altair's hook for NVIDIA's DCGM records.

*energy_j*
	*energy*, if the job's *place* is exclusive.

PBS counts only the processes that it starts. If MPI starts its ranks through ssh, then the job's other
hosts look idle. For such a log, give *--without* cpu_s.

The outcome follows from *Exit_status*:

. *cancelled*: an R record; or -4 to -6; or -11, -12, -14 or -18 to -20 in PBS Professional.
. *timeout*: -28 or -29; in Torque, -11 or -12.
. *oom*: -26 or -27; in Torque, -10.
. *timeout*: it is not 0 or the job has a D record, and the job is at its time limit.
. *cancelled*: the job has a D record.
. *oom*: SIGTERM (143 or 271) above the memory request, or SIGKILL (137 or 265) at that limit.
. *cancelled*: 271.
. *ok* for 0, and otherwise *failed*.

The status -3 is a start that failed, and is skipped. So is Torque's R record, which has no times.

# GRID ENGINE

This covers Sun's Grid Engine, Son of Grid Engine, Univa's and Altair's Grid Engine, and Open
Cluster Scheduler, whose file is JSON since release 9. Requests are the hard ones in *category*.
Limits that only a queue sets are not in the log.

*duration_s*, *requested_s*
	*end_time* less *start_time*; and *h_rt*, or else *s_rt*.

*submitted_at*, *account*, *partition*, *work_dir*
	*submission_time*; *account* unless it is sge, or else *project*, or else *group*; *qname*; and
	Univa's *cwd*.

*node*, *cores*, *cpu_s*
	*hostname*, *slots* and *cpu*.

*gpus*
	A request named gpu, gpus, ngpus, gpu_card or NVIDIA_GPUS, taken to be for the whole job.

*requested_bytes*, *peak_memory_bytes*
	If the log has *maxrss*, that, and the first of *m_mem_free*, *h_rss*, *s_rss*, *mem_free* and
	*h_data* for each slot. If it has not, or the job asked only for virtual memory, they are
	*maxvmem*, and *h_vmem*, *s_vmem* or *virtual_free* before those. The peak is at least
	*ru_maxrss*.

The tasks of a parallel job have records of their own if its environment has *accounting_summary*
off. They are added to the job: CPU time in all, and memory for each host where they overlap in time.
Without them the log does not name the job's other hosts. The run then has no *node_count*, and its
memory is that of the whole job.

The outcome follows from *failed* and *exit_status*:

. *cancelled*: 24 or 25, which is a job that will run again.
. *timeout* for 44, and *oom* for 46, 47 and 52.
. 37 stands for any limit. It is *timeout* at *h_rt*, *s_rt*, *h_cpu* or *s_cpu*; otherwise *oom* if
  the job is at its memory limit or asked for a time; otherwise *timeout*.
. *ok*: the job exited with 0, and at most its epilog or the end of its environment failed.
. *timeout*: the job is at one of those four limits.
. *cancelled*: Univa's record names who deleted the job.
. *oom*: SIGKILL or SIGXCPU at the memory limit, unless only *mem_free* or *virtual_free* set it.
. *cancelled*: the script itself got SIGKILL, as from *qdel*.
. *failed*. That includes a program that gave up because *h_vmem* refused it memory.

An attempt that *qmod* has rescheduled has no times, and is skipped.

# LSF

A JOB_FINISH record of lsb.acct ends an attempt. Requests are those of the effective requirement,
which includes the queue's, or else those that the user gave. A job without a name is called by its
command's program, or _allocation_ if it has several commands. Its *script_hash* is a hash of them.

*duration_s*, *requested_s*
	*runTime*, which leaves out suspension, or else the time since *startTime*; and *runLimit*.

*submitted_at*, *account*, *partition*, *work_dir*
	*submitTime*, *projectName*, *queue* and *cwd*.

*node*, *node_count*, *cores*
	*execHosts*, also in the form 16\*host.

*cpu_s*, *gpus*
	*ru_utime* plus *ru_stime*; and *ngpus_physical* or the like in *rusage*, which is for each host
	unless it says otherwise.

*peak_memory_bytes*
	The fullest host's part of *maxRMem*: by slots, or by *hostRusage* if that gives more. Without
	*maxRMem*, it is *ru_maxrss*.

*requested_bytes*
	*mem* in *rusage*.

The log does not say what a plain rusage[mem=4] means. It is read as MB for each host, which is
LSF's default. If your site sets *LSF_UNIT_FOR_LIMITS* or *RESOURCE_RESERVE_PER_TASK*, give
*--lsf-memory* GB, /task or GB/task. Without that option, the request of a job that used over twice
as much is left out, with a warning.

The outcome follows from *exitInfo* and *jStatus*:

. *timeout*: TERM_RUNLIMIT, TERM_DEADLINE or TERM_CPULIMIT.
. *oom*: TERM_MEMLIMIT or TERM_SWAP.
. *cancelled*: the job was killed by its owner or an administrator, requeued, checkpointed,
  preempted, lost with its host, or stopped for load or at the end of a run window.
. *ok*: DONE.
. *timeout* at the time limit, and *oom* for SIGKILL at the memory limit.
. *failed*.

# SEE ALSO

*profctl-import*(1), *profctl-report*(1), *profd-sacct*(7), docs/guides/other-schedulers.md
