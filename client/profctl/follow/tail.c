#include "client/profctl/follow/tail.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/profctl/traces/file.h"
#include "client/profctl/traces/send.h"
#include "common/base/alloc.h"
#include "common/base/system.h"

/* The time and the job id in a trace's second record, which no writer goes back to change. */
#define FINGERPRINT_OFFSET (CLOG2_PREAMBLE_BYTES + 32)
/* SLOG-1 is sound only once it is finished, and nothing in it says when that is. */
#define SLOG1_QUIET_S 2

struct tail *tail_new(const char *path) {
    struct tail *tail = xcalloc(1, sizeof *tail);

    tail->entry.name = xstrdup(path);
    tail->fd = -1;
    tail->channel = CHANNEL_CLOSED;
    return tail;
}

void tail_free(struct tail *tail) {
    tail_close(tail);
    free(tail->entry.name);
    free(tail);
}

void tail_open(struct tail *tail, int fd, json_t *params) {
    tail->fd = fd;
    tail->params = params;
    tail->state = TAIL_OPEN;
    tail->retry_at_s = 0;
    tail->to_delete = false;
}

void tail_rewind(struct tail *tail) {
    channel_close(&tail->channel);
    clog_done(&tail->decoder);
    tail->is_identified = tail->is_held = false;
    if (tail->state != TAIL_IDLE)
        tail->state = TAIL_OPEN;
}

void tail_close(struct tail *tail) {
    tail->state = TAIL_IDLE;
    tail_rewind(tail);
    if (tail->fd >= 0)
        close(tail->fd);
    tail->fd = -1;
    json_decref(TAKE(tail->params));
}

bool tail_has_changed(const struct tail *tail, const struct stat *status) {
    return status->st_size != tail->status.st_size ||
           status->st_mtim.tv_sec != tail->status.st_mtim.tv_sec ||
           status->st_mtim.tv_nsec != tail->status.st_mtim.tv_nsec;
}

static void name_job(struct tail *tail, const char *id) {
    struct hash hash = HASH_INIT;

    hash_add_string(&hash, json_word(tail->params, "as_user"));
    hash_add_string(&hash, json_word(tail->params, "task"));
    hash_add_string(&hash, id);
    tail->job = hash_fold(hash);
}

void tail_open_record(struct tail *tail, json_t *record) {
    tail_close(tail);
    tail_open(tail, -1, record);
    tail->is_record = true;
    name_job(tail, json_word(record, "id"));
}

uint64_t tail_program(const struct tail *tail) {
    struct hash hash = tail->header.job;

    if (!tail->is_identified || !json_is_true(json_member(tail->params, "wrapped")) ||
        !tail->header.has_job_id)
        return 0;

    hash_add_number(&hash, (double)tail->job);
    return hash_fold(hash) | 1;
}

int tail_identify(struct tail *tail, struct error *error) {
    const char *given_id = json_text(tail->params, "id");
    char id[HASH_HEX_SIZE];

    name_job(tail, tail->entry.name);
    int r = trace_file_probe(tail->fd, tail->entry.name, &tail->header, error);
    if (r <= 0)
        return r;

    /* Its merged file would get another id, and the job would become two runs. */
    if (tail->header.local && !tail->header.has_job_id && !given_id)
        return error_set(error, -ENOKEY, "a per-rank file this old does not name its job");

    hash_to_hex(tail->header.job, id);
    name_job(tail, given_id ? given_id : id);
    tail->is_identified = true;
    return 1;
}

static int judge(struct tail *tail, const json_t *done, struct error *error) {
    channel_close(&tail->channel);
    tail->state = TAIL_SENT;
    tail->is_held = json_is_true(json_member(done, "held"));
    if (json_text(done, "id"))
        name_job(tail, json_text(done, "id"));

    if (json_member(done, "resend")) {
        json_put_text(tail->params, "id", json_word(done, "id"));
        return TAIL_JOB_WANTED_AGAIN;
    }

    int r = channel_refusal(done, error);
    if (r < 0)
        return r;
    return json_is_true(json_member(done, "recorded")) ||
                   json_is_true(json_member(done, "duplicate"))
               ? TAIL_JOB_RECORDED
               : TAIL_MOVED;
}

static int send_slog1(struct tail *tail, const struct channel *like, struct error *error) {
    json_auto_t *done = NULL;

    if (system_time() - (double)tail->status.st_ctime < SLOG1_QUIET_S)
        return TAIL_QUIET;

    lseek(tail->fd, 0, SEEK_SET);
    int r = channel_open(&tail->channel, like->path, like->timeout_s, error);
    if (r == 0)
        r = trace_send(&tail->channel, tail->fd, tail->params, &done, error);
    return r < 0 ? r : judge(tail, done, error);
}

static int begin_stream(struct tail *tail, const struct channel *like, struct error *error) {
    json_auto_t *ready = NULL;

    if (tail->header.local)
        json_put_figure(tail->params, "rank", tail->header.rank);
    clog_init(&tail->decoder, trace_null_sink, tail->header.rank);
    tail->state = TAIL_STREAMING;

    int r = channel_open(&tail->channel, like->path, like->timeout_s, error);
    return r < 0 ? r : channel_call(&tail->channel, "trace.stream", tail->params, &ready, error);
}

/* A program that is run again writes its merged file anew, under the same name and inode. */
static bool was_rewritten(struct tail *tail) {
    uint8_t now[TAIL_FINGERPRINT_BYTES] = {0};
    bool had_one = tail->decoder.received >= FINGERPRINT_OFFSET + sizeof now;
    bool has_one = pread(tail->fd, now, sizeof now, FINGERPRINT_OFFSET) == sizeof now;

    if (had_one)
        return !has_one || memcmp(now, tail->fingerprint, sizeof now) != 0;
    memcpy(tail->fingerprint, now, sizeof now);
    return false;
}

static int continue_stream(struct tail *tail, struct error *error) {
    uint8_t bytes[TRACE_CHUNK_BYTES];
    ssize_t length = pread(tail->fd, bytes, sizeof bytes, (off_t)tail->decoder.received);
    json_auto_t *done = NULL;

    if (length < 0)
        return error_set(error, -EINVAL, "%s", strerror(errno));
    if (length == 0 && (uint64_t)tail->status.st_size >= tail->decoder.received)
        return TAIL_QUIET;
    if (length == 0 || was_rewritten(tail)) {
        tail_close(tail);
        tail->retry_at_s = system_uptime_s();
        return TAIL_QUIET;
    }

    int r = clog_feed(&tail->decoder, bytes, (size_t)length, error);
    if (r < 0 || (r = channel_stream(&tail->channel, bytes, (size_t)length, error)) < 0)
        return r;
    if (r == 0 && tail->decoder.stage != CLOG_ENDED)
        return length == sizeof bytes ? TAIL_HAS_MORE : TAIL_MOVED;

    r = channel_end_stream(&tail->channel, &done, error);
    return r < 0 ? r : judge(tail, done, error);
}

int tail_send(struct tail *tail, const struct channel *like, struct error *error) {
    if (tail->state == TAIL_SENT)
        return TAIL_QUIET;
    if (tail->header.format == TRACE_SLOG1)
        return send_slog1(tail, like, error);

    int r = tail->state == TAIL_OPEN ? begin_stream(tail, like, error) : 0;
    return r < 0 ? r : continue_stream(tail, error);
}
