#include "client/profctl/backtest/verdict.h"

#include "client/support/human/format.h"
#include "client/support/output.h"

/* With fewer runs, one miss of the bound decides a task's comparison. */
#define COMPARED_TASK_RUNS 5

/* How far profd is ahead of the requests, or behind them if negative. */
struct lead {
    double accuracy, waste;
};

static struct lead lead_of(const struct scorecard cards[static N_PREDICTORS]) {
    struct scores own = scorecard_scores(&cards[PREDICTOR_PROFD]);
    struct scores requests = scorecard_scores(&cards[PREDICTOR_REQUESTS]);

    return (struct lead){own.accuracy - requests.accuracy, requests.wasted - own.wasted};
}

static bool can_compare(const struct scorecard cards[static N_PREDICTORS], uint64_t least_runs) {
    return cards[PREDICTOR_PROFD].runs >= least_runs &&
           scorecard_has_requests(&cards[PREDICTOR_REQUESTS]);
}

static void encode_tasks(struct writer *writer, const struct replay *replay,
                         enum quantity quantity) {
    double compared = 0, lost = 0, least_lead = INFINITY;
    const char *worst = NULL;

    INDEX_FOREACH (entry, &replay->tasks) {
        const struct scorecard *cards = task_cards_at(entry)->cards[quantity];
        if (!can_compare(cards, COMPARED_TASK_RUNS))
            continue;

        struct lead lead = lead_of(cards);
        compared++;
        if (lead.accuracy >= 0 && lead.waste >= 0)
            continue;
        lost++;
        if (lead.waste < least_lead) {
            least_lead = lead.waste;
            worst = entry->name;
        }
    }
    writer_number(writer, "tasks_compared", compared);
    writer_number(writer, "tasks_lost", lost);
    writer_string(writer, "worst_task", worst);
}

void verdict_encode(struct writer *writer, const struct replay *replay) {
    writer_begin_object(writer, "verdict");
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        const struct scorecard *cards = replay->boards[quantity].cards;

        if (!can_compare(cards, 1)) {
            writer_json(writer, quantities[quantity].name, NULL);
            continue;
        }
        writer_begin_object(writer, quantities[quantity].name);
        writer_bool(writer, "more_accurate", lead_of(cards).accuracy > 0);
        writer_bool(writer, "wastes_less", lead_of(cards).waste > 0);
        encode_tasks(writer, replay, quantity);
        writer_end_object(writer);
    }
    writer_end_object(writer);
}

/* NULL if profd beats the requests. */
static const char *shortfall_of(const json_t *section) {
    bool is_more_accurate = json_is_true(json_member(section, "more_accurate"));

    if (json_is_true(json_member(section, "wastes_less")))
        return is_more_accurate ? NULL : "it is no more accurate";
    return is_more_accurate ? "its bounds waste no less"
                            : "it is no more accurate and wastes no less";
}

void verdict_show(const json_t *verdict) {
    CLEANUP(buffer_done) struct buffer won = {0}, lost = {0}, tasks = {0};

    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        const char *name = quantities[quantity].name;
        const json_t *section = json_member(verdict, name);

        if (!section)
            continue;
        if (shortfall_of(section))
            buffer_printf(&lost, "%son %s, where %s", lost.length > 0 ? ", or " : "", name,
                          shortfall_of(section));
        else
            buffer_printf(&won, "%son %s", won.length > 0 ? " and " : "", name);
        if (json_member(section, "worst_task"))
            buffer_printf(&tasks, "%son %s for %.0f of %s (worst: %s)",
                          tasks.length > 0 ? ", and " : "", name,
                          json_figure(section, "tasks_lost"),
                          format_count(json_figure(section, "tasks_compared"), "task").text,
                          json_word(section, "worst_task"));
    }

    if (won.length > 0)
        say("On this history profd beats the requests %s%s%s.", buffer_string(&won),
            lost.length > 0 ? ", but not " : "", buffer_string(&lost));
    else if (lost.length > 0)
        say("On this history profd does not beat the requests %s.", buffer_string(&lost));
    else
        say("Too few runs have a request to tell whether profd beats the requests.");
    if (tasks.length > 0)
        say("The requests do better %s.", buffer_string(&tasks));
}
