#include "daemon/state/checkpoint.h"

#include "common/base/hash.h"
#include "common/base/hex.h"
#include "common/model/snapshot.h"
#include "common/wire/field.h"

void checkpoint_done(struct checkpoint *checkpoint) {
    buffer_done(&checkpoint->state);
    json_decref(checkpoint->covers);
}

static void sum_up(const char *hex, char sum[static HASH_HEX_SIZE]) {
    struct hash hash = HASH_INIT;

    hash_add_string(&hash, hex);
    hash_to_hex(hash, sum);
}

int checkpoint_part_decode(json_t *body, struct checkpoint_part *part, struct error *error) {
    struct record {
        double layout, part, parts;
        const char *hex, *sum;
        json_t *covers;
    } record = {.hex = "", .sum = ""};
    static const struct field fields[] = {
        {"layout", offsetof(struct record, layout), UNIT_COUNT, 1, INT32_MAX},
        {"part", offsetof(struct record, part), UNIT_COUNT, 1, INT32_MAX},
        {"parts", offsetof(struct record, parts), UNIT_COUNT, 1, INT32_MAX},
        {"covers", offsetof(struct record, covers), UNIT_JSON},
        {"hex", offsetof(struct record, hex), UNIT_TEXT},
        {"sum", offsetof(struct record, sum), UNIT_TEXT},
        {0},
    };
    char sum[HASH_HEX_SIZE];

    if (json_figure(body, "layout") > 3)
        return error_set(error, -EINVAL, "the checkpoint is from a newer release; upgrade profd");

    int r = FIELDS_DECODE(body, error, {fields, &record});
    if (r < 0)
        return r;

    sum_up(record.hex, sum);
    if (strcmp(sum, record.sum) != 0 || !hex_decode(&part->bytes, record.hex) ||
        part->bytes.length == 0 || !json_is_object(record.covers) || record.part < 1 ||
        record.part > record.parts)
        return error_set(error, -EINVAL, "part %.0f of the checkpoint is damaged", record.part);
    part->number = record.part;
    part->parts = record.parts;
    part->covers = record.covers;
    return 0;
}

size_t checkpoint_count_parts(const struct checkpoint *checkpoint) {
    return (checkpoint->state.length + CHECKPOINT_PART_BYTES - 1) / CHECKPOINT_PART_BYTES;
}

void checkpoint_part_encode(struct buffer *body, const struct checkpoint *checkpoint,
                            size_t number) {
    const struct buffer *state = &checkpoint->state;
    CLEANUP(buffer_done) struct buffer hex = {0};
    size_t start = (number - 1) * CHECKPOINT_PART_BYTES;
    struct writer writer = {body};
    char sum[HASH_HEX_SIZE];

    hex_encode(&hex, state->data + start, min_size(CHECKPOINT_PART_BYTES, state->length - start));
    sum_up(buffer_string(&hex), sum);

    writer_begin_object(&writer, NULL);
    writer_number(&writer, "layout", 3);
    writer_number(&writer, "part", (double)number);
    writer_number(&writer, "parts", (double)checkpoint_count_parts(checkpoint));
    writer_json(&writer, "covers", checkpoint->covers);
    writer_string(&writer, "sum", sum);
    writer_string(&writer, "hex", hex.data);
    writer_end_object(&writer);
}
