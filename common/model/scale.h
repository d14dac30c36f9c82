/* One task at many widths on one class: what each would cost, and how many to ask for. */
#pragma once

#include "common/model/candidate.h"

/* Below this, much of what a wider job is charged for is wasted. */
#define DEFAULT_EFFICIENCY 0.7

/* Each may be UNKNOWN. A deadline alone asks for the cheapest width that meets it. */
struct scale_goals {
    double efficiency, deadline_s;
};

enum scale_reason {
    SCALE_NO_WIDTH,       /* no run shows its cores, so there are no rows */
    SCALE_NONE_SUITS,     /* every width that could be recommended is excluded */
    SCALE_ONE_WIDTH,      /* nothing shows how it scales */
    SCALE_FASTEST,        /* of those that are efficient enough */
    SCALE_CHEAPEST,       /* of those that meet the deadline */
    SCALE_MOST_EFFICIENT, /* of those that are left, though none is efficient enough */
};

struct scale_row {
    struct candidate candidate;
    double speedup, efficiency; /* against the narrowest width that has run */
};

/* It goes one prediction at a time, and the model may change between two. */
struct scaling {
    struct scale_goals goals;
    struct widths widths;
    double size, mhz;
    struct scale_row rows[MAX_WIDTHS];
    size_t count;

    /* Once it is finished. */
    const struct scale_row *recommended; /* may be NULL */
    enum scale_reason reason;
};

/* The question's class may be NULL. */
void scaling_init(struct scaling *scaling, const struct model *model,
                  const struct question *question, struct scale_goals goals);

/* Returns false once it is finished. */
bool scaling_advance(struct scaling *scaling, const struct model *model,
                     const struct question *question);
