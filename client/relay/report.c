#include "client/relay/report.h"

#include <errno.h>

#include "common/base/alloc.h"
#include "common/base/system.h"

/* A new position costs the daemon a sync. */
#define SHORTEST_GAP_S 0.5
#define LONGEST_GAP_S 5

void reporter_done(struct reporter *reporter) {
    json_decref(TAKE(reporter->kept));
}

static int send_report(struct store *store, struct health health, json_t *position,
                       struct error *error) {
    json_auto_t *result = NULL;

    return store_call(store, "relay.report",
                      json_pack("{sbss*sbsIsIsIsIsO*}", "publish_only", health.node != NULL, "node",
                                health.node, "connected", health.connected, "published_seq",
                                (json_int_t)store->position.published_seq, "behind",
                                (json_int_t)health.behind, "skipped",
                                (json_int_t)health.counts.skipped, "refused",
                                (json_int_t)health.counts.refused, "position", position),
                      &result, error);
}

int reporter_tell(struct reporter *reporter, struct health health, struct error *error) {
    struct store *store = reporter->store;
    json_auto_t *position = store_encode_position(store);
    bool has_moved = !json_equal(position, reporter->kept);

    reporter->told = health;
    reporter->told_s = system_uptime_s();

    int r = send_report(store, health, has_moved ? position : NULL, error);
    /* A full disk must stop neither the publishing nor the news of it. */
    if (r == -EIO) {
        retry_fail(&reporter->retry, LONGEST_GAP_S, error);
        r = send_report(store, health, NULL, error);
        return r == -EIO ? 0 : r;
    }
    if (r < 0)
        return r;

    retry_succeed(&reporter->retry, "profd keeps the position again");
    json_decref(reporter->kept);
    reporter->kept = TAKE(position);
    return 0;
}

int reporter_work(struct reporter *reporter, struct health health, struct poll_set *polled,
                  struct error *error) {
    const struct health *told = &reporter->told;

    if (!poll_set_is_due(polled, reporter->told_s + SHORTEST_GAP_S))
        return 0;

    json_auto_t *position = store_encode_position(reporter->store);
    if (json_equal(position, reporter->kept) && health.connected == told->connected &&
        health.behind == told->behind && health.counts.skipped == told->counts.skipped &&
        health.counts.refused == told->counts.refused &&
        !poll_set_is_due(polled, reporter->told_s + LONGEST_GAP_S))
        return 0;

    poll_set_add_time(polled, system_uptime_s() + SHORTEST_GAP_S);
    return reporter_tell(reporter, health, error);
}
