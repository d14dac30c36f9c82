/* profctl accuracy: how good the daemon's predictions have been. */
#include "client/profctl/cli/scores.h"
#include "client/profctl/commands/commands.h"
#include "client/support/output.h"

static void show(const json_t *result) {
    const char *subject = json_member(result, "task") ? json_word(result, "task") : "All tasks";

    if (!json_member(result, "time") && !json_member(result, "memory")) {
        say("%s: no run has been judged yet", subject);
        return;
    }
    say("%s, each run judged as it was reported", subject);
    scores_show(result);
}

static int run(struct invocation *invocation) {
    int r = invocation->n_operands > 0 ? command_name_operand(invocation, 0, "task") : 0;
    return r < 0 ? r : command_ask(invocation, "accuracy", invocation->options, show);
}

const struct command command_accuracy = {
    "accuracy",
    "[TASK]",
    "Show how good the daemon's predictions have been",
    "The figures are those of profctl backtest, for all tasks or for one.\n",
    .max_operands = 1,
    .run = run,
};
