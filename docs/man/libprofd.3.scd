libprofd(3) "profd"

# NAME

libprofd - ask profd from a C99 or C++ program

# SYNOPSIS

```
#include <profd.h>

struct profd *profd_new(const char *socket_path, double timeout_s);
void profd_free(struct profd *profd);
int profd_set_timeout(struct profd *profd, double timeout_s);

int profd_query(struct profd *profd,
        const struct profd_question *question,
        struct profd_prediction **ret);
int profd_query_many(struct profd *profd,
        const struct profd_question *questions, size_t n_questions,
        const char *const *members, struct profd_predictions **ret);
int profd_rank(struct profd *profd,
        const struct profd_question *question,
        const struct profd_rank_options *options,
        struct profd_ranking **ret);
int profd_observe(struct profd *profd, const struct profd_run *run,
        struct profd_receipt **ret);
int profd_call(struct profd *profd, const char *method,
        const char *params, char **ret);

void profd_result_free(void *result);
const char *profd_error(const struct profd *profd);
const char *profd_version(void);
```

Compile and link with *pkg-config --cflags --libs libprofd*.

# DESCRIPTION

*profd_new*, *profd_free*, *profd_set_timeout*
	Make and free a handle, and change its timeout. The handle connects when a call needs it. A NULL
	path means $PROFD_SOCKET, or else /run/profd/profd.sock.

*profd_query*, *profd_rank*, *profd_observe*
	Call the methods of those names in *profd-protocol*(7). A task that has never run is not an
	error: its *basis* is "none".

*profd_query_many*
	Answer an array of questions of any length through *query.many*, in as many requests as its
	limits call for. _members_ lists the names of the members to fill in and ends with NULL. If it
	is NULL itself, all but the phases are filled in. A bad question fails the call, and
	*profd_error* gives its place. If _members_ has "error", a question that the daemon refuses
	gets a negative errno in *error* and a sentence in *error_message*, and the others are answered.

*profd_call*
	Call any method but *trace.stream*, with parameters and result as JSON text. Use it also to ask
	about a hypothetical node.

*profd_result_free*
	Free any result, with its strings and lists. A result may outlive its handle.

*profd_error*
	A sentence that says why the latest call failed.

*profd_version*
	The library's release.

The structs' members have the protocol's names. In *struct profd_question*, *submitted_at* is the
job's time of submission. If it is left unset, the pause since earlier jobs does not count.

What is absent or unknown is NULL or NaN, so test figures with *isnan*(3), and do not compile with
*-ffast-math*. Start each struct that you fill from its macro: *PROFD_QUESTION_INIT*,
*PROFD_RANK_OPTIONS_INIT*, *PROFD_RUN_INIT* or *PROFD_PHASE_INIT*.

# RETURN VALUE

Calls return 0 or a negative errno, and write _ret_ only on success. A handle stays usable after
every error. After these errors, nothing was written:

*EINVAL*, *ENOENT*, *EPERM*, *E2BIG*, *ENOSYS*
	Bad parameters, not found, not allowed, over a limit, no such method.

*ENOTCONN*
	The daemon cannot be reached. This is reported at once.

After any other error, a write may or may not have been stored:

*ETIMEDOUT*, *ECONNRESET*
	The daemon did not answer in time, or closed the connection first.

*EIO*, *EPROTO*, *ENOMEM*
	The daemon could not store the write, the peer is not profd, or memory ran out.

# TIMEOUTS AND RECONNECTION

The timeout covers a whole call: connecting, sending, waiting and any second try. A call that gives
up closes its connection, so a late reply cannot reach the next call. A call connects again if the
daemon has restarted, or if the process has forked or changed its user.

If the connection breaks during *query*, *query.many*, *rank* or *observe*, the request is sent once
more. To make that safe, *profd_observe* gives a random id to a run that has none. Other methods, and an *observe*
without an id through *profd_call*, are never sent twice. To retry a failed *profd_observe*
yourself, give the run an *id*, such as the job's.

# THREADS AND SIGNALS

A handle serves one thread at a time. The library has no global state, starts no thread, prints
nothing, and neither raises nor handles a signal. Signals do not cut a call short, and the locale
does not change its numbers. Its socket is closed on *exec*.

It uses jansson, whose allocator and hash seed are process-wide, and whose parser (2.14) can crash
when memory runs out. The library checks for enough memory before it parses, but another thread can
still take that memory meanwhile.

# COMPATIBILITY

A program built against one release runs with every later libprofd.so.1, if it uses the macros
above. Members are added only at the end of a struct, and *struct_size* tells the library which ones
the caller has. Results hold lists of pointers for the same reason. A struct from a header that is
newer than the library is refused. Expect new words in *basis*, *reason* and *notes*.

New functions get a new symbol version in client/libprofd/libprofd.map. The tests check the header
and the library against each release's declarations, which are in tests/data/library.

# SEE ALSO

*profd-protocol*(7), and docs/guides/other-schedulers.md for a complete program.
