profd-snakemake(7) "profd"

# NAME

profd-snakemake - give Snakemake's jobs the memory and time that they need

# SYNOPSIS

```
import profd
profd.snakemake.size_rules(workflow)
```

# DESCRIPTION

These two lines, anywhere in a Snakefile, set *mem_mb* and *runtime* of each job from profd's limits
for its input size, and record each job as it ends. They apply to all rules, also of included files
and modules. Adding or removing them makes no finished job run again.

Snakemake's Python needs *profd-python*(3), and *profctl* must be on the PATH, on compute nodes too.
Those need no daemon: their runs wait in the spool of *profctl-run*(1), which Snakemake delivers as it
goes and when it ends.

*size_rules*() takes these options:

*prefix*=None
	A rule's task is named by this text and the rule's name. The default is the Snakefile's path
	below your home directory, or else its whole path, with dots for slashes and without a last
	Snakefile or workflow/Snakefile. So the rule align of ~/lab/rnaseq/Snakefile is the task
	lab.rnaseq:align, and each workflow has its own history. Give a prefix such as "rnaseq:" to share
	one among the copies of a workflow, or to keep it when the workflow moves.

*skip*=()
	The names of rules that are neither sized nor recorded.

*timeout_s*=5
	The longest wait for an answer.

# WHAT A JOB IS GIVEN

A rule's _own_ values are those that it would have without profd: from the Snakefile, a profile or
the command line. profd is asked once a job's inputs exist, with their total size and the job's
threads. *snakemake -n* shows the result for such jobs.

- The own value holds until the rule has three runs and a limit: see docs/design/limits.md.
- The limit replaces the own value if it is lower, or if the rule has none.
- A higher limit is used only if the job is expected to need more than its own value.
- A cluster's job also has to hold Snakemake. It gets twice the memory and time that Snakemake took
  to read the Snakefile on top of the limit.
- Nothing exceeds *--resources*. profd asks for no more than the time limit and the largest node
  that *sinfo* shows for the job's *slurm_partition*, or else the default one. It does not know the
  limits of a QOS.

*mem_mb* is taken as MiB, which is what Slurm is given. If profd is away, one warning says so and the
own values hold. It is asked again after 30 times the wait, and at least 30 s.

# RETRIES

An attempt that may have failed for having less than the own value does not count against
*--retries*, and does not advance the *attempt* that the rule's functions see. So no job is lost to a
limit, even without *--retries*.

[[ *The attempt*
:[ *The next one gets*
|  ran out of memory or time, with less than the own value
:  the own value of that resource
|  ran out of it otherwise, and a retry is left
:  the own value if that grows with *attempt*, or else twice as much
|  failed in another way
:  the own values, since a program may report a lack of memory as any error

In the first two cases, the other resource stays as it was. The cause comes from *sacct* for a Slurm
job, from the outcome that *profctl-run*(1) finds, or from a MemoryError in a *run:* block.

# WHAT IS NOT SIZED

These jobs are still recorded.

[[ *Where*
:[ *What holds*
|  *--cluster* without *--cluster-status*, or the cluster-generic executor without a status command
:  both own values, since Snakemake would wait for ever for a killed job
|  *--immediate-submit*, or a rule with *handover*
:  both own values
|  on a cluster, a job in a *group* or one that feeds a pipe
:  both own values, since its companions share them
|  a job whose input is a pipe, or is in remote storage
:  both own values, since its size is unknown
|  in Snakemake 7, a rule with a *params* function that takes *resources*
:  both own values, since each change would make its jobs run again
|  a rule with *mem_mb_per_cpu* or *mpi*, or in Snakemake 7 with only *mem_mib*
:  the own memory
|  a rule with a *repeat*() benchmark
:  the own time

# WHAT IS RECORDED

Each attempt becomes a run, with its outcome, *size*, *cores* and requests. The commands of *shell:*,
*script:*, *wrapper:*, *notebook:* and *shell*() are measured as by *profctl-run*(1), and may name
phases. A rule's own *benchmark:* then includes the few MiB of *profctl*. For a *run:* block, the
memory is what Snakemake's process gained, plus the most that one of its commands or child processes
held.

A site that syncs Slurm's accounting also has each submitted job under the task that its template
gives. The two tasks are learned apart, and *profctl-report*(1) counts only the scheduler's.

Benchmark files of earlier runs can be imported: see *profctl-import*(1). Their task is the rule's
name alone. A rule with a *benchmark:* takes its limits from that task until it has three runs.

# FILES

_.snakemake/profd_
	In the working directory: a note for each job that is waiting or running, by which Snakemake's
	processes tell each other what it was given and how it failed.

# NOTES

Snakemake has no interface for this, so the package wraps some of its internal functions. It is
tested with Snakemake 7.21 and 7.32. What it does for later releases follows the source of release 9,
and is untested. If a part is missing, it warns and leaves the workflow as it is.

# SEE ALSO

*profd-python*(3), *profctl-run*(1)
