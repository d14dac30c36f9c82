/* The relay's own daemon, for as long as one connection to it lasts.
 *
 * No call connects again, since the next daemon on that socket may have another store, to which
 * this one's position must not be written. Once it is gone, calls fail with -ENOTCONN. */
#pragma once

#include "client/relay/position.h"
#include "client/support/channel.h"
#include "common/records/lineage.h"

struct store {
    struct channel channel;
    struct channel watch; /* for the long poll, which holds up whatever follows it */
    char *name, *version;
    struct lineage lineage;
    struct position position;
};

#define STORE_CLOSED ((struct store){CHANNEL_CLOSED, CHANNEL_CLOSED})

/* store_close() is due whatever the result. */
int store_open(struct store *store, const char *socket, struct error *error);
void store_close(struct store *store);

/* As the daemon is to keep it. */
json_t *store_encode_position(const struct store *store);

/* Takes over `params`. */
int store_call(struct store *store, const char *method, json_t *params, json_t **ret,
               struct error *error);

/* Between calls, the daemon has nothing to say unless it has gone. */
int store_check_connection(const struct store *store, struct error *error);
