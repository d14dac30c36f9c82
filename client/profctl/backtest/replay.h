/* A history played to a model so that no answer sees a run that had not ended, and how the answers
 * fared beside two simple rules. */
#pragma once

#include "client/profctl/import/backlog.h"
#include "common/base/index.h"
#include "common/model/model.h"
#include "common/wire/writer.h"

struct task_cards {
    struct index_entry entry;
    struct scorecard cards[N_QUANTITIES][N_PREDICTORS];
};

static inline struct task_cards *task_cards_at(struct index_entry *entry) {
    return CONTAINER_OF(entry, struct task_cards, entry);
}

/* Set `confidence` and perhaps `judged`, declare any nodes in `model`, and zero the rest. */
struct replay {
    double confidence;
    struct model model;
    void (*judged)(void *context, const struct judgement *own); /* may be NULL */
    void *context;
    /* The model keeps scores too, but of answers made when each run ended. */
    struct index tasks; /* of struct task_cards */
    struct scoreboard boards[N_QUANTITIES];
};

void replay_done(struct replay *replay);

/* Runs without times come last, each ending before the next is asked about. */
void replay_run(struct replay *replay, const struct backlog *history);

/* Writes the members "time" and "memory", as scores_show() takes them. */
void replay_encode(struct writer *writer, const struct replay *replay);
