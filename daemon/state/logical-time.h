/* The order in which events count where arrival must not matter. docs/design/replication.md has the
 * rules.
 *
 * An event's stamp is the time at which its origin took it, moved on where needed so that it
 * follows what the origin had seen. Stamps are in users' stores, so their meaning is fixed. */
#pragma once

#include "common/base/hash.h"
#include "common/base/serializer.h"
#include "common/history/task.h"

/* Stamps count milliseconds from the year 2000, and from 1: 0 means that there is none. */
#define STAMP_EPOCH_S 946684800.0
/* However wrong a clock is, there must be later stamps to give. */
#define MAX_CLOCK_STAMP (MAX_STAMP - UINT32_MAX)

/* Clocks that differ by less than this leave an event as it is. */
#define CLOCK_SLACK_S 60

static inline int64_t stamp_of_time(double at) {
    return (int64_t)clamp((at - STAMP_EPOCH_S) * 1000, 1, MAX_CLOCK_STAMP);
}

/* The middle of its millisecond, so that rounding cannot give another stamp back. */
static inline double time_of_stamp(int64_t stamp) {
    return STAMP_EPOCH_S + ((double)stamp + 0.5) / 1000;
}

static inline int64_t stamp_later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* Where an event stands among all. All zeros is before the first. */
struct order {
    int64_t stamp;
    uint64_t origin; /* by order_origin() */
    int64_t seq;
};

static inline uint64_t order_origin(const char *origin) {
    struct hash hash = HASH_INIT;

    hash_add_string(&hash, origin);
    return hash_fold(hash);
}

static inline bool order_is_before(struct order a, struct order b) {
    if (a.stamp != b.stamp)
        return a.stamp < b.stamp;
    return a.origin != b.origin ? a.origin < b.origin : a.seq < b.seq;
}

static inline struct order order_later(struct order a, struct order b) {
    return order_is_before(a, b) ? b : a;
}

/* The least stamp with which the origin's next event is sure to come after that. */
static inline int64_t stamp_after(struct order order, uint64_t origin) {
    return order.stamp + (order.origin != origin);
}

static inline void serialize_order(struct serializer *serializer, struct order *order) {
    SERIALIZE_UP_TO(serializer, order->stamp, MAX_STAMP);
    SERIALIZE_NUMBER(serializer, order->origin);
    SERIALIZE_UP_TO(serializer, order->seq, INT64_MAX);
}
