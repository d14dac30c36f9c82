#include "common/trace/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

/* Open states, newest last. A state that is started again and again takes one entry. */
struct open_states {
    struct open_state {
        uint32_t state;
        uint64_t starts;
    } * entries;
    size_t count, capacity;
    bool overflowed; /* its oldest entries are gone */
};

struct account {
    double until_s;
    struct open_states user, mpi;
};

void ledger_done(struct ledger *ledger) {
    for (size_t i = 0; i < ledger->n_accounts; i++) {
        free(ledger->accounts[i].user.entries);
        free(ledger->accounts[i].mpi.entries);
    }
    free(ledger->accounts);
    free(ledger->shares);
    *ledger = (struct ledger){0};
}

static struct account *account_of(struct ledger *ledger, const struct timelines *timelines,
                                  size_t position) {
    for (size_t i; (i = ledger->n_accounts) <= position; ledger->n_accounts++) {
        ledger->accounts =
            xgrow(ledger->accounts, &ledger->accounts_capacity, i + 1, sizeof *ledger->accounts);
        ledger->accounts[i] = (struct account){timelines->all[i].first_s};
    }
    return &ledger->accounts[position];
}

static size_t current_share(const struct account *account) {
    if (account->user.count > 0)
        return SHARE_OF_STATES + account->user.entries[account->user.count - 1].state;
    return account->mpi.count > 0 ? SHARE_OF_MPI : SHARE_OF_OTHER;
}

static struct share *share_of(struct ledger *ledger, const struct account *account) {
    size_t position = current_share(account);

    while (ledger->n_shares <= position) {
        ledger->shares =
            xgrow(ledger->shares, &ledger->shares_capacity, position + 1, sizeof *ledger->shares);
        ledger->shares[ledger->n_shares++] = (struct share){0};
    }
    return &ledger->shares[position];
}

static void charge(struct share *share, const struct account *account, double until_s) {
    share->time_s += until_s - account->until_s;
    if (account->mpi.count > 0)
        share->mpi_s += until_s - account->until_s;
}

static void remove_entry(struct open_states *open, size_t i) {
    memmove(&open->entries[i], &open->entries[i + 1], (--open->count - i) * sizeof *open->entries);
}

static void start_state(struct open_states *open, uint32_t state, bool is_unlimited) {
    if (open->count > 0 && open->entries[open->count - 1].state == state) {
        open->entries[open->count - 1].starts++;
        return;
    }

    /* Starts that never end pile up, but only the newest has any effect. */
    if (open->count == MAX_OPEN_STATES && !is_unlimited) {
        remove_entry(open, 0);
        open->overflowed = true;
    }
    open->entries = xgrow(open->entries, &open->capacity, open->count + 1, sizeof *open->entries);
    open->entries[open->count++] = (struct open_state){state, 1};
}

static void end_state(struct open_states *open, uint32_t state) {
    for (size_t i = open->count; i-- > 0;)
        if (open->entries[i].state == state) {
            if (--open->entries[i].starts == 0)
                remove_entry(open, i);
            break;
        }
}

void ledger_mark(struct ledger *ledger, const struct timelines *timelines, size_t position,
                 double time_s, struct mark mark) {
    if (mark.kind != STATE_USER && !state_is_mpi(mark.kind))
        return;

    struct account *account = account_of(ledger, timelines, position);
    struct open_states *open = mark.kind == STATE_USER ? &account->user : &account->mpi;

    if (time_s > account->until_s) {
        charge(share_of(ledger, account), account, time_s);
        account->until_s = time_s;
    }
    if (mark.starts)
        start_state(open, mark.state, ledger->is_unlimited);
    else
        end_state(open, mark.state);

    ledger->too_deep |= open->count == 0 && open->overflowed;
    if (mark.kind != STATE_MPI_POLL)
        histogram_count(&ledger->steps, time_s);
}

void ledger_message(struct ledger *ledger, const struct timelines *timelines, size_t position,
                    bool sent, double bytes) {
    struct share *share = share_of(ledger, account_of(ledger, timelines, position));

    *(sent ? &share->sent_bytes : &share->received_bytes) += bytes;
}

void ledger_total(const struct ledger *ledger, const struct timelines *timelines, double first_s,
                  double last_s, struct share *totals) {
    for (size_t i = 0; i < ledger->n_shares; i++)
        share_add(&totals[i], &ledger->shares[i]);

    for (size_t i = 0; i < timelines->count; i++) {
        struct account silent = {timelines->all[i].first_s};
        const struct account *account = i < ledger->n_accounts ? &ledger->accounts[i] : &silent;

        charge(&totals[current_share(account)], account, last_s);
        totals[SHARE_OF_OTHER].time_s += timelines->all[i].first_s - first_s;
    }
}
