/* profctl observe: record one run. */
#include "client/profctl/commands/commands.h"
#include "client/support/human/values.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

static const struct field phase_option[] = {REPEATED_OPTION("phase"), {0}};

static int add_phase(json_t *run, const char *text, struct error *error) {
    const char *equals = strrchr(text, '=');
    json_t *duration;

    if (!equals)
        return error_set(error, COMMAND_MISUSED, "--phase needs NAME=TIME; got \"%s\"", text);
    if (value_parse(&measure_fields[MEASURE_DURATION], "--phase", equals + 1,
                    &SPELLING_OF_COMMAND_LINE, &duration, error) < 0)
        return COMMAND_MISUSED;

    if (!json_is_array(json_member(run, "phases")))
        json_put(run, "phases", json_array());
    json_push(json_member(run, "phases"),
              json_pack("{ss%so}", "name", text, (size_t)(equals - text), "duration_s", duration));
    return 0;
}

static void show(const json_t *result) {
    const char *task = json_word(result, "task"), *id = json_word(result, "id");

    if (!json_is_true(json_member(result, "duplicate")))
        say("Recorded a run of %s, with id %s.", task, id);
    else if (!json_member(result, "replaced"))
        say("%s had run %s already; what it lacked was added. --replace corrects a run.", task, id);
    else if (json_is_true(json_member(result, "replaced")))
        say("Replaced run %s of %s.", id, task);
    else
        say("Run %s of %s was forgotten, and stays so. Record it under another id.", id, task);
}

static bool is_in_batch_job(void) {
    return getenv("SLURM_JOB_ID") || getenv("PBS_JOBID") || getenv("LSB_JOBID") ||
           getenv("SGE_TASK_ID") || getenv("FLUX_JOB_ID") || getenv("_CONDOR_JOB_AD");
}

/* A daemon on a compute node would have to read the whole history, and die with some job. */
static int spool(struct invocation *invocation, json_t *record) {
    CLEANUP(pending_done) struct pending pending = command_pending(invocation);

    int r = pending_complete(record, &invocation->error);
    if (r < 0 || (r = pending_add(&pending, record, &invocation->error)) < 0)
        return r;

    json_auto_t *result = must(json_pack("{sOsOsn}", "task", json_member(record, "task"), "id",
                                         json_member(record, "id"), "duplicate"));
    if (invocation->json)
        say_json(result);
    else
        show(result);
    return 0;
}

static int run(struct invocation *invocation) {
    json_auto_t *phases = command_take_option(invocation, "phase");
    json_t *record = invocation->options;

    int r = command_name_operand(invocation, 0, "task");
    if (r == 0)
        r = command_name_operand(invocation, 1, "node");
    for (size_t i = 0; r == 0 && i < json_array_size(phases); i++)
        r = add_phase(record, json_string_value(json_array_get(phases, i)), &invocation->error);
    if (r < 0)
        return r;

    if (!json_member(record, "duration_s") && !json_member(record, "phases"))
        return error_set(&invocation->error, COMMAND_MISUSED,
                         "observe needs --duration or --phase");
    if (invocation->home.root && is_in_batch_job() && !json_member(record, "replace"))
        return spool(invocation, record);
    return command_ask(invocation, "observe", record, show);
}

const struct command command_observe = {
    "observe",
    "TASK [NODE]",
    "Record a run",
    "  --duration T          how long it took\n"
    "  --phase NAME=T        a share of that time; repeat it for each phase\n"
    "  --size N              the input's size, in any unit that the task keeps to\n"
    "  --cores N, --gpus N, --node-count N, --threads N\n"
    "  --cpu-time T          summed over its threads; power and energy need it\n"
    "  --gpu-time T          that its GPUs were busy, summed over them\n"
    "  --mhz F               the cap on its clock, such as 2GHz\n"
    "  --memory B            its peak, on the fullest node\n"
    "  --mpi-time T, --sent B, --received B, --energy E\n"
    "  --requested-time T, --requested-memory B\n"
    "  --outcome WORD        ok (the default), timeout, oom, failed or cancelled\n"
    "  --id ID               a second record with this id only fills in what is absent\n"
    "  --replace             correct the run with that id; give all of its fields\n"
    "  --user NAME, --account NAME, --partition NAME, --work-dir PATH\n"
    "  --submitted-at TIME, --ended-at TIME\n"
    "  --issued-bound-s T, --issued-bound-bytes B, --confidence P\n"
    "                        the bounds that profd gave for it, for calibration\n",
    .min_operands = 1,
    .max_operands = 2,
    .options = {run_own_fields, replace_field, request_fields, measure_fields, phase_option},
    .run = run,
};
