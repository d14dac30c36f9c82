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
    json_t *choose;
    double limit;
};

int rank_query_decode(json_t *json, struct rank_query *asked, struct error *error);

/* Refuses the figures that would tie a question to one width. */
int question_check_open_width(const struct question *question, struct error *error);

/* NULL for NOT_EXCLUDED. */
const char *exclusion_name(enum exclusion exclusion);

/* The members that a chosen width or clock adds to its prediction. */
void choice_encode(struct writer *writer, const struct candidate *candidate);

/* Writes one more piece of a finished ranking. `position` starts at 0. Returns false at the end. */
bool ranking_encode_next(struct writer *writer, const struct rank_query *asked,
                         const struct ranking *ranking, size_t *position);
