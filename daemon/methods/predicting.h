/* From a decoded query to its prediction, for `query`, `explain` and `query.many`. */
#pragma once

#include "common/model/rank.h"
#include "daemon/methods/method.h"

/* A query about a partition can take several turns. `worst` starts as all zeros and keeps its
 * progress. The answer borrows from it, and worst_case_done() is due after that. */
int request_predict(struct request *request, struct query *query, struct worst_case *worst,
                    struct prediction *prediction, struct phase_cost phases[static LIMIT_PHASES]);
