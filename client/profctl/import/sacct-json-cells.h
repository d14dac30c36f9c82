/* A job or a step of sacct's JSON, of any release since 22.05, as the cells of its text output. */
#pragma once

#include "client/profctl/import/sacct-columns.h"
#include "common/base/buffer.h"
#include "common/wire/json.h"

/* Whether a job's cells take anything from that member. */
bool sacct_json_uses(const char *key);

/* These append a row to `packed`, which is far smaller than the JSON. A step's id is only what
 * follows the dot. */
void sacct_json_pack_job(const json_t *job, struct buffer *packed);
void sacct_json_pack_step(const json_t *step, struct buffer *packed);

/* Points the row into what was packed, and returns where the next starts. */
const char *sacct_json_unpack(const char *packed, struct sacct_row *row);
