profctl-trace(1) "profd"

# NAME

profctl-trace - summarise, view, record and follow MPI traces

# SYNOPSIS

*profctl trace* _FILE_++
*profctl trace* _FILE_ *--timeline* _OUT_ [*--from* _T_] [*--to* _T_]++
*profctl ingest* _FILE_... [*--rank* _N_] [*--ranks* _N_] [_OPTION_]...++
*profctl follow* _DIR_ [*--give-up* _T_] [*--delete*] [_OPTION_]...

# FORMATS

profd reads OTF2, and the logs of every release of MPE, MPICH's logging library. It tells the format
from the content, and - is standard input.

OTF2
	From Score-P, EZTrace and other tools. Give the archive's anchor file, such as traces.otf2, or
	the directory that holds it. *profctl* reads the archive and sends the run, so it cannot be
	piped or followed. This needs a build with libotf2 3.0 or later (*-Dotf2=enabled*).

CLOG-2, 02.10 to 02.44
	From MPE2 and *profd-tracer*(7): merged files, captures from a FIFO, and per-rank files, in
	either byte order.

CLOG-1
	From MPE 1: merged and per-rank files, in either byte order.

SLOG-1
	From MPE 1: whole files. They cannot be streamed, so *profctl* reads them and sends the run.

A cut, corrupt or unknown file records nothing, and the error gives the cause with the offset, or
with the file within an archive. Bytes after the end of an MPE log are ignored. Since tracers correct
clocks, time on a timeline may go back by 10 ms or 1% of the span, whichever is more. A larger step
back counts as damage. No format has checksums, so damage that leaves plausible values goes unseen.

A trace may have 262144 threads. A summary or a timeline may have 65536 states that occur.

# TRACE

*trace* needs no daemon. It shows ranks and threads, messages, the time in each state, the imbalance
between ranks, each state's activity over time, and any energy counters. For OTF2, its tables stop at
50 rows. A name of over 64 bytes loses its middle.

For a damaged file it shows what came before the damage, and exits 1. For a per-rank file of a
running or killed job, it warns and exits 0.

With *--json*, times are in seconds, and every format has:

- *file*, *format*, *version*, and *error* if the file is damaged.
- *time*: *first*, *last* and *span*.
- *states*, by name: *count*, *total*, *min* and *max*. For CLOG and OTF2 also
  *unmatched_starts*, *unmatched_ends* and *per_rank*.
- *statistics*, the preview: *start*, *end*, *bin_count* and *sets*. A set has a *label*, and *bins*
  with the mean number of threads in that state. It is SLOG-1's own, or else computed.

CLOG and OTF2 also have:

- *ranks*, and each rank's *threads*.
- *messages*: *sent*, *bytes_sent*, *received* and *bytes_received*. These are point-to-point.

CLOG also has:

- *solo_events* and *records*: counts by name and by kind.
- *byte_order*, *block_size*, *end_of_log*, and *local*, which marks a per-rank file.

OTF2 also has:

- *creator*, *program*, *trace_id*, *node_count*, and the number of *events*.
- *locations*: each thread's *rank*, *thread*, *name* and *node*, and *gpu* if it is a GPU's stream.
  *gpu_streams* counts the streams that have events.
- *energy*: each counter's *name*, *node* and *energy_j*, the times of its *first* and *last* sample,
  and *whole_node* if it measures all of that node.

SLOG also has:

- *arrows*: the messages, in the form of *states*.
- *thread_table*: maps *node* and *thread* to *os_process*, *os_thread* and *app*.
- *nodes*, *active_threads* and *rank_totals*: who logged, and each state's time by rank.
- *profile*, *record_definitions*, *frames*, *frame_size* and *interval_records*: the file's tables.

# TIMELINE

*--timeline* _OUT_
	Write the trace as JSON in the Trace Event format, in place of the summary. Perfetto opens it, as
	does chrome://tracing in the builds of Chromium that have that page. - is standard output.

*--from* _T_, *--to* _T_
	Keep only this part, such as *--from 90s --to 91.5s*. Times count from the trace's first event,
	in the file too. States are cut at the edges, and a message needs both its ends within them.

Each rank is a process whose *pid* is the rank, and each thread or GPU stream is a track in it. States
are slices of the category *user*, *mpi* or *logger*, solo events are instants, and messages are flows
from the send to the receive. Viewers draw flows once you select a slice, or turn on flow events.

