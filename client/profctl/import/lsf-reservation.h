/* What an LSF job reserved, from a requirement such as "rusage[mem=4000.00,ngpus_physical=2.00]".
 */
#pragma once

#include "client/profctl/import/placement.h"
#include "common/base/error.h"

enum lsf_scope {
    LSF_SCOPE_UNSTATED,
    LSF_PER_HOST,
    LSF_PER_TASK,
    LSF_PER_JOB,
};

/* An amount, or how a site means one. All zeros states neither unit nor scope. */
struct lsf_manner {
    double unit_bytes;
    enum lsf_scope scope;
};

struct lsf_amount {
    double number; /* UNKNOWN if there is none */
    struct lsf_manner manner;
};

/* Reads such as "GB", "MB/task" or "/job". */
int lsf_manner_parse(const char *text, struct lsf_manner *ret, struct error *error);

/* The first amount of a resource, whose name may end in * for any ending. */
struct lsf_amount lsf_reserved(const char *requirement, const char *resource);

/* These take an amount without a scope to be for each host. */
double lsf_amount_in_all(struct lsf_amount amount, const struct placement *slots);
double lsf_amount_on_fullest_host(struct lsf_amount amount, const struct placement *slots);
