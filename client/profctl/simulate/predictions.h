/* profd's part in a replay: it is asked when a job is submitted, and told when the job ends in the
 * replay, whenever that was in the log. */
#pragma once

#include "client/profctl/queue/length.h"
#include "client/profctl/simulate/workload.h"
#include "common/model/model.h"

struct issued_answer {
    struct length length;
    double memory_bound_bytes;
};

/* All zeros is unused. */
struct predictions {
    const struct workload *workload;
    struct model model;
    struct issued_answer *answers; /* by place in the workload */
};

void predictions_init(struct predictions *predictions, const struct workload *workload);
void predictions_done(struct predictions *predictions);

void predictions_ask(struct predictions *predictions, size_t place);
void predictions_learn(struct predictions *predictions, size_t place, double now);
