profctl-slurm(1) "profd"

# NAME

profctl-slurm - load Slurm's jobs and nodes, check its set-up, and forecast its queue

# SYNOPSIS

*profctl slurm sync* [_OPTION_]...++
*profctl slurm check*++
*profctl slurm eta* [_JOBID_]...

# SYNC

*sync* runs *scontrol* and *sacct* from $PATH, and imports their output as *profd-sacct*(7)
describes. It reads only the local cluster, even in a federation. It must see every user's jobs and
be an admin of profd, so it usually runs as root.

*--since* _WHEN_
	A date, or a time ago such as 365d. The default is where the last sync stopped, or else 90d.

*--overlap* _T_
	How much further back to look, for records that reached Slurm's database late (15m).

*--state* _FILE_
	The bookmark (/var/lib/profd-slurm-sync/bookmark.json).

*--no-nodes*
	Do not load nodes.

*--template* _TEXT_
	Names the tasks, in place of the template in *profd-slurm.conf*(5).

The bookmark is the latest job end that Slurm's database has shown, not the time of the sync. So
nothing is missed after an outage of profd, the timer or slurmdbd. It moves each time profd has
stored a day's jobs, so an interrupted sync resumes from there. After a backup is restored, the next
sync notices, and resumes from at most a day's jobs before the backup.

A job is sent again only if its record has changed, as when a step's record came late. So forgotten
tasks and erased users do not come back. The exceptions are *--since*, and the first sync with a new
bookmark or a new store: these send every job of the period. No run is ever recorded twice.

If *sacct* fails, its output is not used. If *scontrol* fails, the jobs are still loaded, and the
exit status is 1.

If Slurm's programs are not on systemd's PATH, set *PATH* and *SLURM_CONF* for
*profd-slurm-sync.service* in /etc/default/profd-slurm-sync.

# CHECK

Run *check* as root on the controller. It changes nothing. It reads *scontrol* and *sacctmgr*, and
tests the hook with *sbatch --test-only*, so it sees what Slurm's user sees. If your job_submit.lua
refuses that trial job before it calls the hook, supply what it requires through *SBATCH_ACCOUNT*
and the like.

It checks that the hook runs, reaches this profd, uses the same template as sync and cannot hold up
the controller. It reports the head start that the hook gives or would give, and the settings below.

A finding is *ok*, *note*, *missing* or *unsafe*. The last two make the exit status 1. *--json*
gives *passed*, and *findings* with *verdict*, *subject* and *message*.

## Accounting

Settings are in slurm.conf unless another file is named.

No slurmdbd, or one that is down (missing)
	There is no history. Set *AccountingStorageType=accounting_storage/slurmdbd*.

*AccountingStorageEnforce=nojobs* (missing)
	There is no history. Remove it.

{comment} in the template, while comments are not stored (missing)
	The hook and sync name tasks differently. Set *AccountingStoreFlags=job_comment*.

*PrivateData=jobs* or *MaxQueryTimeRange* in slurmdbd.conf (note)
	Unless it runs as root or Slurm's user, sync misses jobs or fails.

*PurgeJobAfter* or *PurgeStepAfter* under 90 days, in slurmdbd.conf (note)
	The first sync finds less history. Set 90days.

A federation (note)
	Only this cluster's jobs and nodes are known. Run a profd and a sync for each cluster.

GPUs that are not in *AccountingStorageTRES* (note)
	Unless the hook saw them, runs on one GPU and on many look alike. Add *gres/gpu*.

## Memory

No *JobAcctGatherType*, or *AccountingStorageEnforce=nosteps* (note)
	Only time is predicted. Set a plugin, and remove *nosteps*.

*JobAcctGatherFrequency* of 0 (unsafe) or above 30 (note)
	Peaks are missed. At 0, following the advice can kill a job. Set *task=30*.

*jobacct_gather/cgroup* with cgroup v2, from Slurm 23.11 (note)
	*MaxRSS* includes the page cache, so jobs seem to need all that they request. Set
	*JobAcctGatherParams=no_file_cache* (from 25.11.1), or use *jobacct_gather/linux*.

