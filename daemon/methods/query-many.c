/* `query.many`: a query for each of many jobs, answered with an array for each member. */
#include "common/wire/query-columns.h"
#include "common/wire/rpc.h"
#include "daemon/methods/predicting.h"
#include "daemon/service/service.h"

/* The errors follow the answer's members. */
#define ERRORS N_ANSWER_MEMBERS
#define N_ARRAYS (ERRORS + 1)

struct answering {
    struct sliced_work work;
    struct buffer arrays[N_ARRAYS]; /* their items so far */

    /* Of the job in hand. */
    size_t job;
    unsigned times_waited;
    struct worst_case worst;
};

static void answering_done(struct sliced_work *work) {
    struct answering *answering = (struct answering *)work;

    for (size_t i = 0; i < N_ARRAYS; i++)
        buffer_done(&answering->arrays[i]);
    worst_case_done(&answering->worst);
}

static struct writer writer_of(struct answering *answering, size_t array) {
    return (struct writer){&answering->arrays[array], .needs_comma = answering->job > 0};
}

/* Returns REQUEST_UNSETTLED while the task is read from the swap. */
static int await_task(struct request *request, struct answering *answering, const char *task) {
    struct background_task *fetch =
        model_has_swapped(request->model) && answering->times_waited < MOST_WAITS_FOR_TASK
            ? request_fetch_task(request, task,
                                 request->caller.trusted ? NULL : request->caller.user)
            : NULL;

    answering->times_waited += fetch != NULL;
    return fetch ? request_await(request, fetch) : 0;
}

static int answer_job(struct request *request, const struct query_columns *columns,
                      struct answering *answering) {
    char own_task[OWN_TASK_SIZE];
    struct phase_cost phases[LIMIT_PHASES];
    struct prediction prediction;
    struct query query;

    int r =
        query_columns_get(columns, answering->job, &request->model->fleet, &query, &request->error);
    if (r == 0) {
        query.question.task = request_task_at_home(request, query.question.task);
        r = await_task(request, answering, query.question.task);
    }
    if (r == 0)
        r = trust_confine_asked(request->config, &request->caller, request->model,
                                &query.question.task, query.question.user, own_task,
                                &request->error);
    if (r == 0)
        r = request_predict(request, &query, &answering->worst, &prediction, phases);
    if (r < 0)
        return r;

    for (enum answer_member member = 0; member < N_ANSWER_MEMBERS; member++)
        if (columns->wants[member]) {
            struct writer writer = writer_of(answering, member);

            answer_member_encode(&writer, member, &query, &prediction);
        }
    return 0;
}

static void write_outcome(const struct query_columns *columns, struct answering *answering,
                          int code, const struct error *error) {
    struct writer writer = writer_of(answering, ERRORS);

    if (code == 0) {
        writer_string(&writer, NULL, NULL);
        return;
    }

    refusal_encode(&writer, NULL, code, error);
    for (enum answer_member member = 0; member < N_ANSWER_MEMBERS; member++)
        if (columns->wants[member]) {
            writer = writer_of(answering, member);
            writer_string(&writer, NULL, NULL);
        }
}

static int advance(struct request *request, const struct query_columns *columns,
                   struct answering *answering) {
    int r = answer_job(request, columns, answering);
    if (r == REQUEST_PAUSED || r == REQUEST_UNSETTLED)
        return r;
    if (r < 0 && !columns->wants_errors)
        return error_prefix(&request->error, r, "jobs[%zu]: ", answering->job);
    if (columns->wants_errors)
        write_outcome(columns, answering, r, &request->error);

    worst_case_done(&answering->worst);
    answering->worst = (struct worst_case){0};
    answering->times_waited = 0;
    answering->job++;

    answering->work.bytes = 0;
    for (size_t i = 0; i < N_ARRAYS; i++)
        answering->work.bytes += answering->arrays[i].length;
    if (answering->work.bytes > LIMIT_ANSWERS_BYTES)
        return error_set(&request->error, -E2BIG,
                         "the answers to the first %zu jobs are longer than %zu bytes; ask about "
                         "fewer jobs or for fewer members",
                         answering->job, LIMIT_ANSWERS_BYTES);
    return answering->job < columns->n_jobs && request_turn_is_over(request) ? REQUEST_PAUSED : 0;
}

static void write_array(struct writer *result, const char *key, struct buffer *items) {
    writer_begin_array(result, key);
    buffer_append(result->out, items->data, items->length);
    writer_end_array(result);
    buffer_done(items);
}

int method_query_many(struct request *request) {
    struct query_columns columns;

    int r =
        query_columns_decode(request->params, &request->model->fleet, &columns, &request->error);
    if (r < 0)
        return r;
    if (!request->work)
        request_begin_work(request, sizeof(struct answering), answering_done);

    struct answering *answering = (struct answering *)request->work;
    while (answering->job < columns.n_jobs)
        if ((r = advance(request, &columns, answering)) < 0)
            return r;

    for (enum answer_member member = 0; member < N_ANSWER_MEMBERS; member++)
        if (columns.wants[member])
            write_array(&request->result, answer_member_names[member], &answering->arrays[member]);
    if (columns.wants_errors)
        write_array(&request->result, "error", &answering->arrays[ERRORS]);
    return 0;
}
