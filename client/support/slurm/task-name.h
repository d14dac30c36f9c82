/* The task that a Slurm job belongs to.
 *
 * The submit hook follows the same rules, and these names are in users' stores, so they must not
 * change. tests/data/slurm-names.jsonl holds both to them. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

#define DEFAULT_TEMPLATE "{user}/{rule}"

/* Slurm's database cuts a name at 255 bytes, and the hook sees all of it. */
#define MAX_LABEL_BYTES 200

enum job_label {
    LABEL_USER,
    LABEL_NAME,
    LABEL_COMMENT,
    LABEL_ACCOUNT,
    LABEL_PARTITION,
    LABEL_RULE, /* by job_rule() */
    N_JOB_LABELS,
};

int template_check(const char *pattern, struct error *error);

/* Whether the template has that field, or {stem} for the name. */
bool template_uses(const char *pattern, enum job_label label);

/* The job's Snakemake rule or Nextflow process, or else its name. Free it. */
char *job_rule(const char *name, const char *comment);

/* The template must have been checked. No label may be NULL. Free the result. */
char *template_fill(const char *pattern, const char *const labels[static N_JOB_LABELS]);
