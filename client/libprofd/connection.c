#include "client/libprofd/connection.h"

#include "client/libprofd/json-text.h"
#include "client/libprofd/result.h"
#include "common/wire/rpc.h"

/* A longer request is written twice, the first time to learn its length. */
#define USUAL_REQUEST_BYTES 2048

void connection_close(struct connection *connection) {
    transport_close(&connection->transport);
    connection->requests = connection->replies = 0;
}

static int close_on_failure(struct connection *connection, int r) {
    if (r < 0)
        connection_close(connection);
    return r;
}

int connection_ensure(struct connection *connection, double deadline_s, struct error *error) {
    if (connection->replies == connection->requests &&
        transport_is_reusable(&connection->transport))
        return 0;

    connection_close(connection);
    return close_on_failure(connection, transport_open(&connection->transport, deadline_s, error));
}

static int queue_line(struct transport *transport, const json_t *json, struct error *error) {
    size_t room = 0, length = USUAL_REQUEST_BYTES;
    char *line = NULL;

    while (length > room) {
        room = length;
        line = transport_reserve(transport, room + 1);
        length = line ? json_text_write(json, line, room) : 0;
    }
    if (length == 0)
        return out_of_memory(error);

    line[length] = '\n';
    transport_commit(transport, length + 1);
    return 0;
}

int connection_request(struct connection *connection, const char *method, json_t *params,
                       struct error *error) {
    json_auto_t *request = json_pack("{sssI}", "jsonrpc", "2.0", "id", ++connection->requests);

    int r = json_text_set_string(request, "method", method, error);
    if (r == 0 && params && json_object_set(request, "params", params) < 0)
        r = out_of_memory(error);
    if (r == 0)
        r = queue_line(&connection->transport, request, error);
    return close_on_failure(connection, r);
}

int connection_request_text(struct connection *connection, const char *method, struct span params,
                            struct error *error) {
    size_t room = USUAL_REQUEST_BYTES + strlen(method) + params.length;
    char *line = transport_reserve(&connection->transport, room);

    if (!line)
        return close_on_failure(connection, out_of_memory(error));

    int length = snprintf(line, room,
                          "{\"jsonrpc\":\"2.0\",\"id\":%" JSON_INTEGER_FORMAT
                          ",\"method\":\"%s\",\"params\":%.*s}\n",
                          ++connection->requests, method, (int)params.length, params.bytes);
    transport_commit(&connection->transport, (size_t)length);
    return 0;
}

int connection_refusal(const json_t *message, struct error *error) {
    const json_t *refusal = json_object_get(message, "error");
    const char *text = json_string_value(json_object_get(refusal, "message"));

    if (!refusal || json_is_null(refusal))
        return 0;

    int code = rpc_code_to_errno((int)json_integer_value(json_object_get(refusal, "code")));
    return error_set(error, code, "%s", text ? text : "refused");
}

static int read_message(struct transport *transport, double deadline_s, json_t **ret,
                        struct error *error) {
    struct span line;

    int r = transport_read_line(transport, deadline_s, &line, error);
    if (r < 0)
        return r;
    r = json_text_read_object(line.bytes, line.length, ret, error);
    return r == -EINVAL ? transport_not_profd(transport, error) : r;
}

/* `id` is 0 for a notification. */
static bool is_awaited(const json_t *message, json_int_t id, const char *key) {
    const json_t *its_id = json_object_get(message, "id");

    /* A line that the daemon could not read, such as an overlong one, is refused without its id. */
    if (json_is_object(json_object_get(message, "error")))
        return json_is_null(its_id) || json_integer_value(its_id) == id;
    return json_integer_value(its_id) == id && json_is_object(json_object_get(message, key));
}

static int receive(struct connection *connection, json_int_t id, const char *key, double deadline_s,
                   json_t **ret, struct error *error) {
    json_auto_t *message = NULL;

    int r = read_message(&connection->transport, deadline_s, &message, error);
    if (r == 0 && !is_awaited(message, id, key))
        r = transport_not_profd(&connection->transport, error);
    if (close_on_failure(connection, r) < 0)
        return r;

    r = connection_refusal(message, error);
    if (r == 0)
        *ret = json_incref(json_object_get(message, key));
    return r;
}

int connection_result(struct connection *connection, double deadline_s, json_t **ret,
                      struct error *error) {
    return receive(connection, ++connection->replies, "result", deadline_s, ret, error);
}

static bool is_harmless_twice(const char *method, const json_t *params) {
    if (strcmp(method, "observe") == 0)
        return json_is_string(json_object_get(params, "id"));
    return strcmp(method, "query") == 0 || strcmp(method, "query.many") == 0 ||
           strcmp(method, "rank") == 0;
}

static int exchange(struct connection *connection, const char *method, json_t *params,
                    double deadline_s, json_t **ret, struct error *error) {
    int r = connection_request(connection, method, params, error);
    return r < 0 ? r : connection_result(connection, deadline_s, ret, error);
}

int connection_call(struct connection *connection, const char *method, json_t *params,
                    double deadline_s, json_t **ret, struct error *error) {
    struct error ignored;

    int r = connection_ensure(connection, deadline_s, error);
    if (r == 0)
        r = exchange(connection, method, params, deadline_s, ret, error);

    /* If there is no second try the first failure stands: -ENOTCONN would say that nothing left. */
    if (r == -ECONNRESET && is_harmless_twice(method, params) &&
        connection_ensure(connection, deadline_s, &ignored) == 0)
        r = exchange(connection, method, params, deadline_s, ret, error);
    return r;
}

int connection_stream(struct connection *connection, const void *bytes, size_t length,
                      double deadline_s, struct error *error) {
    struct transport *transport = &connection->transport;
    char *room = transport_reserve(transport, length);

    if (!room)
        return close_on_failure(connection, out_of_memory(error));
    memcpy(room, bytes, length);
    transport_commit(transport, length);
    return close_on_failure(connection, transport_flush(transport, deadline_s, error));
}

int connection_end_stream(struct connection *connection, double deadline_s, json_t **ret,
                          struct error *error) {
    transport_end_sending(&connection->transport);

    int r = receive(connection, 0, "params", deadline_s, ret, error);
    connection_close(connection);
    return r;
}
