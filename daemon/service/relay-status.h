/* What the daemon knows of its relay. Only that there is one, and its position, are stored. */
#pragma once

#include "daemon/store/store.h"

struct relay_report {
    bool publish_only, connected;
    double published_seq, behind, skipped;
};

/* Times are Unix times, and UNKNOWN where there is no such thing. */
struct relay_status {
    bool exists;    /* one has reported to this store, at any time */
    char *position; /* JSON, or NULL */

    struct relay_report report; /* the latest since the start */
    double reported_at;
    double unpublished_at; /* of the oldest own event that it has not published */
    double behind_since;   /* it has been behind the stream, or cut off from it */
    double applied_at;     /* of the foreign event that came last */
};

int relay_load(struct relay_status *relay, struct store *store, struct error *error);
void relay_done(struct relay_status *relay);

void relay_take_report(struct relay_status *relay, const struct relay_report *report, double now);

/* For each event that has been stored. */
void relay_note_event(struct relay_status *relay, double at, bool is_own);

struct relay_health {
    struct relay_report report;
    double unpublished, silent_s;
    double lag_s; /* how long the events that are still to travel, either way, have waited */
};

/* `last_seq` is the store's latest own. Before the first report the figures are UNKNOWN. */
struct relay_health relay_health(const struct relay_status *relay, int64_t last_seq, double now);
