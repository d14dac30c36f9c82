profctl-run(1) "profd"

# NAME

profctl-run - measure a command and record it

# SYNOPSIS

*profctl run* *--task* _TASK_ [_OPTION_]... _COMMAND_...++
*profctl phase* _NAME_++
*profctl deliver* [*--spool* _DIR_]

# DESCRIPTION

*run* runs a command as *time*(1) does, and records what it cost. The job shows in *profctl jobs*
meanwhile. Work that a daemon does for the command, as with *docker run* or *ssh*, is not measured.

Input, output, signals and the exit status pass through. A command that cannot be started gives
status 126 or 127, and is not recorded.

A signal reaches the command once, whether it was sent to *profctl* alone or to the whole process
group. An idle process named *signal-witness* tells the two cases apart. SIGKILL, SIGSTOP and
SIGTSTP that are sent to *profctl* alone do not reach the command.

# OPTIONS

Options go before the command. *run* also takes the job options of *profctl*(1), except
*--script-hash*.

*--size-of* _PATH_
	Take the size from the bytes in this file or directory before the start. Repeat it to add up.

*--mpi*, *--regions*
	Trace the MPI calls, and take phases from *MPI_Pcontrol*. See MPI.

*--spool* _DIR_
	Where the run waits if the daemon does not take it. See THE SPOOL.

*--node* _NAME_, *--id* _ID_, *--user* _NAME_
	Set those fields of the run.

*--issued-bound-s* _T_, *--issued-bound-bytes* _B_, *--confidence* _P_
	The bounds that the job was given. By default profd is asked as the command starts.

*--json*
	Print the run on standard error.

# WHAT IS RECORDED

*duration_s*
	Until the command itself ends, even if it leaves processes running.

*cpu_s*
	Of all its descendants, orphans included.

*peak_memory_bytes*
	The most that its processes held at once, with shared pages counted once. Memory is sampled up
	to 10 times a second, and more often in the first second. The result is never below the true
	peak of any one process that has ended. Sampling slows down to stay within 0.3% of one core.

*threads*
	The mean number of busy threads, over the time that any was busy. Idle threads and waiting
	shells do not count.

*node*, *cores*
	From Slurm, or else the host's name and the cores that *profctl* may use. With *--mpi*, outside
	Slurm, the cores are the ranks that ran, each with its busy threads. See MPI.

*mhz*
	The cap on the clock as the command starts, if there is one: cpufreq's *scaling_max_freq* where
	it is below the highest setting, or the speed that the userspace governor has set. It must hold
	on at least half of the CPUs that *profctl* may use. See also UNDER SLURM. *--mhz* overrides it.

*work_dir*
	The current directory, unless profd would refuse its name.

*outcome*
	The first of these that fits:

	- *oom*: the kernel killed a process in its cgroup for memory, and the command failed or is in a
	  Slurm job.
	- *timeout*: SIGXCPU; or status 124, as from *timeout*(1); or it was stopped in the last tenth
	  of its time limit, and in its last minute.
	- *oom*: SIGKILL, with 90% of the requested memory in use.
	- *cancelled*: it got SIGTERM, even if it then exited with 0; or it died of SIGINT or SIGHUP.
	- *ok* or *failed*, by its exit status.

# PHASES

In a script under *run*, *profctl phase* _NAME_ starts a phase, which gets its own time, CPU time,
threads and memory. A repeated name adds to its phase. Time before the first phase is called
*other*, unless it is under 0.1 s. Outside *run*, *profctl phase* only prints a note, so the script
still works.

A program in C, C++, Fortran or Python names its phases with *profd-phase*(3). While one of those is
open, it takes the place of the script's.

# MPI

*--mpi* preloads *profd-tracer*(7), which adds MPI time, traffic and progress, under MPICH or Open
MPI. Put *profctl run* around *mpiexec* or *srun*. If it runs under them, each rank is measured
separately, and there is no trace.

The trace and the measurements become one run. Phases that the ranks name are in the trace. Phases
that a script names, or a program that is not a rank, replace those of the trace.

If there is no whole trace, the measurements are recorded alone, and one line on standard error
says why. *profctl* hears only from the ranks on its own node. Elsewhere, rank 0 speaks for itself,
and a rank that was started without the tracer is noticed only if the trace goes to the spool.

