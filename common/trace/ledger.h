/* Gives each instant of each timeline to one phase. All zeros is an empty ledger.
 *
 * An instant belongs to the most recently started user state that is still open; failing that to
 * MPI inside an MPI call, and else to the rest. States may overlap without nesting, and need not
 * have both their events. */
#pragma once

#include "common/stats/histogram.h"
#include "common/trace/states.h"
#include "common/trace/timelines.h"

#define MAX_OPEN_STATES 256

/* Sums over timelines. */
struct share {
    double time_s, mpi_s, sent_bytes, received_bytes;
};

static inline void share_add(struct share *sums, const struct share *more) {
    sums->time_s += more->time_s;
    sums->mpi_s += more->mpi_s;
    sums->sent_bytes += more->sent_bytes;
    sums->received_bytes += more->received_bytes;
}

/* Positions among the shares. Those of the states follow. */
enum {
    SHARE_OF_MPI,
    SHARE_OF_OTHER,
    SHARE_OF_STATES,
};

struct ledger {
    struct account *accounts; /* by timeline */
    size_t n_accounts, accounts_capacity;
    struct share *shares;
    size_t n_shares, shares_capacity;
    bool too_deep;     /* more than MAX_OPEN_STATES were open, and it mattered */
    bool is_unlimited; /* the owner may set it, if it limits the open states itself */

    /* When user states and MPI calls began and ended. A job that does the same work takes the same
     * steps, however slowly. */
    struct histogram steps;
};

/* Leaves an empty ledger. */
void ledger_done(struct ledger *ledger);

/* These take admitted events in their order, with the position of their timeline. */
void ledger_mark(struct ledger *ledger, const struct timelines *timelines, size_t position,
                 double time_s, struct mark mark);
void ledger_message(struct ledger *ledger, const struct timelines *timelines, size_t position,
                    bool sent, double bytes);

/* Adds to `totals`, with every timeline stretched over the whole span. */
void ledger_total(const struct ledger *ledger, const struct timelines *timelines, double first_s,
                  double last_s, struct share *totals);
