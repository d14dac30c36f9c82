/* What a wrapper around a command says of it: `job.report` and `job.end`. */
#include "common/base/alloc.h"
#include "daemon/methods/method.h"
#include "daemon/service/service.h"

static int check_run(struct request *request, double *ret_duration_s) {
    CLEANUP(run_done) struct run run = {0};

    int r = run_decode(request->params, &run, &request->error);
    if (r < 0)
        return r;
    *ret_duration_s = run.measures.duration_s;
    return run.id ? 0 : field_missing(&request->error, "id");
}

/* Not a held trace alone: if its wrapper was killed, it would count for ever. */
static bool is_running(const struct index_entry *entry) {
    return CONTAINER_OF(entry, const struct supervised_job, entry)->report;
}

int request_check_supervised_jobs(struct request *request) {
    const struct supervised_jobs *supervised = &request->service->supervised;
    double most = request->config->live_jobs;

    if (request->caller.trusted || supervised_find(supervised, request->params) ||
        (double)live_count_of(&supervised->jobs, request->caller.user, is_running) < most)
        return 0;
    return live_too_many(&request->error, most);
}

int method_job_report(struct request *request) {
    double duration_s;

    int r = check_run(request, &duration_s);
    if (r == 0)
        r = request_check_supervised_jobs(request);
    if (r == 0)
        supervised_report(&request->service->supervised, request->params, request->reported);
    return r;
}

int method_job_end(struct request *request) {
    double duration_s;

    int r = check_run(request, &duration_s);
    if (r < 0)
        return r;

    /* The trace stays until the record is taken, since that may be refused and come again. */
    supervised_add_trace(&request->service->supervised, &request->service->live, request->params,
                         duration_s, request->caller.trusted);

    /* Recording may change the id. */
    json_auto_t *as_reported = must(json_copy(request->params));
    r = method_observe(request);
    if (r == 0)
        supervised_end(&request->service->supervised, as_reported, duration_s);
    return r;
}
