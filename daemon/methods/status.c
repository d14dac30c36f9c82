/* The daemon's own state: `status`. */
#include "common/base/system.h"
#include "daemon/methods/method.h"
#include "daemon/service/service.h"

static void write_relay(struct writer *result, const struct service *service) {
    struct relay_health health =
        relay_health(&service->relay, service_last_seq(service), system_time());

    if (!service->relay.exists || service->home) {
        writer_json(result, "relay", NULL);
        return;
    }

    writer_begin_object(result, "relay");
    writer_json(result, "publish_only",
                known(health.silent_s) ? json_boolean(health.report.publish_only) : NULL);
    writer_bool(result, "connected", health.report.connected);
    writer_number(result, "published_seq", health.report.published_seq);
    writer_number(result, "unpublished", health.unpublished);
    writer_number(result, "behind", health.report.behind);
    writer_number(result, "missing", service->log_state.origins.missing);
    writer_number(result, "skipped", health.report.skipped);
    writer_number(result, "refused", health.report.refused);
    writer_number(result, "silent_s", health.silent_s);
    writer_number(result, "lag_s", health.lag_s);
    writer_end_object(result);
}

static void write_memory(struct writer *result, const struct model *model) {
    const struct paging *paging = &model->paging;

    writer_begin_object(result, "memory");
    writer_number(result, "ceiling_bytes", (double)paging->ceiling_bytes);
    writer_number(result, "tasks_on_disk",
                  (double)(model->tasks_with_runs - paging->tasks_with_runs));
    writer_bool(result, "disk_failing", swap_fails(swap_of(model)));
    writer_end_object(result);
}

int method_status(struct request *request) {
    const struct service *service = request->service;
    const struct model *model = &service->model;
    struct writer *result = &request->result;

    int r = fields_decode(request->params, NULL, 0, &request->error);
    if (r < 0)
        return r;

    writer_string(result, "version", PROFD_VERSION);
    writer_number(result, "runs", (double)model->runs);
    writer_number(result, "tasks", (double)model->tasks_with_runs);
    writer_number(result, "nodes", (double)model->fleet.nodes.count);
    writer_number(result, "events", (double)service->log_state.log.events);
    writer_number(result, "store_format", store_format(service->store));
    writer_string(result, "store_origin", store_name(service->store));
    writer_string(result, "store_error",
                  service->store_fails ? service->store_error.message : NULL);
    writer_bool(result, "store_damaged", store_is_damaged(service->store));
    writer_string(result, "home", service->home);
    write_memory(result, model);
    write_relay(result, service);
    return 0;
}
