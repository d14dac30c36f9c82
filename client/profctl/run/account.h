/* Adds up the samples of a process tree, for the whole run and for its phases. It reads no clock.
 * All zeros is an account at the start of a run. */
#pragma once

#include "client/profctl/run/tree.h"
#include "common/base/limits.h"
#include "common/wire/json.h"

struct totals {
    double duration_s, cpu_s, peak_memory_bytes;
    double working_s, thread_s; /* the time with a runnable thread, and that times their number */
};

struct account {
    struct totals run;
    struct account_phase {
        char *name; /* NULL for the time before the first was named */
        struct totals totals;
        double unsampled_s; /* its time since the latest sample */
    } phases[LIMIT_PHASES];
    size_t last, current, scripts; /* positions in `phases`; the script's is its latest, or 0 */
    double current_since_s;
    bool has_seen_srun;
};

void account_done(struct account *account);

/* The usage must count all CPU time since the start. The phases since the last sample share it by
 * their time. */
void account_add(struct account *account, double elapsed_s, const struct tree_usage *usage);

/* Its position, or one past the last. */
size_t account_find_phase(const struct account *account, const char *name);

/* A name that comes again adds to its phase. Returns false if there are too many. */
bool account_add_phase(struct account *account, const char *name, size_t *ret_position);

/* A time before the latest sample or change counts as that. */
void account_enter_phase(struct account *account, double elapsed_s, size_t position);

/* A script's next phase, from the latest sample on. Returns false if there are too many. */
bool account_begin_phase(struct account *account, const char *name);

/* Gives a run its measurements and phases. What is known only in part is left out: with several
 * nodes, the tree is that of one. */
void account_fill_json(const struct account *account, json_t *record);
