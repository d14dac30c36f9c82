profd-slurm.conf(5) "profd"

# NAME

profd-slurm.conf - settings of profd's hook for Slurm

# SYNOPSIS

/etc/profd/slurm.conf

# DESCRIPTION

An optional file of _key_ = _value_ lines, in which # starts a comment anywhere in a line. The last
of repeated keys counts. The submit hook reads it at each submission, and *profctl* takes *template*
from it. The defaults are in parentheses.

# SETTINGS

*template* = _TEXT_ ({user}/{name})
	Names a job's task, from {user}, {name}, {stem}, {comment}, {account} and {partition}.

*socket* = _PATH_ (/run/profd/profd.sock)
	Where the hook finds the daemon.

*confidence* = _P_ (0.95)
	How often the bounds are to hold.

*timeout_ms* = _N_ (20)
	The longest wait for the daemon at one submission.

*pause_s* = _N_ (30)
	How long the hook stops asking after a failure.

*cpus_per_core* = _N_ (as in *slurm.conf*(5))
	How many CPUs Slurm gives out with each core. Set it for nodes that Slurm's file does not list.

*advise* = yes|no (yes)
	Whether to tell users of a request that is likely too small or far too large.

*oversize* = _N_ (4)
	How many times the daemon's limit is far too large.

*act* = yes|no (no)
	Whether to give the time bound to the backfill scheduler.

# ENVIRONMENT

*PROFD_SLURM_CONF*
	Names another file, which must exist. While it does not, or has a mistake, the hook lets jobs
	pass unchanged and logs why.

# FILES

share/profd/slurm/job_submit.lua
	The hook, below the installation's prefix. It needs the Lua modules socket and cjson.

# SEE ALSO

*profctl*(1), *profd*(8), *slurm.conf*(5)
