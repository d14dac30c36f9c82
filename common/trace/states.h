/* What a job's event ids mean. All zeros is an empty dictionary for CLOG-2.
 *
 * A state is a pair of ids, one for its start and one for its end. An id that has no definition yet
 * is read by convention. If a definition then says otherwise, the revision changes, and whatever
 * was worked out from earlier events has to be done again. */
#pragma once

#include "common/base/intmap.h"
#include "common/trace/predefined.h"

#define MAX_STATES 65536

struct state {
    enum state_kind kind;
    int32_t start_id, end_id;
    bool defined, used;
    char *name; /* printable UTF-8 */
};

struct states {
    enum trace_format format;
    uint64_t revision;
    struct state *all; /* none is ever removed, though it may lose its ids */
    size_t count, capacity;
    struct intmap by_id, by_pair; /* to position + 1 */
};

/* What one event means. */
struct mark {
    uint32_t state; /* a position in `all` */
    enum state_kind kind;
    bool starts;
};

void states_done(struct states *states);
int states_define(struct states *states, const struct trace_definition *definition,
                  struct error *error);

/* Returns the position of the state that convention gives to an id that has none. */
int states_guess(struct states *states, int32_t id, struct error *error) COLD;

static inline int states_resolve(struct states *states, int32_t id, struct mark *ret,
                                 struct error *error) {
    uint64_t number = intmap_get(&states->by_id, (uint32_t)id);
    int position = number > 0 ? (int)(number - 1) : states_guess(states, id, error);

    if (position < 0)
        return position;

    struct state *state = &states->all[position];
    state->used = true;
    *ret = (struct mark){(uint32_t)position, state->kind, id == state->start_id};
    return 0;
}
