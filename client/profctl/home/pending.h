/* This user's spool: where runs wait that the daemon has not taken, and their delivery. */
#pragma once

#include "client/profctl/home/place.h"
#include "client/support/channel.h"

#define SITE_SPOOL "/var/spool/profd"

struct pending {
    char *chosen;            /* by an option, or NULL */
    char *socket;            /* a run is only for the daemon that it was measured for */
    const struct home *home; /* borrowed */
};

struct delivery_tally {
    size_t delivered, refused;
    bool is_quiet; /* about runs that go on waiting */
};

/* `chosen` may be NULL. The socket's path is made absolute, as the command may move about. */
struct pending pending_of(const char *socket, const struct home *home, const char *chosen);
void pending_done(struct pending *pending);

/* A directory where a follower can be expected to look, made if need be, or NULL. Free it. */
char *pending_followed_directory(const struct pending *pending);

/* Checks a run, and gives it what it needs in order to wait: an id and its end. */
int pending_complete(json_t *record, struct error *error);

/* Spools a run in the first place that will take it. */
int pending_add(const struct pending *pending, json_t *record, struct error *error);

/* Sends the runs that wait, in the order of their ends, and deletes each once it is stored. A
 * damaged file is renamed, with a complaint, and a run that the daemon refuses stays. Fails when
 * the daemon does. */
int pending_deliver(const struct pending *pending, struct channel *channel,
                    struct delivery_tally *delivery, struct error *error);
