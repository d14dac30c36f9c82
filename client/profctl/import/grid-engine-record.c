#include "client/profctl/import/grid-engine-record.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "client/profctl/import/plain-figure.h"
#include "common/base/text.h"
#include "common/records/run-fields.h"

#define CATEGORY_COLUMN 40
/* Release 6.1 ends with maxvmem. */
#define FEWEST_COLUMNS 43
/* Sun's later releases have this many. */
#define SUNS_COLUMNS 45
/* Those that are read, and room for colons in the category. */
#define MOST_COLUMNS 128

/* Columns count from 1, as in accounting(5). Those after 45 are Univa's and Altair's. */
static const struct {
    const char *name;
    size_t column;
    bool is_required;
} fields[N_GE_FIELDS] = {
    [GE_QUEUE] = {"qname", 1},
    [GE_HOST] = {"hostname", 2},
    [GE_GROUP] = {"group", 3},
    [GE_OWNER] = {"owner", 4},
    [GE_JOB_NAME] = {"job_name", 5},
    [GE_JOB_NUMBER] = {"job_number", 6, true},
    [GE_ACCOUNT] = {"account", 7},
    [GE_SUBMISSION_TIME] = {"submission_time", 9},
    [GE_START_TIME] = {"start_time", 10, true},
    [GE_END_TIME] = {"end_time", 11, true},
    [GE_FAILED] = {"failed", 12, true},
    [GE_EXIT_STATUS] = {"exit_status", 13, true},
    [GE_LARGEST_PROCESS_KIB] = {"ru_maxrss", 17},
    [GE_PROJECT] = {"project", 32},
    [GE_SLOTS] = {"slots", 35},
    [GE_TASK_NUMBER] = {"task_number", 36},
    [GE_CPU] = {"cpu", 37},
    [GE_CATEGORY] = {"category", CATEGORY_COLUMN},
    [GE_PARALLEL_TASK] = {"pe_taskid", 42},
    [GE_MAX_VMEM] = {"maxvmem", 43},
    [GE_DELETED_BY] = {"qdel_info", 47},
    [GE_MAX_RSS] = {"maxrss", 48},
    [GE_CWD] = {"cwd", 51},
};

void ge_record_done(struct ge_record *record) {
    buffer_done(&record->text);
    json_decref(record->object);
}

static const char *unless_none(const char *text) {
    return text && *text && strcmp(text, "NONE") != 0 ? text : NULL;
}

/* Whether the columns are iow, pe_taskid and maxvmem. A task's id is such as 2.host. */
static bool follow_category(char *const *columns) {
    return known(plain_figure(columns[0])) && known(plain_figure(columns[2])) &&
           !known(plain_figure(columns[1])) && !strpbrk(columns[1], "=, ");
}

/* Returns how many there are. The category may hold colons, which stay in it. */
static size_t cut_columns(char *text, char *columns[static MOST_COLUMNS]) {
    size_t count = 0, after = CATEGORY_COLUMN;

    while (text && count < MOST_COLUMNS)
        columns[count++] = strsep(&text, ":");
    while (after + 3 <= count && !follow_category(columns + after))
        after++;
    if (after + 3 > count)
        return min_size(count, FEWEST_COLUMNS - 1);

    for (size_t i = CATEGORY_COLUMN; i < after; i++)
        columns[i][-1] = ':';
    memmove(columns + CATEGORY_COLUMN, columns + after, (count - after) * sizeof *columns);
    return count - (after - CATEGORY_COLUMN);
}

