#include "client/profctl/traces/pairing.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

/* One lookup takes a mark that has been seen before to its timeline and its cell. */
#define LEAD_THREADS (1 << 13)

union lead {
    struct {
        uint32_t cell_number; /* position + 1 */
        uint32_t timeline : 31, starts : 1;
    };
    uint64_t bits;
};

static_assert((uint64_t)MAX_TIMELINES * LEAD_THREADS <= (uint64_t)INT32_MAX + 1,
              "a rank and a thread fit half a key");

static void nesting_free(struct nesting *nesting) {
    if (!nesting)
        return;

    free(nesting->stack);
    free(nesting->queue);
    free(nesting);
}

void pairing_rewind(struct pairing *pairing) {
    for (size_t i = 0; i < pairing->n_cells; i++)
        nesting_free(pairing->cells[i].nesting);
    for (size_t i = 0; i < pairing->n_states; i++)
        free(pairing->by_state[i].activity);
    free(pairing->cells);
    free(pairing->by_state);
    intmap_done(&pairing->by_state_and_timeline);
    intmap_done(&pairing->leads);
    timelines_done(&pairing->timelines);
    *pairing = (struct pairing){pairing->states, .definitions_known = true};
}

void pairing_done(struct pairing *pairing) {
    pairing_rewind(pairing);
    states_done(&pairing->states);
}

static struct pairing_state *state_at(struct pairing *pairing, uint32_t state) {
    while (pairing->n_states <= state) {
        pairing->by_state = xgrow(pairing->by_state, &pairing->states_capacity, (size_t)state + 1,
                                  sizeof *pairing->by_state);
        pairing->by_state[pairing->n_states++] = (struct pairing_state){0};
    }
    return &pairing->by_state[state];
}

static uint32_t cell_number(struct pairing *pairing, uint32_t state, uint32_t timeline) {
    uint64_t key = intmap_pair((int32_t)state, (int32_t)timeline);
    uint64_t number = intmap_get(&pairing->by_state_and_timeline, key);

    if (number == 0) {
        number = ++pairing->n_cells;
        pairing->cells =
            xgrow(pairing->cells, &pairing->cells_capacity, number, sizeof *pairing->cells);
        pairing->cells[number - 1] = (struct pairing_cell){state, timeline};
        intmap_put(&pairing->by_state_and_timeline, key, number);
    }
    return (uint32_t)number;
}

static void nesting_add(struct nesting *nesting, size_t depth, double time_s) {
    if (nesting->queue_head > depth) {
        memmove(nesting->queue, nesting->queue + nesting->queue_head, depth * sizeof time_s);
        nesting->queue_head = 0;
    }

    size_t tail = nesting->queue_head + depth;
    nesting->stack = xgrow(nesting->stack, &nesting->stack_capacity, depth + 1, sizeof time_s);
    nesting->queue = xgrow(nesting->queue, &nesting->queue_capacity, tail + 1, sizeof time_s);
    nesting->stack[depth] = nesting->queue[tail] = time_s;
}

COLD static void start_nested(struct pairing_cell *cell, double time_s) {
    if (!cell->nesting) {
        cell->nesting = xcalloc(1, sizeof *cell->nesting);
        cell->nesting->oldest_first = cell->lengths;
        nesting_add(cell->nesting, 0, cell->start_s);
    }
    nesting_add(cell->nesting, cell->depth, time_s);
}

static void start(struct pairing_cell *cell, double time_s) {
    if (cell->depth > 0 || cell->nesting)
        start_nested(cell, time_s);
    cell->start_s = time_s;
    cell->depth++;
}

static void end(struct pairing *pairing, struct pairing_cell *cell, double time_s) {
    struct pairing_state *state = state_at(pairing, cell->state);
    struct nesting *nesting = cell->nesting;

    if (cell->depth == 0) {
        cell->unmatched_ends++;
        return;
    }

    cell->depth--;
    double start_s = nesting ? nesting->stack[cell->depth] : cell->start_s;
    lengths_add(&cell->lengths, time_s - start_s);
    if (nesting)
        lengths_add(&nesting->oldest_first, time_s - nesting->queue[nesting->queue_head++]);

    if (!state->activity) {
        state->activity = xcalloc(1, sizeof *state->activity);
        histogram_begin(state->activity, pairing->timelines.first_s);
    }
    histogram_cover(state->activity, start_s, time_s);
}

static void follow(struct pairing *pairing, union lead lead, double time_s) {
    struct pairing_cell *cell = &pairing->cells[lead.cell_number - 1];

    if (lead.starts)
        start(cell, time_s);
    else
        end(pairing, cell, time_s);
}

static bool can_have_lead(const struct trace_event *event) {
    return event->kind == TRACE_MARK && event->rank < MAX_TIMELINES && event->thread < LEAD_THREADS;
}

static uint64_t lead_key(const struct trace_event *event) {
    return intmap_pair(event->thread * MAX_TIMELINES + event->rank, event->id);
}

__attribute__((noinline)) static int
take_event(struct pairing *pairing, const struct trace_event *event, struct error *error) {
    struct mark mark;

    int timeline = timelines_admit(&pairing->timelines, event, error);
    if (timeline < 0 || event->kind < TRACE_MARK)
        return timeline < 0 ? timeline : 0;

    if (event->kind != TRACE_MARK) {
        pairing->messages[event->kind == TRACE_RECEIVE]++;
        pairing->bytes[event->kind == TRACE_RECEIVE] += event->bytes;
        return 0;
    }

    int r = states_resolve(&pairing->states, event->id, &mark, error);
    if (r < 0)
        return r;
    if (mark.kind == STATE_SOLO) {
        state_at(pairing, mark.state)->solo_events++;
        return 0;
    }

    union lead lead = {{cell_number(pairing, mark.state, (uint32_t)timeline),
                        (uint32_t)timeline & INT32_MAX, mark.starts}};
    if (can_have_lead(event))
        intmap_put(&pairing->leads, lead_key(event), lead.bits);
    follow(pairing, lead, event->time_s);
    return 0;
}

static int on_event(void *context, const struct trace_event *event, struct error *error) {
    struct pairing *pairing = context;
    union lead lead = {.bits =
                           can_have_lead(event) ? intmap_get(&pairing->leads, lead_key(event)) : 0};

    if (lead.bits == 0 || event->time_s < pairing->timelines.all[lead.timeline].latest_s)
        return take_event(pairing, event, error);

    (void)timelines_advance(&pairing->timelines, lead.timeline, event, error);
    follow(pairing, lead, event->time_s);
    return 0;
}

static int on_begin(void *context, const struct trace_header *header, UNUSED struct error *error) {
    ((struct pairing *)context)->states.format = header->format;
    return 0;
}

static int on_definition(void *context, const struct trace_definition *definition,
                         struct error *error) {
    struct pairing *pairing = context;

    intmap_done(&pairing->leads);
    return pairing->definitions_known ? 0 : states_define(&pairing->states, definition, error);
}

struct trace_sink pairing_sink(struct pairing *pairing) {
    return (struct trace_sink){on_begin, on_event, on_definition, pairing};
}
