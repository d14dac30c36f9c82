/* Recording runs: `observe` and `trace.stream`. */
#include "common/base/system.h"
#include "daemon/methods/method.h"
#include "daemon/service/service.h"
#include "daemon/state/run-identity.h"

static int check_allowance(struct request *request, const char *task) {
    const struct service *service = request->service;
    const struct config *config = &service->config;
    const char *name = request->caller.user;

    if (request->caller.trusted)
        return 0;

    const struct user *user = model_find_user(&service->model, name);
    const struct task *known_task = model_find_task(&service->model, task);
    if (!(known_task && known_task->has_untrusted)) {
        /* The count is exact only once the earlier writes are in. */
        if (!request->settled)
            return REQUEST_UNSETTLED;
        if ((user ? (double)user->untrusted_tasks : 0) >= config->tasks)
            return error_set(&request->error, -E2BIG,
                             "a user may have %.0f tasks (tasks_per_user); forget some",
                             config->tasks);
    }
    if (log_state_bytes_of(&service->log_state, name, system_time()) >=
        config->history_mib * 0x1p20)
        return error_set(&request->error, -E2BIG,
                         "%s has stored %g MiB of late, which is the limit (history_mib_per_user)",
                         name, config->history_mib);
    if (user && user->untrusted_bytes >= config->history_mib * MIB)
        return error_set(&request->error, -E2BIG,
                         "%s's tasks take %g MiB of memory, which is the limit "
                         "(history_mib_per_user); forget some",
                         name, config->history_mib);
    return 0;
}

static int decode_record(struct request *request, struct change **change) {
    int r = change_new(CHANGE_OBSERVE, request->params, change, &request->error);
    if (r < 0)
        return r;

    /* Which run it is of depends on the earlier records with its id. */
    const struct run *run = &(*change)->run;
    if (!request->settled && (run->replaces || service_may_be_storing_job(request->service, run)))
        return REQUEST_UNSETTLED;
    if (!run_identity_settle(request->model, run, request->params))
        return 0;

    change_free(TAKE(*change));
    return change_new(CHANGE_OBSERVE, request->params, change, &request->error);
}

int method_observe(struct request *request) {
    if (!json_member(request->params, "id")) {
        char id[RUN_ID_SIZE];

        if (json_is_true(json_member(request->params, "replace")))
            return error_set(&request->error, -EINVAL, "replace needs the id of the run");
        service_make_id(request->service, id);
        json_put_text(request->params, "id", id);
    }

    if (!request->caller.trusted)
        json_put_text(request->params, "user", request->caller.user);

    CLEANUP(change_freep) struct change *change = NULL;
    int r = decode_record(request, &change);
    if (r != 0)
        return r;

    /* Importing a history again must not make the log grow. */
    change->run.untrusted = !request->caller.trusted;
    request->change_is_moot = model_has_run(request->model, &change->run);
    if (!request->change_is_moot)
        r = check_allowance(request, change->run.task);
    if (r == 0)
        request->change = TAKE(change);
    return r;
}

int method_trace_stream(struct request *request) {
    const struct caller *caller = &request->caller;

    /* So that the run can be judged at once when the trace ends. */
    if (!request->settled)
        return REQUEST_UNSETTLED;

    int r = check_allowance(request, json_word(request->params, "task"));
    if (r == 0 && json_is_true(json_member(request->params, "wrapped")))
        r = request_check_supervised_jobs(request);
    if (r == 0)
        r = stream_new(&request->service->live, request->params, caller, request->config->live_jobs,
                       &request->stream, &request->error);
    if (r < 0)
        return r;

    writer_bool(&request->result, "ready", true);
    return 0;
}
