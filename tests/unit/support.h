/* What the unit tests share: seeded randomness, closeness, test data and a model fed by JSON. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/wire/records.h"

#define TEST(name) static void name(UNUSED void **state)

/* Prints the seed, which is PROFD_TEST_SEED or a fixed one, and runs the tests. */
int run_tests_seeded(const struct CMUnitTest *tests, size_t count);
#define RUN_TESTS(...)                                                                             \
    run_tests_seeded((const struct CMUnitTest[]){__VA_ARGS__},                                     \
                     ELEMENTS(((const struct CMUnitTest[]){__VA_ARGS__})))
#define T(name) cmocka_unit_test(name)

uint64_t random_bits(void);
size_t random_below(size_t limit);
double random_between(double low, double high);
double random_normal(void);

/* Unlike cmocka's own, these take doubles and fail on NaN. */
#define assert_within(actual, expected, tolerance)                                                 \
    check_within(actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define assert_close(actual, expected, share)                                                      \
    check_within(actual, expected, fabs((double)(expected)) * (share), #actual, __FILE__, __LINE__)
void check_within(double actual, double expected, double tolerance, const char *what,
                  const char *file, int line);
#define assert_between(actual, low, high)                                                          \
    check_between(actual, low, high, #actual, __FILE__, __LINE__)
void check_between(double actual, double low, double high, const char *what, const char *file,
                   int line);

#define assert_says(error, text) assert_non_null(strstr((error).message, text))

/* `name` is below tests/data. */
struct buffer load_data(const char *name);
json_t *load_json_lines(const char *name);

/* These take the members of a JSON object, with ' for ". */
json_t *members(const char *format, ...) PRINTF(1, 2);
void set_node(struct model *model, const char *format, ...) PRINTF(2, 3);
void observe(struct model *model, const char *format, ...) PRINTF(2, 3);

/* Valid until the next call. */
const struct prediction *ask(struct model *model, const char *format, ...) PRINTF(2, 3);

#define MODEL CLEANUP(model_done) struct model model = {0}
/* A question with no more than the task. */
#define NOTHING "'task':'t'"
