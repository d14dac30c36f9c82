#include "client/profctl/import/columns.h"

#include <ctype.h>
#include <strings.h>

#include "client/support/human/values.h"
#include "client/support/submission.h"
#include "common/base/alloc.h"
#include "common/wire/number.h"
#include "common/wire/records.h"

/* In 1985. */
#define EARLIEST_JOB_AT 5e8

static const char *skip_punctuation(const char *text) {
    while (*text && isascii(*text) && !isalnum(*text))
        text++;
    return text;
}

/* Only punctuation or a capital tells cpu_s and cpuS from cpus, and likewise for GPUs. */
static bool is_plural_of_processor(const char *text) {
    return (strcasestr(text, "cpus") || strcasestr(text, "gpus")) && !strstr(text, "puS");
}

static bool has_same_letters(const char *heading, const char *name) {
    for (;; heading++, name++) {
        heading = skip_punctuation(heading);
        name = skip_punctuation(name);
        if (!*name || tolower((unsigned char)*heading) != tolower((unsigned char)*name))
            return !*heading && !*name;
    }
}

bool column_is_named(const char *heading, const char *name) {
    return has_same_letters(heading, name) &&
           is_plural_of_processor(heading) == is_plural_of_processor(name);
}

const struct field *column_find(enum record_kind kind, const char *heading) {
    static const struct field *const tables[][4] = {
        [RECORD_RUN] = {run_own_fields, measure_fields, request_fields},
        [RECORD_NODE] = {node_own_fields, spec_fields},
    };

    /* No more short names than these: "memory" or "time" would leave the meaning to a guess. */
    if (kind == RECORD_RUN && column_is_named(heading, "duration"))
        heading = "duration_s";
    if (kind == RECORD_NODE && column_is_named(heading, "node"))
        heading = "name";

    for (const struct field *const *table = tables[kind]; *table; table++)
        FIELDS_FOREACH (field, *table)
            if (column_is_named(heading, field->name))
                return field;
    return NULL;
}

const struct field *column_find_synonym(const char *heading) {
    static const char *const synonyms[][2] = {
        {"submit", "submitted_at"},          {"submitted", "submitted_at"},
        {"submit time", "submitted_at"},     {"time submit", "submitted_at"},
        {"submission time", "submitted_at"}, {"cwd", "work_dir"},
        {"working dir", "work_dir"},         {"working directory", "work_dir"},
    };

    for (size_t i = 0; i < ELEMENTS(synonyms); i++)
        if (column_is_named(heading, synonyms[i][0]))
            return field_find(submission_fields, synonyms[i][1]);
    return NULL;
}

int column_check_synonym(json_t *record, const struct field *field, const char *heading,
                         struct error *error) {
    if (field->unit != UNIT_UNIX_TIME || !(json_figure(record, field->name) < EARLIEST_JOB_AT))
        return 0;
    json_object_del(record, field->name);
    return error_set(error, -EINVAL, "%.60s is too small to be a Unix time", heading);
}

static bool is_field(const struct field *field, const char *name) {
    return field && strcmp(field->name, name) == 0;
}

void column_clues_add(struct column_clues *clues, const char *heading) {
    const struct field *of_run = column_find(RECORD_RUN, heading);
    const struct field *of_node = column_find(RECORD_NODE, heading);

    clues->task |= is_field(of_run, "task");
    clues->duration |= is_field(of_run, "duration_s") || is_field(of_run, "phases");
    clues->name |= is_field(of_node, "name") && !of_run;
    clues->node |= is_field(of_run, "node");
    clues->hardware |= of_node && !is_field(of_node, "name");
    clues->not_of_run |=
        of_node && !is_field(of_node, "name") && (!of_run || is_field(of_node, "mhz"));
    clues->foreign |= !of_node && *heading;
}

