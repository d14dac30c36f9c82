/* Snakemake's benchmark files, as tables or as JSON Lines: a row for each run of one job.
 *
 * Memory and sizes are in MiB, though Snakemake calls that MB. Only the extended format names the
 * rule, so for the plain one it is looked up in the workflow's logs. */
#include <ctype.h>
#include <stdlib.h>

#include "client/profctl/import/derived.h"
#include "client/profctl/import/snakemake-logs.h"
#include "client/profctl/import/tables.h"
#include "client/support/submission.h"
#include "common/base/alloc.h"

#define NO_RULE_NAME                                                                               \
    "neither this Snakemake benchmark nor a log in .snakemake above it names its rule; give "      \
    "--set task=RULE"

/* Dictionaries, as Python or JSON writes them. */
static const struct field working_fields[] = {
    {"resources", 0, UNIT_TEXT},
    {"input_size_mb", 0, UNIT_TEXT},
    {0},
};

static const struct {
    const char *heading, *field, *unit;
} columns[] = {
    {"rule_name", "task"},
    {"s", "duration_s"},
    {"max_rss", "peak_memory_bytes", "MiB"},
    {"cpu_time", "cpu_s"},
    {"threads", "cores"},
    {"resources", "resources"},
    {"input_size_mb", "input_size_mb"},
};

static const char *const in_mib[] = {"max_rss", "max_vms", "max_uss", "max_pss", "io_in", "io_out"};

static const struct field *field_named(const char *name) {
    const struct field *field = field_find(working_fields, name);

    return field ? field : column_find(RECORD_RUN, name);
}

/* Moves past the next text in quotes, and gives what is between them. */
static bool next_string(const char **text, struct span *ret) {
    const char *quote = strpbrk(*text, "'\"");
    if (!quote)
        return false;

    const char *end = quote + 1;
    while (*end && *end != *quote)
        end += end[0] == '\\' && end[1] ? 2 : 1;
    *text = end + (*end != '\0');
    *ret = (struct span){quote + 1, (size_t)(end - quote - 1)};
    return true;
}

/* Moves to the next value under that key, or under any if it is NULL. */
static bool next_value(const char **text, const char *wanted) {
    for (struct span key; next_string(text, &key);)
        if (**text == ':' && (!wanted || (key.length == strlen(wanted) &&
                                          memcmp(key.bytes, wanted, key.length) == 0))) {
            *text += 1 + strspn(*text + 1, " ");
            return true;
        }
    return false;
}

/* Of the numbers under that key, or under any if it is NULL. UNKNOWN unless it is above 0. */
static double sum_of(const char *dictionary, const char *wanted) {
    double sum = 0;

    while (next_value(&dictionary, wanted))
        sum += strtod(dictionary, NULL);
    return sum > 0 ? sum : UNKNOWN;
}

