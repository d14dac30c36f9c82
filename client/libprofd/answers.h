/* The daemon's results as what a caller gets, for profd_result_free(). NULL means no memory.
 *
 * Members that this release does not know are passed over, and those that are missing are unknown,
 * so the daemon may be of any release. */
#pragma once

#include <jansson.h>

#include "client/libprofd/profd.h"

struct profd_prediction *answer_prediction(json_t *json);
struct profd_predictions *answer_predictions(json_t *answers); /* an array */
struct profd_ranking *answer_ranking(json_t *json);
struct profd_receipt *answer_receipt(json_t *json);
char *answer_text(const json_t *json);
