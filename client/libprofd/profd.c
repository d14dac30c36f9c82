/* The handle, and the public calls: each encodes, exchanges and decodes. */
#include "client/libprofd/profd.h"

#include <stdlib.h>

#include "client/libprofd/answers.h"
#include "client/libprofd/columns.h"
#include "client/libprofd/connection.h"
#include "client/libprofd/json-text.h"
#include "client/libprofd/requests.h"
#include "client/libprofd/result.h"
#include "common/base/system.h"
#include "common/wire/rpc.h"

struct profd {
    struct connection connection;
    double timeout_s;
    struct error error;
    char path[];
};

static const char *default_socket(void) {
    const char *path = secure_getenv("PROFD_SOCKET");

    return path && *path ? path : DEFAULT_SOCKET;
}

struct profd *profd_new(const char *socket_path, double timeout_s) {
    const char *path = socket_path ? socket_path : default_socket();
    size_t path_size = strlen(path) + 1;
    struct profd *profd = calloc(1, sizeof *profd + path_size);

    if (!profd)
        return NULL;
    memcpy(profd->path, path, path_size);
    profd->connection = CONNECTION_CLOSED(profd->path);

    if (profd_set_timeout(profd, timeout_s) == 0)
        return profd;
    free(profd);
    errno = EINVAL;
    return NULL;
}

void profd_free(struct profd *profd) {
    if (profd)
        connection_close(&profd->connection);
    free(profd);
}

static int conclude(struct profd *profd, int r) {
    if (r == 0)
        profd->error.message[0] = '\0';
    return r;
}

int profd_set_timeout(struct profd *profd, double timeout_s) {
    if (!known(timeout_s) || timeout_s <= 0)
        return error_set(&profd->error, -EINVAL, "timeout_s must be above 0");
    profd->timeout_s = timeout_s;
    return conclude(profd, 0);
}

const char *profd_error(const struct profd *profd) {
    return profd->error.message;
}

const char *profd_version(void) {
    return PROFD_VERSION;
}

static int call(struct profd *profd, const char *method, json_t *params, json_t **ret) {
    double deadline_s = system_uptime_s() + profd->timeout_s;

    return conclude(
        profd, connection_call(&profd->connection, method, params, deadline_s, ret, &profd->error));
}

/* Writes a result that may have failed for want of memory to the caller's `ret`, of any type. */
#define HAND_OVER(profd, result, ret)                                                              \
    __extension__({                                                                                \
        __typeof__(*(ret)) made_ = (result);                                                       \
        made_ ? (*(ret) = made_, 0) : out_of_memory(&(profd)->error);                              \
    })

int profd_query(struct profd *profd, const struct profd_question *question,
                struct profd_prediction **ret) {
    json_auto_t *params = json_object();
    json_auto_t *result = NULL;

    int r = request_add_question(params, question, &profd->error);
    if (r == 0)
        r = call(profd, "query", params, &result);
    return r < 0 || !ret ? r : HAND_OVER(profd, answer_prediction(result), ret);
}

/* Several requests within one timeout. */
struct long_call {
    struct connection *connection;
    double deadline_s;
};

static int send_columns(void *context, json_t *params, json_t **ret, struct error *error) {
    const struct long_call *whole = context;

    return connection_call(whole->connection, "query.many", params, whole->deadline_s, ret, error);
}

int profd_query_many(struct profd *profd, const struct profd_question *questions,
                     size_t n_questions, const char *const *members,
                     struct profd_predictions **ret) {
    struct long_call whole = {&profd->connection, system_uptime_s() + profd->timeout_s};
    json_auto_t *asked = NULL;
    json_auto_t *names = NULL;
    json_auto_t *answers = NULL;

    int r = request_list_questions(questions, n_questions, &asked, &profd->error);
    if (r == 0 && members)
        r = request_list_members(members, &names, &profd->error);
    if (r == 0)
        r = conclude(profd,
                     columns_query(asked, names, send_columns, &whole, &answers, &profd->error));
    return r < 0 || !ret ? r : HAND_OVER(profd, answer_predictions(answers), ret);
}

int profd_rank(struct profd *profd, const struct profd_question *question,
               const struct profd_rank_options *options, struct profd_ranking **ret) {
    json_auto_t *params = json_object();
    json_auto_t *result = NULL;

    int r = request_add_question(params, question, &profd->error);
    if (r == 0 && options)
        r = request_add_rank_options(params, options, &profd->error);
    if (r == 0)
        r = call(profd, "rank", params, &result);
    return r < 0 || !ret ? r : HAND_OVER(profd, answer_ranking(result), ret);
}

int profd_observe(struct profd *profd, const struct profd_run *run, struct profd_receipt **ret) {
    json_auto_t *params = json_object();
    json_auto_t *result = NULL;

    int r = request_add_run(params, run, &profd->error);
    if (r == 0)
        r = call(profd, "observe", params, &result);
    if (r < 0 || !ret)
        return r;

    /* An id of our own making can have met only our own first try. */
    if (!run->id)
        json_object_del(result, "duplicate");
    return HAND_OVER(profd, answer_receipt(result), ret);
}

int profd_call(struct profd *profd, const char *method, const char *params, char **ret) {
    json_auto_t *object = NULL;
    json_auto_t *result = NULL;

    if (!method)
        return error_set(&profd->error, -EINVAL, "a method is needed");
    /* The daemon would take the next request for a trace. */
    if (strcmp(method, "trace.stream") == 0)
        return error_set(&profd->error, -EINVAL, "trace.stream needs a socket of its own");

    int r = params ? json_text_read_object(params, strlen(params), &object, &profd->error) : 0;
    if (r < 0)
        return error_prefix(&profd->error, r, "params: ");

    r = call(profd, method, object, &result);
    return r < 0 || !ret ? r : HAND_OVER(profd, answer_text(result), ret);
}