static bool means_unknown(const struct field *field, const char *text) {
    static const char *const words[] = {"-", "n/a", "na", "nan", "none", "null", "\\N", "unknown"};
    bool is_required = is_field(field, "task") || is_field(field, "name");

    for (size_t i = 0; !is_required && i < ELEMENTS(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    if (is_field(field, "requested_s") &&
        (column_is_named(text, "unlimited") || column_is_named(text, "partition limit")))
        return true;
    return !*text;
}

bool column_means_unfinished(const char *state) {
    static const char *const words[] = {"new",     "submitted", "queued",
                                        "pending", "requeued",  "configuring",
                                        "running", "suspended", "completing"};

    for (size_t i = 0; i < ELEMENTS(words); i++)
        if (column_is_named(state, words[i]))
            return true;
    return false;
}

/* Schedulers' words for how a job ended. Slurm adds who cancelled it, or a plus sign for that. */
static const char *outcome_for(const char *text) {
    static const char *const synonyms[][2] = {
        {"completed", "ok"},        {"done", "ok"},
        {"success", "ok"},          {"succeeded", "ok"},
        {"timed out", "timeout"},   {"out of memory", "oom"},
        {"failure", "failed"},      {"error", "failed"},
        {"node fail", "failed"},    {"boot fail", "failed"},
        {"canceled", "cancelled"},  {"aborted", "cancelled"},
        {"preempted", "cancelled"}, {"cancelled+", "cancelled"},
    };

    for (size_t i = 0; i < ELEMENTS(synonyms); i++)
        if (column_is_named(text, synonyms[i][0]))
            return synonyms[i][1];
    return strncasecmp(text, "cancelled by ", strlen("cancelled by ")) == 0 ? "cancelled" : text;
}

/* Reads a string as a figure of the field, and gives any other value as it is. */
static int read_figure(const struct field *field, json_t *value, struct spelling *spelling,
                       json_t **ret, struct error *error) {
    const char *text = json_string_value(value);

    if (text && !means_unknown(field, text))
        return value_parse(field, field->name, text, spelling, ret, error);
    *ret = text ? json_null() : json_incref(value);
    return 0;
}

/* What is no phase, or no field of one, is left for the decoder to refuse. */
static int read_phase(json_t *phase, struct spelling *spelling, struct error *error) {
    FIELDS_FOREACH (field, measure_fields) {
        json_t *value = json_member(phase, field->name), *figure;

        if (value && read_figure(field, value, spelling, &figure, error) < 0)
            return -EINVAL;
        if (value)
            json_put(phase, field->name, figure);
    }
    return 0;
}

/* The figures inside an array may be text, like any others. */
static int read_items(const struct field *field, json_t *array, struct spelling *spelling,
                      struct error *error) {
    struct field of_item = {"item", 0, field->unit == UNIT_CURVE ? UNIT_WATTS : UNIT_NUMBER};
    bool has_figures = field->unit == UNIT_CURVE || is_field(field, "progress");
    json_t *item, *figure;
    size_t i;

    json_array_foreach (array, i, item) {
        int r = is_field(field, "phases") ? read_phase(item, spelling, error) : 0;

        if (has_figures && (r = read_figure(&of_item, item, spelling, &figure, error)) == 0)
            json_array_set_new(array, i, figure);
        if (r < 0)
            return error_prefix(error, r, "%s[%zu]: ", field->name, i);
    }
    return 0;
}

int column_fill(json_t *record, const struct field *field, const char *label, const char *text,
                struct spelling *spelling, struct error *error) {
    json_t *value;

    if (means_unknown(field, text))
        return 0;
    if (is_field(field, "outcome"))
        text = outcome_for(text);
    /* value_parse() would quote a folder in its refusal. */
    if (submission_has_field(field->name) && field->unit < UNIT_NUMBER) {
        submission_offer_text(record, field->name, text);
        return 0;
    }

    int r = value_parse(field, label, text, spelling, &value, error);
    if (r < 0)
        return r;
    json_put(record, field->name, value);
    return read_items(field, value, spelling, error);
}

int column_fill_json(json_t *record, const struct field *field, json_t *value,
                     struct spelling *spelling, struct error *error) {
    char text[NUMBER_TEXT_SIZE];

    if (json_member(record, field->name))
        return error_set(error, -EINVAL, "%s is given twice", field->name);
    if (json_is_string(value))
        return column_fill(record, field, field->name, json_string_value(value), spelling, error);

    /* Job ids are often numbers, and times are often in milliseconds. */
    if (json_is_number(value) && (field->unit == UNIT_NAME || field->unit == UNIT_UNIX_TIME)) {
        if (json_is_integer(value))
            snprintf(text, sizeof text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        else
            number_format(json_real_value(value), text);
        return column_fill(record, field, field->name, text, spelling, error);
    }
    json_put(record, field->name, json_incref(value));
    return read_items(field, value, spelling, error);
}
