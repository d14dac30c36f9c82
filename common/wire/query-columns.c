#include "common/wire/query-columns.h"

#include <assert.h>

/* What a query has no column for. */
struct options {
    json_t *members;
    bool phases;
};

static const struct field option_fields[] = {
    {"members", offsetof(struct options, members), UNIT_NAMES, 0, 2 * N_ANSWER_MEMBERS},
    {"phases", offsetof(struct options, phases), UNIT_FLAG},
    {0},
};

static int choose_members(struct query_columns *columns, const struct options *options,
                          struct error *error) {
    for (enum answer_member member = 0; member < N_ANSWER_MEMBERS; member++)
        columns->wants[member] = member == ANSWER_phases ? options->phases : !options->members;

    for (size_t i = 0; i < json_array_size(options->members); i++) {
        const char *name = json_string_value(json_array_get(options->members, i));

        if (strcmp(name, "error") == 0) {
            columns->wants_errors = true;
            continue;
        }

        int member = field_choose("members", name, answer_member_names, N_ANSWER_MEMBERS, error);
        if (member < 0)
            return member;
        columns->wants[member] = true;
    }
    return 0;
}

static enum prediction_parts parts_needed(const bool wants[static N_ANSWER_MEMBERS]) {
#define PARTS_OF(name, parts, ...) | (wants[ANSWER_##name] ? (parts) : PARTS_NONE)

    return PARTS_NONE ANSWER_MEMBERS(PARTS_OF);
}

static struct query_column find_column(const char *name, const json_t *entries) {
    const struct field *own = field_find(query_own_fields, name);
    const struct field *field = own ? own : field_find(request_fields, name);
    size_t base = own ? 0 : offsetof(struct query, question.job_request);

    return (struct query_column){field, field ? base + field->offset : 0, entries};
}

static int add_parameter(struct query_columns *columns, const char *name, json_t *value,
                         struct error *error) {
    struct query_column column = find_column(name, value);

    if (!column.field)
        return field_unknown(error, name);
    if (!json_is_array(value))
        return field_decode(column.field, value, (char *)&columns->shared + column.offset, error);
    if (columns->n_columns > 0 && json_array_size(value) != columns->n_jobs)
        return error_set(error, -EINVAL, "the arrays differ in length: %s has %zu and %s has %zu",
                         columns->columns[0].field->name, columns->n_jobs, name,
                         json_array_size(value));

    assert(columns->n_columns < MAX_QUERY_COLUMNS);
    columns->columns[columns->n_columns++] = column;
    columns->n_jobs = json_array_size(value);
    return 0;
}

/* What is wrong for all jobs is no job's fault. */
static int check_shared(const json_t *json, const struct fleet *fleet, struct query *shared,
                        struct error *error) {
    if (!json_member(json, "task"))
        return field_missing(error, "task");

    int r = confidence_check(shared->question.confidence, error);
    return r < 0 ? r : target_decode("node", shared->node, fleet, &shared->target, error);
}

int query_columns_decode(json_t *json, const struct fleet *fleet, struct query_columns *columns,
                         struct error *error) {
    struct options options = {0};
    const char *name;
    json_t *value;

    *columns = (struct query_columns){.n_jobs = 1};
    query_init(&columns->shared);
    json_object_foreach (json, name, value) {
        const struct field *option = field_find(option_fields, name);

        int r = option ? field_decode(option, value, (char *)&options + option->offset, error)
                       : add_parameter(columns, name, value, error);
        if (r < 0)
            return r;
    }

    int r = choose_members(columns, &options, error);
    columns->shared.question.parts = parts_needed(columns->wants);
    return r < 0 ? r : check_shared(json, fleet, &columns->shared, error);
}

int query_columns_get(const struct query_columns *columns, size_t job, const struct fleet *fleet,
                      struct query *query, struct error *error) {
    memcpy(query, &columns->shared, offsetof(struct query, target));
    for (size_t i = 0; i < columns->n_columns; i++) {
        const struct query_column *column = &columns->columns[i];

        int r = field_decode(column->field, json_array_get(column->entries, job),
                             (char *)query + column->offset, error);
        if (r < 0)
            return r;
    }
    return query_resolve(query, fleet, error);
}
