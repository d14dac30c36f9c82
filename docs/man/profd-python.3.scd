profd-python(3) "profd"

# NAME

profd-python - ask profd from a Python program

# SYNOPSIS

```
import profd

with profd.Client() as client:
    client.observe("align", size=2e9, duration_s=610, peak_memory_bytes=3e9)
    print(client.query("align", size=1e9)["duration_bound_s"])
```

# INSTALLATION

The package needs Python 3.8 and nothing else. The Debian package and *meson install* put it where
the system's Python finds it. If you only unpack the package, add its usr/lib/python3/dist-packages to
$PYTHONPATH. For any other Python, use one of these:

```
pip install CHECKOUT/client/python
pip install 'git+URL#subdirectory=client/python'
```

Neither installs *profctl* or the daemon.

# THE CLIENT

*Client*(_socket_=None, _timeout_s_=10)
	Connects when a call needs it. Without _socket_ or $PROFD_SOCKET it asks *profctl* on the PATH
	where the daemon is, and so also works with a history of your own. Without *profctl* it uses
	/run/profd/profd.sock. *close*() or the end of a *with* block closes the connection. On a host
	that first has to read a long history of your own, calls raise *Unavailable* until it has.

Each method of *profd-protocol*(7) is a method of the client, with an underscore for the dot:
*query*(), *node_set*(), *task_list*() and so on. Required parameters may be given by position.
Results are dictionaries.

- None stands for *null*, so a parameter that is None is left out.
- *from* and *class* are written *from\_* and *class\_*.
- Paths and NumPy's numbers and arrays are accepted.
- *Job*, *Question*, *Run*, *Node*, *Prediction*, *Ranking* and *Receipt* are the records' types, for
  type checkers.

These differ from the protocol, or add to it:

*query_many*(_task_, _members_=None, ...)
	Takes sequences of any length, and sends as many requests as they need, each with its own
	timeout. NaN in a sequence counts as None.

*trace_stream*(_trace_, ...)
	Sends a binary file on a connection of its own, and returns the parameters of *trace.done*. An
	*error* among them is raised. The timeout applies to each 256 KiB.

*pages*(_method_, ...)
	Yields each page of a list, such as "task.list".

*call*(_method_, ...)
	Calls a method by its name, such as one of a newer daemon.

# EXCEPTIONS

All derive from *profd.Error*.

*Unavailable*
	The daemon cannot be reached, and nothing was sent. It is also a ConnectionError.

*NoReply*
	A write may or may not have been stored. It is either *Timeout*, also a TimeoutError, or
	*ConnectionLost*, also a ConnectionError.

*Refused*
	The request was refused. *code* has the protocol's number, and the message names the cause. It is
	usually one of *InvalidParams* (also a ValueError), *NotFound* (also a LookupError),
	*NotAllowed*, *OverLimit*, *UnknownMethod* and *NotStored*. Only after *NotStored* may a write
	have reached the disk.

# TIMEOUTS AND RECONNECTION

The timeout covers a whole call: finding the daemon, connecting, sending and waiting. *wait_s* of
*events* is added to it. Change *client.timeout_s* for a long call such as *rebuild*().

A client stays usable after every error, and a late reply never reaches a later call. It connects
again if the daemon has restarted, or if the process has forked or changed its user. Threads may
share a client, and then take turns.

If the connection breaks during a prediction or *observe*(), the request is sent once more. To make
that safe, *observe*() gives a random id to a run that has none. To retry it yourself, give the run
an *id*.

# EXAMPLES

Fall back to a value of your own:

```
def memory_bytes(client, task, size, default):
    try:
        return client.query(task, size=size)["limit_bytes"] or default
    except profd.Error:
        return default
```

Ask about every row of a table:

```
answers = client.query_many(
    jobs["name"], size=jobs["bytes"], members=["duration_s"])
jobs["expected_s"] = answers["duration_s"]
```

# SEE ALSO

*profd-protocol*(7), *profd-snakemake*(7), *libprofd*(3)
