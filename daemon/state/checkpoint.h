/* A checkpoint is the state after the events that a retention has removed. It stands in their place
 * as events of its own, in parts that fit a request, so backups and exports need not know of it. */
#pragma once

#include "common/base/buffer.h"
#include "common/wire/json.h"

#define CHECKPOINT_PART_BYTES ((size_t)1 << 18)

struct checkpoint {
    struct buffer state;
    json_t *covers; /* the latest seq of each origin */
};

void checkpoint_done(struct checkpoint *checkpoint);

struct checkpoint_part {
    double number, parts; /* from 1 */
    json_t *covers;       /* borrowed from the body */
    struct buffer bytes;
};

/* The part must be zeroed, and its bytes freed whatever the result. */
int checkpoint_part_decode(json_t *body, struct checkpoint_part *part, struct error *error);

size_t checkpoint_count_parts(const struct checkpoint *checkpoint);
void checkpoint_part_encode(struct buffer *body, const struct checkpoint *checkpoint,
                            size_t number);
