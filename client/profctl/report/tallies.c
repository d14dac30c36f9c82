#include "client/profctl/report/tallies.h"

#include <stdlib.h>

#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

#define HOUR_S 3600

const char *const grouping_names[N_GROUPINGS] = {"task", "user", "account", "partition"};
const char *const grouping_plurals[N_GROUPINGS] = {"tasks", "users", "accounts", "partitions"};

/* Where the cells and the hours are, from 1. */
struct places {
    struct intmap cells, hours;
};

void tallies_done(struct tallies *tallies) {
    for (struct index_entry *entry; (entry = index_pop(&tallies->names));)
        index_entry_free(entry);
    ceilings_done(&tallies->ceilings);
    free(tallies->cells);
    free(tallies->hours);
}

/* In Unix time, which the history's own order of ending may not be. */
static double date_of(const struct run *run) {
    return known_or(run->ended_at, run->submission.submitted_at + run->measures.duration_s);
}

char *user_of_run(const struct run *run) {
    const char *slash = strchr(run->task, '/');

    if (run->user)
        return xstrdup(run->user);
    return slash ? must(strndup(run->task, (size_t)(slash - run->task))) : NULL;
}

size_t jobs_keep(struct backlog *runs, const struct job_filter *filter) {
    bool needs_date = known(filter->since) || known(filter->until);
    size_t n_kept = 0, n_undated = 0;

    if (!needs_date && !filter->user)
        return 0;
    for (size_t i = 0; i < runs->count; i++) {
        CLEANUP(run_done) struct run run = {0};
        UNUSED json_auto_t *record = backlog_run(runs, i, &run);
        CLEANUP(freep) char *user = user_of_run(&run);
        double date = date_of(&run);

        if (filter->user && (!user || strcmp(user, filter->user) != 0))
            continue;
        if (needs_date && !known(date))
            n_undated++;
        else if (!(date < filter->since) && !(date >= filter->until))
            runs->entries[n_kept++] = runs->entries[i];
    }
    runs->count = n_kept;
    return n_undated;
}

void tally_merge(struct tally *sum, const struct tally *other) {
    bool is_later = other->latest_place > sum->latest_place;

    if (sum->waste.jobs == 0 || other->worst_amount > sum->worst_amount) {
        sum->worst_run = other->worst_run;
        sum->worst_amount = other->worst_amount;
    }
    waste_merge(&sum->waste, &other->waste, is_later);
    if (is_later) {
        sum->latest_place = other->latest_place;
        sum->latest_run = other->latest_run;
    }
}

static const char *intern(struct tallies *tallies, const char *name) {
    return name && *name ? index_ensure(&tallies->names, name, sizeof(struct index_entry))->name
                         : NULL;
}

static struct cell *cell_of(struct tallies *tallies, struct places *places, const struct run *run) {
    CLEANUP(freep) char *user = user_of_run(run);
    struct cell cell = {{
        [BY_TASK] = intern(tallies, run->task),
        [BY_USER] = intern(tallies, user),
        [BY_ACCOUNT] = intern(tallies, run->submission.account),
        [BY_PARTITION] = intern(tallies, run->submission.partition),
    }};
    struct hash key = HASH_INIT;

    hash_add(&key, cell.names, sizeof cell.names);
    uint64_t place = intmap_get(&places->cells, hash_fold(key));
    if (place == 0) {
        place = ++tallies->n_cells;
        intmap_put(&places->cells, hash_fold(key), place);
        tallies->cells = xgrow(tallies->cells, &tallies->cells_capacity, place, sizeof cell);
        tallies->cells[place - 1] = cell;
    }
    return &tallies->cells[place - 1];
}

static struct hour *hour_of(struct tallies *tallies, struct places *places, double date) {
    uint64_t number = (uint64_t)(date / HOUR_S), place = intmap_get(&places->hours, number);

    if (place == 0) {
        place = ++tallies->n_hours;
        intmap_put(&places->hours, number, place);
        tallies->hours =
            xgrow(tallies->hours, &tallies->hours_capacity, place, sizeof(struct hour));
        tallies->hours[place - 1] = (struct hour){(double)number * HOUR_S};
    }
    return &tallies->hours[place - 1];
}

void tallies_count(struct tallies *tallies, const struct backlog *runs, const struct fleet *fleet) {
    CLEANUP(freep) size_t *order = backlog_order_of_ending(runs, NULL);
    struct places places = {0};

    tallies->runs = runs;
    tallies->first_ended_at = tallies->last_ended_at = UNKNOWN;
    for (size_t i = 0; i < runs->count; i++) {
        CLEANUP(run_done) struct run run = {0};
        UNUSED json_auto_t *record = backlog_run(runs, order[i], &run);
        struct tally job = {waste_of_run(&run, run.node ? fleet_find_class(fleet, run.node) : NULL),
                            outcome_teaches(run.outcome) ? i + 1 : 0, order[i], order[i]};
        double date = date_of(&run);

        progress_show("jobs counted", i, (double)i / (double)runs->count);
        job.worst_amount = waste_amount(&job.waste, ORDER_BY_WASTE);
        tally_merge(&tallies->total, &job);
        tally_merge(&cell_of(tallies, &places, &run)->tally, &job);
        if (known(date))
            waste_merge(&hour_of(tallies, &places, date)->waste, &job.waste, false);
        else
            tallies->n_undated++;
        tallies->first_ended_at = fmin(tallies->first_ended_at, date);
        tallies->last_ended_at = fmax(tallies->last_ended_at, date);
    }
    progress_clear();
    intmap_done(&places.cells);
    intmap_done(&places.hours);
}
