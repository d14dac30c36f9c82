#include "common/wire/ranking.h"

#include <float.h>

#include "common/wire/answers.h"

static const char *const criterion_names[N_CRITERIA] = {
    [BY_TIME] = "time",
    [BY_ENERGY] = "energy",
    [BY_ENERGY_DELAY] = "edp",
};

static const char *const reason_names[N_EXCLUSIONS] = {
    [EXCLUDED_FOR_CORES] = "too_few_cores",      [EXCLUDED_FOR_GPUS] = "too_few_gpus",
    [EXCLUDED_FOR_MEMORY] = "too_little_memory", [EXCLUDED_BY_DEADLINE] = "past_deadline",
    [EXCLUDED_BY_POWER_CAP] = "over_power_cap",  [EXCLUDED_FOR_NODES] = "too_few_nodes",
};

#define RANK(member) offsetof(struct rank_query, member)
const struct field rank_own_fields[] = {
    {"nodes", RANK(nodes), UNIT_TEXT},
    {"by", RANK(by), UNIT_WORD},
    {"deadline_s", RANK(criteria.deadline_s), UNIT_SECONDS, 0, DBL_MAX},
    {"max_power_w", RANK(criteria.max_power_w), UNIT_WATTS, 0, DBL_MAX},
    {"choose", RANK(choose), UNIT_NAMES, 0, 2},
    {"limit", RANK(limit), UNIT_COUNT, 1, INT32_MAX},
    {0},
};

int question_check_open_width(const struct question *question, struct error *error) {
    const union job_request *asked = &question->job_request;

    if (known(asked->requested_s) || known(asked->requested_bytes) || known(question->elapsed_s))
        return error_set(error, -EINVAL,
                         "requested_s, requested_bytes and elapsed_s hold for one width only; "
                         "give deadline_s for the time that the job may take");
    return 0;
}

static int decode_choices(struct rank_query *asked, struct error *error) {
    static const char *const words[] = {"width", "clock"};
    const struct question *question = &asked->query.question;
    struct rank_criteria *criteria = &asked->criteria;
    const json_t *word;
    size_t i;

    json_array_foreach (asked->choose, i, word) {
        int r = field_choose("choose", json_string_value(word), words, ELEMENTS(words), error);
        if (r < 0)
            return r;
        *(r == 0 ? &criteria->chooses_width : &criteria->chooses_clock) = true;
    }

    if (criteria->chooses_clock && known(question->job_request.mhz))
        return error_set(error, -EINVAL, "give mhz or choose the clock, not both");
    if (!criteria->chooses_width)
        return 0;
    if (known(question->job_request.cores) || known(question->job_request.node_count))
        return error_set(error, -EINVAL, "give cores and node_count or choose the width, not both");
    return question_check_open_width(question, error);
}

int rank_query_decode(json_t *json, struct rank_query *asked, struct error *error) {
    struct query *query = &asked->query;

    *asked = (struct rank_query){
        .criteria = {.deadline_s = UNKNOWN, .max_power_w = UNKNOWN},
        .by = criterion_names[BY_TIME],
        .limit = LIMIT_CLASSES_ASKED,
    };
    query_init(query);

    int r = FIELDS_DECODE(json, error, {rank_own_fields, asked}, {query_own_fields, query},
                          {request_fields, &query->question.job_request});
    if (r == 0)
        r = query_complete(query, error);
    if (r < 0)
        return r;
    if (query->node)
        return error_set(error, -EINVAL, "rank takes nodes, a hostlist, in place of node");

    r = field_choose("by", asked->by, criterion_names, N_CRITERIA, error);
    if (r < 0)
        return r;
    asked->criteria.by = (enum criterion)r;
    return decode_choices(asked, error);
}

const char *exclusion_name(enum exclusion exclusion) {
    return reason_names[exclusion];
}

void choice_encode(struct writer *writer, const struct candidate *candidate) {
    writer_number(writer, "size", candidate->job_request.size);
    writer_number(writer, "gpus", candidate->job_request.gpus);
    writer_number(writer, "mhz", candidate->job_request.mhz);
    writer_bool(writer, "distributed", candidate->is_distributed);
    writer_bool(writer, "measured", candidate->measured_runs > 0);
    writer_number(writer, "measured_runs", (double)candidate->measured_runs);
    writer_bool(writer, "extrapolated", candidate->support != SUPPORT_INTERPOLATED);
}

static void encode_group(struct writer *writer, const struct node_group *group) {
    writer_string(writer, "nodes", group->hostlist);
    writer_number(writer, "node_total", (double)group->n_nodes);
}

static void encode_ranked(struct writer *writer, const struct rank_query *asked,
                          const struct candidate *candidate) {
    struct query query = asked->query;

    query.phases = false;
    query.target.name = candidate->group->class_name;
    writer_begin_object(writer, NULL);
    prediction_encode(writer, &query, &candidate->prediction);
    if (asked->criteria.chooses_width || asked->criteria.chooses_clock)
        choice_encode(writer, candidate);
    encode_group(writer, candidate->group);
    writer_end_object(writer);
}

static void encode_excluded(struct writer *writer, const struct candidate *candidate) {
    writer_begin_object(writer, NULL);
    writer_string(writer, "node", candidate->group->class_name);
    encode_group(writer, candidate->group);
    writer_string(writer, "reason", reason_names[candidate->exclusion]);
    writer_number(writer, "needed", candidate->needed);
    writer_number(writer, "available", candidate->available);
    writer_end_object(writer);
}

bool ranking_encode_next(struct writer *writer, const struct rank_query *asked,
                         const struct ranking *ranking, size_t *position) {
    size_t n_ranked = ranking->count - ranking->n_excluded, next = (*position)++;

    if (next == 0) {
        writer_string(writer, "task", asked->query.question.task);
        writer_string(writer, "by", criterion_names[asked->criteria.by]);
        writer_begin_array(writer, "ranking");
    }
    if (next == n_ranked) {
        writer_end_array(writer);
        writer_begin_array(writer, "excluded");
    }

    if (next == ranking->count)
        writer_end_array(writer);
    else if (next >= n_ranked)
        encode_excluded(writer, ranking->order[next]);
    else if (next < (size_t)asked->limit)
        encode_ranked(writer, asked, ranking->order[next]);
    return next < ranking->count;
}
