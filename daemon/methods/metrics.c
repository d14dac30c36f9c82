/* The daemon's figures in Prometheus's text format: `metrics`. No user's text is in them. */
#include <inttypes.h>

#include "common/base/system.h"
#include "common/wire/scores.h"
#include "daemon/methods/method.h"
#include "daemon/service/service.h"

static void describe(struct buffer *out, const char *name, const char *type, const char *help) {
    buffer_printf(out, "# HELP profd_%s %s.\n# TYPE profd_%s %s\n", name, help, name, type);
}

static void single(struct buffer *out, const char *name, const char *type, const char *help,
                   double value) {
    describe(out, name, type, help);
    buffer_printf(out, "profd_%s %.0f\n", name, value);
}

static void write_requests(struct buffer *out, const struct metrics *metrics) {
    describe(out, "requests_total", "counter", "Requests by method and outcome");
    for (size_t i = 0; i <= MAX_METHODS; i++) {
        const char *name = i < MAX_METHODS ? method_name(i) : "unknown";

        if (name)
            buffer_printf(out,
                          "profd_requests_total{method=\"%s\",outcome=\"served\"} %" PRIu64 "\n"
                          "profd_requests_total{method=\"%s\",outcome=\"refused\"} %" PRIu64 "\n",
                          name, metrics->requests[i].served, name, metrics->requests[i].refused);
    }
}

static void write_latencies(struct buffer *out, const char *name, const char *help,
                            const struct latencies *latencies) {
    uint64_t count = 0;

    describe(out, name, "histogram", help);
    for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
        count += latencies->within[i];
        buffer_printf(out, "profd_%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, latency_bounds_s[i],
                      count);
    }
    count += latencies->within[LATENCY_BUCKETS];
    buffer_printf(out,
                  "profd_%s_bucket{le=\"+Inf\"} %" PRIu64
                  "\nprofd_%s_sum %.9f\nprofd_%s_count %" PRIu64 "\n",
                  name, count, name, latencies->total_s, name, count);
}

/* As counters, so that a dashboard can take the coverage of any period. */
static void write_coverage(struct buffer *out, const struct model *model) {
    static const char *const families[][2] = {
        {"bounds_judged_total", "Bounds that were checked against a run"},
        {"bounds_promised_total",
         "How many of them should have held: the sum of their confidences"},
        {"bounds_held_total", "How many of them held"},
    };

    for (size_t i = 0; i < ELEMENTS(families); i++) {
        describe(out, families[i][0], "counter", families[i][1]);
        for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
            const struct scorecard *card = &model->scoreboards[quantity].cards[PREDICTOR_PROFD];
            double values[] = {(double)card->runs, card->confidence, (double)card->covered};

            buffer_printf(out, "profd_%s{quantity=\"%s\"} %.12g\n", families[i][0],
                          quantity_name(quantity), values[i]);
        }
    }
}

static void write_relay(struct buffer *out, const struct service *service) {
    struct relay_health health =
        relay_health(&service->relay, service_last_seq(service), system_time());
    const struct {
        const char *name, *help;
        double value;
    } power_filters[] = {
        {"relay_connected", "Whether the relay last reported a broker", health.report.connected},
        {"relay_unpublished_events", "Own events that are not in the stream yet",
         health.unpublished},
        {"relay_behind_messages", "Messages of the stream that are not applied yet",
         health.report.behind},
        {"relay_missing_events", "Events that later ones of their origin have overtaken",
         service->log_state.origins.missing},
        {"relay_skipped_messages", "Bad messages since the relay started", health.report.skipped},
        {"relay_refused_events",
         "Events that publish-only nodes had no right to, since the relay started",
         health.report.refused},
        {"relay_silent_seconds", "Time since the relay last reported", health.silent_s},
        {"relay_lag_seconds", "How long the events that are still to travel have waited",
         health.lag_s},
    };

    for (size_t i = 0; i < ELEMENTS(power_filters); i++)
        if (known(power_filters[i].value)) {
            describe(out, power_filters[i].name, "gauge", power_filters[i].help);
            buffer_printf(out, "profd_%s %.12g\n", power_filters[i].name, power_filters[i].value);
        }
}

int method_metrics(struct request *request) {
    const struct service *service = request->service;
    const struct metrics *metrics = &service->metrics;
    const struct model *model = &service->model;
    CLEANUP(buffer_done) struct buffer text = {0};
    struct buffer *out = &text;

    int r = fields_decode(request->params, NULL, 0, &request->error);
    if (r < 0)
        return r;

    write_requests(out, metrics);
    write_latencies(out, "request_duration_seconds", "Time that a request took of the event loop",
                    &metrics->serving);
    write_latencies(out, "write_duration_seconds",
                    "Time from a write's arrival until it was on disk", &metrics->storing);
    single(out, "writes_not_stored_total", "counter", "Writes that the store failed to take",
           (double)metrics->writes_not_stored);
    single(out, "store_failing", "gauge", "Whether the last write failed", service->store_fails);
    single(out, "store_damaged", "gauge", "Whether damage to the store has been found",
           store_is_damaged(service->store));
    single(out, "store_bytes", "gauge", "Size of the event log",
           (double)store_bytes(service->store));
    single(out, "store_events", "gauge", "Events in the log",
           (double)service->log_state.log.events);
    single(out, "connections", "gauge", "Open connections", (double)metrics->connections);
    single(out, "connections_turned_away_total", "counter", "Connections closed for a limit",
           (double)metrics->connections_turned_away);
    single(out, "live_jobs", "gauge", "Jobs that are running or waiting for ranks",
           (double)service->live.jobs.count);
    single(out, "runs", "gauge", "Recorded runs", (double)model->runs);
    single(out, "tasks", "gauge", "Known tasks", (double)model->tasks_with_runs);
    single(out, "tasks_on_disk", "gauge", "Tasks that have left memory",
           (double)(model->tasks_with_runs - model->paging.tasks_with_runs));
    single(out, "task_memory_bytes", "gauge", "Memory that tasks take",
           (double)model->paging.bytes);
    single(out, "nodes", "gauge", "Known nodes", (double)model->fleet.nodes.count);
    write_coverage(out, model);
    if (service->relay.exists && !service->home)
        write_relay(out, service);

    writer_string(&request->result, "text", buffer_string(out));
    return 0;
}
