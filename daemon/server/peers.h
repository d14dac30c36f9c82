/* The users who have connected, by uid: their names, and what their connections take up. */
#pragma once

#include <sys/queue.h>

#include "common/base/intmap.h"
#include "daemon/server/turns.h"
#include "daemon/service/trust.h"
#include "daemon/system/background-task.h"

struct peer {
    uid_t uid;
    char *name; /* NULL until the name service has answered */
    double named_at_s;
    struct background_task *lookup;
    void (*on_named)(struct peer *peer);

    TAILQ_HEAD(, connection) connections; /* the longest silent first */
    size_t n_connections, held_bytes;
    struct time_share share;
    struct peer *next;
};

/* All zeros is none. */
struct peers {
    struct intmap by_uid;
    struct peer *first;
};

void peers_done(struct peers *peers);

struct peer *peers_find(struct peers *peers, uid_t uid, struct turns *turns);

/* Has the name looked up if it is unknown or old. An old one serves meanwhile. */
void peer_refresh_name(struct peer *peer, struct workers *workers, void (*on_named)(struct peer *));

/* Its user is NULL while the name is unknown, and is valid for this turn of the loop. */
struct caller peer_as_caller(const struct peer *peer, const struct config *config);

/* Whether it is held to a share. A scheduler that waits holds up every user's submissions. */
bool peer_is_ordinary(const struct peer *peer, const struct config *config);
