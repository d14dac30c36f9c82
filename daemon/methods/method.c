#include "daemon/methods/method.h"

#include <assert.h>

#include "common/base/alloc.h"
#include "daemon/service/service.h"

static const struct method methods[] = {
    {"query", METHOD_READ, method_query},
    {"query.many", METHOD_READ, method_query_many},
    {"explain", METHOD_READ, method_explain},
    {"observe", METHOD_WRITE, method_observe, FOR_OWNERS},
    {"rank", METHOD_READ, method_rank},
    {"scale", METHOD_READ, method_scale},
    {"accuracy", METHOD_READ, method_accuracy},
    {"convert", METHOD_READ, method_convert},
    {"power", METHOD_READ, method_power},
    {"power.get", METHOD_READ, method_power_get},
    {"power.observe", METHOD_WRITE, method_power_observe},
    {"trace.stream", METHOD_STREAM, method_trace_stream, FOR_OWNERS},
    {"jobs", METHOD_READ, method_jobs},
    {"job.report", METHOD_WRITE, method_job_report, FOR_OWNERS},
    {"job.end", METHOD_WRITE, method_job_end, FOR_OWNERS},
    {"task.get", METHOD_READ, method_task_get},
    {"task.list", METHOD_READ, method_task_list},
    {"task.slack", METHOD_READ, method_task_slack},
    {"task.forget", METHOD_WRITE, method_task_forget, FOR_OWNERS},
    {"node.set", METHOD_WRITE, method_node_set},
    {"node.get", METHOD_READ, method_node_get},
    {"node.list", METHOD_READ, method_node_list},
    {"node.remove", METHOD_WRITE, method_node_remove},
    {"status", METHOD_READ, method_status},
    {"metrics", METHOD_READ, method_metrics},
    {"run.list", METHOD_READ, method_run_list},
    {"run.forget", METHOD_WRITE, method_run_forget, FOR_OWNERS},
    {"reload", METHOD_READ, method_reload, FOR_ADMINS},
    {"rebuild", METHOD_READ, method_rebuild, FOR_ADMINS},
    {"verify", METHOD_READ, method_verify, FOR_ADMINS},
    {"user.erase", METHOD_READ, method_user_erase, FOR_ADMINS},
    {"backup", METHOD_READ, method_backup, FOR_ADMINS},
    {"backup.read", METHOD_READ, method_backup_read, FOR_ADMINS},
    {"events", METHOD_READ, method_events, FOR_ADMINS},
    {"events.apply", METHOD_WRITE, method_events_apply},
    {"relay.get", METHOD_READ, method_relay_get, FOR_ADMINS},
    {"relay.report", METHOD_READ, method_relay_report, FOR_ADMINS},
};
static_assert(ELEMENTS(methods) <= MAX_METHODS, "the metrics have room for every method");

const struct method *method_find(const char *name) {
    for (size_t i = 0; i < ELEMENTS(methods); i++)
        if (strcmp(methods[i].name, name) == 0)
            return &methods[i];
    return NULL;
}

size_t method_number(const struct method *method) {
    return (size_t)(method - methods);
}

const char *method_name(size_t number) {
    return number < ELEMENTS(methods) ? methods[number].name : NULL;
}

void request_done(struct request *request) {
    json_decref(request->params);
    json_decref(request->params_as_sent);
}

/* Works on a copy of the parameters, since a request that has to wait is checked again. */
static int check_access(const struct method *method, struct request *request) {
    struct caller *caller = &request->caller;

    if (caller->trusted && !json_object_get(request->params, "as_user"))
        return 0;

    request->params_as_sent = request->params;
    request->params = must(json_copy(request->params));

    int r = trust_delegate(request->config, caller, request->params_as_sent, request->params,
                           &request->error);
    if (r < 0 || caller->trusted)
        return r;
    if (method->audience == FOR_OWNERS)
        return trust_confine_write(caller, request->params, &request->error);
    if (method->audience == FOR_ADMINS || method->kind != METHOD_READ)
        return error_set(&request->error, -EPERM, "only an admin may call %s", method->name);
    return trust_confine_question(request->config, caller, request->model, request->params,
                                  &request->error);
}

