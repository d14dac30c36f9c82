/* What is kept from the first half of a checkpoint, the model, until the second has been read.
 * Text is borrowed from the bytes. */
#pragma once

#include "common/wire/measured-curve.h"
#include "daemon/rewrite/checkpoint-reader.h"
#include "daemon/state/logical-time.h"

struct old_class {
    const char *name; /* of the class that it merged into, if it did */
    bool has_merged, has_curve[N_POWER_SCOPES];
    struct measured_curve curves[N_POWER_SCOPES];
};

struct old_node {
    struct index_entry entry;
    bool exists;
    struct reader partitions; /* names, each with its NUL */
    struct order partitions_set;
    int64_t last_use;
};

struct old_task {
    struct index_entry entry;
    double last_ended_at;
    struct intmap ids; /* a run's leaves once the run is converted */
};

struct old_run {
    struct old_task *task;
    uint64_t key, outcome, weight;
    double at, ended_at;
    const char *class, *user; /* may be NULL */
    struct reader figures;
    bool is_untrusted;
    size_t number; /* in order of reading */
};

/* All zeros is an empty one. */
struct old_model {
    struct old_class *classes;
    struct old_run *runs;
    size_t n_classes, classes_capacity, n_runs, runs_capacity;
    struct index nodes, tasks;

    /* While it is read. */
    struct reader in;
    struct intmap shared_runs; /* from the checkpoint's number for one to ours, from 1 */
    struct buffer scratch;
};

/* Leaves the reader at the second half. */
void old_model_read(struct old_model *model, struct reader *in);
void old_model_done(struct old_model *model);

/* Adds it if it is missing. */
struct old_node *old_node_named(struct old_model *model, const char *name);

/* The members of an `observe` that follow from a run's figures. */
void old_run_copy_figures(struct reader *in, struct writer *out);
