#include "daemon/service/relay-status.h"

#include <stdlib.h>

#include "daemon/state/publish-only.h"

int relay_load(struct relay_status *relay, struct store *store, struct error *error) {
    *relay = (struct relay_status){
        .exists = store_has_relay(store),
        .report = {.published_seq = UNKNOWN,
                   .behind = UNKNOWN,
                   .skipped = UNKNOWN,
                   .refused = UNKNOWN},
        .reported_at = UNKNOWN,
        .unpublished_at = UNKNOWN,
        .behind_since = UNKNOWN,
        .applied_at = UNKNOWN,
    };
    return store_relay_position(store, &relay->position, error);
}

void relay_done(struct relay_status *relay) {
    free(relay->position);
    free(relay->node);
}

void relay_take_report(struct relay_status *relay, const struct relay_report *report, char *node,
                       double now) {
    bool is_level = report->publish_only || (report->connected && !(report->behind > 0));

    relay->exists = true;
    relay->report = *report;
    free(relay->node);
    relay->node = node;
    relay->reported_at = now;
    relay->behind_since = is_level ? UNKNOWN : known_or(relay->behind_since, now);
}

const char *relay_refusal(const struct relay_status *relay, const struct change *change) {
    return relay->node ? publish_only_refusal(change, relay->node) : NULL;
}

void relay_note_event(struct relay_status *relay, double at, bool is_own) {
    if (is_own)
        relay->unpublished_at = known_or(relay->unpublished_at, at);
    else
        relay->applied_at = at;
}

/* Under load a relay is always a little behind, and then what it has just applied is young. */
static double waiting_since(const struct relay_status *relay) {
    double unapplied_at =
        known(relay->behind_since) ? fmax(relay->behind_since, relay->applied_at) : UNKNOWN;

    return fmin(relay->unpublished_at, unapplied_at);
}

struct relay_health relay_health(const struct relay_status *relay, int64_t last_seq, double now) {
    if (!known(relay->reported_at))
        return (struct relay_health){relay->report, UNKNOWN, UNKNOWN, UNKNOWN};

    return (struct relay_health){
        .report = relay->report,
        .unpublished = clamp((double)last_seq - relay->report.published_seq, 0, INFINITY),
        .silent_s = fmax(0, now - relay->reported_at),
        .lag_s = fmax(0, now - waiting_since(relay)),
    };
}
