/* What the daemon counts about itself. All zeros is a daemon that has done nothing. */
#pragma once

#include <stdint.h>

#include "common/base/macros.h"

#define LATENCY_BUCKETS 10
#define MAX_METHODS 48

extern const double latency_bounds_s[LATENCY_BUCKETS];

struct latencies {
    uint64_t
        within[LATENCY_BUCKETS + 1]; /* each bound but not the one before, and then above all */
    double total_s;
};

void latencies_add(struct latencies *latencies, double seconds);

struct metrics {
    struct {
        uint64_t served, refused;
    } requests[MAX_METHODS + 1]; /* by method_number(), with those of no method last */
    struct latencies serving, storing;
    uint64_t writes_not_stored, connections_turned_away;
    size_t connections;
};
