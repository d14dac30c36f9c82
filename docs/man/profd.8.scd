profd(8) "profd"

# NAME

profd - tell cluster schedulers what a task will cost on a node

# SYNOPSIS

*profd* [_OPTION_]...

# DESCRIPTION

*profd* learns from finished runs and from MPI traces, and predicts a task's time, memory, power and
energy. It speaks *profd-protocol*(7) on a UNIX socket, stays in the foreground, and needs no
configuration. It opens no network socket and no user's file.

A write is acknowledged only once it is synced to disk, so after a crash or *kill -9* every answer
is the same as before. On a full or failing disk, writes are refused and queries go on. Writes
resume by themselves when the disk works again. If memory runs out, profd aborts, and the next start
replays the log.

Each event has a checksum. profd does not start from a store that is damaged or has lost
acknowledged events: it logs what is wrong, and leaves the files as they are.

# OPTIONS

*--socket* _PATH_
	Where to listen (/run/profd/profd.sock), unless systemd passes a socket.

*--state-dir* _DIR_
	Where to keep the store (/var/lib/profd). It is created if absent, and must be on a local
	filesystem.

*--config* _FILE_
	The settings, in place of /etc/profd/profd.conf. Unlike that file, this one must exist.

*--check-config*
	Check the settings, name the line of the first mistake, and exit.

*--home* _DIR_
	Serve the home history in this directory, and write every new event there before the store gets
	it. *profctl* starts such a daemon by itself: see *profctl-home*(1).

*--idle-exit* _S_
	Exit once there has been no client for between _S_ seconds and twice that.

*--help*, *--version*
	Print the usage or the version, and exit.

# SIGNALS

*SIGHUP*
	Read the settings again.

*SIGTERM*, *SIGINT*
	Finish the writes under way, and exit.

# UNITS

They are installed in _PREFIX_/lib/systemd/system. The Debian package enables only the first two.

*profd.socket*, *profd.service*
	The daemon, as a dynamic user in a sandbox. The first client starts it. The socket stays up
	during a restart, so clients wait until the history has been read and do not fail. A watchdog
	restarts the daemon if it hangs for 30 s.

*profd-follow.service*
	Runs *profctl follow /var/spool/profd --delete*.

*profd-meter.service*
	Runs *profctl power meter*.

*profd-relay.service*
	Runs *profd-relay*(8).

*profd-slurm-sync.timer*, *profd-slurm-sync.service*
	Run *profctl slurm sync*, two minutes after the last sync ended.

# FILES

/etc/profd/profd.conf
	The settings: see *profd.conf*(5).

/var/lib/profd/events.db, events.db-wal, events.db-shm
	The store, an SQLite log of every change. A copy of these files that is made while profd runs
	is not a sound backup: use *profctl backup*.

/var/lib/profd/events.db-mark
	How far the log had come at its last commit, which shows if acknowledged events are lost. Move
	or delete it together with the other files, and never alone.

/var/lib/profd/snapshot
	A cache of the model that speeds up a start. It may be deleted at any time, and is used only if
	the same build wrote it and the log still begins with the same events.

	profd writes it when it stops, and whenever the log has grown by a twentieth and by at least
	50,000 events. In that case it waits up to five minutes for a second without writes. Writes then
	wait, about 2 s for a million runs, and queries go on.

# METRICS

*profctl metrics* prints these in Prometheus's text format, each with the prefix profd\_.

*requests_total*
	Requests by *method*, and by *outcome*: *served* or *refused*.

*request_duration_seconds*, *write_duration_seconds*
	Histograms of the time that a request held the event loop, and until a write was on disk.

*writes_not_stored_total*, *store_failing*
	Valid writes that could not be stored, and 1 if the latest write could not.

*store_damaged*
	1 once damage to the store has been found: by *profctl verify*, or while a backup, an export,
	the relay or a rewrite read the log.

*store_bytes*, *store_events*
	The size of the log.

*connections*, *connections_turned_away_total*
	Connections that are open, and that were closed because of a limit.

*live_jobs*, *runs*, *tasks*, *nodes*
	Counts.

*task_memory_bytes*, *tasks_on_disk*
	The memory that tasks take, and how many are beyond *memory_mib*.

*bounds_judged_total*, *bounds_promised_total*, *bounds_held_total*
	By *quantity*: the bounds that were checked against a run, how many of them should have held,
	and how many did.

