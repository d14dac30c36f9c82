/* The members that the summaries of CLOG and OTF2 share. */
#include <stdlib.h>
#include <string.h>

#include "client/profctl/traces/pairing.h"
#include "common/base/alloc.h"

#define PREVIEW_BINS 64
/* Two pairings give sums in different orders. */
#define ROUNDING_S 1e-9

/* The states of one name. */
struct named {
    struct lengths lengths, oldest_first;
    double unmatched_starts, unmatched_ends;
    json_t *per_rank;
    double bins[PREVIEW_BINS];
};

static int by_rank_and_thread(const void *a, const void *b) {
    const struct timeline *first = a, *second = b;

    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    return (first->thread > second->thread) - (first->thread < second->thread);
}

static void add_timelines(json_t *summary, const struct timelines *timelines) {
    CLEANUP(freep) struct timeline *sorted = xcalloc(timelines->count + 1, sizeof *sorted);
    json_t *ranks = must(json_array()), *threads = NULL;

    json_put(summary, "ranks", ranks);
    for (size_t i = 0; i < timelines->count; i++)
        sorted[i] = timelines->all[i];
    qsort(sorted, timelines->count, sizeof *sorted, by_rank_and_thread);

    for (size_t i = 0; i < timelines->count; i++) {
        if (i == 0 || sorted[i].rank != sorted[i - 1].rank) {
            json_push(ranks, json_integer(sorted[i].rank));
            json_put(member_object(summary, "threads"), rank_key((uint32_t)sorted[i].rank).text,
                     threads = json_array());
        }
        json_push(threads, json_integer(sorted[i].thread));
    }
}

static void add_cell(struct named *named, const struct pairing_cell *cell, int32_t rank) {
    lengths_join(&named->lengths, cell->lengths);
    lengths_join(&named->oldest_first, cell->nesting ? cell->nesting->oldest_first : cell->lengths);
    named->unmatched_starts += (double)cell->depth;
    named->unmatched_ends += cell->unmatched_ends;
    if (!named->per_rank)
        named->per_rank = must(json_object());

    if (cell->lengths.count > 0) {
        json_t *of_rank = member_object(named->per_rank, rank_key((uint32_t)rank).text);

        member_add(of_rank, "count", cell->lengths.count);
        member_add(of_rank, "total", cell->lengths.total_s);
    }
}

/* As in SLOG-1, a bin is the mean number of threads in the state. */
static void add_activity(struct named *named, const struct histogram *activity,
                         const struct timelines *timelines) {
    double width_s = (timelines->last_s - timelines->first_s) / PREVIEW_BINS, before_s = 0;

    for (size_t i = 0; activity && isnormal(width_s) && i < PREVIEW_BINS; i++) {
        double until_s = histogram_until(activity, timelines->first_s + (double)(i + 1) * width_s);

        named->bins[i] += fmax(0, until_s - before_s) / width_s;
        before_s = until_s;
    }
}

static bool pairings_differ(const struct named *named) {
    return fabs(named->lengths.total_s - named->oldest_first.total_s) > ROUNDING_S ||
           fabs(named->lengths.least_s - named->oldest_first.least_s) > ROUNDING_S ||
           fabs(named->lengths.most_s - named->oldest_first.most_s) > ROUNDING_S;
}

static void add_named(json_t *summary, const char *name, struct named *named) {
    json_t *state = lengths_to_json(named->lengths), *bins = must(json_array());

    json_put(json_member(summary, "states"), name, state);
    json_put_figure(state, "unmatched_starts", named->unmatched_starts);
    json_put_figure(state, "unmatched_ends", named->unmatched_ends);
    json_put(state, "per_rank", named->per_rank);
    if (pairings_differ(named)) {
        json_put(state, "oldest_first", lengths_to_json(named->oldest_first));
        json_object_del(json_member(state, "oldest_first"), "count");
    }
    member_add(summary, "unmatched_starts", named->unmatched_starts);
    member_add(summary, "unmatched_ends", named->unmatched_ends);

    for (size_t i = 0; i < PREVIEW_BINS; i++)
        json_push(bins, json_real(named->bins[i]));
    json_push(json_member(json_member(summary, "statistics"), "sets"),
              json_pack("{ssso}", "label", name, "bins", bins));
}

/* Of the first state with the same name. */
static struct named *named_for(struct named *all, json_t *firsts, const struct states *states,
                               size_t state) {
    if (!json_member(firsts, states->all[state].name))
        json_put(firsts, states->all[state].name, json_integer((json_int_t)state));
    return &all[json_integer_value(json_member(firsts, states->all[state].name))];
}

static void add_states(json_t *summary, const struct pairing *pairing) {
    const struct states *states = &pairing->states;
    CLEANUP(freep) struct named *all = xcalloc(states->count + 1, sizeof *all);
    json_auto_t *firsts = must(json_object());

    for (size_t i = 0; i < pairing->n_cells; i++)
        add_cell(named_for(all, firsts, states, pairing->cells[i].state), &pairing->cells[i],
                 pairing->timelines.all[pairing->cells[i].timeline].rank);

    for (size_t i = 0; i < pairing->n_states; i++) {
        add_activity(named_for(all, firsts, states, i), pairing->by_state[i].activity,
                     &pairing->timelines);
        if (pairing->by_state[i].solo_events > 0)
            member_add(json_member(summary, "solo_events"), states->all[i].name,
                       pairing->by_state[i].solo_events);
    }

    for (size_t i = 0; i < states->count; i++)
        if (all[i].per_rank)
            add_named(summary, states->all[i].name, &all[i]);
}

void pairing_describe(const struct pairing *pairing, json_t *summary) {
    const struct timelines *timelines = &pairing->timelines;

    add_timelines(summary, timelines);
    json_object_update_new(
        summary,
        must(json_pack("{so s{sfsfsfsf} s{} sisi s{} s{sfsfsis[]}}", "time",
                       span_to_json(timelines->first_s, timelines->last_s), "messages", "sent",
                       pairing->messages[0], "bytes_sent", pairing->bytes[0], "received",
                       pairing->messages[1], "bytes_received", pairing->bytes[1], "states",
                       "unmatched_starts", 0, "unmatched_ends", 0, "solo_events", "statistics",
                       "start", timelines->first_s, "end", timelines->last_s, "bin_count",
                       PREVIEW_BINS, "sets")));
    add_states(summary, pairing);
}
