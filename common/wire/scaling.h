/* The parameters and the result of `scale`. */
#pragma once

#include "common/model/scale.h"
#include "common/wire/records.h"

/* It has these, a query's and the request's. */
extern const struct field scale_own_fields[];

struct scale_query {
    struct query query;
    struct scale_goals goals;
};

int scale_query_decode(json_t *json, const struct fleet *fleet, struct scale_query *asked,
                       struct error *error);

/* The scaling must be finished. */
void scaling_encode(struct writer *writer, const struct query *query,
                    const struct scaling *scaling);
