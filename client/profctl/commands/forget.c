/* profctl forget: drop a task, or one run of it. */
#include "client/profctl/commands/commands.h"
#include "client/support/human/format.h"
#include "client/support/output.h"

static const struct field options[] = {{"id", 0, UNIT_NAME}, {0}};

static void show_task(const json_t *result) {
    say("Forgot %s and its %s.", json_word(result, "task"),
        format_count(json_figure(result, "runs"), "run").text);
}

static void show_run(const json_t *result) {
    say("Forgot the run %s of %s.", json_word(result, "id"), json_word(result, "task"));
}

static int run(struct invocation *invocation) {
    int r = command_name_operand(invocation, 0, "task");
    if (r < 0)
        return r;
    if (json_member(invocation->options, "id"))
        return command_ask(invocation, "run.forget", invocation->options, show_run);
    return command_ask(invocation, "task.forget", invocation->options, show_task);
}

const struct command command_forget = {
    "forget",
    "TASK",
    "Forget a task and its runs, or one run",
    "  --id ID   only this run. Its id stays taken, so an import does not bring it back\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = {options},
    .run = run,
};
