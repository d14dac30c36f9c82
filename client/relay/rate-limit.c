#include "client/relay/rate-limit.h"

#include "common/base/macros.h"

/* For the whole cluster. The bytes are about what a replica can apply. */
#define PERIODS_PER_S 50
#define REPEAT_BYTES_PER_S 2e6

#define SHORTEST_PERIOD_S 1
#define LONGEST_PERIOD_S 300
#define LONGEST_PAUSE_S 30

struct rate_limit rate_limit_among(int64_t publishers) {
    double count = fmax((double)publishers, 1);
    double period_s = clamp(count / PERIODS_PER_S, SHORTEST_PERIOD_S, LONGEST_PERIOD_S);

    return (struct rate_limit){period_s, fmin(period_s, LONGEST_PAUSE_S),
                               REPEAT_BYTES_PER_S / count};
}