Unless *--cores* or Slurm gives them, the run's cores are its ranks times their mean number of busy
threads. A rank's threads are the most that it kept busy for a tenth of its time, whether or not they
call MPI. Of several programs in turn, the largest counts. Since those cores are not known at the
start, profd is then not asked for bounds.

If a script runs several MPI programs in turn, their phases, MPI time and traffic are added up, and
the run has no progress. An untraced program counts as *other*. The traces are ignored if there are
over 64 programs, or if their times add up to more than the command's. So give programs that run at
the same time a *profctl run* each.

If this node has no daemon, or the job spans several nodes, the trace goes to the spool for
*profctl follow*. That must be the spool that you named or the one in /var/spool/profd, and all
ranks must share it. Without such a spool, each rank streams to the daemon on its own node, at the
same socket path. With relays, those parts also become one run, but only one MPI program counts.

# THE SPOOL

The command never waits for profd. After it has ended, *profctl* waits up to *--timeout* (0.5 s) for
each of two answers, and not at all for a daemon that is known to hang. A run that profd did not
take is silently written to the first of these:

. *--spool* _DIR_ or $PROFD_SPOOL, if given.
. /var/spool/profd/_UID_, if it is writable.
. $XDG_STATE_HOME/profd/spool, by default below ~/.local/state.

The file holds {"format":1,"run":{...}}, and is deleted once its run is stored. The run's id makes a
second delivery harmless.

The next *profctl run*, or *profctl deliver*, sends your own runs that were meant for the same
socket path. Both rename a damaged file to _NAME_.refused. *profctl follow* sends everyone's runs,
each with its owner's rights. A run that profd refuses stays in the spool and delays no other.
*profctl deliver* names its file and the reason.

On a site without profd, the spool is how jobs report to your own history, and any command that
reads that delivers it. See *profctl-home*(1).

# UNDER SLURM

Fields that no option gives come from Slurm's variables:

*node*
	SLURMD_NODENAME.

*cores*, *node_count*
	SLURM_JOB_CPUS_PER_NODE and SLURM_JOB_NUM_NODES. As a task of *srun*, SLURM_CPUS_PER_TASK and
	one node.

*gpus*
	SLURM_GPUS or SLURM_GPUS_ON_NODE.

*requested_bytes*
	SLURM_MEM_PER_NODE or SLURM_MEM_PER_CPU.

*requested_s*
	SLURM_JOB_START_TIME and SLURM_JOB_END_TIME. Slurm before 23.02 does not set them. There, a
	timeout is recorded as *cancelled* until sync corrects it, unless you give *--requested-time*.

*mhz*
	The highest speed in SLURM_CPU_FREQ_REQ, which *--cpu-freq* sets, if it is a number. Slurm caps
	only job steps, so it counts if the command runs *srun*, or if this node shows no cpufreq.

*account*
	SLURM_JOB_ACCOUNT.

*work_dir*
	The current directory, but only if it is SLURM_SUBMIT_DIR. Otherwise sync fills it in.

*id*
	The job's id in *profd-sacct*(7), so under the same task this record and Slurm's become one run.
	Further commands of that task in the job, and the tasks of *srun*, get that id with a random
	suffix, and count as parts of the job. An empty file in $TMPDIR/profd-claims-_UID_ marks the
	first command.

Processes that *srun* starts are not descendants of the command. So a command that uses *srun* has
no memory, CPU time or threads until sync fills them in. *srun profctl run* measures each task
instead. A job on several nodes has this node's memory, and no CPU time or threads.

# ENVIRONMENT

*PROFD_SPOOL*
	The default of *--spool*.

*PROFD_TRACER*
	The libprofd-mpi.so that *--mpi* preloads. By default it is looked for in the build tree and in
	_LIBDIR_/profd.

*ASAN_OPTIONS*
	*--mpi* adds verify_asan_link_order=0, without which a program that was built with
	AddressSanitizer refuses a preloaded library.

*PROFD_RUN_SOCKET*
	Set for the command. Its phases and ranks reach *profctl* through this socket.

# SEE ALSO

*profctl*(1), *profctl-trace*(1), *profd-phase*(3), *profd-tracer*(7), and docs/design/records.md for
how a wrapper's record is merged with the scheduler's.
