#include "client/profctl/traces/otf2-phases.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "client/profctl/otf2/otf2.h"
#include "common/base/alloc.h"
#include "common/base/limits.h"
#include "common/base/text-prefix.h"

/* Few enough to read, and to leave a large program with much the same phases in each run. */
#define MAX_PHASES 64
#define LEAST_SHARE 0.01
#define MAX_OPEN_REGIONS 65536

struct otf2_state {
    char *name;
    enum trace_role role;
    bool is_phase;

    /* Of the latest reading. */
    double open_s; /* with the regions within it, and recursion counted once */
    double own_s;  /* as a phase */
    size_t timeline, depth;
    double since_s;
};

static void forget_events(struct otf2_phases *phases) {
    timelines_done(&phases->timelines);
    ledger_done(&phases->ledger);
    phases->timelines = (struct timelines){0};
    phases->ledger.is_unlimited = true;
    phases->timeline = phases->open_regions = 0;

    for (struct otf2_state *state = phases->states; state < phases->states + phases->n_states;
         state++)
        *state = (struct otf2_state){state->name, state->role, state->is_phase};
}

void otf2_phases_done(struct otf2_phases *phases) {
    forget_events(phases);
    for (size_t i = 0; i < phases->n_states; i++)
        free(phases->states[i].name);
    free(phases->states);
    json_decref(phases->facts);
}

/* The names of C++ templates can be longer than a phase's may be. */
static char *shortened(const char *name) {
    return must(strndup(name, text_prefix_length(name, LIMIT_NAME_BYTES)));
}

static int on_begin(void *context, UNUSED const struct trace_header *header,
                    UNUSED struct error *error) {
    forget_events(context);
    return 0;
}

static int on_definition(void *context, const struct trace_definition *definition,
                         UNUSED struct error *error) {
    struct otf2_phases *phases = context;

    if ((size_t)definition->id / 2 < phases->n_states)
        return 0;

    phases->states = xgrow(phases->states, &phases->states_capacity, phases->n_states + 1,
                           sizeof *phases->states);
    phases->states[phases->n_states++] = (struct otf2_state){
        shortened(definition->name), definition->role,
        definition->role != TRACE_ROLE_MPI && definition->role != TRACE_ROLE_LOGGER};
    return 0;
}

/* A region that is never left is open until its thread's last event. */
static void close_at_end(struct otf2_state *state, const struct timelines *timelines) {
    if (state->depth > 0)
        state->open_s += timelines->all[state->timeline].latest_s - state->since_s;
    state->depth = 0;
}

static int take_mark(struct otf2_phases *phases, const struct trace_event *event,
                     struct error *error) {
    struct otf2_state *state = &phases->states[event->id / 2];
    struct mark mark = {(uint32_t)event->id / 2, state->is_phase ? STATE_USER : STATE_MPI,
                        event->id % 2 == 0};

    if (!state->is_phase && state->role != TRACE_ROLE_MPI)
        return 0;
    if (state->timeline != phases->timeline)
        close_at_end(state, &phases->timelines);
    state->timeline = phases->timeline;

    if (mark.starts) {
        if (++phases->open_regions > MAX_OPEN_REGIONS)
            return error_set(error, -E2BIG, "regions are nested more than %d deep",
                             MAX_OPEN_REGIONS);
        if (state->depth++ == 0)
            state->since_s = event->time_s;
    } else {
        if (state->depth == 0)
            return 0;
        phases->open_regions--;
        if (--state->depth == 0)
            state->open_s += event->time_s - state->since_s;
    }
    ledger_mark(&phases->ledger, &phases->timelines, phases->timeline, event->time_s, mark);
    return 0;
}

static int on_event(void *context, const struct trace_event *event, struct error *error) {
    struct otf2_phases *phases = context;

    int timeline = timelines_admit(&phases->timelines, event, error);
    if (timeline < 0)
        return timeline;
    if ((size_t)timeline != phases->timeline)
        phases->open_regions = 0;
    phases->timeline = (size_t)timeline;

    if (event->kind == TRACE_SEND || event->kind == TRACE_RECEIVE)
        ledger_message(&phases->ledger, &phases->timelines, phases->timeline,
                       event->kind == TRACE_SEND, event->bytes);
    return event->kind == TRACE_MARK ? take_mark(phases, event, error) : 0;
}

