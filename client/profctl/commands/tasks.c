/* profctl tasks: what has run. */
#include "client/profctl/cli/table.h"
#include "client/profctl/commands/commands.h"
#include "client/support/output.h"

static void show(const json_t *tasks) {
    static const struct column columns[] = {
        {"TASK", "task", UNIT_NAME},
        {"RUNS", "runs", UNIT_COUNT},
        {"LAST TIME", "last_duration_s", UNIT_SECONDS},
        {"LAST MEMORY", "last_peak_memory_bytes", UNIT_BYTES},
        {"LAST ENDED", "last_ended_at", UNIT_UNIX_TIME},
    };

    if (json_array_size(tasks) == 0)
        say("No tasks yet. Record runs with 'profctl observe', 'ingest' or 'import'.");
    table_print_objects(columns, ELEMENTS(columns), tasks);
}

static int run(struct invocation *invocation) {
    return command_list(invocation, "task.list", "tasks", show);
}

const struct command command_tasks = {"tasks", "", "List the tasks", .run = run};
