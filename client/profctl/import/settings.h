/* The options that say how to read files of runs and nodes. */
#pragma once

#include "client/profctl/import/inputs.h"
#include "client/profctl/import/lsf-reservation.h"
#include "client/profctl/import/mapping.h"

extern const struct field import_options[];

#define TEMPLATE_HELP                                                                              \
    "  --template TEXT         names a job's task from {user}, {rule}, {name}, {stem},\n"          \
    "                          {comment}, {account} and {partition} (the site's, else "            \
    "{user}/{rule})\n"

#define IMPORT_HELP                                                                                \
    "  --map FIELD=COLUMN,...  where a table keeps a field: task=app,duration_s=elapsed:ms.\n"     \
    "                          :UNIT is that of plain numbers, and A+B joins names. FIELD may\n"   \
    "                          also be started_at or cpu_percent\n"                                \
    "  --set FIELD=VALUE       a value for the rows that have none, such as node=n01\n"            \
    "  --without FIELD,...     leave these fields out\n"                                           \
    "  --decimal point|comma   how to read 1,234 and 1.234 where the file does not show it\n"      \
    "  --dates dmy|mdy|unix    the same for 01/02/2026, and for times that are small numbers\n"    \
    "  --swf-failures learn|ignore  whether a log's failed and cancelled jobs teach "              \
    "(learn)\n" TEMPLATE_HELP                                                                      \
    "  --cluster NAME          the cluster of sacct's jobs, where no column says\n"                \
    "  --lsf-memory UNIT/SCOPE  what a plain rusage[mem=N] means, such as GB/task (MB/host)\n"

struct import_settings {
    struct inputs inputs;
    struct spelling spelling;
    struct mapping mapping;
    bool ignores_swf_failures;
    struct lsf_manner lsf_memory;
    const char *task_template, *cluster; /* borrowed from the options; NULL if not given */
    double first_gpu_start; /* of the earliest job that sync has seen with GPUs, if above 0 */
    json_t *snakemake_logs; /* what they have said, so that many benchmarks take one reading */
};

/* The settings must be zeroed; import_settings_done() is due whatever the result. */
int import_settings_parse(struct import_settings *settings, struct invocation *invocation);
void import_settings_done(struct import_settings *settings);