/* The caller frees them. */
static struct share *total_shares(const struct otf2_phases *phases) {
    const struct timelines *timelines = &phases->timelines;
    struct share *totals = xcalloc(SHARE_OF_STATES + phases->n_states, sizeof *totals);

    ledger_total(&phases->ledger, timelines, timelines->first_s, timelines->last_s, totals);
    return totals;
}

static int read_archive(struct otf2_phases *phases, const char *anchor, struct error *error) {
    struct trace_sink sink = {on_begin, on_event, on_definition, phases};

    int r = otf2_play(anchor, OTF2_THREADS, sink, &phases->facts, error);
    if (r < 0)
        return r;
    if (phases->timelines.count == 0)
        return error_set(error, -EINVAL, "the archive has no events of any thread");

    CLEANUP(freep) struct share *totals = total_shares(phases);
    for (size_t i = 0; i < phases->n_states; i++) {
        close_at_end(&phases->states[i], &phases->timelines);
        phases->states[i].own_s = totals[SHARE_OF_STATES + i].time_s;
    }
    return 0;
}

static size_t count_phases(const struct otf2_phases *phases) {
    size_t count = 0;

    for (size_t i = 0; i < phases->n_states; i++)
        count += phases->states[i].is_phase;
    return count;
}

static void keep_marked(struct otf2_phases *phases) {
    bool has_marked = false;

    for (size_t i = 0; i < phases->n_states; i++)
        has_marked |= phases->states[i].role == TRACE_ROLE_MARKED;
    for (size_t i = 0; has_marked && i < phases->n_states; i++)
        phases->states[i].is_phase = phases->states[i].role == TRACE_ROLE_MARKED;
}

static void keep_long(struct otf2_phases *phases) {
    const struct timelines *timelines = &phases->timelines;
    double all_s = (timelines->last_s - timelines->first_s) * (double)timelines->count;

    for (size_t i = 0; i < phases->n_states; i++)
        phases->states[i].is_phase &= phases->states[i].open_s >= LEAST_SHARE * all_s;
}

static int by_falling_own_time(const void *a, const void *b) {
    const struct otf2_state *first = *(struct otf2_state *const *)a;
    const struct otf2_state *second = *(struct otf2_state *const *)b;

    if (first->own_s != second->own_s)
        return first->own_s > second->own_s ? -1 : 1;
    return strcmp(first->name, second->name);
}

static void keep_busiest(struct otf2_phases *phases) {
    CLEANUP(freep) struct otf2_state **sorted = xcalloc(phases->n_states + 1, sizeof(void *));
    size_t count = 0;

    for (size_t i = 0; i < phases->n_states; i++)
        if (phases->states[i].is_phase)
            sorted[count++] = &phases->states[i];
    qsort(sorted, count, sizeof(void *), by_falling_own_time);
    for (size_t i = MAX_PHASES; i < count; i++)
        sorted[i]->is_phase = false;
}

/* Leaving a region out changes the others' own time, but not how long they are open. */
static int choose(struct otf2_phases *phases, const char *anchor, struct error *error) {
    int r = read_archive(phases, anchor, error);
    size_t all = count_phases(phases);

    keep_marked(phases);
    if (count_phases(phases) > MAX_PHASES)
        keep_long(phases);
    if (r == 0 && count_phases(phases) < all)
        r = read_archive(phases, anchor, error);
    if (r < 0 || count_phases(phases) <= MAX_PHASES)
        return r;

    keep_busiest(phases);
    return read_archive(phases, anchor, error);
}

int otf2_phases_find(struct otf2_phases *phases, const char *anchor, struct run *run,
                     struct error *error) {
    int r = choose(phases, anchor, error);
    if (r < 0)
        return r;

    CLEANUP(freep) struct share *totals = total_shares(phases);
    CLEANUP(freep) struct state_share *of_states = xcalloc(phases->n_states + 1, sizeof *of_states);
    struct job_shares shares = {
        .states = of_states,
        .n_states = phases->n_states,
        .mpi = totals[SHARE_OF_MPI],
        .other = totals[SHARE_OF_OTHER],
        .timelines = (double)phases->timelines.count,
        .has_bytes = true,
    };

    for (size_t i = 0; i < phases->n_states; i++)
        of_states[i] =
            (struct state_share){phases->states[i].name, (int32_t)i, totals[SHARE_OF_STATES + i]};
    return phases_sum(&shares, run, error);
}
