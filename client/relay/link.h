/* Keeps up the way to the stream: connects, creates the stream if it is missing, and looks at it
 * once in each period. It says what it has found, and its caller acts on that. */
#pragma once

#include "client/relay/poll-set.h"
#include "client/relay/rate-limit.h"
#include "client/relay/retry.h"
#include "client/relay/stream.h"

enum link_news {
    LINK_NO_NEWS,
    LINK_CONNECTED, /* subscribe */
    LINK_INSPECTED, /* `stream` is fresh */
    LINK_BROKEN,    /* unsubscribe, then call link_close() */
};

/* Set the first and `retry`, and zero the rest. */
struct link {
    const struct settings *settings;
    struct broker broker;
    bool is_up; /* the stream was there at the last look */

    struct stream stream;
    double inspected_s, inspection_due_s;
    double changed_since_s;  /* when the look before was taken, if `last_seq` differs; else 0 */
    int64_t most_publishers; /* that any look has found, since a wiped stream has none */

    double connected_s;
    struct retry retry, widening;
};

void link_close(struct link *link);

enum link_news link_work(struct link *link, struct poll_set *polled);

/* Something has failed at the broker, so it looks again at once. */
void link_doubt(struct link *link);

/* For a failure after which the caller closes it. */
void link_fail(struct link *link, const struct error *cause);

struct rate_limit link_rate_limit(const struct link *link);
