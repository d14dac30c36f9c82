profd-relay(8) "profd"

# NAME

profd-relay - exchange a profd's events with other daemons, through NATS JetStream

# SYNOPSIS

*profd-relay* *--nats* _URL_[,_URL_...] [_OPTION_]...

# DESCRIPTION

*profd-relay* publishes the events that its daemon originated, and applies those of the other
daemons: runs, parts of jobs, nodes, power readings and deletions. Each takes effect once, whatever
is killed or delivered twice. Questions are answered by the local daemon alone.

It creates the stream if that is missing, with up to three replicas. It stays in the foreground,
waits for a daemon or a broker that is not up, and keeps no files: the daemon stores its position.
Run one for each daemon, as an admin of that daemon.

Whoever can publish to the stream is as trusted as an admin of every replica.

# OPTIONS

*--socket* _PATH_
	The daemon. The default is $PROFD_SOCKET, or else /run/profd/profd.sock.

*--nats* _URL_[,_URL_...]
	The servers, as nats://HOST:PORT or tls://HOST:PORT. It picks one at random, and uses no
	others than these. One tls:// makes it insist on TLS with all.

*--stream* _NAME_
	The stream, and the first word of its subjects (profd).

*--publish-only*
	Apply nothing, and leave out the bounds that this daemon issued. For compute nodes.

*--resync*
	Publish all of the daemon's history again, other origins' events too, and then go on as usual.
	Events that were retired into a checkpoint cannot be published.

*--ca* _FILE_
	Insist on TLS, and trust this authority instead of the system's. A server's certificate must
	have the host name of its URL.

*--cert* _FILE_, *--key* _FILE_
	Insist on TLS, and show this certificate. The key may be in the certificate's file.

*--user* _NAME_, *--password-file* _FILE_
	Log in with the password on that file's first line.

*--token-file* _FILE_
	Log in with the token on that file's first line.

*--creds* _FILE_
	Log in with a NATS credentials file, which has a user's JWT and seed.

*--help*, *--version*
	Print that, and exit.

# SIGNALS

*SIGTERM*, *SIGINT*
	Exit within a second. Being killed loses nothing either.

# FILES

/etc/profd/relay/options
	Sets OPTIONS, the command line of *profd-relay.service*.

/etc/profd/relay/_FILE_
	Certificates and secrets, which only root need read. The unit gets a copy of each when it
	starts, and OPTIONS names that as relay\__FILE_.

# EXIT STATUS

*0*
	It was told to stop.

*1*
	A file that an option names cannot be read, or is no certificate. Credentials that a server
	refuses are tried again.

*2*
	Usage.

# EXAMPLES

```
profd-relay --nats nats://127.0.0.1:4222
profctl status
```

# SEE ALSO

*profd*(8), *profctl*(1)

docs/cluster.md, in the sources and in /usr/share/doc/profd, has the servers' settings, recovery and
the log's messages.
