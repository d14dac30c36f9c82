/* The parameters of `query.many`: each of a query's is one value, or an array with one for each
 * job. */
#pragma once

#include "common/wire/answers.h"

#define MAX_QUERY_COLUMNS 32

/* It borrows from the JSON. */
struct query_columns {
    size_t n_jobs;
    struct query shared; /* with the values that stand for all jobs */

    size_t n_columns;
    struct query_column {
        const struct field *field;
        size_t offset; /* in a query */
        const json_t *entries;
    } columns[MAX_QUERY_COLUMNS];

    bool wants[N_ANSWER_MEMBERS];
    bool wants_errors;
};

int query_columns_decode(json_t *json, const struct fleet *fleet, struct query_columns *columns,
                         struct error *error);

/* One job's query, as query_decode() would give it. */
int query_columns_get(const struct query_columns *columns, size_t job, const struct fleet *fleet,
                      struct query *query, struct error *error);
