profd-slurm.conf(5) "profd"

# NAME

profd-slurm.conf - settings of profd's hook for Slurm, and the naming of tasks

# SYNOPSIS

/etc/profd/slurm.conf

# DESCRIPTION

An optional file of _key_ = _value_ lines. A # starts a comment anywhere in a line, and the last of
repeated keys counts. An unknown key or a bad value is an error that names its line.

*profd-slurm-hook*(7) reads the file at each submission. *profctl* takes *template* from it when it
reads Slurm's jobs, so both give a job the same task.

# SETTINGS

The defaults are in parentheses.

*template* = _TEXT_ ({user}/{rule})
	Names a job's task. See TASK NAMES.

*socket* = _PATH_ (/run/profd/profd.sock)
	Where the hook finds the daemon.

*confidence* = _P_ (0.95)
	How often the bounds should hold.

*timeout_ms* = _N_ (20)
	The longest wait for the daemon at one submission. All other submissions wait meanwhile.

*pause_s* = _N_ (30)
	How long the hook stops asking after a failure.

*cpus_per_core* = _N_ (as in *slurm.conf*(5))
	How many CPUs Slurm allocates with each core. Set it for nodes that Slurm's file does not list.

*advise* = yes|no (yes)
	Whether to tell users of a request that is likely too small or far too large.

*oversize* = _N_ (4)
	A request is far too large if it is at least this many times profd's limit.

*act* = yes|no (no)
	Whether short jobs get a head start in the queue. *profctl-simulate*(1) shows what that gains.

*head_start* = _T_ (48h)
	How much longer a job of a minute counts as having waited than one of a day. Write it as 12h,
	1d12h, 2-00:00:00 or plain seconds, up to 30 days. At most half of *PriorityMaxAge* is given.

# TASK NAMES

A template is text with these fields. Any other word in braces is an error.

{rule}
	The job's Snakemake rule or Nextflow process, and for any other job its {name}. A job with a
	UUID in its name and the comment rule_align_wildcards_liver gives rule_align. The name
	nf-ALIGN\_(liver) gives nf-ALIGN. The hook notes a rule in the admin comment, so Slurm need
	not store comments. Only jobs that the hook has not annotated need that.

{name}
	The job's name, or *allocation* if it is empty.

{stem}
	The name without run numbers, or - if nothing is left. So align_17 and align-2026-01-31 become
	align, run7.sh becomes run.sh, and h2o stays as it is.

{comment}
	The job's comment, or its name if that is empty. Slurm stores comments only with
	*AccountingStoreFlags=job_comment*, and *profctl* warns if it sees none.

{user}, {account}, {partition}
	Those of the job, or - if empty. *sacct* shows only one partition for a job that was submitted
	to several, so use {partition} only if you have no such jobs.

Start the template with {user}/. Otherwise anyone's job named bob/x counts as a run of bob's task.

A new template starts new tasks. To give them the history, run *profctl slurm sync --since*, and
forget the old tasks. One change records no job twice, that from {name} to {rule}: a job stays in
the task of its name if that has a run which ended no earlier.

The exact rules are:

. Only the first 200 bytes of a field count, and its text is never read as a template. A double
  quote becomes a backquote, as in Slurm's database. Each sequence of spaces and ASCII control
  characters becomes one space, or is dropped at either end.
. {stem} loses every UUID, and then every sequence of digits that is not followed by an ASCII
  letter. Any spaces and characters of -\_.:# before those go too, and also at the start of the name.
. If the name has a UUID and the comment starts with rule\_, {rule} is the comment up to any
  \_wildcards\_, provided that has only ASCII letters, digits and the characters \_.- in it.
  Otherwise it is the name, which is cut at the first \_( if it starts with nf-.
. The result is cut to 255 bytes. Then each byte that is not part of a UTF-8 character becomes a
  question mark.

# ENVIRONMENT

*PROFD_SLURM_CONF*
	Names another file, which must exist.

# SEE ALSO

*profctl-slurm*(1), *profd-slurm-hook*(7), *slurm.conf*(5)
