/* Which rule wrote a benchmark file, as the logs of its workflow tell. */
#pragma once

#include <jansson.h>

/* Looks in .snakemake/log of each directory above the file, and gives NULL if none names it.
 * `known` starts as an empty object. It keeps what the logs said, and owns the result. */
const char *snakemake_logs_find_rule(json_t *known, const char *benchmark);
