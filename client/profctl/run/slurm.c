#include "client/profctl/run/slurm.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/wire/records.h"

/* The batch script and an interactive shell have step ids from here up. */
#define FIRST_SPECIAL_STEP 0xfffffff0
/* Slurm gives a job without a limit a year. */
#define UNLIMITED_S (365 * 86400.0)
#define MAX_CLUSTER_BYTES 128

static double number(const char *name) {
    const char *text = getenv(name);

    return text && *text && !text[strspn(text, "0123456789")] ? strtod(text, NULL) : UNKNOWN;
}

/* For these 0 means no limit, or none. */
static double positive(const char *name) {
    return number(name) > 0 ? number(name) : UNKNOWN;
}

bool slurm_is_around(void) {
    return known(positive("SLURM_JOB_ID"));
}

bool slurm_is_on_compute_node(void) {
    return getenv("SLURMD_NODENAME");
}

/* The form is [LEAST-]MOST[:GOVERNOR], each speed in kHz or as a word such as "high". */
double slurm_requested_mhz(void) {
    const char *request = getenv("SLURM_CPU_FREQ_REQ");
    const char *dash = request ? strchr(request, '-') : NULL, *most = dash ? dash + 1 : request;

    if (!most || !isdigit((unsigned char)*most) || strcspn(most, ":") != strspn(most, "0123456789"))
        return UNKNOWN;
    return strtod(most, NULL) / 1000;
}

/* From a list such as "72(x2),36". */
static double count_job_cpus(void) {
    char *rest = getenv("SLURM_JOB_CPUS_PER_NODE");
    double total = 0;

    while (rest && isdigit((unsigned char)*rest)) {
        double cpus = (double)strtol(rest, &rest, 10), nodes = 1;

        if (strncmp(rest, "(x", 2) == 0) {
            nodes = (double)strtol(rest + 2, &rest, 10);
            rest += *rest == ')';
        }
        total += cpus * nodes;
        if (!*rest)
            return total;
        rest += *rest == ',';
    }
    return UNKNOWN;
}

double slurm_end_time(void) {
    return positive("SLURM_JOB_END_TIME");
}

const char *slurm_account(void) {
    return getenv("SLURM_JOB_ACCOUNT");
}

bool slurm_is_job_folder(const char *folder) {
    const char *submitted_from = getenv("SLURM_SUBMIT_DIR");

    return submitted_from && strcmp(folder, submitted_from) == 0;
}

void slurm_fill_json(json_t *record) {
    double node_cpus = positive("SLURM_CPUS_ON_NODE"), nodes = positive("SLURM_JOB_NUM_NODES");
    double limit_s = slurm_end_time() - positive("SLURM_JOB_START_TIME");
    union job_request job_request = {{
        .size = UNKNOWN,
        .cores = known_or(count_job_cpus(), node_cpus * known_or(nodes, 1)),
        .gpus = known_or(number("SLURM_GPUS"), number("SLURM_GPUS_ON_NODE") * known_or(nodes, 1)),
        .node_count = nodes,
        .requested_s = limit_s > 0 && limit_s < UNLIMITED_S ? limit_s : UNKNOWN,
        .requested_bytes = MIB * known_or(positive("SLURM_MEM_PER_NODE"),
                                          positive("SLURM_MEM_PER_CPU") * node_cpus),
        .mhz = UNKNOWN,
    }};

    /* Started by srun, this is one task, which has only its share of the job. */
    if (number("SLURM_STEP_ID") < FIRST_SPECIAL_STEP) {
        bool is_alone = !(number("SLURM_STEP_NUM_TASKS") > 1);

        job_request.cores = known_or(positive("SLURM_CPUS_PER_TASK"), is_alone ? node_cpus : 1);
        job_request.gpus = is_alone ? number("SLURM_GPUS_ON_NODE") : UNKNOWN;
        job_request.node_count = 1;
    }

    for (size_t i = 0; i < N_REQUEST_FIGURES; i++)
        if (job_request.all[i] < request_fields[i].least ||
            job_request.all[i] > request_fields[i].most)
            job_request.all[i] = UNKNOWN;
    fields_fill_json(record, request_fields, &job_request);
}

bool slurm_job_id(struct buffer *id) {
    const char *cluster = getenv("SLURM_CLUSTER_NAME");
    double job = positive("SLURM_JOB_ID"), restarts = positive("SLURM_RESTART_COUNT");

    if (!(job <= UINT32_MAX) || !cluster || !text_is_utf8(cluster) ||
        strlen(cluster) > MAX_CLUSTER_BYTES)
        return false;

    buffer_printf(id, "slurm:%s:%.0f", cluster, job);
    if (restarts <= UINT32_MAX)
        buffer_printf(id, ":%.0f", restarts);
    return true;
}

bool slurm_may_be_whole_job(void) {
    return !(number("SLURM_STEP_ID") < FIRST_SPECIAL_STEP) ||
           !(number("SLURM_STEP_NUM_TASKS") > 1 || number("SLURM_JOB_NUM_NODES") > 1 ||
             number("SLURM_PROCID") > 0);
}
