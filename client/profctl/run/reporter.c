#include "client/profctl/run/reporter.h"

#include <errno.h>

#include "common/base/alloc.h"
#include "common/base/system.h"

/* How soon a job is listed again after the daemon has restarted. */
#define REPORT_EVERY_S 2

/* Returns false once that time has come. */
static bool await_change(struct reporter *reporter, double until_s) {
    struct timespec until = {(time_t)until_s, (long)(fmod(until_s, 1) * 1e9)};

    return pthread_cond_clockwait(&reporter->changed, &reporter->lock, CLOCK_MONOTONIC, &until) ==
           0;
}

/* Only at the start: a later answer would not be a bound given beforehand. */
static int ask_for_bounds(struct reporter *reporter, struct channel *channel, struct error *error) {
    json_t *prediction = NULL;

    int r = channel_call(channel, "query", reporter->question, &prediction, error);
    if (r == -ENOTCONN)
        return r;

    pthread_mutex_lock(&reporter->lock);
    reporter->prediction = prediction;
    reporter->is_unanswered = false;
    pthread_mutex_unlock(&reporter->lock);
    return 0;
}

static int send_report(struct reporter *reporter, struct channel *channel, struct error *error) {
    json_auto_t *result = NULL;

    pthread_mutex_lock(&reporter->lock);
    json_auto_t *report = must(json_deep_copy(reporter->report));
    json_put_figure(report, "duration_s", system_uptime_s() - reporter->started_s);
    reporter->has_news = false;
    pthread_mutex_unlock(&reporter->lock);

    return channel_call(channel, "job.report", report, &result, error);
}

static int talk(struct reporter *reporter, struct channel *channel, bool *is_open) {
    bool is_new = !*is_open;
    struct error error;
    int r = 0;

    if (is_new)
        r = channel_open(channel, reporter->pending->socket, reporter->timeout_s, &error);
    if (r == 0 && !reporter->has_had_a_round && reporter->question)
        r = ask_for_bounds(reporter, channel, &error);
    if (r == 0)
        r = send_report(reporter, channel, &error);
    if (r == 0 && is_new)
        r = pending_deliver(reporter->pending, channel, &(struct delivery_tally){.is_quiet = true},
                            &error);

    if (!(*is_open = r != -ENOTCONN))
        channel_close(channel);
    return r;
}

static void *keep_reporting(void *context) {
    struct reporter *reporter = context;
    CLEANUP(channel_close) struct channel channel = CHANNEL_CLOSED;

    for (bool is_open = false, is_over = false; !is_over;) {
        double began_s = system_uptime_s();
        int r = talk(reporter, &channel, &is_open);
        double ended_s = system_uptime_s();

        pthread_mutex_lock(&reporter->lock);
        reporter->is_unanswered = r == -ENOTCONN && ended_s - began_s >= reporter->timeout_s;
        reporter->has_had_a_round = true;
        pthread_cond_broadcast(&reporter->changed);
        while (!(reporter->has_news && is_open) && await_change(reporter, ended_s + REPORT_EVERY_S))
            continue;
        is_over = reporter->is_over;
        pthread_mutex_unlock(&reporter->lock);
    }
    return NULL;
}

void reporter_start(struct reporter *reporter, json_t *report) {
    pthread_t thread;

    pthread_mutex_init(&reporter->lock, NULL);
    pthread_cond_init(&reporter->changed, NULL);
    reporter->started_s = system_uptime_s();
    reporter->report = report;
    reporter->is_unanswered = true;

    if (pthread_create(&thread, NULL, keep_reporting, reporter) == 0)
        pthread_detach(thread);
    else {
        reporter->has_had_a_round = true;
        reporter->is_unanswered = false;
    }
}

void reporter_update(struct reporter *reporter, json_t *report) {
    pthread_mutex_lock(&reporter->lock);
    json_decref(reporter->report);
    reporter->report = report;
    reporter->has_news = true;
    pthread_cond_broadcast(&reporter->changed);
    pthread_mutex_unlock(&reporter->lock);
}

/* Bounds from elsewhere have a confidence of their own, so the two are not mixed. */
static void fill_bounds(json_t *record, const json_t *prediction) {
    static const char *const names[][2] = {
        {"issued_bound_s", "duration_bound_s"},
        {"issued_bound_bytes", "memory_bound_bytes"},
    };

    if (json_member(record, "issued_bound_s") || json_member(record, "issued_bound_bytes"))
        return;

    for (size_t i = 0; i < ELEMENTS(names); i++)
        if (json_member(prediction, names[i][1])) {
            json_put_figure(record, names[i][0], json_figure(prediction, names[i][1]));
            json_object_set(record, "confidence", json_member(prediction, "confidence"));
        }
}

bool reporter_finish(struct reporter *reporter, json_t *record) {
    pthread_mutex_lock(&reporter->lock);
    while (!reporter->has_had_a_round &&
           await_change(reporter, reporter->started_s + reporter->timeout_s))
        continue;

    bool answers = !reporter->is_unanswered;
    fill_bounds(record, reporter->prediction);
    reporter->is_over = true;
    pthread_mutex_unlock(&reporter->lock);
    return answers;
}
