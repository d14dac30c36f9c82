#include "tests/fuzz/targets.h"

#include <assert.h>

#include "client/profctl/traces/file.h"
#include "client/profctl/traces/summary.h"
#include "common/base/alloc.h"
#include "common/trace/clog-dialect.h"
#include "common/trace/job.h"
#include "common/trace/slog1.h"
#include "common/wire/records.h"

static FILE *open_bytes(const uint8_t *bytes, size_t length) {
    return must(fmemopen((void *)bytes, length, "r"));
}

static void check_run(const json_t *run) {
    double seconds = 0, steps = 0;
    json_t *item;
    size_t i;

    json_array_foreach (json_member(run, "phases"), i, item) {
        assert(json_figure(item, "duration_s") >= 0);
        seconds += json_figure(item, "duration_s");
    }
    assert(fabs(seconds - json_figure(run, "duration_s")) <= 1e-4 * (1 + seconds));

    json_array_foreach (json_member(run, "progress"), i, item) {
        assert(json_number_value(item) >= steps);
        steps = json_number_value(item);
    }
}

/* Returns 1 if there is a run. The summary must then agree with it. */
static int check_with_summary(const uint8_t *bytes, size_t length, const json_t *run) {
    CLEANUP(filep) FILE *file = open_bytes(bytes, length);
    json_auto_t *summary = NULL;
    struct error error;

    int r = summarise_trace(file, NO_RANK, &summary, &error);
    if (summary)
        summary_show("fuzz", summary);
    if (!run)
        return 0;

    check_run(run);
    assert(r == 0 && summary);
    if (!json_member(summary, "frames"))
        assert(json_figure(json_member(summary, "time"), "span") == json_figure(run, "duration_s"));
    return 1;
}

static json_t *clog_run(const uint8_t *bytes, size_t length, size_t piece) {
    CLEANUP(job_done) struct job job = {0};
    CLEANUP(run_done) struct run run = {0};
    CLEANUP(clog_done) struct clog decoder;
    struct error error;

    clog_init(&decoder, job_sink(&job), NO_RANK);
    for (size_t at = 0; at < length; at += piece)
        if (clog_feed(&decoder, bytes + at, min_size(piece, length - at), &error) < 0)
            return NULL;
    if (clog_finish(&decoder, &error) < 0 || job_finish_part(&job, job.parts[0], &error) < 0 ||
        job_make_run(&job, &run, &error) < 0)
        return NULL;

    json_t *json = must(json_object());
    run_fill_json(json, &run);
    return json;
}

static int fuzz_clog(const uint8_t *bytes, size_t length) {
    json_auto_t *whole = clog_run(bytes, length, length);
    json_auto_t *cut = clog_run(bytes, length, 1 + (bytes[length / 2] + length) % 200);

    assert(whole == cut || json_equal(whole, cut));
    return check_with_summary(bytes, length, whole);
}

int fuzz_clog1(const uint8_t *bytes, size_t length) {
    return length >= CLOG_TELLING_BYTES && clog1_recognise(bytes) ? fuzz_clog(bytes, length) : 0;
}

int fuzz_clog2(const uint8_t *bytes, size_t length) {
    bool is_clog2 =
        length >= strlen(CLOG2_MAGIC) && memcmp(bytes, CLOG2_MAGIC, strlen(CLOG2_MAGIC)) == 0;

    return is_clog2 ? fuzz_clog(bytes, length) : 0;
}

int fuzz_slog1(const uint8_t *bytes, size_t length) {
    if (length < SLOG1_TELLING_BYTES || !slog1_recognise(bytes))
        return 0;

    CLEANUP(filep) FILE *file = open_bytes(bytes, length);
    json_auto_t *run = must(json_object());
    struct error error;

    return check_with_summary(bytes, length,
                              trace_file_slog1_run(file, run, &error) == 0 ? run : NULL);
}
