/* profctl backtest: how good the predictions would have been on a history, with no daemon. */
#include "client/profctl/backtest/history.h"
#include "client/profctl/backtest/replay.h"
#include "client/profctl/backtest/verdict.h"
#include "client/profctl/cli/scores.h"
#include "client/profctl/commands/commands.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

static const struct field own_options[] = {{"confidence", 0, UNIT_SHARE, 0.5, 1}, {0}};

struct backtest {
    struct history history;
    struct replay replay;
};

static void backtest_done(struct backtest *backtest) {
    history_done(&backtest->history);
    replay_done(&backtest->replay);
}

static size_t count_untimed(const struct backlog *history) {
    size_t count = 0;

    for (size_t i = 0; i < history->count; i++)
        count += isinf(history->entries[i].ended_at) != 0;
    return count;
}

static json_t *make_result(const struct backtest *backtest) {
    CLEANUP(buffer_done) struct buffer text = {0};
    struct writer writer = {&text};

    writer_begin_object(&writer, NULL);
    writer_number(&writer, "runs", (double)backtest->history.runs.count);
    writer_number(&writer, "tasks", (double)backtest->replay.tasks.count);
    writer_number(&writer, "untimed", (double)count_untimed(&backtest->history.runs));
    writer_number(&writer, "duplicates", (double)backtest->history.duplicates);
    writer_number(&writer, "skipped", (double)backtest->history.skipped);
    writer_number(&writer, "rejected", (double)backtest->history.rejected);
    writer_number(&writer, "confidence", backtest->replay.confidence);
    replay_encode(&writer, &backtest->replay);
    verdict_encode(&writer, &backtest->replay);
    writer_end_object(&writer);
    return must(json_loadb(text.data, text.length, JSON_DECODE_INT_AS_REAL, NULL));
}

static void show(const json_t *result) {
    double runs = json_figure(result, "runs"), untimed = json_figure(result, "untimed");

    say("Replayed %s of %s; %.0f repeated, %.0f skipped, %.0f rejected.",
        format_count(runs, "run").text, format_count(json_figure(result, "tasks"), "task").text,
        json_figure(result, "duplicates"), json_figure(result, "skipped"),
        json_figure(result, "rejected"));
    if (untimed == runs)
        say("The runs have no times, so they were taken one at a time, in file order.");
    else if (untimed > 0)
        say("Those with no times (%.0f) were taken last, one at a time, in file order.", untimed);

    scores_show(result);
    say_blank_line();
    if (!json_member(result, "time") && !json_member(result, "memory")) {
        say("Nothing could be judged: no run took any time or memory.");
        return;
    }
    say("Accuracy is the smaller of prediction and truth over the larger. LAST TWO is the mean of");
    say("the user's last two runs, or else the task's. A run above its bound is lost, and is");
    say("charged for trying again with twice as much. Time is how long a job held its nodes, so");
    say("failed and cancelled jobs are judged on it too.");
    say_blank_line();
    verdict_show(json_member(result, "verdict"));
}

static int choose_confidence(struct invocation *invocation, double *confidence) {
    json_auto_t *given =
        must(json_pack("{sO*}", "confidence", json_member(invocation->options, "confidence")));
    struct question usual;

    question_init(&usual);
    *confidence = usual.confidence;
    if (FIELDS_DECODE(given, &invocation->error, {own_options, confidence}) < 0 ||
        confidence_check(*confidence, &invocation->error) < 0)
        return error_prefix(&invocation->error, COMMAND_MISUSED, "--");
    return 0;
}

static int run(struct invocation *invocation) {
    CLEANUP(backtest_done) struct backtest backtest = {0};

    int r = choose_confidence(invocation, &backtest.replay.confidence);
    if (r == 0)
        r = history_read(&backtest.history, invocation, &backtest.replay.model.fleet);
    if (r < 0)
        return r;
    if (backtest.history.runs.count == 0)
        return error_set(&invocation->error, -EINVAL, "found no runs to replay");

    replay_run(&backtest.replay, &backtest.history.runs);
    json_auto_t *result = make_result(&backtest);
    if (invocation->json)
        say_json(result);
    else
        show(result);
    return backtest.history.rejected > 0 ? COMMAND_HAS_COMPLAINED : 0;
}

const struct command command_backtest = {
    "backtest",
    "FILE...",
    "Score the predictions on a history, with no daemon",
    "  --confidence P          how often the bounds are to hold (0.95)\n" IMPORT_HELP "\n"
    "FILE is anything that 'profctl import' reads, and all files make one history. Each run is\n"
    "predicted from those that had ended when it was submitted, or, in a Nextflow trace, when\n"
    "it started. Nothing is stored.\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = {own_options, import_options},
    .run = run,
};
