profd-protocol(7) "profd"

# NAME

profd-protocol - the requests that profd answers

# DESCRIPTION

*profd*(8) speaks JSON-RPC 2.0 on a UNIX stream socket, with one JSON text on each line and
parameters by name.

- Batches, notifications and pipelining all work. Replies keep the order of requests, and a request
  sees the effect of the earlier ones on its connection.
- A reply to a write means that it is on disk. After a lost reply or error -32004 the outcome is
  unknown, so give each run an *id* if you retry.
- An unknown parameter is an error. *null* means absent, and 5.0 is as good as 5.
- In a result, what is unknown is *null*, never 0. Later releases may add members.
- Names are compared byte by byte.
- Lists are sorted by name, and paged: pass a result's *next* as *after* until it is *null*. A page may
  have fewer items than *limit*, or none, and still not be the last.
- Keep reading replies. profd stops reading from a client that has 1 MiB of them waiting.

The caller is identified by its uid. An admin may call everything, and may add *as_user*, a name, to
any request to act with that user's rights and limits. Anyone else writes only to the tasks named
_USER_/..., and profd adds that prefix to their plain names. docs/design/trust.md has the rules.

A field's name ends in its unit: *\_s*, *\_bytes*, *\_w*, *\_j* or *mhz*. *load* is the busy share
of a whole node, from 0 to 1. For a job on several nodes, memory (on the fullest node), load and
power are per node. Cores, GPUs, CPU time, traffic and energy are totals.

# RECORDS

## Node

*name*
	Required.

*class*
	Nodes of one class have the same hardware, and share their figures and all that is learned about
	them. The default is the node's name.

*partitions*
	An array of names.

*cores*, *gpus*, *memory_bytes*, *net_bytes_per_s*
	Its resources.

*cpu_score*, *mhz*
	One core's speed on a benchmark of your choice, where higher is faster, and its clock. Two nodes
	are compared by clock unless both have a score.

*power_curve_w*
	11 values, from idle to full load.

*idle_w*, *peak_w*
	Used if there is no curve. Setting either one drops an earlier curve.

*chips*, *tdp_w*, *year*
	The spec sheet, used if no watts are given. *tdp_w* is per chip.

*gpu_w*
	The watts that one GPU adds while it is busy. The other watts are then those with idle GPUs.

A run on an unknown node creates that node, with no figures. When a node first gets a named class,
its runs move to that class, unless the figures show that it is other hardware. From then on, runs
stay with the class that they ran on. Setting a figure of a node sets it for the whole class, so
give upgraded hardware a new class.

Where a query takes a node, it takes the name of a node or a class, or an object of these fields for
a hypothetical node. *like* in that object starts from a known one: {"like":"nodeB","cores":128}.
Changing *mhz* there also scales an inherited *cpu_score*.

## Job

Runs and queries describe a job with any of these fields.

*size*
	The input's size, in any unit, as long as the task always uses the same one. 0 counts as absent.

*cores*, *gpus*, *node_count*
	The total of cores and GPUs, and the number of nodes (1), which are all taken to be like *node*.

*requested_s*, *requested_bytes*
	The limits that its user asked for.

*mhz*
	The clock or cap that the job runs at. By default it is the node's.

*partition*
	Where it was submitted. A run keeps it for reports.

*script_hash*
	Any text that is equal for jobs with the same script. A task with a generic name, such as bash,
	gets limits only from runs with the same hash.

*submitted_at*, *account*, *work_dir*
	When it was submitted in Unix time, under which account, and in which directory. They help to
	tell which runs a job is like. *submitted_at* has no default, so an answer does not drift with
	the clock: the pause since earlier jobs counts only if a query gives it.

## Run

A run needs *task*, and *duration_s* or *phases*. It may have the fields of a job, and these:

*id*
	Generated if absent. A second record with the same task and id is a *duplicate*, and is merged
	into the first as docs/design/records.md describes.

*recorded_by*
	*scheduler* or *wrapper*, if the record comes from one. It decides which record prevails.

