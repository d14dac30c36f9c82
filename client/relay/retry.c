#include "client/relay/retry.h"

#include <stdint.h>
#include <string.h>
#include <sys/random.h>

#include "common/base/system.h"

#define DOUBLINGS 4

void retry_fail(struct retry *retry, double longest_pause_s, const struct error *cause) {
    double now_s = system_uptime_s();

    if (strcmp(retry->logged.message, cause->message) != 0 &&
        log_throttled(&retry->throttle, "%s; will keep trying", cause->message))
        retry->logged = *cause;
    if (retry->failing_since_s == 0)
        retry->failing_since_s = now_s;

    retry->pause_s = clamp(2 * retry->pause_s, ldexp(longest_pause_s, -DOUBLINGS), longest_pause_s);
    retry->due_s = now_s + jittered_s(retry->pause_s);
}

void retry_succeed(struct retry *retry, const char *recovery) {
    if (*retry->logged.message)
        log_line("%s", recovery);
    *retry = (struct retry){.throttle = retry->throttle};
}

double jittered_s(double span_s) {
    uint16_t chance;

    if (getrandom(&chance, sizeof chance, GRND_NONBLOCK) < 0)
        return span_s;
    return span_s * (0.5 + (double)chance / UINT16_MAX);
}
