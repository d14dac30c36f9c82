#include "client/libprofd/answers.h"

#include "client/libprofd/json-text.h"
#include "client/libprofd/member.h"
#include "client/libprofd/result.h"
#include "common/wire/rpc.h"

#define PHASE(name) MEMBER(struct profd_predicted_phase, name)
static const struct member phase_members[] = {
    PHASE(name),
    PHASE(duration_s),
    PHASE(duration_bound_s),
    PHASE(threads),
    PHASE(sent_bytes),
    PHASE(received_bytes),
    PHASE(load),
    PHASE(power_w),
    PHASE(energy_j),
    {0},
};

#define PREDICTION(name) MEMBER(struct profd_prediction, name)
static const struct member prediction_members[] = {
    PREDICTION(task),
    PREDICTION(node),
    PREDICTION(partition),
    PREDICTION(basis),
    PREDICTION(power_basis),
    PREDICTION(runs),
    PREDICTION(confidence),
    PREDICTION(cores),
    PREDICTION(node_count),
    PREDICTION(duration_s),
    PREDICTION(duration_bound_s),
    PREDICTION(memory_bytes),
    PREDICTION(memory_bound_bytes),
    PREDICTION(busy_cores),
    PREDICTION(load),
    PREDICTION(power_w),
    PREDICTION(energy_j),
    PREDICTION(added_energy_j),
    PREDICTION(nodes),
    PREDICTION(node_total),
    PREDICTION(limit_s),
    PREDICTION(limit_bytes),
    {0},
};

#define EXCLUSION(name) MEMBER(struct profd_exclusion, name)
static const struct member exclusion_members[] = {
    EXCLUSION(node),
    EXCLUSION(nodes),
    EXCLUSION(reason),
    EXCLUSION(node_total),
    EXCLUSION(needed),
    EXCLUSION(available),
    {0},
};

#define RANKING(name) MEMBER(struct profd_ranking, name)
static const struct member ranking_members[] = {
    RANKING(task),
    RANKING(by),
    {0},
};

#define RECEIPT(name) MEMBER(struct profd_receipt, name)
static const struct member receipt_members[] = {
    RECEIPT(task),
    RECEIPT(id),
    {0},
};

static void fill(void *target, const struct member *members, const json_t *json) {
    for (const struct member *member = members; member->name; member++) {
        const json_t *value = json_object_get(json, member->name);
        void *place = (char *)target + member->offset;

        if (member->is_string)
            *(const char **)place = json_string_value(value);
        else
            *(double *)place = json_is_number(value) ? json_number_value(value) : UNKNOWN;
    }
}

/* Callers get pointers to the items, since an array of them could not grow between releases. */
static void *list_structs(void *result, const json_t *array, const struct member *members,
                          size_t item_size, size_t *ret_count) {
    size_t count = json_array_size(array);
    void **pointers = result_add(result, count, sizeof *pointers);
    char *items = result_add(result, count, item_size);

    if (!pointers || !items)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        pointers[i] = items + i * item_size;
        fill(pointers[i], members, json_array_get(array, i));
    }
    *ret_count = count;
    return pointers;
}

static const char **list_words(void *result, const json_t *array, size_t *ret_count) {
    const char **words = result_add(result, json_array_size(array), sizeof *words);
    size_t count = 0;

    if (!words)
        return NULL;
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            words[count++] = json_string_value(json_array_get(array, i));
    *ret_count = count;
    return words;
}

static bool add_lists(void *result, struct profd_prediction *prediction, const json_t *json) {
    prediction->phases = list_structs(result, json_object_get(json, "phases"), phase_members,
                                      sizeof **prediction->phases, &prediction->n_phases);
    prediction->notes = list_words(result, json_object_get(json, "notes"), &prediction->n_notes);
    return prediction->phases && prediction->notes;
}

static void *new_struct(json_t *json, const struct member *members, size_t size) {
    void *result = result_new(size, json);

    if (result)
        fill(result, members, json);
    return result;
}

static void *discard(void *result) {
    profd_result_free(result);
    return NULL;
}

struct profd_prediction *answer_prediction(json_t *json) {
    struct profd_prediction *prediction = new_struct(json, prediction_members, sizeof *prediction);

    return prediction && add_lists(prediction, prediction, json) ? prediction : discard(prediction);
}

static void add_error(struct profd_prediction *prediction, const json_t *refusal) {
    if (!json_is_object(refusal))
        return;
    prediction->error =
        rpc_code_to_errno((int)json_integer_value(json_object_get(refusal, "code")));
    prediction->error_message = json_string_value(json_object_get(refusal, "message"));
}

/* NULL for want of memory. */
static const struct profd_prediction *const *list_predictions(void *result, const json_t *array,
                                                              size_t *ret_count) {
    struct profd_prediction **predictions =
        list_structs(result, array, prediction_members, sizeof **predictions, ret_count);

    for (size_t i = 0; predictions && i < json_array_size(array); i++) {
        const json_t *json = json_array_get(array, i);

        add_error(predictions[i], json_object_get(json, "error"));
        if (!add_lists(result, predictions[i], json))
            return NULL;
    }
    return (const struct profd_prediction *const *)predictions;
}

struct profd_predictions *answer_predictions(json_t *answers) {
    struct profd_predictions *all = result_new(sizeof *all, answers);

    if (!all)
        return NULL;

    all->predictions = list_predictions(all, answers, &all->n_predictions);
    return all->predictions ? all : discard(all);
}

struct profd_ranking *answer_ranking(json_t *json) {
    struct profd_ranking *ranking = new_struct(json, ranking_members, sizeof *ranking);

    if (!ranking)
        return NULL;

    ranking->ranking =
        list_predictions(ranking, json_object_get(json, "ranking"), &ranking->n_ranking);
    ranking->excluded = list_structs(ranking, json_object_get(json, "excluded"), exclusion_members,
                                     sizeof **ranking->excluded, &ranking->n_excluded);
    return ranking->ranking && ranking->excluded ? ranking : discard(ranking);
}

struct profd_receipt *answer_receipt(json_t *json) {
    struct profd_receipt *receipt = new_struct(json, receipt_members, sizeof *receipt);

    if (receipt)
        receipt->duplicate = json_is_true(json_object_get(json, "duplicate"));
    return receipt;
}

char *answer_text(const json_t *json) {
    size_t length = json_text_write(json, NULL, 0);
    char *text = length > 0 ? result_new(length + 1, NULL) : NULL;

    return text && json_text_write(json, text, length) == length ? text : discard(text);
}
