profd(8) "profd"

# NAME

profd - tell cluster schedulers what a task will cost on a node

# SYNOPSIS

*profd* [_OPTION_]...

# DESCRIPTION

*profd* learns from finished runs and from MPI traces, and predicts a task's time, memory, power and
energy. It speaks *profd-protocol*(7) on a UNIX socket, and stays in the foreground.

# OPTIONS

*--socket* _PATH_
	Where to listen, unless systemd passes a socket.

*--state-dir* _DIR_
	Where to keep the store. It is created if absent, and must be on a local filesystem.

*--config* _FILE_
	The settings. Unlike the default file, this one must exist.

*--check-config*
	Say whether the settings are good, and exit.

*--help*, *--version*
	Print that, and exit.

# SIGNALS

*SIGHUP*
	Read the settings again. *profctl reload* does the same, and says whether they were good.

*SIGTERM*, *SIGINT*
	Finish the writes under way, and exit.

# UNITS

*profd.socket*, *profd.service*
	The daemon, as a dynamic user in a sandbox. The socket stays up while the service restarts.

*profd-follow.service*
	Runs *profctl follow* on /var/spool/profd.

*profd-meter.service*
	Runs *profctl power meter*.

*profd-relay.service*
	Runs *profd-relay*(8).

*profd-slurm-sync.timer*, *profd-slurm-sync.service*
	Run *profctl slurm sync*.

The Debian package enables only the first two.

# FILES

/run/profd/profd.sock
	The socket.

/etc/profd/profd.conf
	The settings: see *profd.conf*(5).

/var/lib/profd
	The store: events.db is the history, and snapshot only speeds up a start. Removing the
	Debian package keeps it, and purging the package deletes it.

# EXIT STATUS

*0*
	It was told to stop, or the settings are good.

*1*
	It could not start, or the settings are bad.

*2*
	Usage.

# EXAMPLES

```
systemctl enable --now profd.socket
profd --check-config && systemctl reload profd
```

# SEE ALSO

*profctl*(1), *profd.conf*(5), *profd-slurm.conf*(5), *profd-protocol*(7), *profd-relay*(8)

The manual starts at README.md, in the sources and in /usr/share/doc/profd.
