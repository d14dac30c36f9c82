/* A run's id. It is made before the command starts, so that the trace and every retry share it. */
#pragma once

#include "common/base/hash.h"
#include "common/wire/json.h"

/* Text that no other call gives, on any host. */
void identity_make_token(char token[static HASH_HEX_SIZE]);

/* Gives a run an id, unless it has one. In a Slurm job the task's first run that is meant for
 * this socket gets the job's id, and the others one that starts with it. */
void identity_fill_json(json_t *record, const char *socket);
