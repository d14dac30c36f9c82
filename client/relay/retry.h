/* Something that is tried until it works, after ever longer pauses. Each new cause of failure is
 * logged once, and so is the recovery. It starts as all zeros. */
#pragma once

#include "client/relay/log.h"
#include "common/base/error.h"

struct retry {
    double due_s;
    double failing_since_s; /* 0 while it works */
    double pause_s;
    struct error logged; /* empty unless the log's last word on it is a failure */
    struct throttle throttle;
};

/* For something whose first success is worth a line too. */
#define RETRY_UNPROVEN ((struct retry){.logged = {"not tried yet"}})

void retry_fail(struct retry *retry, double longest_pause_s, const struct error *cause);

/* Logs the recovery if the log has told of a failure. */
void retry_succeed(struct retry *retry, const char *recovery);

/* From half to one and a half times as long, so that many relays do not act in step. */
double jittered_s(double span_s);
