/* A store that is one host's cache of a home history. Whatever is new goes into the history before
 * it is committed here, so the store can be lost at any time. */
#include "common/base/alloc.h"
#include "common/base/system.h"
#include "common/wire/segment.h"
#include "daemon/store/store-sql.h"

int store_use_home(struct store *store, const char *directory, struct error *error) {
    store->home = directory;

    /* Other hosts' events arrive out of their order, as through a relay. */
    int r = store_begin(store, error);
    if (r == 0)
        r = store_keep_relay(store, NULL, error);
    return store_conclude(store, r, error);
}

/* Any other foreign event has come from the history. */
static bool is_new(const struct store *store, const struct log_event *event) {
    bool is_imported = event->turn_missed;

    return is_imported || strcmp(event->origin, store_origin(store)) == 0;
}

static void add_event(struct segment *segment, const struct log_event *event) {
    json_auto_t *json = must(
        json_pack("{sssIsfss?sbssso}", "origin", event->origin, "seq", (json_int_t)event->seq, "at",
                  event->at, "user", *event->user ? event->user : NULL, "trusted", event->trusted,
                  "kind", event->kind, "body", json_loads(event->body, 0, NULL)));

    segment_add(segment, json);
}

int store_write_home(struct store *store, const struct log_event *events, struct error *error) {
    CLEANUP(segment_done) struct segment segment = {0};

    for (const struct log_event *event = events; event; event = event->next)
        if (is_new(store, event))
            add_event(&segment, event);
    if (segment.export.events == 0)
        return 0;

    int r = segment_write(&segment, store->home, system_time(), error);
    return r < 0 ? error_prefix(error, r, "cannot write to the history in ") : 0;
}
