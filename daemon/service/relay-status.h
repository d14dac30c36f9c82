/* What the daemon knows of its relay. Only that there is one, and its position, are stored. */
#pragma once

#include "daemon/state/change.h"

struct relay_report {
    bool publish_only, connected;
    double published_seq, behind, skipped, refused;
};

/* Times are Unix times, and UNKNOWN where there is no such thing. */
struct relay_status {
    bool exists;    /* one has reported to this store, at any time */
    char *position; /* JSON, or NULL */

    struct relay_report report; /* the latest since the start */
    char *node;                 /* that it publishes for; NULL unless it only publishes */
    double reported_at;
    double unpublished_at; /* of the oldest own event that it has not published */
    double behind_since;   /* it has been behind the stream, or cut off from it */
    double applied_at;     /* of the foreign event that came last */
};

int relay_load(struct relay_status *relay, struct store *store, struct error *error);
void relay_done(struct relay_status *relay);

/* Takes over `node`. */
void relay_take_report(struct relay_status *relay, const struct relay_report *report, char *node,
                       double now);

/* Why a change that is made here will have no effect on the replicas, or NULL. */
const char *relay_refusal(const struct relay_status *relay, const struct change *change);

/* For each event that has been stored. */
void relay_note_event(struct relay_status *relay, double at, bool is_own);

struct relay_health {
    struct relay_report report;
    double unpublished, silent_s;
    double lag_s; /* how long the events that are still to travel, either way, have waited */
};

/* `last_seq` is the store's latest own. Before the first report the figures are UNKNOWN. */
struct relay_health relay_health(const struct relay_status *relay, int64_t last_seq, double now);
