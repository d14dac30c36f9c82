/* Pairs the starts and ends of states into intervals, and counts them.
 *
 * Unlike a run's phases these are inclusive: a state contains the time of those within it. */
#pragma once

#include "client/profctl/traces/summary.h"
#include "common/stats/histogram.h"
#include "common/trace/states.h"
#include "common/trace/timelines.h"

/* A state that is nested in itself. Some of the original tools let each end close the oldest start.
 */
struct nesting {
    struct lengths oldest_first;
    double *stack, *queue; /* the open starts, for each of the two ways */
    size_t stack_capacity, queue_head, queue_capacity;
};

/* One state on one timeline. */
struct pairing_cell {
    uint32_t state, timeline;
    struct lengths lengths; /* with each end closing the newest start */
    double unmatched_ends;
    size_t depth;
    double start_s;          /* while there is no nesting */
    struct nesting *nesting; /* NULL until two starts have been open at once */
};

struct pairing_state {
    double solo_events;
    struct histogram *activity; /* NULL until it has an interval */
};

/* All zeros is the start of a trace. */
struct pairing {
    struct states states;
    struct timelines timelines;
    struct pairing_cell *cells;
    size_t n_cells, cells_capacity;
    struct intmap by_state_and_timeline; /* to position + 1 */
    struct intmap leads;                 /* from a mark straight to its cell; see pairing.c */
    struct pairing_state *by_state;
    size_t n_states, states_capacity;
    double messages[2], bytes[2]; /* sent, received */

    bool definitions_known; /* from an earlier pass */
};

void pairing_done(struct pairing *pairing);

/* Forgets the events and keeps the definitions, to read the trace again. */
void pairing_rewind(struct pairing *pairing);

struct trace_sink pairing_sink(struct pairing *pairing);

/* Adds the timelines, the messages, the states and their preview to a summary. */
void pairing_describe(const struct pairing *pairing, json_t *summary);
