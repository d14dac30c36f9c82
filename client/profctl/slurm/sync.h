/* Asks Slurm for its nodes and for the jobs that have ended, and delivers them. */
#pragma once

#include "client/profctl/import/delivery.h"

int sync_nodes(struct delivery *delivery, struct error *error);

/* The jobs that ended in a period. */
struct window {
    double from, until;
    json_t *sent;      /* as a bookmark has it; is added to */
    bool sends_again;  /* even what is in `sent` */
    json_t *node_cpus; /* as the delivery of the nodes had them; may be NULL */

    /* Of the jobs that were listed. Both start as UNKNOWN, or as what is known already. */
    double latest_end, first_gpu_start;
};

int sync_jobs(struct channel *channel, const struct import_settings *given,
              struct delivery_counts *counts, struct window *window, struct error *error);
