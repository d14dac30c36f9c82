/* How much one relay may do of what all relays do. It shrinks with their number, so that the load
 * on the broker and on the replicas does not grow. */
#pragma once

#include <stdint.h>

struct rate_limit {
    double period_s;           /* between announcements, and between looks at the stream */
    double longest_pause_s;    /* before another try */
    double repeat_bytes_per_s; /* for a compute node's old events */
};

struct rate_limit rate_limit_among(int64_t publishers);
