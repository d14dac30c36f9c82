/* What the submit hook left in a job's admin comment: "profd:bound=900,conf=0.95,script=9f3c". */
#pragma once

#include "client/support/slurm/task-name.h"

#define MAX_SCRIPT_HASH_DIGITS 64

/* What is absent or impossible is UNKNOWN or empty, since others write to that comment too. */
struct annotation {
    double time_s, bound_s, bound_bytes, confidence, requested_s, gpus;
    char script_hash[MAX_SCRIPT_HASH_DIGITS + 1];
    char rule[MAX_LABEL_BYTES + 1]; /* Snakemake's, as in the job's comment; may be empty */
};

struct annotation annotation_parse(const char *admin_comment);
