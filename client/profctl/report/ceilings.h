/* The most time and memory that each partition has given a job. A history does not have the site's
 * rules, so a request above this may be refused. All zeros is empty. */
#pragma once

#include "client/profctl/import/backlog.h"
#include "common/base/index.h"
#include "common/records/run.h"

struct ceilings {
    struct index partitions;
};

void ceilings_done(struct ceilings *ceilings);

void ceilings_learn(struct ceilings *ceilings, const struct backlog *runs);

/* "" stands for the jobs that name no partition. UNKNOWN if too few users have tried it. */
double ceiling_of(const struct ceilings *ceilings, const char *partition, enum quantity quantity);
