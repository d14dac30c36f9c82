/* Limits in the terms of the programs that submit jobs. Whatever a name holds stays text. */
#pragma once

#include "common/base/buffer.h"
#include "common/wire/json.h"

struct advice_format {
    const char *name;
    bool is_for_workflow; /* which knows its steps without a user's name, and varies their cores */

    /* Why it cannot have a step of that name, or NULL. The member may be NULL too. */
    const char *(*refusal)(const char *name);

    /* Each item of the array has a `name`, and `limit_s` or `limit_bytes` or both. */
    void (*write)(const json_t *tasks, struct buffer *out);
};

#define N_ADVICE_FORMATS 4

/* The first is the default. */
extern const struct advice_format advice_formats[N_ADVICE_FORMATS];
