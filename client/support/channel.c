#include "client/support/channel.h"

#include "common/base/alloc.h"
#include "common/base/system.h"

static double next_deadline_s(struct channel *channel) {
    double left_s = channel->timeout_s - channel->connecting_s;

    channel->connecting_s = 0;
    return system_uptime_s() + left_s;
}

static int conclude(struct channel *channel, int r, struct error *error) {
    channel->fd = channel->connection.transport.fd;
    if (r == -ETIMEDOUT)
        return error_set(error, -ENOTCONN, "profd at %s did not answer within %g s", channel->path,
                         channel->timeout_s);
    return r == -ECONNRESET || r == -EPROTO ? -ENOTCONN : r;
}

int channel_open(struct channel *channel, const char *path, double timeout_s, struct error *error) {
    double start_s = system_uptime_s();

    *channel = (struct channel){-1, path, timeout_s, .connection = CONNECTION_CLOSED(path)};
    int r = connection_ensure(&channel->connection, start_s + timeout_s, error);
    channel->connecting_s = system_uptime_s() - start_s;
    return conclude(channel, r, error);
}

void channel_close(struct channel *channel) {
    connection_close(&channel->connection);
    *channel = CHANNEL_CLOSED;
}

int channel_call(struct channel *channel, const char *method, json_t *params, json_t **ret,
                 struct error *error) {
    int r =
        connection_call(&channel->connection, method, params, next_deadline_s(channel), ret, error);
    return conclude(channel, r, error);
}

void channel_request(struct channel *channel, const char *method, json_t *params) {
    struct error error;

    /* With a method of our own, only memory can fail. */
    must(connection_request(&channel->connection, method, params, &error) == 0 ? channel : NULL);
}

void channel_request_text(struct channel *channel, const char *method, struct span params) {
    struct error error;

    must(connection_request_text(&channel->connection, method, params, &error) == 0 ? channel
                                                                                    : NULL);
}

void channel_push(struct channel *channel) {
    transport_push(&channel->connection.transport);
}

int channel_result(struct channel *channel, json_t **ret, struct error *error) {
    int r = connection_result(&channel->connection, next_deadline_s(channel), ret, error);
    return conclude(channel, r, error);
}

int channel_stream(struct channel *channel, const void *bytes, size_t length, struct error *error) {
    int r = connection_stream(&channel->connection, bytes, length, next_deadline_s(channel), error);
    return conclude(channel, r, error);
}

int channel_end_stream(struct channel *channel, json_t **ret, struct error *error) {
    int r = connection_end_stream(&channel->connection, next_deadline_s(channel), ret, error);
    return conclude(channel, r, error);
}

int channel_refusal(const json_t *message, struct error *error) {
    return connection_refusal(message, error);
}
