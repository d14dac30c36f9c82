#include "tests/unit/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/hash.h"

#define DEFAULT_SEED 20261225

static uint64_t random_state;

int run_tests_seeded(const struct CMUnitTest *tests, size_t count) {
    const char *seed = getenv("PROFD_TEST_SEED");

    random_state = seed ? strtoull(seed, NULL, 10) : DEFAULT_SEED;
    print_message("PROFD_TEST_SEED=%" PRIu64 "\n", random_state);
    return _cmocka_run_group_tests("tests", tests, count, NULL, NULL);
}

uint64_t random_bits(void) {
    return hash_mix(hash_mix(random_state += 0x9e3779b97f4a7c15U));
}

size_t random_below(size_t limit) {
    return random_bits() % limit;
}

double random_between(double low, double high) {
    return low + (high - low) * ((double)(random_bits() >> 11) + 0.5) / 0x1p53;
}

double random_normal(void) {
    return sqrt(-2 * log(random_between(0, 1))) * cos(random_between(0, 2 * M_PI));
}

void check_within(double actual, double expected, double tolerance, const char *what,
                  const char *file, int line) {
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%s is %.12g, not %.12g within %.3g\n", what, actual, expected, tolerance);
    _fail(file, line);
}

void check_between(double actual, double low, double high, const char *what, const char *file,
                   int line) {
    if (actual >= low && actual <= high)
        return;
    print_error("%s is %.12g, not between %.12g and %.12g\n", what, actual, low, high);
    _fail(file, line);
}

struct buffer load_data(const char *name) {
    struct buffer content = {0};

    buffer_printf(&content, "%s/%s", TEST_DATA, name);
    FILE *file = fopen(buffer_string(&content), "rb");
    assert_non_null(file);

    content.length = 0;
    for (size_t length; (length = fread(buffer_reserve(&content, BUFSIZ), 1, BUFSIZ, file)) > 0;)
        content.length += length;
    fclose(file);
    return content;
}

json_t *load_json_lines(const char *name) {
    CLEANUP(buffer_done) struct buffer content = load_data(name);
    char *rest = buffer_string(&content);
    json_t *all = json_array();

    for (char *line; (line = strsep(&rest, "\n")) && *line;)
        json_push(all, json_loads(line, 0, NULL));
    return all;
}

static json_t *parse_members(const char *format, va_list arguments) PRINTF(1, 0);

static json_t *parse_members(const char *format, va_list arguments) {
    char text[2048] = "{";
    int length = vsnprintf(text + 1, sizeof text - 2, format, arguments);

    text[1 + length] = '}';
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';

    json_t *json = json_loads(text, 0, NULL);
    if (!json)
        fail_msg("not JSON: %s", text);
    return json;
}

#define PARSE_MEMBERS(format)                                                                      \
    __extension__({                                                                                \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        json_t *parsed = parse_members(format, arguments);                                         \
        va_end(arguments);                                                                         \
        parsed;                                                                                    \
    })

json_t *members(const char *format, ...) {
    return PARSE_MEMBERS(format);
}

void set_node(struct model *model, const char *format, ...) {
    json_auto_t *json = PARSE_MEMBERS(format);
    CLEANUP(node_record_done) struct node_record record = {0};
    struct error error;

    if (node_record_decode(json, &record, &error) < 0)
        fail_msg("%s", error.message);
    HOSTLIST_FOREACH (name, &record.names)
        fleet_set(&model->fleet, name, &record.update);
}

/* The task is "t" unless it is given. */
static void name_task(json_t *json) {
    if (!json_member(json, "task"))
        json_put_text(json, "task", "t");
}

void observe(struct model *model, const char *format, ...) {
    json_auto_t *json = PARSE_MEMBERS(format);
    CLEANUP(run_done) struct run run = {0};
    struct error error;

    name_task(json);
    if (!json_member(json, "id"))
        json_put(json, "id", json_sprintf("%" PRIu64, model->runs));
    if (run_decode(json, &run, &error) < 0)
        fail_msg("%s", error.message);
    model_observe(model, &run, known_or(run.ended_at, 0));
}

const struct prediction *ask(struct model *model, const char *format, ...) {
    static struct phase_cost phases[LIMIT_PHASES];
    static struct prediction prediction;
    json_auto_t *json = PARSE_MEMBERS(format);
    struct query query;
    struct error error;

    name_task(json);
    if (query_decode(json, &model->fleet, &query, &error) < 0)
        fail_msg("%s", error.message);
    model_catch_up(model, query.question.task);
    model_predict(model, &query.question, &prediction, phases);
    return &prediction;
}
