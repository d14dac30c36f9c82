#include "client/profctl/run/description.h"

#include <fts.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/profctl/cli/host.h"
#include "client/profctl/run/identity.h"
#include "client/profctl/run/slurm.h"
#include "client/support/hardware/clock-cap.h"
#include "client/support/output.h"
#include "client/support/submission.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

/* Linux supports no more. */
#define MAX_CPUS 8192
#define FIRST_POLICY "/sys/devices/system/cpu/cpu0/cpufreq"

/* Of a file, or of all the files below a directory. */
static double size_bytes(const char *path) {
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, NULL);
    double total = walk ? 0 : UNKNOWN;

    for (const FTSENT *item; known(total) && (item = fts_read(walk));)
        if (item->fts_info == FTS_F)
            total += (double)item->fts_statp->st_size;
        else if (item->fts_errno != 0 ||
                 (item->fts_level == 0 && item->fts_info != FTS_D && item->fts_info != FTS_DP)) {
            complain("%s: %s; the run will have no size", item->fts_path,
                     item->fts_errno ? strerror(item->fts_errno) : "not a file or a directory");
            total = UNKNOWN;
        }
    if (walk)
        fts_close(walk);
    return total;
}

static void fill_size(json_t *record, const json_t *paths) {
    double total = 0;

    for (size_t i = 0; i < json_array_size(paths); i++)
        total += size_bytes(json_string_value(json_array_get(paths, i)));
    if (paths && known(total))
        json_put_figure(record, "size", total);
}

/* Unless the record has that figure of the request, or profd would refuse this one. */
static void offer_figure(json_t *record, const char *name, double figure) {
    FIELDS_FOREACH (field, request_fields)
        if (strcmp(field->name, name) == 0 && !json_member(record, name) &&
            figure >= field->least && figure <= field->most)
            json_put_figure(record, name, figure);
}

void description_fill_cores(json_t *record, double busy_threads) {
    cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE];

    if (busy_threads > 0)
        offer_figure(record, "cores", busy_threads);
    else if (!(json_figure(record, "node_count") > 1) &&
             sched_getaffinity(0, sizeof allowed, allowed) == 0)
        offer_figure(record, "cores", CPU_COUNT_S(sizeof allowed, allowed));
}

/* Slurm caps the clock only once a step starts. Otherwise the kernel knows best, where it shows. */
static void fill_clock_cap(json_t *record, const char *program) {
    bool is_srun = strcmp(basename(program), "srun") == 0;

    offer_figure(record, "mhz",
                 fmin(clock_cap_mhz("", CPUS_OF_PROCESS),
                      is_srun || access(FIRST_POLICY, F_OK) < 0 ? slurm_requested_mhz() : UNKNOWN));
}

void description_fill_clock_of_steps(json_t *record) {
    offer_figure(record, "mhz", slurm_requested_mhz());
}

static void fill_submission(json_t *record) {
    CLEANUP(freep) char *folder = getcwd(NULL, 0);
    struct error ignored;

    if (slurm_is_around())
        submission_offer_text(record, "account", slurm_account());
    if (folder && (!slurm_is_around() || slurm_is_job_folder(folder)))
        submission_offer_text(record, "work_dir", folder);
    submission_drop_invalid(record, &ignored);
}

/* A mistake should show now, and not when the command has ended. */
static int check(json_t *record, struct error *error) {
    json_auto_t *whole = must(json_copy(record));
    CLEANUP(run_done) struct run run = {0};

    if (!json_member(record, "task"))
        return error_set(error, COMMAND_MISUSED, "run needs --task");

    json_put_figure(whole, "duration_s", 0);
    return run_decode(whole, &run, error);
}

int description_complete(struct invocation *invocation, const char *socket) {
    json_auto_t *inputs = command_take_option(invocation, "size_of");
    json_t *record = invocation->options;

    if (inputs && json_member(record, "size"))
        return error_set(&invocation->error, COMMAND_MISUSED, "give --size or --size-of, not both");

    int r = check(record, &invocation->error);
    if (r < 0)
        return r;

    /* The operands are the command's, and a host without a usable name is no reason to stop. */
    if (!json_member(record, "node"))
        host_name_node(&(struct invocation){.options = record}, "node");
    fill_size(record, inputs);
    slurm_fill_json(record);
    fill_clock_cap(record, invocation->operands[0]);
    fill_submission(record);
    identity_fill_json(record, socket);
    return 0;
}

json_t *description_to_question(json_t *record) {
    json_t *question = must(json_deep_copy(record));

    json_object_del(question, "id");
    json_object_del(question, "recorded_by");
    json_object_del(question, "issued_bound_s");
    json_object_del(question, "issued_bound_bytes");
    json_put(question, "phases", json_false());
    return question;
}
