profd-protocol(7) "profd"

# NAME

profd-protocol - the requests that profd answers

# DESCRIPTION

*profd*(8) speaks JSON-RPC 2.0 on a UNIX stream socket, with one JSON text on each line and
parameters by name. Replies keep the order of requests, and a reply to a write means that it is on
disk. An unknown parameter is an error. In a result, what is unknown is null.

The caller is known by its uid. An admin may call everything, and may add _as_user_ to act with
another's rights. Anyone else may ask, and may write to the tasks named USER/..., which is where
their plain names go.

Lists are paged: pass a result's _next_ as _after_ until it is null.

# RECORDS

A name ends in its unit: s, bytes, w or j.

node
	_name_, and any of _class_, _partitions_, _cores_, _gpus_, _mhz_, _cpu_score_,
	_memory_bytes_, _net_bytes_per_s_, _power_curve_w_, _idle_w_, _peak_w_, _chips_, _tdp_w_ and
	_year_. A question takes a name, or such fields with _like_ to start from a known node.

job
	Any of _size_, _cores_, _gpus_, _node_count_, _requested_s_ and _requested_bytes_.

run
	_task_, and _duration_s_ or _phases_; a job; and any of _id_, _user_, _node_, _ended_at_,
	_outcome_, _cpu_s_, _mpi_s_, _threads_, _peak_memory_bytes_, _sent_bytes_, _received_bytes_,
	_energy_j_, _progress_, _recorded_by_, _script_hash_, _issued_bound_s_,
	_issued_bound_bytes_ and _confidence_.

prediction
	_duration_s_, _duration_bound_s_, _memory_bytes_, _memory_bound_bytes_, _limit_s_,
	_limit_bytes_, _busy_cores_, _load_, _power_w_, _energy_j_, _added_energy_j_ and _phases_.
	What they rest on is in _basis_, _power_basis_, _runs_ and _notes_.

# METHODS

## For anyone

*query* _task_, a job, [_node_ | _partition_, _user_, _script_hash_, _confidence_, _elapsed_s_, _phases_]
	A prediction.

*rank* as *query*, [_nodes_, _by_, _deadline_s_, _max_power_w_, _limit_]
	A _ranking_ of classes, and those _excluded_.

*convert* _phases_, _from_, _to_, [_node_count_, _model_]
	The phases on another node.

*power* _node_, _load_
	Its _power_w_ and their _basis_.

*power.get* _node_
	Its curve, and the readings behind that.

*jobs* [_task_, _confidence_]
	The jobs that are streaming.

*accuracy* [_task_]
	Scores of the predictions so far.

*task.get* _task_
	Its averages and fits, by phase and class.

*task.list* [_after_, _limit_]
	Summaries of the tasks.

*task.slack* [_after_, _limit_]
	What each task requested and did not use; for a task of the site, also by user.

*node.get* _name_
	A node or a class.

*node.list* [_after_, _limit_]
	The nodes.

*status*
	The version and counts, and how the relay is doing.

*metrics*
	A _text_ in Prometheus's format.

## For a task's owner

*observe* a run, [_replace_]
	Records it, unless it is a _duplicate_. With _replace_, it takes the place of the run with
	its _id_.

*trace.stream* the fields of a run that its trace lacks, [_rank_, _ranks_, _wrapped_, _programs_]
	All after this line is a CLOG trace. When the client shuts its sending side, the daemon
	sends the notification *trace.done* and closes.

*job.report* a run so far, with its _id_
	Shows it in *jobs* while this connection lasts. Stores nothing.

*job.end* a run, with its _id_
	As *observe*, with what the job's trace has told.

*task.forget* _task_
	Forgets it and its runs.

*run.forget* _task_, _id_
	Forgets one run.

## For admins

*node.set* a node
	Declares or changes the nodes of the hostlist _name_.

*node.remove* _name_
	Removes the nodes of that hostlist.

*power.observe* _node_, _load_, _power_w_, [_scope_]
	Records a reading, if it is _accepted_.

*reload*
	Reads *profd.conf*(5) again.

*rebuild*
	Purges the log of forgotten and replaced records, and derives the model afresh.

*user.erase* _user_
	Removes that user's tasks and name from the store.

*backup*
	Makes a copy of the store for this connection, and gives its _bytes_.

*backup.read*
	The copy's next piece as _hex_, which is empty at the end.

*events* [_after_, _limit_]
	The log from a position.

*events* _own_ [_after_seq_, _limit_, _wait_s_]
	The events that this store originated, by _seq_. Waits up to _wait_s_ for the
	first.

*events.apply* an item of *events*, [_imported_]
	Takes another store's event, in any order, once for each _origin_ and _seq_.

*relay.get* [_after_, _limit_]
	The relay's _position_, and which events of each origin the store has had.

*relay.report* [_publish_only_, _connected_, _published_seq_, _behind_, _skipped_, _position_]
	Tells how the relay is doing, and stores its _position_.

# ERRORS

*-32700*, *-32600*, *-32601*, *-32602*
	Bad JSON, not a request, no such method, bad parameters.

*-32001*
	Not found.

*-32002*
	Not allowed.

*-32003*
	Over a limit.

*-32004*
	Could not be stored. Retry a run with the same _id_.

# EXAMPLES

```
echo '{"jsonrpc":"2.0","id":1,"method":"query",' \\
     '"params":{"task":"align","node":"n01"}}' |
    socat - UNIX-CONNECT:/run/profd/profd.sock
```

# SEE ALSO

*profctl*(1), *profd*(8), and docs/protocol.md in the manual for each result's members.
