#include "client/relay/store.h"

#include <stdlib.h>

#include "client/relay/broker.h"
#include "client/relay/poll-set.h"
#include "common/base/alloc.h"

/* Writes wait for a backup or a rebuild. Giving up on one costs only a new connection. */
#define PATIENCE_S 60

/* `page` is left with the last answer. */
static int load_lineage(struct store *store, json_t **page, struct error *error) {
    do {
        json_t *params = json_pack("{sbsO?}", "own", true, "after", json_member(*page, "next"));
        json_t *item;
        size_t i;

        json_decref(TAKE(*page));
        int r = store_call(store, "relay.get", params, page, error);
        if (r < 0)
            return r;
        json_array_foreach (json_object_get(*page, "origins"), i, item)
            lineage_add(&store->lineage, json_word(item, "origin"));
    } while (json_member(*page, "next"));
    return 0;
}

/* A store that has lost its last events has given their numbers to others, which are not out yet.
 */
static void load_position(struct store *store, const json_t *json) {
    const char *origin = json_text(json, "origin");

    store->position = position_decode(json, store->version);
    if (strcmp(lineage_at(&store->lineage, store->position.published_seq)->name,
               origin ? origin : store->name) != 0)
        store->position.published_seq = 0;
}

int store_open(struct store *store, const char *socket, struct error *error) {
    json_auto_t *status = NULL;
    json_auto_t *relay = NULL;

    int r = channel_open(&store->channel, socket, PATIENCE_S, error);
    if (r == 0)
        r = channel_open(&store->watch, socket, PATIENCE_S, error);
    if (r == 0)
        r = store_call(store, "status", json_object(), &status, error);
    if (r == 0)
        r = load_lineage(store, &relay, error);
    if (r < 0)
        return r;
    if (!broker_takes_name(json_word(relay, "store")) || store->lineage.count == 0)
        return error_set(error, -EPROTO, "profd's store has no name that fits a subject");

    store->name = xstrdup(json_word(relay, "store"));
    store->version = xstrdup(json_word(status, "version"));
    load_position(store, json_member(relay, "position"));
    return 0;
}

void store_close(struct store *store) {
    channel_close(&store->channel);
    channel_close(&store->watch);
    lineage_done(&store->lineage);
    free(store->name);
    free(store->version);
    *store = STORE_CLOSED;
}

json_t *store_encode_position(const struct store *store) {
    json_t *json = position_encode(&store->position, store->version);

    json_put_text(json, "origin", lineage_at(&store->lineage, store->position.published_seq)->name);
    return json;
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
