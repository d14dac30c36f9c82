#include "client/profctl/home/hand-over.h"

#include "client/profctl/home/catch-up.h"
#include "client/profctl/home/private-daemon.h"
#include "client/profctl/home/segments.h"
#include "client/support/output.h"
#include "common/base/alloc.h"

/* The listing of the segments that were handed over. */
#define RECEIPT "handed-over"
#define REBUILD_TIMEOUT_S 3600

bool hand_over_is_due(const struct home *home) {
    json_auto_t *names = NULL;

    if (segments_list(home->history, &names, &(struct error){0}) < 0 || json_array_size(names) == 0)
        return false;

    CLEANUP(freep) char *path = path_join(home->root, RECEIPT);
    json_auto_t *receipt = json_load_file(path, 0, NULL);
    return !json_equal(names, receipt);
}

static bool request_run(struct channel *site, const json_t *event) {
    json_t *run = json_member(event, "body");

    if (strcmp(json_word(event, "kind"), "observe") != 0)
        return false;

    json_object_del(run, "stamp");
    if (!json_member(run, "ended_at"))
        json_put_figure(run, "ended_at", json_figure(event, "at"));
    channel_request(site, "observe", run);
    return true;
}

static int send_page(const json_t *events, struct channel *site, struct delivery_tally *delivery,
                     struct error *error) {
    size_t awaited = 0;

    for (size_t i = 0; i < json_array_size(events); i++)
        awaited += request_run(site, json_array_get(events, i));

    for (; awaited > 0; awaited--) {
        json_auto_t *result = NULL;

        /* Other users' jobs, from an import, will never be taken. Anything else may be later. */
        int r = channel_result(site, &result, error);
        if (r == -EPERM && delivery->refused++ == 0)
            complain("some runs stay in your own history alone: %s", error->message);
        if (r < 0 && r != -EPERM)
            return r;
        delivery->delivered += r == 0 && !json_is_true(json_member(result, "duplicate"));
    }
    return 0;
}

static int send_runs(struct channel *own, struct channel *site, struct delivery_tally *delivery,
                     struct error *error) {
    json_auto_t *params = must(json_object()), *rebuilt = NULL;

    /* This leaves out the runs that were forgotten or replaced. */
    int r = channel_call(own, "rebuild", NULL, &rebuilt, error);
    for (bool has_more = true; r == 0 && has_more; has_more = json_member(params, "after")) {
        json_auto_t *page = NULL;

        if ((r = channel_call(own, "events", params, &page, error)) < 0)
            return r;
        json_object_set(params, "after", json_object_get(page, "next"));
        r = send_page(json_member(page, "events"), site, delivery, error);
    }
    return r;
}

int hand_over_history(struct home *home, struct channel *site, struct delivery_tally *delivery,
                      struct error *error) {
    CLEANUP(channel_close) struct channel own = CHANNEL_CLOSED;
    CLEANUP(freep) char *path = path_join(home->root, RECEIPT);
    json_auto_t *names = NULL;

    /* The first connection may merge segments, and the second reads all that were listed. */
    int r = home_prepare(home, error);
    if (r < 0 || (r = home_connect(home, NULL, &own, site->timeout_s, error)) < 0 ||
        (r = segments_list(home->history, &names, error)) < 0 ||
        (r = home_connect(home, NULL, &own, site->timeout_s, error)) < 0)
        return r;

    own.timeout_s = REBUILD_TIMEOUT_S;
    if ((r = send_runs(&own, site, delivery, error)) < 0)
        return r;

    json_dump_file(names, path, JSON_COMPACT);
    (void)private_daemon_stop(home, site->timeout_s, error);
    return 0;
}
