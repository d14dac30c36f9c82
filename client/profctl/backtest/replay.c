#include "client/profctl/backtest/replay.h"

#include <stdlib.h>

#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"
#include "common/wire/scores.h"

/* The curve costs a question for each level. This many runs place a point to within 0.5%. */
#define CURVE_RUNS 50000

struct issued {
    bool has_been_asked;
    double bounds[N_QUANTITIES];
};

void replay_done(struct replay *replay) {
    model_done(&replay->model);
    for (struct index_entry *entry; (entry = index_pop(&replay->tasks));)
        index_entry_free(entry);
}

static struct judgement judge_prediction(const struct run *run, enum quantity quantity,
                                         const struct prediction *prediction, double confidence) {
    const struct estimate *estimate = &prediction->estimates[quantity];
    struct judgement judgement = judgement_of_run(run, quantity);

    judgement.point = estimate->point;
    judgement.bound = estimate->bound;
    judgement.confidence = confidence;
    return judgement;
}

static void score(struct replay *replay, const struct run *run, const struct judgement *own) {
    scoreboard_add(&replay->boards[own->quantity],
                   INDEX_ENSURE(&replay->tasks, run->task, struct task_cards)->cards[own->quantity],
                   own, model_last_two(&replay->model, run, own->quantity));
}

static void trace_curves(struct replay *replay, const struct run *run, struct question question) {
    struct phase_cost phases[LIMIT_PHASES];
    struct prediction prediction;

    for (size_t level = 0; level < COVERAGE_LEVELS; level++) {
        question.confidence = coverage_levels[level];
        model_predict(&replay->model, &question, &prediction, phases);
        for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
            struct judgement judgement =
                judge_prediction(run, quantity, &prediction, question.confidence);
            coverage_curve_add(&replay->boards[quantity].curve, &judgement);
        }
    }
}

/* The question holds only what is known before a run starts. */
static struct issued ask(struct replay *replay, const struct run *run, double asked_at,
                         bool is_on_curve) {
    struct phase_cost phases[LIMIT_PHASES];
    struct prediction prediction;
    struct question question;
    struct issued issued = {.has_been_asked = true};

    question_init(&question);
    question.task = run->task;
    question.user = run->user;
    question.script_key = run->script_key;
    question.class = run->node ? fleet_find_class(&replay->model.fleet, run->node) : NULL;
    question.job_request = run->job_request;
    question.submission = run->submission;
    question.submission.submitted_at = asked_at;
    question.confidence = replay->confidence;
    model_catch_up(&replay->model, run->task);
    model_predict(&replay->model, &question, &prediction, phases);

    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        struct judgement own = judge_prediction(run, quantity, &prediction, replay->confidence);

        issued.bounds[quantity] = own.bound;
        score(replay, run, &own);
        if (replay->judged)
            replay->judged(replay->context, &own);
    }
    if (is_on_curve)
        trace_curves(replay, run, question);
    return issued;
}

static void observe(struct replay *replay, struct run *run, const struct issued *issued,
                    double now) {
    memcpy(run->issued_bound, issued->bounds, sizeof issued->bounds);
    run->confidence = replay->confidence;
    model_observe(&replay->model, run, now);
}

void replay_run(struct replay *replay, const struct backlog *history) {
    CLEANUP(freep) size_t *deciding = backlog_order_of_decision(history);
    CLEANUP(freep) size_t *ending = backlog_order_of_ending(history, deciding);
    CLEANUP(freep) struct issued *issued = xcalloc(history->count + 1, sizeof *issued);
    double now = 0;

    for (size_t asked = 0, ended = 0; asked < history->count;) {
        double next_end = history->entries[ending[ended]].ended_at;
        double next_decision = history->entries[deciding[asked]].decided_at;
        /* A run that takes no time is still asked about before it ends. */
        bool has_ended = issued[ending[ended]].has_been_asked && next_end <= next_decision;
        size_t index = has_ended ? ending[ended++] : deciding[asked++];
        CLEANUP(run_done) struct run run = {0};
        UNUSED json_auto_t *record = backlog_run(history, index, &run);

        if (has_ended) {
            now = isfinite(next_end) ? next_end : now;
            observe(replay, &run, &issued[index], now);
        } else {
            progress_show("runs replayed", asked, (double)asked / (double)history->count);
            /* Every so-manyth run could fall in step with a workflow's tasks. */
            issued[index] = ask(replay, &run, isfinite(next_decision) ? next_decision : now,
                                hash_mix(asked) % history->count < CURVE_RUNS);
        }
    }
    progress_clear();
}

void replay_encode(struct writer *writer, const struct replay *replay) {
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        struct worst_tasks worst = {0};

        INDEX_FOREACH (entry, &replay->tasks)
            worst_tasks_consider(&worst, entry->name,
                                 &task_cards_at(entry)->cards[quantity][PREDICTOR_PROFD]);
        scoreboard_encode(writer, quantity, &replay->boards[quantity], &worst);
    }
}
