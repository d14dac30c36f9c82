#include "common/trace/states.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

void states_done(struct states *states) {
    for (size_t i = 0; i < states->count; i++)
        free(states->all[i].name);
    free(states->all);
    intmap_done(&states->by_id);
    intmap_done(&states->by_pair);
}

static struct state *state_at(const struct states *states, uint64_t number) {
    return number > 0 ? &states->all[number - 1] : NULL;
}

static struct state *state_of(const struct states *states, int32_t id) {
    return state_at(states, intmap_get(&states->by_id, (uint32_t)id));
}

static void set_name(struct state *state, const char *name) {
    CLEANUP(buffer_done) struct buffer text = {0};

    if (*name)
        text_escape(&text, name);
    else
        buffer_printf(&text, "#%" PRId32, state->start_id);
    free(state->name);
    state->name = xstrdup(buffer_string(&text));
}

/* Returns the position of the state with those ids, which is added if it is new. */
static int ensure_state(struct states *states, const struct convention *meaning,
                        struct error *error) {
    uint64_t pair = intmap_pair(meaning->start_id, meaning->end_id);
    uint64_t number = intmap_get(&states->by_pair, pair);

    if (number > 0)
        return (int)(number - 1);
    if (states->count == MAX_STATES)
        return error_set(error, -E2BIG, "the trace has more than %d states and kinds of event",
                         MAX_STATES);

    states->all = xgrow(states->all, &states->capacity, states->count + 1, sizeof *states->all);
    states->all[states->count] = (struct state){meaning->kind, meaning->start_id, meaning->end_id};
    set_name(&states->all[states->count], meaning->name);
    intmap_put(&states->by_pair, pair, ++states->count);
    return (int)(states->count - 1);
}

static void claim_id(struct states *states, int32_t id, const struct state *state) {
    const struct state *holder = state_of(states, id);

    if (holder && holder != state) {
        states->revision += holder->used;
        /* A convention holds only while neither id of its pair is claimed. */
        if (!holder->defined) {
            intmap_remove(&states->by_id, (uint32_t)holder->start_id);
            intmap_remove(&states->by_id, (uint32_t)holder->end_id);
        }
    }
    intmap_put(&states->by_id, (uint32_t)id, (uint64_t)(state - states->all) + 1);
}

int states_define(struct states *states, const struct trace_definition *definition,
                  struct error *error) {
    struct convention meaning = {STATE_SOLO, definition->id, definition->id};
    const struct state *holder = state_of(states, definition->id);

    if (definition->is_state && definition->end_id != definition->id) {
        meaning.kind = predefined_kind(states->format, definition);
        meaning.end_id = definition->end_id;
    } else if (holder && holder->defined && holder->kind != STATE_SOLO)
        return 0; /* a state's definition outranks an event's */

    int position = ensure_state(states, &meaning, error);
    if (position < 0)
        return position;

    assert(states->all);

    struct state *state = &states->all[position];
    states->revision += state->used && state->kind != meaning.kind;
    state->kind = meaning.kind;
    state->defined = true;
    set_name(state, definition->name);
    claim_id(states, state->start_id, state);
    claim_id(states, state->end_id, state);
    return 0;
}

int states_guess(struct states *states, int32_t id, struct error *error) {
    struct convention meaning = predefined_convention(states->format, id);

    if (state_of(states, meaning.start_id) || state_of(states, meaning.end_id))
        meaning = (struct convention){STATE_SOLO, id, id};

    int position = ensure_state(states, &meaning, error);
    if (position >= 0) {
        claim_id(states, meaning.start_id, &states->all[position]);
        claim_id(states, meaning.end_id, &states->all[position]);
    }
    return position;
}
