/* profctl simulate: how long the jobs of a history would have waited with a head start. */
#include "client/profctl/backtest/history.h"
#include "client/profctl/commands/commands.h"
#include "client/profctl/simulate/options.h"
#include "client/support/output.h"
#include "common/base/alloc.h"

static int run(struct invocation *invocation) {
    struct simulation_settings settings = SIMULATION_DEFAULTS;
    CLEANUP(history_done) struct history history = {0};
    CLEANUP(fleet_done) struct fleet fleet = {0};
    json_auto_t *options = must(json_object());
    json_auto_t *result = NULL;

    int r = simulation_take_options(invocation, &settings, options);
    if (r == 0)
        r = history_read(&history, invocation, &fleet);
    if (r == 0)
        r = simulation_run(&history.runs, &fleet, &settings, &result, &invocation->error);
    if (r < 0)
        return r;

    if (invocation->json)
        say_json(result);
    else
        simulation_show(result);
    return history.rejected > 0 ? COMMAND_HAS_COMPLAINED : 0;
}

const struct command command_simulate = {
    "simulate",
    "FILE...",
    "Show what a head start would do to a history's waits",
    "  --cores N               the machine (its nodes in a FILE, else the log's header)\n"
    "  --scheduler easy|slurm  reserve for the first waiting job, or for the first 100 (easy)\n"
    "  --head-start T          of a job of a minute over one of a day (48h)\n"
    "  --fair-share T          the waiting that it is worth to have used nothing lately (0)\n"
    "  --default-time T        the limit of jobs that requested none\n" IMPORT_HELP "\n"
    "FILE is anything that 'profctl backtest' reads. No daemon is needed, and nothing is stored.\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = {simulation_options, import_options},
    .run = run,
};
