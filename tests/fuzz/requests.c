/* A conversation of any bytes: every reply is JSON, and what it stored can be read back. */
#include <assert.h>
#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "daemon/server/session.h"
#include "daemon/service/snapshotting.h"
#include "tests/fuzz/targets.h"

struct holdings {
    struct fingerprint log;
    uint64_t runs;
    size_t tasks, nodes;
};

static struct holdings holdings_of(const struct service *service) {
    const struct model *model = &service->model;

    return (struct holdings){service->log_state.log, model->runs, model->tasks.count,
                             model->fleet.nodes.count};
}

static bool never_stop(void) {
    return true;
}

static void wake(UNUSED void *outbox) {
}

static void start(struct service *service, const char *directory) {
    struct error error;

    if (service_open(service, directory, "/dev/null", &error) < 0 ||
        service_load(service, never_stop, &error) < 0) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
}

static void await_threads(struct service *service) {
    struct pollfd waits[] = {{committer_fd(service->committer), POLLIN},
                             {workers_fd(service->workers), POLLIN}};

    /* A request that waits for events would otherwise hold the fuzzer for a minute. */
    long_polls_end(&service->long_polls, INFINITY);
    poll(waits, ELEMENTS(waits), 10);
    committer_report(service->committer);
    workers_report(service->workers, service);
}

static void check_replies(const struct buffer *replies) {
    for (size_t at = 0; at < replies->length;) {
        const char *line = replies->data + at, *end = memchr(line, '\n', replies->length - at);

        assert(end);
        json_auto_t *reply = json_loadb(line, (size_t)(end - line), 0, NULL);
        assert(json_text(json_is_array(reply) ? json_array_get(reply, 0) : reply, "jsonrpc"));
        at += (size_t)(end - line) + 1;
    }
}

static void converse(struct service *service, const uint8_t *bytes, size_t length) {
    CLEANUP(buffer_done) struct buffer replies = {0};
    CLEANUP(session_done)
    struct session session = {service, &(struct peer){.uid = geteuid()}, .outbox.wake = wake,
                              .backup_fd = -1};
    struct buffer *ready = &session.outbox.ready;
    enum session_need need;

    lines_add(&session.input, bytes, length);
    session.input.ended = true;
    do {
        need = session_run(&session);
        if (session.outbox.n_pending > 0 || (session.background && !session.background->finished))
            await_threads(service);
        buffer_append(&replies, ready->data, ready->length);
        ready->length = 0;
    } while (need != SESSION_NEEDS_NOTHING || session.outbox.n_pending > 0);
    check_replies(&replies);
}

/* The next start would mend events from the future, and so change the log. */
static void mend_times(struct service *service) {
    while (service->clock_check.is_under_way)
        await_threads(service);
    service->clock_check.accepted = 0;
    clock_check_log(service);
    while (service->clock_check.is_under_way)
        await_threads(service);
}

/* Leaves a snapshot for the next start. */
static void check_restart(const char *directory, const struct holdings *before, bool has_snapshot) {
    CLEANUP(service_done) struct service service = {0};

    start(&service, directory);

    struct holdings after = holdings_of(&service);
    assert(fingerprints_match(&after.log, &before->log));
    assert(after.runs == before->runs && after.tasks == before->tasks &&
           after.nodes == before->nodes);
    assert(!has_snapshot || fingerprints_match(&service.snapshot, &after.log));
    service_drain(&service);
    snapshotting_run(&service);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *place) {
    return remove(path);
}

int fuzz_requests(const uint8_t *bytes, size_t length) {
    CLEANUP(buffer_done) struct buffer path = {0};
    struct service service = {0};
    const char *parent = getenv("TMPDIR");

    buffer_printf(&path, "%s/profd-fuzz-XXXXXX", parent ? parent : "/tmp");

    const char *directory = must(mkdtemp(buffer_string(&path)));
    start(&service, directory);
    converse(&service, bytes, length);
    mend_times(&service);

    struct holdings before = holdings_of(&service);
    service_done(&service);
    check_restart(directory, &before, false);
    check_restart(directory, &before, true);
    nftw(directory, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    return (int)before.log.events;
}
