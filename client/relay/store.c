#include "client/relay/store.h"

#include <stdlib.h>

#include "client/relay/broker.h"
#include "client/relay/poll-set.h"
#include "common/base/alloc.h"

/* Writes wait for a backup or a rebuild. Giving up on one costs only a new connection. */
#define PATIENCE_S 60

int store_open(struct store *store, const char *socket, struct error *error) {
    json_auto_t *status = NULL;
    json_auto_t *relay = NULL;

    int r = channel_open(&store->channel, socket, PATIENCE_S, error);
    if (r == 0)
        r = channel_open(&store->watch, socket, PATIENCE_S, error);
    if (r == 0)
        r = store_call(store, "status", json_object(), &status, error);
    if (r == 0)
        r = store_call(store, "relay.get", json_pack("{si}", "limit", 1), &relay, error);
    if (r < 0)
        return r;
    if (!broker_takes_name(json_word(relay, "origin")))
        return error_set(error, -EPROTO, "profd's origin cannot be part of a subject");

    store->origin = xstrdup(json_word(relay, "origin"));
    store->version = xstrdup(json_word(status, "version"));
    store->position = position_decode(json_member(relay, "position"), store->version);
    return 0;
}

void store_close(struct store *store) {
    channel_close(&store->channel);
    channel_close(&store->watch);
    free(store->origin);
    free(store->version);
    *store = STORE_CLOSED;
}

int store_call(struct store *store, const char *method, json_t *params, json_t **ret,
               struct error *error) {
    channel_request(&store->channel, method, must(params));
    json_decref(params);

    int r = channel_result(&store->channel, ret, error);
    if (r < 0 && r != -ENOTCONN)
        return error_prefix(error, r, "profd refused %s: ", method);
    return r;
}

int store_check_connection(const struct store *store, struct error *error) {
    if (store->channel.fd >= 0 && store->watch.fd >= 0 && !input_is_ready(store->channel.fd))
        return 0;
    return error_set(error, -ENOTCONN, "lost the connection to profd at %s", store->channel.path);
}
