#include "common/scoring/group-scores.h"

#include <stdlib.h>

#include "common/base/alloc.h"

void worst_candidates_done(struct worst_candidates *candidates) {
    for (size_t i = 0; i < candidates->count; i++)
        free(candidates->items[i].name);
    free(candidates->items);
}

static struct worst_candidate *find_best(const struct worst_candidates *candidates) {
    struct worst_candidate *best = candidates->items;

    for (struct worst_candidate *item = best; item < candidates->items + candidates->count; item++)
        if (task_ranks_worse(best->name, &best->card, item->name, &item->card))
            best = item;
    return best;
}

static void take_out(struct worst_candidates *candidates, struct worst_candidate *item) {
    free(item->name);
    *item = candidates->items[--candidates->count];
}

void worst_candidates_update(struct worst_candidates *candidates, const char *name, uint64_t key,
                             const struct scorecard *card) {
    for (size_t i = 0; i < candidates->count; i++)
        if (candidates->items[i].key == key) {
            candidates->items[i].card = *card;
            if (card->runs == 0)
                take_out(candidates, &candidates->items[i]);
            return;
        }
    if (card->runs == 0)
        return;

    if (candidates->count == WORST_CANDIDATES) {
        struct worst_candidate *best = find_best(candidates);

        if (!task_ranks_worse(name, card, best->name, &best->card))
            return;
        take_out(candidates, best);
    }
    candidates->items = xgrow(candidates->items, &candidates->capacity, candidates->count + 1,
                              sizeof *candidates->items);
    candidates->items[candidates->count++] = (struct worst_candidate){xstrdup(name), key, *card};
}

void worst_candidates_offer(const struct worst_candidates *candidates, struct worst_tasks *worst) {
    for (size_t i = 0; i < candidates->count; i++)
        worst_tasks_consider(worst, candidates->items[i].name, &candidates->items[i].card);
}
