/* A store that no daemon has open, or a backup. Nothing here changes its files or adds to them. */
#pragma once

#include "client/profctl/verify/frozen-database.h"
#include "common/store/verify.h"

struct stopped_store {
    struct buffer path; /* of the database */
    int lock_fd;        /* keeps a daemon from starting on it meanwhile */
    struct frozen_database *database;
    struct event_table table; /* its format is 0 if no event can be read */
};

#define STOPPED_STORE_CLOSED ((struct stopped_store){.lock_fd = -1})

/* The path is that of a state directory or a database. Damage that keeps the daemon from opening
 * it is reported, and then overlooked as far as can be. stopped_store_done() is due whatever the
 * result. */
int stopped_store_open(struct stopped_store *store, const char *path,
                       struct verification *verification, struct error *error);
void stopped_store_done(struct stopped_store *store);
