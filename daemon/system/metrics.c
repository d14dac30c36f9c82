#include "daemon/system/metrics.h"

const double latency_bounds_s[LATENCY_BUCKETS] = {0.00003, 0.0001, 0.0003, 0.001, 0.003,
                                                  0.01,    0.03,   0.1,    1,     10};

void latencies_add(struct latencies *latencies, double seconds) {
    size_t bucket = 0;

    while (bucket < LATENCY_BUCKETS && seconds > latency_bounds_s[bucket])
        bucket++;
    latencies->within[bucket]++;
    latencies->total_s += seconds;
}