The rest exist only with a relay. They are the members of *relay* in the result of *status*, which
*profd-protocol*(7) describes.

*relay_connected*, *relay_silent_seconds*
	Whether the relay last reported a connection to the broker, and the age of that report.

*relay_unpublished_events*, *relay_behind_messages*, *relay_lag_seconds*
	What has yet to go out and to come in, and how long it has waited.

*relay_missing_events*, *relay_skipped_messages*, *relay_refused_events*
	Gaps in what has come in; and, since the relay started, bad messages and events to which a
	publish-only node had no right.

# DIAGNOSTICS

## Fatal messages

After these, profd exits 1 and leaves the store as it is.

_FILE_:_LINE_: ..., *cannot read* _FILE_
	Correct the settings, and run *profd --check-config*.

*another profd has it open*, *it is in use*
	Another daemon has the store or the socket. That daemon is unharmed.

*cannot create*, *cannot use*, *cannot listen on*
	Correct the path or its permissions.

*systemd must pass one listening UNIX stream socket*
	Leave one *ListenStream=* in the socket unit.

*upgrade profd*
	A newer release wrote the store. Upgrade, or restore an older backup.

*is not profd's event log*
	Move the file away, or correct *--state-dir*.

*the store is left as it is*
	The store is damaged, and the lines before this name the first 20 findings. Restore a backup, or
	go on from *profctl verify --salvage*.

*acknowledged events are lost*
	The write-ahead log is damaged or gone, or events.db is missing, empty or not the latest. Do as
	for damage. To restore a backup or to start afresh, first move all files out of the directory.

*event* _N_: ...
	An event in a store of release 0.1.0 cannot be decoded. Do as for damage. If *profctl verify*
	finds nothing, delete the row at that position from a copy, with *sqlite3*(1).

*since its upgrade failed*
	Free space, or mend the disk. The earlier release can still open the store.

*cannot read a task back*
	The disk has failed or changed what was written. Check it. The next start reads the log again.

*cannot start*, *cannot watch*, *cannot get random bytes*, *the event loop failed*
	The system refused a resource. Check the unit's limits.

## Other messages

*refusing writes until that passes*
	Free space or mend the disk. *writes are being stored again* will follow.

*profd will not start from this store again*
	The running daemon has met damage. Its answers are still right, and it goes on taking writes.
	Run *profctl verify*, and plan a restore or a salvage.

*a clock was far ahead*
	Events were stored with a time in the future, and now count in their turn. Check the time service.

*the clock is behind the log's latest events*
	Set the clock right. If it is right now, the effect ends when it reaches those events' time.

*events from the future were not mended*
	Free space or mend the disk, and restart profd.

*cannot move tasks from memory*
	Free space or mend the disk. Until then, the daemon grows past *memory_mib*.

*old events were not retired*
	Free space or mend the disk. profd tries again within a day.

*the store's file did not shrink*
	Retention has deleted events, but could not rewrite the file. Free room for a copy of the store.
	profd tries again when retention next deletes events.

*an earlier event of this import was not stored*
	The disk failed during an import. Run the import again.

*an erased user is still in the store's files*
	An erasure that came from another replica could not rewrite the files. Run *profctl user erase*
	on this machine.

*some ranks of a job cannot be relayed*
	The trace has absurd times or sizes, and the job is not recorded.

*the old settings stay*
	Correct the settings and reload, or the next start will fail.

*cannot look for SlurmUser*
	Make Slurm's file readable by all, or add Slurm's user to *schedulers*.

*the snapshot is damaged*
	Nothing is lost. If it recurs, check the disk.

*cannot write a snapshot*
	Free space. The only harm is a slower next start.

*cannot accept connections*
	Raise *LimitNOFILE=*. Clients wait meanwhile.

*the store's checkpoint became ordinary events*
	A store that release 0.1.0 had compacted was converted. This happens once.

*serves*, *reloaded the settings*, *the store now has format*, *old events were retired*
	For information only.

# EXIT STATUS

*0*
	It was told to stop, or the settings are good.

*1*
	It could not start, or the settings are bad.

*2*
	Bad usage.

# SEE ALSO

*profctl*(1), *libprofd*(3), *profd.conf*(5), *profd-protocol*(7), *profd-slurm-hook*(7),
*profd-relay*(8)

The guides and design pages start at README.md, in the sources and in /usr/share/doc/profd.
