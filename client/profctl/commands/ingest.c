/* profctl ingest: record a run from each job's trace, whether that is one file or one for each
 * rank. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/profctl/commands/commands.h"
#include "client/profctl/traces/file.h"
#include "client/profctl/traces/otf2-run.h"
#include "client/profctl/traces/send.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/base/intmap.h"
#include "common/base/text.h"
#include "common/wire/records.h"

struct input {
    const char *path;
    bool is_regular;            /* and so can be read twice */
    bool is_directory;          /* of an OTF2 archive, if it is of any use */
    struct trace_header header; /* zeros unless it is a regular file that starts as a trace */
    size_t first, last;         /* the positions of its job's files */
};

struct batch {
    struct input *inputs;
    size_t count, sent, jobs_with_id, whole_jobs_without;

    /* Old per-rank files do not name their job, so all that are given are taken for one. */
    struct intmap nameless_ranks;
    struct hash nameless_id;
};

static void batch_done(struct batch *batch) {
    free(batch->inputs);
    intmap_done(&batch->nameless_ranks);
}

static bool is_nameless_rank(const struct input *input) {
    return input->header.local && !input->header.has_job_id;
}

static void probe(struct input *input) {
    struct error ignored;
    struct stat status;

    /* Opening a FIFO would take its writer's turn. Faults show when the file is sent. */
    bool exists = strcmp(input->path, "-") != 0 && stat(input->path, &status) == 0;
    input->is_regular = exists && S_ISREG(status.st_mode);
    input->is_directory = exists && S_ISDIR(status.st_mode);
    int fd = input->is_regular ? command_open(input->path, &ignored) : -1;

    if (fd >= 0 && trace_file_probe(fd, input->path, &input->header, &ignored) <= 0)
        input->header = (struct trace_header){0};
    if (fd >= 0)
        close(fd);
}

static int add_nameless_rank(struct batch *batch, size_t position, struct error *error) {
    const struct input *input = &batch->inputs[position];
    uint64_t other = intmap_get(&batch->nameless_ranks, (uint32_t)input->header.rank);

    if (other > 0)
        return error_set(error, -EINVAL,
                         "%s and %s are both rank %d; give one job's files at a time",
                         batch->inputs[other - 1].path, input->path, input->header.rank);

    intmap_put(&batch->nameless_ranks, (uint32_t)input->header.rank, position + 1);
    /* In any order. */
    batch->nameless_id.high ^= input->header.job.high;
    batch->nameless_id.low ^= input->header.job.low;
    return 0;
}

static int group_by_job(struct batch *batch, struct error *error) {
    CLEANUP(intmap_done) struct intmap firsts = {0};

    for (size_t i = 0; i < batch->count; i++) {
        struct input *input = &batch->inputs[i];

        probe(input);
        input->first = i;
        if (is_nameless_rank(input) && add_nameless_rank(batch, i, error) < 0)
            return -EINVAL;

        if (input->header.local || input->header.has_job_id) {
            uint64_t key = input->header.has_job_id ? hash_fold(input->header.job) : 0;

            if (!intmap_get(&firsts, key)) {
                intmap_put(&firsts, key, i + 1);
                batch->jobs_with_id += input->header.has_job_id;
            }
            input->first = intmap_get(&firsts, key) - 1;
        } else
            batch->whole_jobs_without += input->is_regular || input->is_directory;
        batch->inputs[input->first].last = i;
    }
    return 0;
}

/* By default, the name of the job's first file without its directory and extension. */
static int name_task(json_t *params, const char *path, struct error *error) {
    const char *name = basename(path), *dot = strrchr(name, '.');
    size_t length = dot && dot > name ? (size_t)(dot - name) : strlen(name);

    if (json_member(params, "task"))
        return 0;
    if (strcmp(path, "-") == 0 || length == 0 || !text_is_utf8(name))
        return error_set(error, COMMAND_MISUSED, "name its task with --task");

    json_put(params, "task", json_stringn(name, length));
    return 0;
}

static void name_nameless_job(json_t *params, const struct batch *batch) {
    char id[HASH_HEX_SIZE];

    hash_to_hex(batch->nameless_id, id);
    if (!json_member(params, "id"))
        json_put_text(params, "id", id);
    if (!json_member(params, "ranks"))
        json_put_figure(params, "ranks", (double)batch->nameless_ranks.count);
}

