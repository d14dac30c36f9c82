#include "client/profctl/advise/requests.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/wire/records.h"

/* In an item, each is an array of all the values that it has had. */
static const char *const request_names[N_QUANTITIES] = {
    [QUANTITY_TIME] = "requested_s",
    [QUANTITY_MEMORY] = "requested_bytes",
};

static void add_run(json_t *task, const json_t *record) {
    json_t *latest = json_member(task, "latest");

    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        const char *name = request_names[quantity];
        json_t *request = json_member(record, name);

        if (request && !json_equal(request, json_member(latest, name)))
            json_push(json_member(task, name), json_incref(request));
    }

    json_object_clear(latest);
    FIELDS_FOREACH (field, request_fields)
        json_object_set(latest, field->name, json_member(record, field->name));
}

json_t *requests_by_task(const struct backlog *runs) {
    CLEANUP(freep) size_t *order = backlog_order_of_ending(runs, NULL);
    json_auto_t *by_name = must(json_object());
    json_t *tasks = must(json_array());

    for (size_t i = 0; i < runs->count; i++) {
        CLEANUP(run_done) struct run run = {0};
        json_auto_t *record = backlog_run(runs, order[i], &run);
        json_t *task = json_member(by_name, run.task);

        if (!task) {
            task = must(json_pack("{sss{}s[]s[]}", "task", run.task, "latest",
                                  request_names[QUANTITY_TIME], request_names[QUANTITY_MEMORY]));
            json_push(tasks, task);
            json_put(by_name, run.task, json_incref(task));
        }
        if (run.outcome != OUTCOME_FAILED && run.outcome != OUTCOME_CANCELLED)
            add_run(task, record);
    }
    return tasks;
}

bool requests_raise(const json_t *task, const double limits[static N_QUANTITIES],
                    json_t *question) {
    bool has_risen = false;

    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        const char *name = request_names[quantity];
        json_t *request;
        size_t i;

        json_array_foreach (json_member(task, name), i, request)
            if (json_number_value(request) < limits[quantity] &&
                json_number_value(request) > known_or(json_figure(question, name), 0)) {
                json_put(question, name, json_incref(request));
                has_risen = true;
            }
    }
    return has_risen;
}
