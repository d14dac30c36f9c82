/* Many queries through `query.many`, which takes and gives an array for each field. */
#pragma once

#include <jansson.h>

#include "common/base/error.h"

/* Sends a `query.many` with those parameters. */
typedef int (*columns_sender)(void *context, json_t *params, json_t **ret, struct error *error);

/* `questions` is an array of a query's parameters, and `ret` gets one of its results. It takes as
 * many requests as the protocol's limits call for. `members` is borrowed, and may be NULL. */
int columns_query(const json_t *questions, json_t *members, columns_sender send, void *context,
                  json_t **ret, struct error *error);
