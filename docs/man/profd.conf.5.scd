profd.conf(5) "profd"

# NAME

profd.conf - settings of profd

# SYNOPSIS

/etc/profd/profd.conf

# DESCRIPTION

An optional file of [_section_] and _key_ = _value_ lines, in which # starts a comment. Under
systemd it must be readable by all, since the daemon has no fixed user.

*profd --check-config* checks it, and *systemctl reload profd* applies it. A bad file stops a start;
at a reload the old settings stay. The defaults are in parentheses.

# SETTINGS

## [access]

*admins* = _USER_, ... (none)
	Who may do everything, beside root and the daemon's own user.

*schedulers* = _USER_, ... (none)
	Who may ask about any task, beside the user slurm and the *SlurmUser* of *slurm.conf*(5).
	They gain no right to write.

*private_tasks* = yes|no (yes)
	Whether other users see only their own tasks and the site's.

## [limits]

These hold for each user who is not an admin.

*tasks_per_user* = _N_ (10000)
	Tasks.

*history_mib_per_user* = _N_ (256)
	MiB written to the store of late.

*connections_per_user* = _N_ (1024)
	Open connections.

*live_jobs_per_user* = _N_ (256)
	Jobs whose traces are streaming.

## [store]

*retention_days* = _N_ (0)
	Older history is replaced by a checkpoint. 0 keeps all of it.

## [model]

*weight* = _PERCENT_ (25)
	The newest run's share in the averages of *profctl show*.

*padding* = _N_ (3)
	How many deviations a padded average adds.

# ENVIRONMENT

*SLURM_CONF*
	The slurm.conf in which *SlurmUser* is looked up, at a start and at a reload. Without it, those
	in /etc/slurm, /etc/slurm-llnl, /usr/local/etc, /opt/slurm/etc and /run/slurm/conf are read.

# EXAMPLES

```
[access]
admins = ada
schedulers = flux
```

# SEE ALSO

*profd*(8), *profctl*(1), *profd-slurm.conf*(5)
