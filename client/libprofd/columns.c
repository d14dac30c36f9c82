#include "client/libprofd/columns.h"

#include <stdlib.h>
#include <string.h>

#include "client/libprofd/result.h"
#include "common/base/limits.h"

/* More would save nothing, and could pass the limit of a reply if they have many phases. */
#define JOBS_PER_REQUEST 400
/* The rest of a line is for the keys, the members and the nulls. */
#define VALUE_BYTES_PER_REQUEST (LIMIT_LINE_BYTES / 2)
#define MOST_NUMBER_BYTES sizeof "-1.2345678901234567e-123"
#define PLACE "jobs["

static size_t most_bytes_of(json_t *question) {
    const char *key;
    json_t *value;
    size_t bytes = 0;

    json_object_foreach (question, key, value)
        bytes += MOST_NUMBER_BYTES + strlen("\\u0000") * json_string_length(value);
    return bytes;
}

static size_t count_fitting(const json_t *questions, size_t first) {
    size_t most = min_size(json_array_size(questions) - first, JOBS_PER_REQUEST), bytes = 0;

    for (size_t count = 0; count < most; count++) {
        bytes += most_bytes_of(json_array_get(questions, first + count));
        if (bytes > VALUE_BYTES_PER_REQUEST && count > 0)
            return count;
    }
    return most;
}

static bool add_column(json_t *params, const char *key, size_t count) {
    bool is_whole = json_object_set_new(params, key, json_array()) == 0;

    for (size_t i = 0; is_whole && i < count; i++)
        is_whole = json_array_append_new(json_object_get(params, key), json_null()) == 0;
    return is_whole;
}

static bool gather(json_t *params, const json_t *questions, size_t first, size_t count) {
    const char *key;
    json_t *value;

    /* So that the daemon counts the jobs even if they are all empty. */
    if (!add_column(params, "task", count))
        return false;
    for (size_t i = 0; i < count; i++)
        json_object_foreach (json_array_get(questions, first + i), key, value)
            if ((!json_object_get(params, key) && !add_column(params, key, count)) ||
                json_array_set(json_object_get(params, key), i, value) < 0)
                return false;
    return true;
}

static bool scatter(json_t *answers, json_t *result, size_t count) {
    const char *key;
    json_t *column;

    for (size_t i = 0; i < count; i++) {
        json_auto_t *answer = json_object();

        if (json_array_append(answers, answer) < 0)
            return false;
        json_object_foreach (result, key, column)
            if (json_array_get(column, i) &&
                json_object_set(answer, key, json_array_get(column, i)) < 0)
                return false;
    }
    return true;
}

/* The daemon counts from the first job of its request. */
static int shift_place(struct error *error, int code, size_t first) {
    struct error was = *error;
    char *rest;

    if (strncmp(was.message, PLACE, strlen(PLACE)) != 0)
        return code;

    size_t place = first + strtoul(was.message + strlen(PLACE), &rest, 10);
    return error_set(error, code, PLACE "%zu%s", place, rest);
}

int columns_query(const json_t *questions, json_t *members, columns_sender send, void *context,
                  json_t **ret, struct error *error) {
    json_auto_t *answers = json_array();

    if (!answers)
        return out_of_memory(error);
    for (size_t first; (first = json_array_size(answers)) < json_array_size(questions);) {
        size_t count = count_fitting(questions, first);
        json_auto_t *params = json_object();
        json_auto_t *result = NULL;

        if (!gather(params, questions, first, count) ||
            (members && json_object_set(params, "members", members) < 0))
            return out_of_memory(error);

        int r = send(context, params, &result, error);
        if (r < 0)
            return shift_place(error, r, first);
        if (!scatter(answers, result, count))
            return out_of_memory(error);
    }
    *ret = TAKE(answers);
    return 0;
}
