/* Operating the daemon: `reload`, `rebuild` and `user.erase`. Each is called once to start its
 * background task, and again when that has succeeded. */
#include "daemon/service/maintenance.h"
#include "daemon/methods/method.h"
#include "daemon/service/service.h"
#include "daemon/state/publish-only.h"

int method_reload(struct request *request) {
    if (request->background)
        return 0;

    int r = fields_decode(request->params, NULL, 0, &request->error);
    if (r < 0)
        return r;
    return request_await(request, service_reload(request->service));
}

static int await_maintenance(struct request *request, struct maintenance *maintenance) {
    return request_await(request, maintenance_start(request->service, maintenance));
}

int method_rebuild(struct request *request) {
    if (request->background) {
        writer_number(&request->result, "events", (double)request->service->log_state.log.events);
        writer_number(&request->result, "runs", (double)request->model->runs);
        return 0;
    }

    int r = fields_decode(request->params, NULL, 0, &request->error);
    return r < 0 ? r : await_maintenance(request, maintenance_rebuild());
}

int method_user_erase(struct request *request) {
    static const struct field user_field[] = {{"user", 0, UNIT_NAME}, {0}};
    const struct maintenance *finished = (struct maintenance *)request->background;
    const char *user = NULL;

    if (finished && finished->left_traces)
        return error_set(
            &request->error, -EIO,
            "the user is forgotten, but still in the store's files; erase again: %.500s",
            finished->background.error.message);
    if (finished) {
        writer_string(&request->result, "user", finished->user);
        writer_number(&request->result, "events", (double)finished->events_changed);
        if (request->service->relay.node)
            writer_string(&request->result, "local_only", REFUSAL_OF_DELETION);
        return 0;
    }

    int r = FIELDS_DECODE(request->params, &request->error, {user_field, &user});
    if (r < 0)
        return r;
    if (request->service->home)
        return error_set(&request->error, -EINVAL,
                         "a home history cannot be erased in part; delete %s, or forget tasks",
                         request->service->home);
    if (user && strchr(user, '/'))
        return error_set(&request->error, -EINVAL, "user must not have a slash");
    return user ? await_maintenance(request, maintenance_erase(user))
                : field_missing(&request->error, "user");
}
