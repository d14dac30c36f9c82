profd.conf(5) "profd"

# NAME

profd.conf - settings of profd

# SYNOPSIS

/etc/profd/profd.conf

# DESCRIPTION

An optional file of [_section_] and _key_ = _value_ lines, in UTF-8 with LF or CRLF line endings.
Names ignore case. A comment starts with #, or with ; at the start of a line or after a space. A
repeated *admins* or *schedulers* adds to the list. Of any other setting, the last counts.

Anything that profd does not understand is an error: an unknown section or setting, text after a
heading, other line endings, a NUL byte, or an ambiguous number such as 10.000. An error stops a
start. At a reload, it leaves all the old settings in force.

*profctl reload*, *systemctl reload profd* and SIGHUP apply every setting, also to open connections.
Under systemd the file must be readable by all, since the daemon has no fixed user.

# SETTINGS

The defaults are in parentheses.

## [access]

*admins* = _USER_, ... (none)
	Who may do everything, beside root and the daemon's own user. Commas or spaces separate the
	names, and each user must exist.

*schedulers* = _USER_, ... (none)
	Who may ask about any task, beside the user slurm and the *SlurmUser* of *slurm.conf*(5). They
	gain no right to write.

*private_tasks* = yes|no (yes)
	Whether other users may ask only about their own tasks and the shared ones.

## [limits]

These apply to each user who is not an admin.

*tasks_per_user* = _N_ (10000)
	Tasks.

*history_mib_per_user* = _N_ (256)
	MiB written to the store, where a byte counts half as much after every 90 days. It is also the
	most memory that the tasks which the user has recorded may need.

*connections_per_user* = _N_ (1024)
	Open connections.

*live_jobs_per_user* = _N_ (256)
	Jobs whose traces are streaming.

## [store]

*memory_mib* = _N_ (512)
	The memory for tasks. Beyond it, those that were used least lately are kept on disk, and are read
	back when they are needed. No answer depends on it. The daemon needs about a tenth more, and
	10 KB for each user. A rebuild, an erasure or retention adds an eighth while it runs.

*retention_days* = _N_ (0)
	Of the events that arrived longer ago than this, keep only the runs that predictions still use,
	and changes to nodes, deletions and settings. The ids of the other runs stay taken, and bounds
	are learned again from what was kept. 0 keeps everything. The log is compacted at a start, at a
	reload and daily, and writes wait meanwhile. docs/design/store.md has the rules.

## [model]

*weight* = _PERCENT_ (25)
	The newest run's share in the averages and fits of its phases, from 1 to 100. A run keeps the
	weight that it was recorded under, through restarts, rebuilds and imports.

*padding* = _N_ (3)
	How many deviations *profctl show* and *task.get* add to an average to give *padded*, from 0 to
	100. It has no effect on the bounds of predictions.

# ENVIRONMENT

*SLURM_CONF*
	The slurm.conf in which *SlurmUser* is looked up at a start and at a reload, following *Include*
	lines. The service takes this variable from /etc/default/slurmctld or /etc/sysconfig/slurmctld.
	Without it, profd reads each slurm.conf in /etc/slurm, /etc/slurm-llnl, /usr/local/etc,
	/opt/slurm/etc and /run/slurm/conf. The user slurm is a scheduler in any case, even if the
	account is created while profd runs.

# EXAMPLES

```
[access]
admins = ada, grace
schedulers = flux

[store]
retention_days = 730
```

# SEE ALSO

*profd*(8), *profd-slurm.conf*(5), and docs/design/trust.md for who may do what.
