#include "daemon/rewrite/checkpoint.h"

#include "common/base/alloc.h"
#include "common/base/hex.h"
#include "daemon/rewrite/checkpoint-conversion.h"
#include "daemon/rewrite/erasure.h"

void checkpoint_done(struct checkpoint *checkpoint) {
    buffer_done(&checkpoint->bytes);
    *checkpoint = (struct checkpoint){0};
}

static void name_origin(const struct log_event *event, json_t *covers,
                        char origin[static ID_HASH_SIZE]) {
    CLEANUP(freep) char *text = json_dumps(covers, JSON_SORT_KEYS);
    struct hash hash = HASH_INIT;

    hash_add_string(&hash, event->origin);
    hash_add_string(&hash, text ? text : "");
    id_hash_encode(hash_fold(hash), origin);
}

int checkpoint_gather(struct checkpoint *checkpoint, const struct log_event *event, json_t *body,
                      struct error *error) {
    double part = json_figure(body, "part"), parts = json_figure(body, "parts");
    char origin[ID_HASH_SIZE], sum[HASH_HEX_SIZE];
    struct hash hash = HASH_INIT;

    if (json_figure(body, "layout") != CHECKPOINT_LAYOUT)
        return error_set(error, -EINVAL, "no release of profd has written such a checkpoint");

    name_origin(event, json_member(body, "covers"), origin);
    if (part == 1) {
        checkpoint_done(checkpoint);
        *checkpoint = (struct checkpoint){.parts = parts, .at = event->at};
        memcpy(checkpoint->origin, origin, sizeof origin);
    }
    if (part != checkpoint->parts_gathered + 1 || strcmp(origin, checkpoint->origin) != 0)
        return error_set(error, -ESRCH, "part %.0f of the checkpoint is out of turn", part);

    hash_add_string(&hash, json_word(body, "hex"));
    hash_to_hex(hash, sum);
    if (strcmp(sum, json_word(body, "sum")) != 0 || !(part <= parts) ||
        !hex_decode(&checkpoint->bytes, json_word(body, "hex")) || checkpoint->bytes.length == 0) {
        checkpoint_done(checkpoint);
        return error_set(error, -EINVAL, "part %.0f of the checkpoint is damaged", part);
    }
    checkpoint->parts_gathered++;
    return 0;
}

bool checkpoint_is_known(const struct log_event *event, json_t *body,
                         const struct log_state *state) {
    json_t *covers = json_member(body, "covers"), *latest;
    char converted[ID_HASH_SIZE];
    const char *name;

    name_origin(event, covers, converted);
    if (origins_find(&state->origins, converted))
        return true;

    json_object_foreach (covers, name, latest)
        if (!origin_has(origins_find(&state->origins, name),
                        (struct range){1, json_integer_value(latest)}))
            return false;
    return json_is_object(covers);
}

int checkpoint_import(const struct checkpoint *checkpoint, struct store *store,
                      struct error *error) {
    CLEANUP(conversion_done)
    struct conversion conversion = {.checkpoint = checkpoint, .store = store, .error = error};
    struct erasure_result ignored;

    int r = conversion_run(&conversion);
    if (r < 0 || conversion.cutoffs.erased.count == 0)
        return r;
    return erasure_rewrite_store(store, &conversion.cutoffs.erased, &ignored, error);
}