- A state that outlasts the one in which it began gets a row of its own, as an asynchronous slice.
- A state that never ends lasts until its thread's last event, and is marked *unfinished*.
- A message that was received before it was sent, by the ranks' clocks, is drawn from the receive to
  the send and named "backward message".
- A message that lies in no state gets an empty slice, "send" or "receive", for its flow to end in.
- One rank's file has only one end of each message, and so no flows. EZTrace 2.0 does not log the
  receives that MPI_Waitall completes.
- CLOG before 02.30 does not log communicators. If the sends and receives do not fit each other as
  those of one communicator, no flows are drawn.

With *--json*, the command prints the counts of *tracks*, *slices*, *flows*, *unmatched_ends* and
*bytes*. A damaged trace is written as far as the damage, and the exit status is 1. Memory grows only
with the messages that are written, and with the tags that are in use before *--from*.

# INGEST

*ingest* records one run for each job, whether the job comes as a merged file, as a file for each
rank, as both, or twice. It takes the run options and the job options of *profctl*(1), which
override what the trace shows. The task defaults to the file's name without its extension. The id is
*--id*, or else the one in the trace, or else a hash of its content.

Tracers call every OTF2 anchor file traces.otf2 or eztrace_log.otf2. For these, the task defaults to
the program's name if the archive has it, and else to the directory's. A run from OTF2 also has its
number of nodes if the archive names them, and its energy if every node has a meter for all of it.
docs/design/traces.md says which regions become phases, and which counters are read.

Per-rank files may come in separate commands. Finished ranks wait an hour for the rest, in the
daemon's memory. With a relay they may also go to the daemons of different nodes.

Files from old releases of MPE do not name their job. They are joined if you give them in one
command, or with the same *--id*. Add *--ranks* and *--rank* if neither the file nor its name states
those. Nothing ties such files to their merged file, so sending both makes two runs unless they get
the same *--id*.

# FOLLOW

*follow* streams the traces in _DIR_ and two levels below it while they are written. It follows no
symbolic link. A job that finishes becomes one run, recorded with the rights of the trace's owner. A
job that is killed is not recorded. CLOG-1 and SLOG-1 files are written at the end, so such jobs
never show as running.

*--give-up* _T_
	Drop a job that has written nothing for this long (2h). It is taken up again if it writes later.

*--delete*
	Delete a job's per-rank files once it is recorded. Merged files stay.

*--task* _TASK_, *--node* _NODE_, *--user* _NAME_, *--id* _ID_, *--ranks* _N_
	These and the job options but *--script-hash* give defaults for all jobs. The task defaults to
	the directory's name.

The follower copes with these cases:

- Ranks may appear in any order, states may be named last, and files may be unlinked at the end.
- After a restart of the daemon or the follower, unfinished jobs are sent again from their start.
- A merged file that appears later, or is also ingested, is a duplicate.
- A damaged file, or a profd.job that is wrong or names another user's task, is reported once and
  tried again at growing intervals. Other jobs go on.
- A file that ends in .run is a spooled run of *profctl-run*(1). It is delivered and deleted.

It polls every 200 ms, since inotify misses writes from other hosts. NFS adds a delay for as long as
it caches a file's size (*acregmin*, by default 3 s).

# FILES

profd.job
	Describes the job whose traces are in the same directory, and overrides the follower's options.
	Each line is _FIELD_=_VALUE_, with the options of *ingest*: *task*, *node*, *size*, *cores*,
	*requested_time* and so on. A # starts a comment at the start of a line or after a space. Write
	the file before the job starts. It must belong to the trace's owner or to root.

	Per-rank files that do not name their job are followed only if it gives an *id*, and also
	*ranks* if they do not state that. The .params file of *profd-tracer*(7) overrides it.

/var/spool/profd
	The directory that *profd-follow.service* follows. The service runs as root in a sandbox, since
	MPE gives its files mode 0600. Traces left here are removed after 30 days, and spooled runs stay
	until they are delivered. Every user can write here, and so record runs of their own tasks. To
	restrict that, override profd.conf in /etc/tmpfiles.d.

# SEE ALSO

*profctl*(1), *profd-tracer*(7), and docs/design/traces.md for how a trace becomes a run.
