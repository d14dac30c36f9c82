/* A new store, made of the sound events of a damaged one. It appears whole or not at all. */
#pragma once

#include "client/profctl/archive/output-file.h"
#include "common/store/event-table.h"

struct salvage {
    struct output_file file;
    struct event_table table; /* its head counts the events once it is finished */
    sqlite3_stmt *insert;
};

/* Refuses a path that exists. The salvage must be zeroed; salvage_done() is due whatever the
 * result. */
int salvage_begin(struct salvage *salvage, const char *path, struct error *error);

/* Events may come in any order, and more than once. */
int salvage_add(struct salvage *salvage, const struct log_event *event, struct error *error);

int salvage_finish(struct salvage *salvage, sqlite3 *original, struct error *error);
void salvage_done(struct salvage *salvage);