static int send_file(struct invocation *invocation, const char *path, json_t *job_params,
                     json_t **ret) {
    json_auto_t *params = must(json_copy(job_params));

    int fd = command_open(path, &invocation->error);
    if (fd < 0)
        return fd;

    if (!json_member(params, "rank") && trace_file_rank(path) != NO_RANK)
        json_put_figure(params, "rank", trace_file_rank(path));

    int r = command_connect(invocation);
    if (r == 0)
        r = trace_send(&invocation->channel, fd, params, ret, &invocation->error);
    channel_close(&invocation->channel);
    close(fd);
    return r;
}

/* The daemon has learned a late definition, and asks for the job's files so far once more. */
static int send_again(struct invocation *invocation, const struct batch *batch,
                      const struct input *input, json_t *params, json_t **done) {
    int r = 0;

    json_put_text(params, "id", json_word(*done, "id"));
    for (const struct input *other = batch->inputs; r == 0 && other <= input; other++)
        if (other->first == input->first) {
            json_decref(TAKE(*done));
            r = send_file(invocation, other->path, params, done);
        }
    return r;
}

static void show(const char *path, const json_t *params, const json_t *done) {
    if (json_is_true(json_member(done, "duplicate")))
        say("%s: already known as a run of %s", path, json_word(params, "task"));
    else if (json_member(done, "missing_ranks"))
        say("%s: not recorded yet; profd waits for %s", path,
            format_count(json_figure(done, "missing_ranks"), "more rank").text);
    else
        say("%s: recorded a run of %s", path, json_word(params, "task"));
}

/* The daemon has no reader for OTF2, so it gets the finished run. */
static int ingest_archive(struct invocation *invocation, const char *path, const char *anchor) {
    json_auto_t *record = must(json_copy(invocation->options));
    json_auto_t *done = NULL;

    int r = otf2_run(anchor, record, &invocation->error);
    if (r == 0)
        r = command_connect(invocation);
    if (r == 0)
        r = trace_send_run(&invocation->channel, record, &done, &invocation->error);
    channel_close(&invocation->channel);

    if (r == 0 && invocation->json)
        say_json(done);
    else if (r == 0)
        show(path, record, done);
    return r;
}

static int ingest(struct invocation *invocation, const char *path, void *context) {
    struct batch *batch = context;
    const struct input *input = &batch->inputs[batch->sent++],
                       *first = &batch->inputs[input->first];
    json_auto_t *params = must(json_copy(invocation->options));
    json_auto_t *done = NULL;
    CLEANUP(freep) char *anchor = NULL;

    int r = trace_file_find_anchor(path, &anchor, &invocation->error);
    if (r != 0)
        return r < 0 ? r : ingest_archive(invocation, path, anchor);

    if (is_nameless_rank(input))
        name_nameless_job(params, batch);

    r = name_task(params, first->path, &invocation->error);
    if (r == 0)
        r = send_file(invocation, path, params, &done);
    if (r == 0 && json_member(done, "resend") && input->is_regular)
        r = send_again(invocation, batch, input, params, &done);
    if (r < 0)
        return r;

    r = channel_refusal(done, &invocation->error);
    if (json_member(done, "missing_ranks") && input != &batch->inputs[first->last])
        return r;
    if (invocation->json)
        say_json(done);
    else if (r == 0)
        show(path, params, done);
    return r;
}

static int run(struct invocation *invocation) {
    CLEANUP(batch_done)
    struct batch batch = {xcalloc(invocation->n_operands, sizeof *batch.inputs),
                          invocation->n_operands};

    for (size_t i = 0; i < batch.count; i++)
        batch.inputs[i].path = invocation->operands[i];

    int r = group_by_job(&batch, &invocation->error);
    if (r < 0)
        return r;
    if (json_member(invocation->options, "id") && batch.jobs_with_id + batch.whole_jobs_without > 1)
        return error_set(&invocation->error, COMMAND_MISUSED,
                         "--id names one run, and these files are of several jobs");
    return command_each_file(invocation, ingest, &batch);
}

const struct command command_ingest = {
    "ingest",
    "FILE...",
    "Record a run from each MPI job's trace",
    "  --task NAME           the task (the file's name without its extension)\n"
    "  --node NAME           where it ran\n"
    "  --size N              the input's size\n"
    "  --id ID, --ranks N, --rank N\n"
    "                        for per-rank files that are too old to say so themselves\n"
    "\n"
    "Other options of 'observe' add what a trace lacks, such as --memory. A FILE is CLOG-1,\n"
    "CLOG-2, SLOG-1 or the anchor file of an OTF2 archive; - is standard input. A job becomes one\n"
    "run, whether it comes as a merged file, as a file for each rank, or twice.\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = {run_own_fields, request_fields, measure_fields, stream_own_fields},
    .run = run,
    .sends_files = true,
};