*user*, *node*, *ended_at*
	Whose run it was (by default the caller's), the name of one node that it ran on, and its end in
	Unix time (by default the record's arrival).

*outcome*
	*ok* is the default. With *timeout*, the duration is a lower bound. With *oom*, the run needed
	more than *requested_bytes*. *failed* and *cancelled* runs count as far as they predict how long
	a job holds its nodes, and never lower a limit.

*duration_s*
	By default the sum of the phases.

*cpu_s*, *threads*, *peak_memory_bytes*, *sent_bytes*, *received_bytes*
	As measured.

*mpi_s*
	Time inside MPI calls, summed over threads.

*gpu_s*
	Time that its GPUs were busy, summed over them.

*energy_j*
	The energy of its whole nodes. Give it only if the run had them to itself.

*issued_bound_s*, *issued_bound_bytes*, *confidence*
	The bounds that profd gave for this run, for calibration.

*phases*
	An array. Each phase has a unique *name*, *duration_s*, and any of the measurements above. If
	the phases do not add up to the run's duration, they are scaled to it. Without them a run has
	one phase, *run*.

*progress*
	From a trace: how many steps the average rank had taken after each sixteenth of the run.

## Prediction

*task*, *node*, *partition*, *confidence*, *cores*, *node_count*
	The query. Without *cores*, the job may use all cores of its nodes.

*basis*
	*measured*: the task has run on this class, or no node was named.++
*converted*: it has only run on other classes.++
*similar*: it has not run, so the answer comes from its user's other tasks and its request.++
*none*: nothing is known, and every figure is *null*.

*runs*
	The number of the task's recorded runs, of every outcome.

*duration_s*, *duration_bound_s*
	The expected time and its upper bound. Neither exceeds *requested_s*, unless *elapsed_s* does.

*memory_bytes*, *memory_bound_bytes*
	The expected peak and its upper bound.

*limit_s*, *limit_bytes*
	Limits that are safe to enforce, or *null* if the evidence is too thin. docs/design/limits.md
	has the rule.

*busy_cores*, *load*
	Means over the run. They need runs with CPU time or a trace.

*power_w*, *energy_j*, *added_energy_j*
	For a job that has its nodes to itself. The last is the part of the energy above idle.

*power_basis*
	*measured*, *declared*, *estimated* or *none*: see docs/design/power.md.

*phases*
	Each has *name*, *duration_s*, *duration_bound_s*, *threads*, *sent_bytes*, *received_bytes*,
	*load*, *power_w* and *energy_j*. Their durations, bounds and energies add up to the run's.

*notes*
	An array of these warnings:

	- *few_runs*: fewer than three runs are known.
	- *extrapolated_size*, *extrapolated_cores*: the query is outside the range that has run.
	- *size_missing*: the runs differ in size, and the query gives none.
	- *size_ignored*: the query gives a size, and the runs have none.
	- *unknown_speed*: nothing compares the nodes, so they are taken to be equally fast.
	- *unknown_clock*: *mhz* has no effect, since neither the node nor a run has one to compare with.
	- *converted_from_gpu*: the runs used GPUs on other hardware. They are converted by what other
	  tasks gained, unless *unknown_speed* is there too.
	- *other_gpu_count*: no run had this many GPUs.
	- *cut_short*: the latest run hit its limit.
	- *may_time_out*, *may_run_out_of_memory*: the bound exceeds the request.
	- *overdue*: *elapsed_s* is longer than any similar run.
	- *too_few_cores*, *too_few_gpus*, *too_little_memory*, *too_few_nodes*: the job does not fit.
	- *package_power*: power and energy cover only the processors.
	- *unknown_gpu_power*: they leave out what busy GPUs add, since nothing tells that.
	- *generic_name*: any job can have this name, so limits need a *script_hash*.

## Explanation

What an estimate rests on. Its shares add up to 1. For memory, *\_bytes* stands in place of *\_s*.

*runs*
	The runs that were weighed, heaviest first. Each has *task*, *id*, *outcome*, *ended_at*,
	*took_s*, *moved_s* and *share*. *moved_s* is the run's figure rescaled to the job, with an
	allowance if it was cut short. *id* is *null* for a run of which a migration kept only a hash.

*hidden_runs*, *hidden_share*
	The number and the share of the runs that are left out because they are other users'.

*request_share*
	The share that rests on no run: on the request alone, or without one on jobs in general.

*overrun_share*
	With *elapsed_s*, the share that has passed from runs that the job has outlasted to an overrun.

*distribution*
	Up to 16 rising points of the calibrated distribution, each with *up_to_s* and the *probability*
	of a value up to that. One is at the bound, where the probability is the confidence, or more if
	the bound was raised to the expected value or to a run that was cut short. A request that caps
	the bound has the probability 1.

## Hostlist

Hostlists are read as in Slurm: "rack[1-2]n[01-16,20] login". Commas and white space separate the
terms. Unlike in Slurm, text may follow the last bracket, and an unmatched bracket is an error. For
*node.set* and *node.remove*, text with no comma or bracket is one name, even with spaces. Results
print them as *scontrol show hostlistsorted* does.

# METHODS

Optional parameters are in brackets.

## Predictions

*query* task, [a job, node | partition, user, confidence, elapsed_s, phases]
	Returns a prediction. *confidence* is from 0.5 to below 1 (0.95). *elapsed_s* is how long the
	job has run already. *user* lets that user's other tasks count, by their likeness. "phases":false
	leaves out the phases. An unknown task has the basis *none*, and an unknown node is -32001.

	A query with *partition* is answered for the class with the longest time bound, which *node*
	then names. Its bounds and limits hold wherever the job lands. Classes with too few cores or
	GPUs, or with less memory than was requested, are ignored unless no other is left.

*query.many* as query with arrays, [members]
	Answers for many jobs in one request, with the values that *query* gives for each. A parameter
	is an array with an entry for each job, or one value that stands for all of them. The arrays
	must have one length, and an entry may be *null*.

	The result has an array for each of the prediction's members that *members* names, in the order
	of the jobs. By default it has all but *phases*, which "phases":true adds. Fewer members take
	less work, and the time alone takes least.

	A bad entry fails the request, and the message begins with the job's place, counted from 0:
	"jobs[3]: size must be a number, got a string". If *members* names *error*, the other jobs are
	answered all the same. That array then has *null* for a good job, and *code* and *message* for a
	bad one, whose other members are *null*.

	Other clients are served meanwhile, so a later job may see runs that an earlier one did not.

*explain* as query
	Returns the prediction that *query* gives, and an explanation in each of *time* and *memory*.
	That is *null* where there is no estimate.

*rank* as query without node, [nodes, by, deadline_s, max_power_w, choose, limit]
	Orders the classes of the hostlist *nodes* (all) *by* *time*, *energy* or *edp* (energy times
	time). See RANKING.

*scale* as query, [efficiency, deadline_s]
	Predicts the task at many widths on one class, and recommends one. See SCALING.

*convert* phases, from, to, [node_count, model]
	Converts a run's or a prediction's phases to another node, by the *model* *learned* or
	*classic*. In a phase, *load* may stand for *cpu_s*, and *name* is optional. Returns *model*,
	*duration_s*, *load*, *power_w*, *power_basis*, *energy_j*, and *phases* without bounds.

*accuracy* [task]
	Returns *task*, and *time* and *memory* as *profctl-backtest*(1) describes them. For one task
	they lack *curve*, *worst* and *median_error*. See ACCURACY.

## Runs and tasks

A task's owner or an admin may call the first three.

*observe* a run, [replace]
	Records it, and returns *task*, *id* and *duplicate*. With "replace":true it replaces the run
	with the same *id*, and the result also has *replaced*.

*task.forget* task
	Forgets the task, whose runs may then be recorded again. Returns *task* and *runs*.

*run.forget* task, id
	Forgets one run, and returns *task* and *id*. The id stays taken.

*task.list* [after, limit]
	Returns *tasks* and *next*. Each task's summary has *task*, *runs*, *last_ended_at*,
	*last_duration_s* and *last_peak_memory_bytes*. A task whose runs are all forgotten is not
	listed.

*task.get* task
	Returns the summary, and *phases* with an item for each phase and class. An item has *name*,
	*class*, *runs*, and for each measured field an object of *average*, *deviation*, *padded*,
	*slope* and *intercept*. The last two fit the field on *size*, and are *null* until sizes have
	varied.

*task.slack* [after, limit]
	Returns *tasks* and *next*: what each task's latest 64 runs requested and left unused. An item
	has *task*, *latest*, *users* and the figures of requests that *profctl-report*(1) describes.
	*partial* says whether the task has had more runs.

*run.list* [user, after, limit]
	Returns *records* from the whole stored history, in the order of storing, with *next* and
	*edition* as for *events*. An item has *at*, the time of storing, and *run*, the parameters of
	its *observe*. Records with one *task* and *id* are of one run. Those that were forgotten or
	corrected are left out. A page can be empty and still have a *next*.

	A run belongs to the owner of its task, or else to its *user*. With *user*, only that user's
	runs are returned. Unless *private_tasks* is off, ordinary users get their own runs, and those
	of no user without *account* and *work_dir*. *sees_all* says whether the caller may see every
	run. *retired_before* is *null*, or, on a page that passes a summary of deleted runs, the time
	before which retention deleted them.

## Running jobs

Running jobs are held only in memory. After a restart of the daemon, their senders start again.

*jobs* [task, confidence]
	Returns *jobs*, those that are streaming a trace or being reported. See RUNNING JOBS.

*trace.stream* [a run without duration_s and phases, rank, ranks, wrapped, programs]
	Streams a trace: see STREAMING A TRACE. *rank* and *ranks* are for a per-rank file that does not
	state them.

*job.report* a run so far, with its id
	Lists the job in *jobs* until its *job.end* comes or the connection closes. profd counts on from
	the given *duration_s*. A connection reports one job at a time. Stores and returns nothing.

*job.end* a run, with its id
	Acts as *observe*, but adds the job's trace: see WRAPPING A COMMAND.

## Nodes and power

Only admins may call the first three.

*node.set* a node
	Declares or changes the nodes of the hostlist *name*. Fields that are left out keep their
	values. Returns *count* and *changed*.

*node.remove* name
	Removes the nodes of that hostlist, and returns their *count*.

*power.observe* node, load, power_w, [scope, mhz]
	Records a power reading of the *scope* *node* or *package*, and returns whether it was
	*accepted*. *mhz* is a cap on the clock that was in force. An unknown node is created.

*node.get* name
	Returns the fields of a node or a class, and *class_nodes*, *power_basis* and *learned_speed*.

*node.list* [after, limit]
	Returns *nodes* and *next*.

*power* node, load, [mhz]
	Returns *power_w* and its *basis*, and *scope* if that is *package*. *mhz* is a cap on the clock,
	and needs a node that declares its own.

*power.get* node, [mhz]
	Returns *class*, *basis*, *scope* as above, *curve_w* under that cap, *gpu_w* if it is measured or
	declared, and *readings*, which are for the node's own clock. *readings* has a member
	for each scope that has had any, with the counts *accepted* and *rejected*. After the first
	accepted reading it also has *curve_w*, each point's relative *spread*, *least_load*,
	*most_load*, *last_at*, and *started_from*, the basis of the initial curve.

## The daemon

Only admins may call any but the first two.

*status*
	Returns *version*, *runs*, *tasks*, *nodes*, *events*, *store_format*, *store_origin*,
	*store_error*, *store_damaged*, *home*, *memory* and *relay*. See RELAY STATUS. *home* is the
	directory of the history that *profctl-home*(1) describes, or *null*. *store_origin* is the
	store's name, with which its origins begin. Its copies have the same. *memory* has the
	*ceiling_bytes* for tasks, the number of *tasks_on_disk*, and *disk_failing* if no more can be
	moved there.

*metrics*
	Returns *text*, in Prometheus's format.

*reload*
	Reads *profd.conf*(5) again. Bad settings are -32602.

*rebuild*
	Turns the records of forgotten and replaced runs into *void* events, and learns the model again.
	Returns *events* and *runs*.

*verify*
	Checks the store on the disk. Returns *store_format*, the counts *sound_events* and *findings*,
	and the first 500 findings in *damage*. Each has a *message* and a *kind*: *changed*, *missing*
	or *misplaced* for the events at the positions *first* to *last*, *lost* for a log that is older
	than what was acknowledged, or *file* for anything else. A changed event has its *task* and *id*
	as they now read. What is unknown is null.

*user.erase* user
	Erases the user from the store. Returns *user*, and how many *events* were deleted or changed.
	After -32004, call it again.

*backup*
	Makes a copy of the store that lasts as long as the connection, and returns its size in *bytes*.

*backup.read*
	Returns the copy's next bytes as *hex*, which is empty at the end.

## The event log

Only admins may call these. See EVENTS.

*events* [after, limit]
	Returns *events* from the position *after*, with *next* and *edition*. Positions are valid
	within one edition, which changes at a restart and whenever retention, an erasure or a rebuild
	rewrites the log.

*events* own, [after_seq, limit, wait_s]
	With "own":true, returns only the events that this store wrote, under any origin, in the order of *seq* from
	*after_seq* (0). Pass *next* as *after_seq*. If there is none yet, the reply waits for up to
	*wait_s* (0, at most 60), and so do the connection's later requests. The result also has
	*last_seq*, the store's latest own event, and *retired_seq*, the latest that retention has
	deleted, or 0. Summaries are not returned.

*events.apply* an event, [imported, published_at]
	Stores an event of any origin but the present one, and returns whether it was a *duplicate*.
	Events may come in any order, and each *origin* and *seq* takes effect once. A second copy waits
	until the first is on disk.

	An origin that ends in @_NODE_ is a publish-only node's. An event to which that has no right
	takes no effect, and the result has the reason as *refused*. *published_at*, the broker's time,
	bounds such an event's time and stamp, and replaces those of any event from the future.
	docs/design/replication.md has the rules.

	"imported":true is for copying a whole log so that it gives the same answers. Once such an event
	gets -32004, so do the connection's later ones. A deletion or node change without a *stamp* is
	not given one. A store that has never had a relay treats every event as imported. If it also has
	events of its own, it gives other stores' events new stamps, so that they act like its own
	writes.

*relay.get* [after, limit, own, origins]
	Returns the *store*'s name, its present *origin*, its *last_seq*, the relay's *position*,
	*origins* and *next*. Each of *origins* has the *origin*, its latest *seq*, and *missing*, the ranges [from, to] below that
	which have not arrived. It lists all origins of the log, or with "own":true those that this store
	has had, or the *origins* that are named.

*relay.report* [publish_only, node, connected, published_seq, behind, skipped, refused, position]
	Reports the relay's state. *position* is any object, which *relay.get* gives back. It is stored
	before the reply, and after the connection's earlier writes even if those failed, so read their
	replies first. It is not an event, and is not replicated.

	*node* is the name under which it only publishes. From then until the daemon stops, the result
	of a write that the replicas will refuse has the reason as *local_only*.

# RANKING

The result of *rank* has *task*, *by*, *ranking* and *excluded*. *ranking* has a prediction without
phases for each class, best first, whose *node* is the class. *limit* shortens only this list. Items
of both lists have *nodes*, a hostlist of the class's nodes among those asked about, and their
*node_total*. profd does not know which nodes are free, so pass those as *nodes*. An unknown node or
partition is -32001.

An item of *excluded* has *node*, what was *needed* and *available*, and a *reason*:

*too_few_cores*, *too_few_gpus*
	*node_count* nodes have fewer than the job takes. A node with *cores* and no *gpus* has no GPUs.

*too_few_nodes*
	The class has fewer nodes than a width that profd chose.

*too_little_memory*
	A node has less than the memory bound, or than the request if there is no bound.

*past_deadline*
	The time bound exceeds *deadline_s*. Both count from the job's start.

*over_power_cap*
	A node draws more than *max_power_w* in some phase, or when idle.

A class with fewer nodes than *node_count* stays in the ranking, with the note *too_few_nodes*.

Classes are ordered by the expected figure, and then by the time bound. A doubt never excludes a
class, but puts it behind the classes without that doubt. The doubts are, from the worst:

. The figure is unknown.
. The job is expected to reach *requested_s*, so it looks cheap only because it would be killed.
. There is a power cap, and nothing shows that the class stays under it.
. Nothing compares the class's speed with the classes where the task has run.
. A chosen width is beyond those that have run.
. The ranking needs energy, and the class has only package power.

*choose* is a list of *width*, *clock* or both. Each class is then ranked at its best width or
clock, of those that *profctl-scale*(1) describes, and is excluded only if all of them are. With
*width*, the parameters *cores*, *node_count*, *requested_s*, *requested_bytes* and *elapsed_s* are
refused, and with *clock* so is *mhz*. An item of *ranking* then also has:

*size*, *gpus*, *mhz*
	What it was predicted for, with *cores* and *node_count*. *mhz* is *null* for no cap.

*measured*, *measured_runs*
	Whether, and how many of, the task's kept runs completed on the class at that width, size and
	clock.

*extrapolated*
	The width is outside those that have run.

*distributed*
	The task has used MPI or several nodes.

# SCALING

*profctl-scale*(1) gives the rules of *scale*. *cores* and *node_count* add a width, and
*requested_s*, *requested_bytes* and *elapsed_s* are refused. The result has *task*, *node*, *size*,
*mhz*, *efficiency* and *deadline_s* as they were applied, and:

*widths*
	The narrowest first. Each is a prediction without phases, with the members that *choose* adds,
	and *speedup*, *efficiency*, *core_hours*, *recommended* (true or false) and *excluded*, which
	is *null* or a reason as in RANKING.

*recommended*
	The recommended item of *widths*, or *null*.

*reason*
	*fastest*: of those that reach *efficiency*.++
*cheapest*: of those that meet *deadline_s*.++
*most_efficient*: none that suits reaches *efficiency*.++
*one_width*: nothing shows how the task scales.++
*none_suits*: each width is excluded, or too far from those that have run.++
*no_width*: no run has completed whose cores are known, so *widths* is empty.

# ACCURACY

Each run is judged once for time and once for memory, when it is first reported with that quantity.

- The bound is the run's *issued_bound_s* or *issued_bound_bytes*. Without one, it is the bound that
  a query would get at that moment, as the expected value always is. Such answers know of runs that
  ended while this one ran, so overlapping jobs score somewhat better than in a backtest.
- For the curve, each run is also judged at one other confidence.
- A run is not judged if it ended before its task's newest run began.
- A forgotten task stays in the totals until a *rebuild*.

# RUNNING JOBS

Each item of *jobs* has:

*id*, *task*, *user*, *node*, *size*
	As given, or as read from the trace.

*ranks*, *ranks_seen*
	How many ranks it has, and how many have sent data. *null* unless a trace is streaming.

*elapsed_s*, *silent_s*
	The time since its wrapper started it, or else its trace's span so far; and the time since its
	latest bytes or report arrived.

*remaining_s*, *remaining_bound_s*, *confidence*
	The time left, counted from its latest event.

*basis*, *share_done*
	*progress*: its steps are compared with earlier traces, and *share_done* is the share taken.++
*elapsed*: the task's usual prediction, given the time so far.++
*none*: the task is new.

*phases*
	Each phase so far, with *name*, *duration_s*, *mpi_s*, *sent_bytes* and *received_bytes*.

# STREAMING A TRACE

*trace.stream* cannot be part of a batch, and is answered with {"ready":true}. Everything after the
request's newline is a raw CLOG-1 or CLOG-2 trace, whether or not the client waits for that answer.
When the client shuts down its sending side, or as soon as the trace proves bad, profd sends the
notification *trace.done* and closes the connection. Its parameters are the run's *id*, and:

*complete*
	The file reached its end.

*recorded*, *duplicate*
	The job is now a run, or was one already.

*missing_ranks*
	How many per-rank files the job still waits for, on other connections or other nodes.

*held*
	The trace is complete, and waits for its wrapper's *job.end*.

*error*
	*code* and *message*, if a fault kept the job from being recorded.

*resend*
	A late definition changed the meaning of events that profd had no longer kept. Send the job
	again, with this *id*.

# WRAPPING A COMMAND

A wrapper, such as *profctl run*, measures a job from outside and sends *job.end*. That record is
joined with a trace that was streamed with "wrapped":true and the same *task* and *id*, whichever
comes first.

- The record's fields take precedence. The trace adds what it lacks, such as *phases* and *mpi_s*.
- Time outside the trace's span is added to the phase *other*.
- The traces of several MPI programs with one *id* are added up. *programs* is the least number to
  wait for.
- A wrapped trace never becomes a run by itself. It waits for the record in memory, so a restart
  loses it, unless it came as *job.part* events.

# EVENTS

*position*
	Its place in this store, which may be negative. *events.apply* ignores it.

*origin*, *seq*
	The start of a store that first had it, and its number there.

*at*, *user*, *trusted*
	When it arrived, from whom, and whether that was an admin. *user* is *null* if erased, or if
	the daemon itself wrote the event.

*kind*, *body*
	The kind is usually the method that wrote the event, and the body is what it stored. A body may
	have a *stamp*, the logical time that docs/design/replication.md describes.

These kinds have other bodies:

*settings*
	A change of the settings that affect learning.

*run.retired*, *power.curve*, *events.retired*
	Summaries of what retention has deleted: the ids of runs, a class's measured power curve, and an
	origin's sequence numbers. docs/design/store.md has their formats.

*user.erase*
	The *digest* of the erased name.

*void*
	Empty. It keeps the number of an erased, purged or refused event.

*job.part*
	The finished ranks of one node: the run's fields as the streams gave them, and *part* with:

	- *trace*, *job_ranks*, *wrapped*: the job's id in its files, if any; the least number of ranks
	  that it has; and whether it has a wrapper.
	- *states*: rows of start id, end id, kind, whether a file defined the state, and name.
	- *ranks*: rows of rank, first time, last time, timelines and shares. A share is a row of its
	  place (0 for *mpi*, 1 for *other*, then the states), seconds, MPI seconds, bytes sent, bytes
	  received, and how many timelines ended in it, in all and inside MPI.
	- *steps*: how many steps these ranks had taken after each 64th of their span.

# RELAY STATUS

*relay* in the result of *status* is *null* until a relay first reports to the store. The reported
figures and *silent_s* are *null* if there has been no report since the daemon started.

*publish_only*, *connected*, *published_seq*
	As last reported. A full replica is *connected* only while it can read the stream.

*behind*, *skipped*, *refused*
	As last reported: messages that are not applied yet; and, since the relay started, bad ones and
	events to which a publish-only node had no right.

*unpublished*
	The store's own events after *published_seq*.

*missing*
	The number of events in all *missing* ranges. Events that their origin deleted before it had a
	relay may never arrive.

*silent_s*
	The time since the last report.

*lag_s*
	The larger of two times: the age of the oldest unpublished event, and how long the relay has
	been behind or disconnected. The second is capped at the age of the last event that it applied.

# ERRORS

A refused request changes nothing. The message names the field, line or offset at fault.

*-32700*, *-32600*
	Bad JSON, or not a request.

*-32601*
	No such method. If the client is newer than the daemon, restart or upgrade the daemon.

*-32602*
	Bad parameters.

*-32001*
	No such task, run, node or partition.

*-32002*
	Not allowed. Call as root, or add the user to *admins* or *schedulers* in *profd.conf*(5).

*-32003*
	Over a limit. Send less at once, or raise the setting that the message names.

*-32004*
	Could not be stored. The message and *profctl status* give the cause. Free space or mend the
	disk, and retry with the same ids, since the write may have reached the disk.

# LIMITS

*profd.conf*(5) has further limits for each ordinary user.

## Requests

- A line: 1 MiB. A longer one is skipped, and the connection stays open. An admin's
  *events.apply* may have 50 MiB, which holds any stored event, if it is not in a batch and names
  its method within the first 256 bytes.
- Members of *params*: 256.
- Values in a line: 100,000. Requests in a batch: 10,000. Items in a page: 1,000.
- Connections: the descriptor limit less 24, and at most 65,536. Unfinished requests and unread
  replies of all connections: 64 MiB. Beyond either, the heaviest user loses a connection.
- The answer to *query.many*: 16 MiB. A job takes about 250 bytes by default, and a phase 200. The
  limits of a line allow 10,000 jobs with up to nine arrays.
- The answer to *jobs*: after 2 MiB, the remaining jobs have empty *phases*.
- A relay's *position*: 4,096 bytes.
- *missing* ranges of an origin in an answer: the latest 16,384.

## Values

- A name, an id or an *account*: 255 bytes. *work_dir*: 4,096 bytes.
- Phases of a run: 256. Partitions of a node: 64.
- Names in a hostlist: 32,768. Classes in a ranking or a partition: 4,096.
- Seconds: 1e9. CPU and MPI seconds: 1e16. Bytes and joules: 1e18. *size*: 1e24.
- Counts: 1e8. *mhz*: 1e5. *cpu_score*: 1e12. Watts: 1e6.
- Any figure other than 0: at least 1e-18.

## Traces

- Timelines (ranks and threads): 262,144. States and kinds of event: 65,536.
- Different states open at once on a timeline: 256. Members of live communicators: 2,097,152.
- Events of a job that are kept in case a definition comes late: 262,144. See *resend*.
- A CLOG-2 block: 1 GiB. A SLOG-1 frame: 64 MiB. Its preview: 512 bins.
- Jobs that are streaming or waiting for ranks: 4,096 of admins, and 4,096 of ordinary users.
  Beyond that, each user may still have 16.
- An ordinary user's unfinished traces: 64 MiB of memory. Beyond half of that, their events are not
  kept for late definitions.
- Jobs that wait for parts from other nodes: 32 MiB, at 2 to 5 KiB a job. Beyond that, the user who
  holds most loses their oldest job.
- MPI programs of a wrapped command: 64.
- Wrapped jobs: 16,384. Phases of all held traces: 65,536. Beyond either, the user who holds most
  loses their oldest trace whose wrapper has gone. A job that is running always has a place, an admin's
  trace is still held, and so is that of a user who holds under 256 phases. For one ordinary user the limits are 256 held traces without a
  wrapper, and 4,096 phases.

# EXAMPLES

```
echo '{"jsonrpc":"2.0","id":1,"method":"query",' \\
     '"params":{"task":"align","node":"n01"}}' |
    socat - UNIX-CONNECT:/run/profd/profd.sock

echo '{"jsonrpc":"2.0","id":1,"method":"query.many","params":' \\
     '{"task":["align","sort"],"size":[40,7],"node":"n01",' \\
     '"members":["duration_s","duration_bound_s"]}}' |
    socat - UNIX-CONNECT:/run/profd/profd.sock

{ echo '{"jsonrpc":"2.0","id":1,"method":"trace.stream",' \\
       '"params":{"task":"ring"}}'; cat ring.clog2; } |
    socat -t 30 - UNIX-CONNECT:/run/profd/profd.sock
```

# SEE ALSO

*profctl*(1), *libprofd*(3), *profd*(8). The docs/ pages are in /usr/share/doc/profd.
