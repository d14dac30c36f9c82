#include "common/wire/scaling.h"

#include <float.h>

#include "common/wire/answers.h"
#include "common/wire/ranking.h"

static const char *const reason_names[] = {
    [SCALE_NO_WIDTH] = "no_width",   [SCALE_NONE_SUITS] = "none_suits",
    [SCALE_ONE_WIDTH] = "one_width", [SCALE_FASTEST] = "fastest",
    [SCALE_CHEAPEST] = "cheapest",   [SCALE_MOST_EFFICIENT] = "most_efficient",
};

#define GOAL(member) #member, offsetof(struct scale_goals, member)
const struct field scale_own_fields[] = {
    {GOAL(efficiency), UNIT_SHARE, 0, 1},
    {GOAL(deadline_s), UNIT_SECONDS, 0, DBL_MAX},
    {0},
};

int scale_query_decode(json_t *json, const struct fleet *fleet, struct scale_query *asked,
                       struct error *error) {
    struct query *query = &asked->query;

    asked->goals = (struct scale_goals){UNKNOWN, UNKNOWN};
    query_init(query);

    int r = FIELDS_DECODE(json, error, {scale_own_fields, &asked->goals}, {query_own_fields, query},
                          {request_fields, &query->question.job_request});
    if (r == 0)
        r = query_resolve(query, fleet, error);
    query->phases = false;
    return r < 0 ? r : question_check_open_width(&query->question, error);
}

static void encode_row(struct writer *writer, const char *key, const struct query *query,
                       const struct scaling *scaling, const struct scale_row *row) {
    const struct candidate *candidate = &row->candidate;

    writer_begin_object(writer, key);
    prediction_encode(writer, query, &candidate->prediction);
    choice_encode(writer, candidate);
    writer_number(writer, "speedup", row->speedup);
    writer_number(writer, "efficiency", row->efficiency);
    writer_number(writer, "core_hours",
                  candidate->job_request.cores * candidate->prediction.time.point / 3600);
    writer_string(writer, "excluded", exclusion_name(candidate->exclusion));
    writer_bool(writer, "recommended", row == scaling->recommended);
    writer_end_object(writer);
}

void scaling_encode(struct writer *writer, const struct query *query,
                    const struct scaling *scaling) {
    writer_string(writer, "task", query->question.task);
    writer_string(writer, "node", query->target.name);
    writer_number(writer, "size", scaling->size);
    writer_number(writer, "mhz", scaling->mhz);
    fields_encode(writer, scale_own_fields, &scaling->goals);

    writer_begin_array(writer, "widths");
    for (size_t i = 0; i < scaling->count; i++)
        encode_row(writer, NULL, query, scaling, &scaling->rows[i]);
    writer_end_array(writer);

    if (scaling->recommended)
        encode_row(writer, "recommended", query, scaling, scaling->recommended);
    else
        writer_json(writer, "recommended", NULL);
    writer_string(writer, "reason", reason_names[scaling->reason]);
}
