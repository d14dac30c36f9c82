profctl-home(1) "profd"

# NAME

profctl-home - use profd without root, from a history in your home directory

# SYNOPSIS

*profctl record* [*--spool* _DIR_] < _RUNS_++
*profctl socket*++
*profctl home stop*

# DESCRIPTION

On a site that has no *profd*(8), the commands of *profctl*(1) keep a *home history* in
~/.local/state/profd. There is nothing to set up, start or stop. The directory may be on NFS or a
parallel filesystem, and needs no locks. Any number of login nodes and jobs can use it at once.

A command starts a private daemon on its host if none is running, and gives it what other hosts and
jobs have recorded. So an answer takes account of every write that had finished, on any host, when
the command began. The daemon leaves after five to ten minutes without a client. Its files in /tmp
are only a cache: a host may crash or be wiped at any time, and no acknowledged write is lost. The
first command on a host without a cache takes about as long as importing the whole history would.

*profctl* looks for *profd* beside itself, in its build tree, and then in $PATH. So a package that
you unpack with *dpkg -x* works too, if the host has the libraries that it depends on.

# WHICH DAEMON A COMMAND USES

The first of these that applies:

. The one that *--socket* or $PROFD_SOCKET names.
. The home history in $PROFD_HOME.
. The site's, if this host has /run/profd, /var/lib/profd or /var/spool/profd. The same goes if you
  have reached the site's daemon from another host, which leaves the file site-has-daemon in your
  default directory.
. The home history in $XDG_STATE_HOME/profd, by default below ~/.local/state.

A daemon that is down is never replaced by another. Commands then exit 4, and *run* and *record*
spool their runs for it. *status*, *metrics*, *reload* and *slurm check* also exit 4 as long as no
other command has begun the default history, so they still tell whether a machine has profd.

If the site gets a daemon later, commands change over to it, and remind you of your history until
*profctl deliver* has handed its runs over. That leaves out forgotten runs, other users' jobs, nodes,
and runs that were joined from the traces of several hosts. The history stays where it is, for
$PROFD_HOME to name.

If clusters share your home directory and only one has profd, set $PROFD_HOME to another directory
on the others.

# IN JOBS

*run*, *record* and, in a batch job, *observe* start no daemon. Each run goes into a small file in
the spool, unless this host's daemon is running. The next command that reads the history takes it
in, on whichever host. Such an *observe* cannot know of an earlier record with its id, so its
*duplicate* is *null*.

Other commands work in a job too, but their daemon first has to read the history, and ends with the
job that started it. So ask before you submit. *jobs* lists only those on the same host.

In Slurm, *run* may have seen only a part of its job, so its records give predictions but no limits.
For those, name each job as its task, and import Slurm's records of your jobs now and then: see
*profd-sacct*(7). They become one run each, since _USER_/_NAME_ is the task _NAME_ in your history.

*run --mpi* needs a daemon for its trace, and starts one. For a job on several nodes, give it a
shared *--spool*, and run *profctl follow* on that directory.

# COMMANDS

*record* [*--spool* _DIR_]
	Record the runs on standard input. Each line is a JSON object with the parameters of *observe*
	in *profd-protocol*(7), and gets an *id* and an *ended_at* if it has none. A run that the daemon
	does not take within *--timeout* (0.5 s) goes to the spool of *profctl-run*(1), whichever daemon
	is meant. Exits 0 if every run is stored or spooled. A bad line is named, and the others still
	count. *--json* prints the numbers *recorded* and *spooled*.

*socket*
	Deliver your spooled runs, and print the path of the daemon's socket, for a program that speaks
	the protocol or uses *libprofd*(3). *--json* prints *socket*, and *home*, which is *null* unless
	the daemon serves a home history. Such a daemon learns of other hosts' writes only when a
	*profctl* command runs on its host. So run this again before a later question, and do not keep
	the path in $PROFD_SOCKET beyond one program.

*home stop*
	Stop your daemon on this host, and delete its cache. *--json* prints whether one was *stopped*.

# OPERATING

To back up or move a history, copy its directory, or use *profctl export*. To start afresh, delete
it. Only *user erase* is refused. *forget* takes effect everywhere, but the old record stays in the
history's files, and *rebuild* and *verify* act on this host's cache.

If your quota is full, writes are refused and questions are still answered. A damaged file is named
by every command until you restore or delete it, and all other files still count.

# FILES

_DIR_/history/
	The events, in files that never change and have the format of an export. Small ones are merged
	from time to time.

_DIR_/spool/
	Runs that have not been taken in yet.

/tmp/profd-_UID_-_KEY_/
	This host's store, socket and log. If /tmp cannot be written, they are in /dev/shm.

# ENVIRONMENT

*PROFD_HOME*
	The directory of a home history, to be used even if the site has a daemon. $PROFD_SPOOL is then
	ignored. Jobs need the same value.

# EXAMPLES

```
export PATH=$HOME/profd/build/client:$PATH
sbatch --wrap 'profctl run --task align --size-of a.fq ./align a.fq'
profctl query align --size 6GiB

echo '{"task":"align","duration_s":41.5}' | profctl record
PROFD_SOCKET=$(profctl socket) ./my-scheduler
```

# SEE ALSO

*profctl*(1), *profctl-run*(1), and docs/design/home.md for why nothing is lost.
