profd-relay(8) "profd"

# NAME

profd-relay - exchange a profd's events with other daemons, through NATS JetStream

# SYNOPSIS

*profd-relay* *--nats* _URL_[,_URL_...] [_OPTION_]...

# DESCRIPTION

*profd-relay* publishes the events that its daemon originated, and applies those of the other
daemons: runs, parts of jobs, nodes, power readings and deletions. Each event takes effect once,
even if a process is killed or a message is delivered twice. Run one relay for each daemon, as an
admin of that daemon. It stays in the foreground, and waits for a daemon or broker that is not up.
It keeps no files, since the daemon stores its position.

It creates a missing stream, with up to three replicas. An existing stream is used as it is, and
must take the subjects profd.events.>. A message holds up to 1,000 events as JSON Lines, under a
heading with the format's version. A message longer than the server's *max_payload* goes in pieces.

A full replica publishes on profd.events._STORE_, and whoever may do that is as trusted as an admin of
every replica. A compute node publishes on profd.events.node._NAME_, from which the replicas take only
runs, readings and a description of that node. The broker's permissions must keep each to its own.

# OPTIONS

*--socket* _PATH_
	The daemon. The default is $PROFD_SOCKET, or else /run/profd/profd.sock.

*--nats* _URL_[,_URL_...]
	The servers, as nats://HOST:PORT or tls://HOST:PORT. The relay picks one at random, and uses
	no servers but these. If one URL is tls://, it requires TLS with all.

*--stream* _NAME_
	The stream, and the first word of its subjects (profd).

*--publish-only*
	For compute nodes: apply nothing. The bounds that this daemon issued are left out of its runs,
	so that they do not affect the replicas' calibration. Deletions, corrections, the scheduler's
	records and changes to other nodes take effect only on this daemon.

*--node* _NAME_
	With *--publish-only*, the node's name, as runs and *profctl node probe* give it. The default is
	the short host name.

*--resync*
	Publish all of the daemon's history again, other stores' events too, and then go on as usual.
	Events that came from another store's export travel only this way. Events that retention has
	deleted cannot be published.

*--ca* _FILE_
	Require TLS, and trust this authority instead of the system's. A server's certificate must
	have the host name of its URL.

*--cert* _FILE_, *--key* _FILE_
	Require TLS, and show this certificate. The key may be in the certificate's file.

*--user* _NAME_, *--password-file* _FILE_
	Log in with the password on that file's first line.

*--token-file* _FILE_
	Log in with the token on that file's first line.

*--creds* _FILE_
	Log in with a NATS credentials file, which has a user's JWT and seed.

*--help*, *--version*
	Print the usage or the version, and exit.

# SIGNALS

*SIGTERM*, *SIGINT*
	Exit within a second. Being killed loses nothing either.

# FILES

/etc/profd/relay/options
	Sets OPTIONS, the command line of *profd-relay.service*.

/etc/profd/relay/_FILE_
	Certificates and secrets, which only root need read. The unit gets a copy of each when it
	starts, and OPTIONS names that copy as relay\__FILE_. Restart the unit after a change.

# DIAGNOSTICS

*cannot reach profd*, *lost the connection*
	Harmless if the daemon is restarting.

*profd refused relay.get*
	Run the relay as an admin, or upgrade the daemon.

*cannot connect to NATS*
	The line has the cause. Check the URLs, the certificates and the password.

*cannot find the stream*, *cannot read the stream*, *cannot publish*
	An election takes up to about ten seconds. If it lasts longer, check that two servers are up and
	have disk space.

*Permissions Violation*
	Compare the NATS user's permissions with those in the guide, and *--node* with the name in them.
	A compute node logs this until a
	full replica has created the stream.

*cannot add a replica*
	Start the third server. If you have only two, ignore it.

*profd did not store an event*
	Free space or mend the daemon's disk. The event waits.

*skipping what is bad in message*
	If a newer release published it, upgrade this machine, which then reads it again. Otherwise find
	out who published it.

*refusing* _N_ *events of* _NODE_
	Someone on that node did what only a full replica may do. It has had no effect here. If it was
	meant, repeat it on a full replica. If it is the node's own probe, check its *--node*.

*asking*, *published again*, *read again*
	The broker lost messages, and the relays are replacing them.

# EXIT STATUS

*0*
	It was told to stop.

*1*
	A file that an option names cannot be read, or is not a certificate. Credentials that a server
	refuses are tried again.

*2*
	Bad usage.

# SEE ALSO

*profd*(8), docs/guides/several-machines.md, docs/design/replication.md
