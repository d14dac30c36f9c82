/* Records on their way from files to the daemon, many at a time so that they share commits. */
#pragma once

#include "client/profctl/import/backlog.h"

#define RECORDS_IN_FLIGHT 512

struct delivery_counts {
    size_t imported[N_RECORD_KINDS];
    size_t events; /* of exports */
    size_t duplicates, skipped, rejected;
};

/* Set the first three, and zero the rest. */
struct delivery {
    struct channel *channel; /* open */
    const struct import_settings *settings;
    struct delivery_counts *counts; /* is added to, and is complete after delivery_done() */

    /* If set, runs that it does not want are dropped, and so is talk of what was skipped. */
    struct run_filter {
        bool (*wants)(void *context, const struct row *row);
        void *context;
    } filter;

    struct import_file *
        *readings; /* one for each file, kept for what the daemon says of its rows */
    size_t n_readings, capacity;
    struct carryover carryover;
    json_t *node_cpus;       /* by name, as Slurm has described them; may be NULL */
    json_t *registered_cpus; /* the same by the daemon; NULL until that is asked */
    json_t *former_tasks;    /* what the daemon has said of each, or NULL */
    struct backlog unsent, slurms_nodes;
    struct sent_row {
        uint32_t origin; /* in `readings` */
        size_t line;
        enum record_kind kind;
    } in_flight[RECORDS_IN_FLIGHT]; /* a ring */
    size_t sent, answered;
};

void delivery_done(struct delivery *delivery);

/* Reads a file, and closes the descriptor. `name` is borrowed. Its records may be held back. */
int delivery_read(struct delivery *delivery, const char *name, int fd, struct error *error);

/* Sends what was held back, and waits until all is stored. */
int delivery_finish(struct delivery *delivery, struct error *error);

/* Prints a sentence, or the counts as JSON. */
void delivery_show(const struct delivery_counts *counts, bool as_json);