const char *request_task_at_home(const struct request *request, const char *task) {
    const char *user = request->caller.user;

    if (!request->service->home || !request->caller.trusted || !task_name_is_of(task, user))
        return task;

    /* An imported export may have brought the long name. */
    const char *plain = task + strlen(user) + 1;
    return !*plain || strchr(plain, '/') || model_find_task(request->model, task) ? task : plain;
}

static void name_task_at_home(struct request *request) {
    const char *task = json_word(request->params, "task");
    const char *name = request_task_at_home(request, task);

    if (name != task)
        json_put_text(request->params, "task", name);
}

int method_call(const struct method *method, struct request *request) {
    if (request->background && request->background->result < 0) {
        request->error = request->background->error;
        return request->background->result;
    }
    if (method->kind == METHOD_READ && !request->settled)
        return REQUEST_UNSETTLED;

    /* An admin still gets the result of a reload that ends their rights. */
    int r =
        request->background && method->audience == FOR_ADMINS ? 0 : check_access(method, request);
    if (r < 0)
        return r;
    if (request->service->home)
        name_task_at_home(request);
    return method->handle(request);
}

struct background_task *request_fetch_task(const struct request *request, const char *task,
                                           const char *user) {
    const struct caller *caller = &request->caller;
    bool is_urgent = caller->trusted || caller->is_scheduler;

    if (!*task || !trust_may_see(request->config, caller, task))
        return NULL;

    struct background_task *fetch = pager_fetch(request->service, task, is_urgent);
    if (fetch || !user || strchr(task, '/'))
        return fetch;

    CLEANUP(buffer_done) struct buffer own = {0};
    buffer_printf(&own, "%s/%s", user, task);
    return pager_fetch(request->service, buffer_string(&own), is_urgent);
}

static struct background_task *fetch_named_task(const struct request *request) {
    const struct caller *caller = &request->caller;
    const json_t *params = request->params, *event_body = json_member(params, "body");

    return request_fetch_task(request, json_word(event_body ? event_body : params, "task"),
                              caller->trusted ? json_text(params, "as_user") : caller->user);
}

static struct background_task *prepare(const struct method *method, const struct request *request,
                                       unsigned times_waited) {
    struct background_task *awaited =
        times_waited < MOST_WAITS_FOR_TASK ? fetch_named_task(request) : NULL;

    if (!awaited && times_waited == 0 && method->kind != METHOD_READ)
        awaited = pager_await_room(request->service);
    if (awaited)
        awaited->preparations = times_waited + 1;
    return awaited;
}

int method_serve(const struct method *method, struct request *request) {
    unsigned times_waited = request->background ? request->background->preparations : 0;

    if (times_waited > 0)
        request->background = NULL;
    if (!request->background && model_has_swapped(request->model) &&
        (request->awaited = prepare(method, request, times_waited)))
        return REQUEST_UNSETTLED;
    return method_call(method, request);
}

int request_await(struct request *request, struct background_task *background) {
    request->awaited = background;
    return REQUEST_UNSETTLED;
}

int request_decode_page(struct request *request, struct page_asked *page) {
    static const struct field fields[] = {
        {"after", offsetof(struct page_asked, after), UNIT_NAME},
        {"limit", offsetof(struct page_asked, limit), UNIT_COUNT, 1, LIMIT_PAGE},
        {0},
    };

    *page = (struct page_asked){"", LIMIT_PAGE};
    return FIELDS_DECODE(request->params, &request->error, {fields, page});
}

int request_list(struct request *request, const char *key, const struct index *index,
                 void (*write_members)(struct writer *, const struct index_entry *, void *),
                 void *context) {
    struct page_asked page;
    struct writer *result = &request->result;

    int r = request_decode_page(request, &page);
    if (r < 0)
        return r;

    const struct index_entry *entry = index_next(index, page.after);
    writer_begin_array(result, key);
    for (size_t left = (size_t)page.limit; entry && left > 0; left--) {
        writer_begin_object(result, NULL);
        write_members(result, entry, context);
        writer_end_object(result);
        page.after = entry->name;
        entry = index_next(index, entry->name);
    }
    writer_end_array(result);
    writer_string(result, "next", entry ? page.after : NULL);
    return 0;
}

int request_require_target(struct request *request, const char *field, json_t *json,
                           struct target *target) {
    if (!json)
        return field_missing(&request->error, field);
    return target_decode(field, json, &request->model->fleet, target, &request->error);
}