*jobacct_gather/linux* with *NoShared* (note, or unsafe with *ConstrainRAMSpace=yes*)
	Shared memory is not measured, although it counts towards the limit. Set *UsePss*.

*jobacct_gather/linux* with *proctrack/linuxproc* or *pgid* (note)
	Processes that detach are not measured. Use *proctrack/cgroup*.

## Allocation

The hook's *cpus_per_core*, if it does not match the nodes' threads (note)
	The hook asks about other core counts than *sacct* records. Remove the setting.

*select/linear* or *CR_Socket* (note)
	The same. Use *select/cons_tres* with *CR_Core_Memory*.

Memory that is not a consumable resource (note)
	A smaller request frees nothing. Use *CR_Core_Memory*.

*OverSubscribe=FORCE* in a partition, without gang scheduling (note)
	Jobs slow each other down. Set *OverSubscribe=NO* or *PreemptMode=GANG*. Gang scheduling and
	suspension do no harm, since Slurm leaves the pauses out of a job's time.

*partition* or *all_partitions* after *lua* in *JobSubmitPlugins* (note)
	The hook predicts for the wrong partition. Put *lua* last.

## Acting

Without *act = yes*, the first two are only notes.

No *priority/multifactor*, too small a *PriorityWeightAge*, or a *PrioritySiteFactorPlugin* (missing)
	No job gets a head start. See *profd-slurm-hook*(7).

Settings in force that differ from those in slurm.conf (unsafe)
	The hook scales the head start wrongly. Run *scontrol reconfigure*.

*head_start* above half of *PriorityMaxAge* (note)
	It is cut to that.

A head start worth under a hundredth of *PriorityWeightFairshare* (note)
	It mostly orders each user's own jobs. Raise *PriorityWeightAge*.

## What it cannot see

- The nodes' version of cgroups, under *CgroupPlugin=autodetect*. The note on the page cache then
  says that it applies to v2.
- *PrivateData* in slurmdbd.conf, which Slurm 26.05 shows as none. From 25.05 on, an ordinary user
  therefore always gets that note.
- A job's own *--acctg-freq*, with which its peaks may be missed.
- The character set of Slurm's database. With latin1, other characters reach sync as question marks,
  so the hook does not find the history of jobs with such names.

# ETA

*eta* says when your running jobs will end, and when your waiting ones will start and end, in local
time. It needs no privilege. A _JOBID_ may be anyone's, and an array's id gives all its tasks. One
that is neither running nor waiting is reported, and the exit status is 1.

It reads *squeue* and *scontrol*, and plays the queue forward with predicted lengths. It asks profd
about your jobs. For other users' it takes the hook's word in the admin comment, or else asks profd
if it may. A job of which nothing is known goes by its time limit. Without profd it warns and goes on.

It follows priorities, partitions and their tiers, cores, memory, GPUs, nodes that are down, begin
times, arrays' throttles, and the dependencies afterok and afterany. It does not know of jobs that
are submitted later, of priorities that change, or of requests for particular nodes or features. In
replays of public logs, the range held the true start for 64 to 89% of jobs.

A job that waits for anything else, such as a hold, a reservation or a limit of its QOS, gets Slurm's
own estimate if there is one. So do all waiting jobs where *PrivateData=jobs* hides the queue.

*--json* gives *now* and *jobs*. Times are Unix times, or null if they cannot be told. A job has:

*id*, *name*, *user*, *state*, *reason*
	The state is *running* or *waiting*. The reason is Slurm's.

*start_at*, *start_earliest_at*, *start_latest_at*, *end_at*, *end_earliest_at*, *end_latest_at*
	The estimates and their ranges.

*basis*
	*prediction* or *request*: what the job's own length comes from.

*slurm_start_at*
	What *squeue --start* says.

# SEE ALSO

*profctl*(1), *profctl-simulate*(1), *profd-sacct*(7), *profd-slurm-hook*(7), docs/guides/slurm.md