/* Snakemake makes a number of an account that is all digits. Slurm keeps accounts in lower case. */
static void work_out_account(json_t *record, const char *resources) {
    if (!next_value(&resources, "slurm_account"))
        return;

    struct span value = {resources, strspn(resources, "0123456789")};
    if (*resources == '\'' || *resources == '"')
        next_string(&resources, &value);

    CLEANUP(freep) char *account = must(strndup(value.bytes, value.length));
    for (char *c = account; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    submission_offer_text(record, "account", account);
}

static void work_out_run(json_t *record) {
    static const char *const sampled[] = {"peak_memory_bytes", "cpu_s"};
    const char *resources = json_word(record, "resources");

    /* Slurm is given mem_mb as it is, and takes it for MiB. */
    record_offer_figure(record, "requested_bytes", sum_of(resources, "mem_mb") * MIB);
    record_offer_figure(record, "requested_s", sum_of(resources, "runtime") * 60);
    record_offer_figure(record, "size",
                        round(sum_of(json_word(record, "input_size_mb"), NULL) * MIB));
    work_out_account(record, resources);
    FIELDS_FOREACH (field, working_fields)
        json_object_del(record, field->name);

    /* The job ended before it was first sampled. */
    for (size_t i = 0; i < ELEMENTS(sampled); i++)
        if (json_figure(record, sampled[i]) == 0)
            json_object_del(record, sampled[i]);
}

bool snakemake_recognise(const struct cells *header) {
    return header_find(header, "s") != NO_COLUMN && header_find(header, "h:m:s") != NO_COLUMN;
}

static void begin(UNUSED struct import_file *import, UNUSED const struct layout *layout) {
}

static bool is_task_set(const struct import_file *import) {
    return json_member(import->settings->mapping.constants[RECORD_RUN], "task");
}

static const char *logged_rule(const struct import_file *import) {
    return snakemake_logs_find_rule(import->settings->snakemake_logs, import->path);
}

/* Returns whether the record has a task now, or will get one from --set. */
static bool fill_task(const struct import_file *import, json_t *record) {
    if (json_member(record, "task") || is_task_set(import))
        return true;

    const char *rule = logged_rule(import);
    if (rule)
        json_put_text(record, "task", rule);
    return rule != NULL;
}

static int finish(struct import_file *import, struct row *row, struct error *error) {
    /* The id is the one that --set would give. */
    if (!json_member(row->record, "task") && json_object_size(row->id_values) > 0)
        fill_task(import, row->id_values);
    fill_task(import, row->record);
    /* Its threads are what the job was given, not what it ran. */
    json_object_del(row->record, "threads");
    work_out_run(row->record);
    return field_table_finish(import, row, error);
}

int snakemake_lay_out(struct layout *layout, const struct import_file *import,
                      struct error *error) {
    const struct mapping *mapping = &import->settings->mapping;

    layout->kind = RECORD_RUN;
    layout->begin = begin;
    layout->finish = finish;

    int r = field_table_add_columns(layout, mapping, error);
    for (struct column_use *use = layout->uses; use < layout->uses + layout->n_uses; use++)
        for (size_t i = 0; i < ELEMENTS(in_mib); i++)
            if (!use->plain_unit && use->field->unit == UNIT_BYTES &&
                use->columns[0] == header_find(layout->header, in_mib[i])) {
                use->plain_unit = "MiB";
                use->is_unit_implied = true;
            }

    for (size_t i = 0; i < ELEMENTS(columns); i++) {
        size_t column = header_find(layout->header, columns[i].heading);

        /* Under a map, --set comes first: the task that it names is in users' stores. */
        if (column != NO_COLUMN && !layout_find(layout, columns[i].field) &&
            !(mapping->n_entries > 0 &&
              json_member(mapping->constants[RECORD_RUN], columns[i].field)))
            layout_add_implied(layout, field_named(columns[i].field), column, columns[i].unit);
    }

    if (r == 0 && !layout_find(layout, "task") && !is_task_set(import) && !logged_rule(import))
        return error_set(error, -EINVAL, NO_RULE_NAME);
    return r;
}

bool snakemake_recognise_json(const json_t *object) {
    return json_member(object, "s") && json_member(object, "h:m:s") &&
           !json_member(object, "duration_s");
}

int snakemake_fill_from_json(struct import_file *import, const json_t *object, json_t *record,
                             struct error *error) {
    for (size_t i = 0; i < ELEMENTS(columns); i++) {
        const json_t *value = json_member(object, columns[i].heading);
        CLEANUP(freep) char *dumped = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
        struct spelling spelling = {.settled = SPELT_DECIMAL_POINT, .plain_unit = columns[i].unit};

        if (dumped && column_fill(record, field_named(columns[i].field), columns[i].heading,
                                  json_is_string(value) ? json_string_value(value) : dumped,
                                  &spelling, error) < 0)
            return -EINVAL;
    }
    work_out_run(record);
    return fill_task(import, record) ? 0 : error_set(error, -EINVAL, NO_RULE_NAME);
}
