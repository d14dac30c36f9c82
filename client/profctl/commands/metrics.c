/* profctl metrics: the daemon's figures for Prometheus. */
#include <stdio.h>

#include "client/profctl/commands/commands.h"

static void show(const json_t *result) {
    fputs(json_word(result, "text"), stdout);
}

static int run(struct invocation *invocation) {
    return command_ask(invocation, "metrics", NULL, show);
}

const struct command command_metrics = {"metrics", "", "Print figures in Prometheus's text format",
                                        .run = run, .checks_daemon = true};
