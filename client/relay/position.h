/* How far the relay has come, which its daemon keeps for it.
 *
 * It only saves work. One that is old or lost makes events travel again, and the daemon knows
 * duplicates. One that the broker has made wrong leaves holes, and the audit finds those. */
#pragma once

#include "common/base/ranges.h"
#include "common/wire/json.h"

/* A place in the stream: just after the message that has this number and time. The broker may give
 * the number to another message, but hardly with the same nanosecond. Without a number, it is the
 * place of that time, and all zeros is the start. */
struct mark {
    int64_t seq, stored_ns;
};

/* What tells a stream from an earlier one of its name. */
struct stream_identity {
    int64_t created_ns;
    int64_t first_stored_ns; /* of its first message; 0 if it has none */
};

struct position {
    struct stream_identity stream; /* that the rest is about; zeros if none was seen yet */

    int64_t published_seq; /* the daemon's own events have been stored up to here */
    int64_t stored_as;     /* the stream's number for the last message that this relay sent */
    struct range repeating;

    struct mark applied;
    bool has_skipped;
    struct mark before_skipped; /* where a later release should read again */
};

/* After an upgrade of the relay or its daemon, it goes back to what the earlier release skipped. */
struct position position_decode(const json_t *json, const char *daemon_version);
json_t *position_encode(const struct position *position, const char *daemon_version);
