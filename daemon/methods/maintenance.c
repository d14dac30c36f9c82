/* Operating the daemon: `reload`, `rebuild` and `user.erase`. Each is called once to start its
 * errand, and again when that has succeeded. */
#include "daemon/service/maintenance.h"
#include "daemon/methods/method.h"

int method_reload(struct request *request) {
    if (request->errand)
        return 0;

    int r = fields_decode(request->params, NULL, 0, &request->error);
    if (r < 0)
        return r;
    return request_await(request, service_reload(request->service));
}

static int await_upkeep(struct request *request, struct upkeep *upkeep) {
    service_give_turn(request->service, &upkeep->errand);
    return request_await(request, &upkeep->errand);
}

int method_rebuild(struct request *request) {
    if (request->errand) {
        writer_number(&request->result, "events", (double)request->service->registry.log.events);
        writer_number(&request->result, "runs", (double)request->service->model.runs);
        return 0;
    }

    int r = fields_decode(request->params, NULL, 0, &request->error);
    return r < 0 ? r : await_upkeep(request, upkeep_rebuild());
}

int method_user_erase(struct request *request) {
    static const struct field user_field[] = {{"user", 0, UNIT_NAME}, {0}};
    const struct upkeep *finished = (struct upkeep *)request->errand;
    const char *user = NULL;

    if (finished && finished->left_traces)
        return error_set(
            &request->error, -EIO,
            "the user is forgotten, but still in the store's files; erase again: %.500s",
            finished->errand.error.message);
    if (finished) {
        writer_string(&request->result, "user", finished->user);
        writer_number(&request->result, "events", (double)finished->events_changed);
        return 0;
    }

    int r = FIELDS_DECODE(request->params, &request->error, {user_field, &user});
    if (r < 0)
        return r;
    if (user && strchr(user, '/'))
        return error_set(&request->error, -EINVAL, "user must not have a slash");
    return user ? await_upkeep(request, upkeep_erase(user))
                : field_missing(&request->error, "user");
}