static int parse_columns(struct ge_record *record, const char *line, struct error *error) {
    char *columns[MOST_COLUMNS];

    record->text.length = 0;
    buffer_append_string(&record->text, line);
    size_t count = cut_columns(text_trim(buffer_string(&record->text)), columns);
    if (count < FEWEST_COLUMNS)
        return error_set(error, -EINVAL, "it lacks some of the %d fields of Grid Engine's records",
                         FEWEST_COLUMNS);

    record->has_last_figure = count == SUNS_COLUMNS || count > fields[GE_CWD].column;
    for (enum ge_field field = 0; field < N_GE_FIELDS; field++) {
        const char *text = fields[field].column <= count ? columns[fields[field].column - 1] : NULL;

        record->figures[field] = plain_figure(text);
        if (field < N_GE_TEXTS)
            record->texts[field] = unless_none(text);
        else if (fields[field].column <= FEWEST_COLUMNS && !known(record->figures[field]))
            return error_set(error, -EINVAL, "%s is not a number: %.60s", fields[field].name, text);
    }
    return 0;
}

/* What a job used is in groups under "usage", whose names differ from release to release. */
static const json_t *find_member(json_t *object, const char *name) {
    const char *key;
    json_t *group;

    json_object_foreach (json_member(object, "usage"), key, group)
        if (json_member(group, name))
            return json_member(group, name);
    return json_member(object, name);
}

static int parse_object(struct ge_record *record, const char *line, struct error *error) {
    json_decref(TAKE(record->object));
    int r = json_parse(line, strlen(line), &record->object, error);
    if (r < 0)
        return r;

    record->has_last_figure = true;
    for (enum ge_field field = 0; field < N_GE_FIELDS; field++) {
        const json_t *value = find_member(record->object, fields[field].name);

        record->figures[field] = json_is_number(value) ? json_number_value(value) : UNKNOWN;
        if (field < N_GE_TEXTS)
            record->texts[field] = unless_none(json_string_value(value));
        else if (fields[field].is_required && !json_is_number(value))
            return error_set(error, -EINVAL, "it lacks the number %s", fields[field].name);
    }
    return 0;
}

/* Univa counts milliseconds, and Open Cluster Scheduler microseconds. */
static double to_seconds(double time) {
    double per_second = time > 1e3 * MAX_UNIX_TIME ? 1e6 : time > MAX_UNIX_TIME ? 1e3 : 1;

    return if_positive(time / per_second);
}

int ge_record_parse(struct ge_record *record, const char *line, struct error *error) {
    int r = line[strspn(line, " \t")] == '{' ? parse_object(record, line, error)
                                             : parse_columns(record, line, error);

    for (enum ge_field field = GE_SUBMISSION_TIME; r == 0 && field <= GE_END_TIME; field++)
        record->figures[field] = to_seconds(record->figures[field]);
    return r;
}

/* The category is such as "-q long -l h_rt=600,h_vmem=1G -soft -l gpu=1 -pe smp 4". */
static const char *find_request(const struct ge_record *record, const char *resource) {
    const char *category = record->texts[GE_CATEGORY];
    const char *soft = category ? strstr(category, "-soft ") : NULL;
    size_t length = strlen(resource);

    for (const char *at = category; at && (at = strstr(at, resource)); at += length)
        if (at > category && strchr(" ,", at[-1]) && at[length] == '=' && (!soft || at < soft))
            return isdigit((unsigned char)at[length + 1]) || at[length + 1] == ':' ? at + length + 1
                                                                                   : NULL;
    return NULL;
}

/* Seconds, or hours:minutes:seconds where any part may be empty. */
double ge_requested_s(const struct ge_record *record, const char *resource) {
    const char *text = find_request(record, resource);
    double seconds = 0;

    for (char *end; text; text = *end == ':' ? end + 1 : NULL)
        seconds = seconds * 60 + strtod(text, &end);
    return if_positive(seconds);
}

/* A small letter is a power of 1,000, and a capital one of 1,024. */
double ge_requested_amount(const struct ge_record *record, const char *resource) {
    static const char letters[] = "kmgt";
    const char *text = find_request(record, resource);
    char *end;

    if (!text)
        return UNKNOWN;

    double amount = strtod(text, &end);
    const char *letter = *end ? strchr(letters, tolower((unsigned char)*end)) : NULL;
    return letter ? amount * pow(islower((unsigned char)*end) ? 1000 : 1024,
                                 (double)(letter - letters) + 1)
                  : amount;
}
