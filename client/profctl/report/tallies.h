/* The waste of a history's jobs, summed by who ran what and by when. All zeros is empty. */
#pragma once

#include "client/profctl/import/backlog.h"
#include "client/profctl/report/ceilings.h"
#include "client/profctl/report/waste.h"
#include "common/nodes/fleet.h"

enum grouping {
    BY_TASK,
    BY_USER,
    BY_ACCOUNT,
    BY_PARTITION,
    N_GROUPINGS,
};

/* Such as "task", and "tasks". */
extern const char *const grouping_names[N_GROUPINGS], *const grouping_plurals[N_GROUPINGS];

/* Whoever ran it, or else the task's owner. May be NULL. Free it. */
char *user_of_run(const struct run *run);

/* Which jobs count. Each member may be UNKNOWN or NULL. */
struct job_filter {
    double since, until; /* a job counts if it ended at or after the one, and before the other */
    const char *user;
};

/* Drops the other jobs. Returns how many of those were dropped only because they have no date. */
size_t jobs_keep(struct backlog *runs, const struct job_filter *filter);

struct tally {
    struct waste waste;
    size_t latest_place;          /* of `requests.latest` in the order of ending, from 1 */
    size_t latest_run, worst_run; /* in the history */
    double worst_amount;
};

void tally_merge(struct tally *sum, const struct tally *other);

/* The jobs that share all their names. A name may be NULL, and equal ones are one pointer. */
struct cell {
    const char *names[N_GROUPINGS];
    struct tally tally;
};

/* The jobs that ended in one hour. */
struct hour {
    double began_at;
    struct waste waste;
};

struct tallies {
    const struct backlog *runs;
    struct ceilings ceilings; /* the caller learns them, from the jobs of all users and times */
    struct index names;
    struct cell *cells;
    size_t n_cells, cells_capacity;
    struct hour *hours;
    size_t n_hours, hours_capacity;
    struct tally total;
    size_t n_undated;
    double first_ended_at, last_ended_at; /* UNKNOWN if no job has a date */
    bool is_partial;                      /* the caller knows that older jobs are missing */
};

void tallies_done(struct tallies *tallies);

/* The runs are borrowed. The fleet gives the power of their nodes. */
void tallies_count(struct tallies *tallies, const struct backlog *runs, const struct fleet *fleet);
