/* The protocol's methods. A handler decodes, checks, and then answers or hands back a change. */
#pragma once

#include "common/nodes/selection.h"
#include "daemon/jobs/stream.h"
#include "daemon/methods/slices.h"
#include "daemon/service/trust.h"
#include "daemon/state/change.h"
#include "daemon/system/background-task.h"

struct request {
    /* Most handlers need only these. */
    struct model *model;
    const struct config *config;
    struct selections *selections;
    /* The store, the relay and the running jobs, for the handlers that include service.h. */
    struct service *service;

    struct caller caller;
    json_t *params;         /* an object */
    json_t *params_as_sent; /* if they had to be changed */
    bool settled;           /* the connection's earlier writes have all reached the model */
    struct supervised_job **reported; /* the job that the connection reports on */

    /* A handler that returns 0 has written the members of its result, or has set a change. */
    struct writer result;
    struct change *change;
    bool change_is_moot; /* the model has it already, so it need not be stored */
    struct stream *stream;

    struct error error; /* with a negative errno */

    double turn_ends_s;
    struct sliced_work *work; /* NULL on the first call */

    struct background_task *awaited;    /* set by request_await() */
    struct background_task *background; /* the same, on the call after it has succeeded */
    int *backup_fd;                     /* the connection's */
};

void request_done(struct request *request);

/* Returned by a handler that must be called again once the request is settled. */
#define REQUEST_UNSETTLED (-EAGAIN)

enum method_kind {
    METHOD_READ, /* called only when settled */
    METHOD_WRITE,
    METHOD_STREAM, /* a write whose bytes follow the request */
};

enum method_audience {
    FOR_THE_USUAL, /* anyone for a read, and admins for the rest */
    FOR_OWNERS,    /* a write that ordinary users may make to their own tasks */
    FOR_ADMINS,
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the table reads best in this order
struct method {
    const char *name;
    enum method_kind kind;
    int (*handle)(struct request *request);
    enum method_audience audience;
};

const struct method *method_find(const char *name);
int method_call(const struct method *method, struct request *request);
/* The same for a request that can wait while its task is read from the swap. */
int method_serve(const struct method *method, struct request *request);

/* Methods are numbered from 0. The name is NULL past the last. */
size_t method_number(const struct method *method);
const char *method_name(size_t number);

/* For a handler to return, once it has started the background task. */
int request_await(struct request *request, struct background_task *background);

/* With the site's daemon, USER/NAME and NAME are one task to that user. In a home history the user
 * is an admin, so this keeps it so by dropping the prefix. Elsewhere it returns `task`. */
const char *request_task_at_home(const struct request *request, const char *task);

/* If a task has left again after so many, the loop reads the swap. */
#define MOST_WAITS_FOR_TASK 2

/* Starts to read the task from the swap, or else that user's own of that name. NULL if there is no
 * need. `user` may be NULL. */
struct background_task *request_fetch_task(const struct request *request, const char *task,
                                           const char *user);

int method_query(struct request *request);
int method_query_many(struct request *request);
int method_explain(struct request *request);
int method_rank(struct request *request);
int method_scale(struct request *request);
int method_convert(struct request *request);

int method_power(struct request *request);
int method_power_get(struct request *request);
int method_power_observe(struct request *request);

int method_observe(struct request *request);
int method_trace_stream(struct request *request);
int method_jobs(struct request *request);
int method_job_report(struct request *request);
int method_job_end(struct request *request);
int method_task_get(struct request *request);
int method_task_list(struct request *request);
int method_task_slack(struct request *request);
int method_task_forget(struct request *request);
int method_run_list(struct request *request);
int method_run_forget(struct request *request);

int method_node_set(struct request *request);
int method_node_get(struct request *request);
int method_node_list(struct request *request);
int method_node_remove(struct request *request);

int method_accuracy(struct request *request);
int method_status(struct request *request);
int method_metrics(struct request *request);

int method_reload(struct request *request);
int method_rebuild(struct request *request);
int method_verify(struct request *request);
int method_user_erase(struct request *request);
int method_backup(struct request *request);
int method_backup_read(struct request *request);
int method_events(struct request *request);
int method_events_apply(struct request *request);
int method_relay_get(struct request *request);
int method_relay_report(struct request *request);

struct page_asked {
    const char *after;
    double limit;
};

/* From parameters that have nothing else. */
int request_decode_page(struct request *request, struct page_asked *page);

/* Answers with the page of an index that the parameters ask for, as the array `key` and `next`. */
int request_list(struct request *request, const char *key, const struct index *index,
                 void (*write_members)(struct writer *, const struct index_entry *, void *),
                 void *context);

/* The same for the tasks that the caller may see. */
typedef void (*task_writer)(struct request *request, const struct task *task);
int request_list_tasks(struct request *request, task_writer write_members);

/* Due between decoding a question and asking the model. */
void request_prepare_question(struct request *request, struct question *question);

/* The task that the parameters name. */
int request_find_task(struct request *request, const struct task **ret);

/* Decodes the node in `json`, which is that field's value and NULL if it is missing. */
int request_require_target(struct request *request, const char *field, json_t *json,
                           struct target *target);

/* Refuses an ordinary user one more job under a wrapper than the limit. */
int request_check_supervised_jobs(struct request *request);
