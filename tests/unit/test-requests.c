/* The fuzz target for requests, on seeded damage to conversations. ./dev fuzz searches further. */
#include <stdlib.h>

#include "tests/fuzz/targets.h"
#include "tests/unit/support.h"

#define ROUNDS 60
#define HITS 12

/* Damage to bytes seldom gets past the parser, so most hits replace a member's value. */
static void damage(struct buffer *text) {
    static const char *const values[] = {
        "0",  "-1", "1e-18", "1e9",   "1e308", "0.5",       "null",        "true",
        "[]", "{}", "\"\"",  "\"t\"", "\"b\"", "\"ada/t\"", "\"n[1-40]\"", "\"\\n\""};
    CLEANUP(buffer_done) struct buffer rest = {0};
    char *place = buffer_string(text) + random_below(text->length), *colon = strchr(place, ':');

    if (!colon || random_below(4) == 0) {
        *place = (char)(1 + random_below(255));
        return;
    }
    buffer_append_string(&rest, colon + strcspn(colon, ",}"));
    text->length = (size_t)(colon + 1 - text->data);
    buffer_append_string(text, values[random_below(ELEMENTS(values))]);
    buffer_append(text, rest.data, rest.length);
}

static void check(const char *sample) {
    CLEANUP(buffer_done) struct buffer whole = load_data(sample);
    int usual = fuzz_requests((const uint8_t *)whole.data, whole.length), unusual = 0;

    for (int round = 0; round < ROUNDS; round++) {
        CLEANUP(buffer_done) struct buffer text = load_data(sample);

        for (size_t hits = 1 + random_below(HITS); hits > 0; hits--)
            damage(&text);
        unusual += fuzz_requests((const uint8_t *)text.data, text.length) != usual;
    }

    /* Both outcomes have been tried. */
    assert_true(usual > 0);
    assert_in_range(unusual, 1, ROUNDS - 1);
}

TEST(everyday_requests_survive_damage) {
    check("requests/everyday.jsonl");
}

TEST(maintenance_requests_survive_damage) {
    check("requests/maintenance.jsonl");
}

TEST(replicas_requests_survive_damage) {
    check("requests/replicas.jsonl");
}

int main(void) {
    /* Each round has a store of its own, whose syncs cost nothing in memory. */
    setenv("TMPDIR", "/dev/shm", true);
    return RUN_TESTS(T(everyday_requests_survive_damage), T(maintenance_requests_survive_damage),
                     T(replicas_requests_survive_damage));
}
