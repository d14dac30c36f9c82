profctl-backtest(1) "profd"

# NAME

profctl-backtest - show how good profd's predictions would have been on a history

# SYNOPSIS

*profctl backtest* _FILE_... [*--confidence* _P_] [_OPTION_]...

# DESCRIPTION

*backtest* takes the files and options of *profctl-import*(1). It needs no daemon and stores
nothing. All files make one history, and the nodes in them are declared first. *--confidence* is how
often the bounds should hold (0.95).

A bad row is reported and left out, and the exit status is 1. If a whole file cannot be read, no
figures are printed.

# THE REPORT

For time, and for memory if the history has it, a table compares three predictors:

PROFD
	Predicts profd's expected value, and reserves its bound.

REQUESTS
	Predicts and reserves the user's request. Left out if fewer than half of the runs have one.

LAST TWO
	Predicts and reserves the mean of the user's last two finished runs, of any task. For a run
	without a user, it takes the task's last two.

The rows are these, with their names in JSON:

accuracy (*accuracy*)
	The mean of the smaller of prediction and truth divided by the larger.

median error (*median_error*)
	The median distance of the prediction from the truth, as a share of the truth. The median is
	approximated to within 4%.

bound held (*coverage*), runs above the bound (*misses*)
	The share of runs that stayed within their bound, and the number that did not.

pinball loss (*pinball_s*, *pinball_bytes*)
	The bound's mean quantile loss, where lower is better. At 0.95, each second too few costs 0.95
	and each second too many 0.05. For memory it is only in JSON.

bound over request (*bound_over_request*)
	The mean of that ratio.

reserved and unused (*wasted_s*, *wasted_gb_h*)
	What was reserved less what was needed, including failed attempts. Time is a sum of time limits,
	not weighted by cores. Memory is one node's, times the duration, in GB-hours of 1e9 bytes.

saved on the requests (*saved_s*, *saved_gb_h*, *saved_share*)
	How much less was reserved than the users requested, over the runs with a request. It is
	negative if more was reserved.

A bar chart then shows how often the bound held at seven confidences. A bar that ends at its | held
as often as promised. A shorter bar promised too much, and a longer one reserved too much. The chart
counts only runs that got an answer, and samples about 50,000 runs of a longer history.

Then come the five tasks with the lowest accuracy. Tasks with fewer than five judged runs are listed
only if no task has that many.

The report ends with a verdict. profd beats the requests on time or on memory if it is more accurate
and leaves less reserved and unused. A second sentence counts the tasks for which the requests do
better in either respect, and names the one where profd wastes most against them. Only tasks with
five judged runs are compared, and only if at least half of those have a request.

# METHOD

An empty model, the same as the daemon's, is asked about each run. It is told of the run, and of the
bounds that it gave, only when the run ends. So no answer sees the future. The query is made at:

- the submission, for a workload log;
- *Submit*, or else *Start*, for *sacct*;
- *start*, or else *submit*, for a Nextflow trace;
- *submitted_at*, or else *started_at*, or else *ended_at* less the duration, for a table;
- *submitted_at*, or else *ended_at* less the duration, for JSON Lines.

A run with a submission but no wait, start or end is taken to have started at once. Rows without any
time are replayed last, one after another in the order of the file.

The query has the task, user, node, size, cores, GPUs, node count, requests, script hash, account
and directory, and its time as *submitted_at*.
*--without size* gives the figures for a site that does not know sizes, and *--without node* those
for a scheduler that asks before it has chosen a node.

All three predictors are judged as a scheduler would use them:

- The request caps an answer, and stands in for a missing one. With neither, a run gets an hour and
  16 MiB.
- Time limits are rounded up to whole seconds, and memory limits are at least 16 MiB.
- A run above its bound loses that attempt, and starts again with twice as much until it fits. A
  time limit does not grow past a request that was enough.
- A run that timed out is a miss, unless the bound was its request or above its duration.
- A run that ran out of memory is a miss, unless the bound was above both its request and its peak.
- Time is how long a job held its nodes, so it is judged whatever the outcome. The memory of runs
  that are *failed* or *cancelled* is not judged, and neither are figures of 0.

The queue is not simulated: shorter limits do not make any job start earlier.

# JSON

*runs*, *tasks*, *untimed*
	How many runs and tasks were replayed, and how many runs had no time.

*duplicates*, *skipped*, *rejected*
	Rows, counted as in an import.

*confidence*
	Of the bounds.

*time*, *memory*
	*null* if nothing could be judged, or else an object with:

	- *profd*, *last_two*, *requests*: scorecards. The last may be *null*.
	- *curve*: *promised*, *coverage* and *runs* for each confidence.
	- *worst*: scorecards with a *task*, whose *median_error* is *null*.

*verdict*
	Has *time* and *memory*. Each is *null* if too few runs have a request, or else an object with
	the flags *more_accurate* and *wastes_less*, the counts *tasks_compared* and *tasks_lost*, and
	*worst_task*, which may be *null*.

A scorecard has the report's figures, with shares from 0 to 1, and *null* where no run contributes.
It also has *promised*, the confidence, and the counts *runs* (judged), *unanswered*, *cut_short*
(stopped at their limit) and *with_request*.

# SEE ALSO

*profctl*(1), *profctl-import*(1), and docs/guides/import-a-history.md for an example.
