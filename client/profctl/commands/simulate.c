/* profctl simulate: how long the jobs of a history would have waited with a head start. */
#include "client/profctl/backtest/history.h"
#include "client/profctl/commands/commands.h"
#include "client/profctl/simulate/simulation.h"
#include "client/support/output.h"

#define SETTING(name) offsetof(struct simulation_settings, name)
static const struct field own_options[] = {
    {"cores", SETTING(cores), UNIT_COUNT, 1, MAX_COUNT},
    {"scheduler", SETTING(scheduler), UNIT_WORD},
    {"head_start", SETTING(head_start_s), UNIT_SECONDS, 0, MAX_HEAD_START_S},
    {"fair_share", SETTING(fair_share_s), UNIT_SECONDS, 0, MAX_SECONDS},
    {"default_time", SETTING(default_limit_s), UNIT_SECONDS, 1, MAX_SECONDS},
    {0},
};

static int choose_settings(struct invocation *invocation, struct simulation_settings *settings) {
    json_auto_t *given = json_object();

    FIELDS_FOREACH (field, own_options)
        json_object_set(given, field->name, json_member(invocation->options, field->name));
    if (FIELDS_DECODE(given, &invocation->error, {own_options, settings}) == 0 &&
        simulation_check(settings, &invocation->error) == 0)
        return 0;

    /* The message starts with the field's name. */
    for (char *c = invocation->error.message; *c && *c != ' '; c++)
        if (*c == '_')
            *c = '-';
    return error_prefix(&invocation->error, COMMAND_MISUSED, "--");
}

static int run(struct invocation *invocation) {
    struct simulation_settings settings = SIMULATION_DEFAULTS;
    CLEANUP(history_done) struct history history = {0};
    CLEANUP(fleet_done) struct fleet fleet = {0};
    json_auto_t *result = NULL;

    int r = choose_settings(invocation, &settings);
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
    .options = {own_options, import_options},
    .run = run,
};
