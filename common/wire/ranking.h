/* The parameters and the result of `rank`. */
#pragma once

#include "common/model/rank.h"
#include "common/wire/records.h"

/* A ranking has these, a query's and the shape's. */
extern const struct field rank_own_fields[];

struct rank_query {
    struct query query;
    struct rank_criteria criteria;
    const char *nodes, *by;
    double limit;
};

int rank_query_decode(json_t *json, struct rank_query *asked, struct error *error);

/* Writes one more piece of a finished ranking. `position` starts at 0. Returns false at the end. */
bool ranking_encode_next(struct writer *writer, const struct rank_query *asked,
                         const struct ranking *ranking, size_t *position);
