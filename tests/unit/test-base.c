/* The containers and small parsers, against plain arrays and known answers. */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/lines.h"
#include "common/base/text.h"
#include "common/wire/number.h"
#include "tests/unit/support.h"

#define KEYS 300

TEST(intmap_acts_like_an_array) {
    CLEANUP(intmap_done) struct intmap map = {0};
    uint64_t values[KEYS] = {0};

    for (int step = 0; step < 50000; step++) {
        size_t key = random_below(KEYS), other = random_below(KEYS);

        values[key] = random_below(2) ? random_bits() | 1 : 0;
        if (values[key])
            intmap_put(&map, (uint64_t)key << 40, values[key]);
        else
            intmap_remove(&map, (uint64_t)key << 40);
        assert_int_equal(intmap_get(&map, (uint64_t)other << 40), values[other]);
    }
}

static void expect_next(void *context, struct index_entry *entry) {
    struct index *walked = context;

    assert_true(!walked->root || strcmp(walked->root->name, entry->name) < 0);
    walked->root = entry;
    walked->count++;
}

TEST(index_keeps_names_in_order) {
    static char names[KEYS][8];
    struct index_entry entries[KEYS] = {0};
    bool present[KEYS] = {0};
    struct index index = {0};

    for (size_t i = 0; i < KEYS; i++)
        snprintf(entries[i].name = names[i], sizeof names[i], "%03zu", i);

    for (int step = 0; step < 20000; step++) {
        size_t key = random_below(KEYS), next = key + 1;

        if ((present[key] = !present[key]))
            index_insert(&index, &entries[key]);
        else
            index_remove(&index, &entries[key]);

        while (next < KEYS && !present[next])
            next++;
        assert_ptr_equal(index_find(&index, names[key]), present[key] ? &entries[key] : NULL);
        assert_ptr_equal(index_next(&index, names[key]), next < KEYS ? &entries[next] : NULL);

        key = random_below(KEYS);
        assert_ptr_equal(index_find(&index, names[key]), present[key] ? &entries[key] : NULL);
    }

    struct index walked = {0};
    index_walk(&index, expect_next, &walked);
    assert_int_equal(walked.count, index.count);

    assert_non_null(index.shortcuts);
    while (index_pop(&index))
        walked.count--;
    assert_int_equal(walked.count, 0);
    assert_null(index.shortcuts);
}

TEST(index_makes_an_object_once_for_each_name) {
    struct counter {
        struct index_entry entry;
        size_t count;
    };
    size_t counts[KEYS] = {0};
    struct index index = {0};

    for (int step = 0; step < 2000; step++) {
        size_t key = random_below(KEYS);
        char name[8];

        snprintf(name, sizeof name, "%03zu", key);
        assert_int_equal(INDEX_ENSURE(&index, name, struct counter)->count++, counts[key]++);
    }
    for (struct index_entry *entry; (entry = index_pop(&index));)
        index_entry_free(entry);
}

static void describe_lines(const char *text, size_t most_at_once, struct buffer *out) {
    CLEANUP(lines_done) struct lines lines = {0};
    struct span line;

    while (!lines.ended) {
        size_t length = min_size(strlen(text), 1 + random_below(most_at_once));

        lines_add(&lines, text, length);
        lines.ended = !*(text += length);
        for (enum line_status status; (status = lines_next(&lines, 5, &line)) != LINE_NONE;)
            buffer_printf(out, status == LINE_READY ? "<%.*s>" : "!%.*s",
                          status == LINE_READY ? (int)line.length : 0, line.bytes);
    }
}

TEST(lines_do_not_depend_on_how_bytes_are_cut) {
    for (size_t most = 1; most < 200; most++) {
        CLEANUP(buffer_done) struct buffer seen = {0};

        describe_lines("a\n\n12345\n123456\nb\nmuch too long\nlast", most, &seen);
        assert_string_equal(buffer_string(&seen), "<a><><12345>!<b>!<last>");
    }
}

TEST(any_bytes_escape_to_printable_utf8) {
    for (int round = 0; round < 20000; round++) {
        CLEANUP(buffer_done) struct buffer escaped = {0}, json = {0};
        char bytes[8] = {0};
        uint32_t character;

        for (size_t i = 0; i + 1 < sizeof bytes; i++)
            bytes[i] = (char)random_bits();
        text_escape(&escaped, bytes);
        assert_true(text_is_utf8(buffer_string(&escaped)));
        for (const char *at = escaped.data; *at; assert_false(text_is_control(character)))
            at += text_decode(at, &character);

        writer_string(&(struct writer){&json}, NULL, bytes);
        json_auto_t *read_back = json_loadb(json.data, json.length, JSON_DECODE_ANY, NULL);
        assert_non_null(read_back);
        assert_int_equal(strcmp(json_string_value(read_back), bytes) == 0, text_is_utf8(bytes));
    }
}

TEST(numbers_read_back_to_the_same_bits) {
    char text[NUMBER_TEXT_SIZE];

    for (int round = 0; round < 100000; round++) {
        uint64_t bits = random_bits();
        double value = round % 3 ? pow(10, random_between(-9, 20)) : 0;

        if (round % 3 == 0)
            memcpy(&value, &bits, sizeof value);
        else if (round % 3 == 1)
            value = floor(value * 1000) / 1000;
        if (!isfinite(value))
            continue;

        size_t length = number_format(value, text);
        json_auto_t *json = json_loadb(text, length, JSON_DECODE_ANY, NULL);
        assert_non_null(json);
        assert_within(json_number_value(json), value, 0);
    }
    number_format(0.95, text);
    assert_string_equal(text, "0.95");
    number_format(4194304, text);
    assert_string_equal(text, "4194304");

    /* Where the count of digits changes. */
    for (int power = -6; power <= 16; power++)
        for (int side = -1; side <= 1; side++) {
            double value = nextafter(pow(10, power), pow(10, power + side));

            size_t length = number_format(value, text);
            assert_int_equal(length, strlen(text));
            assert_within(strtod(text, NULL), value, 0);
        }
}

TEST(numbers_that_need_17_digits_get_the_nearest) {
    char text[NUMBER_TEXT_SIZE], expected[NUMBER_TEXT_SIZE];

    /* Among larger numbers, exact halves are likely, and printf() rounds those to even. */
    for (int round = 0; round < 100000; round++) {
        double value = pow(10, random_between(-4, 1));

        snprintf(expected, sizeof expected, "%.15g", value);
        if (strtod(expected, NULL) != value)
            snprintf(expected, sizeof expected, "%.17g", value);
        number_format(value, text);
        assert_string_equal(text, expected);
    }
}

TEST(the_hash_is_fnv_1a) {
    struct hash hash = HASH_INIT;
    char hex[HASH_HEX_SIZE];

    hash_add(&hash, "foobar", 6);
    hash_to_hex(hash, hex);
    assert_string_equal(hex, "343e1662793c64bf6f0d3597ba446f18");

    /* From the definition, with unbounded integers. */
    hash = HASH_INIT;
    for (int i = 0; i < 100000; i++)
        hash_add(&hash, &(uint8_t){(uint8_t)(i % 251)}, 1);
    hash_to_hex(hash, hex);
    assert_string_equal(hex, "99d2d9f731d4591489461b4627253b90");
}

TEST(hostlists_expand_as_slurms_do) {
    static const char *const cases[][2] = {
        {"login", "login "},
        {"n[08-10,7],x", "n08 n09 n10 n7 x "},
        {"r[1-2]n[1-2]", "r1n1 r1n2 r2n1 r2n2 "},
        {"a , b", "a b "},
        {"n[2-1]", NULL},
        {"n[1-", NULL},
        {"n[a]", NULL},
        {"n[1-999999999999]", NULL},
        {"[1-999][1-999]", NULL},
    };

    for (size_t i = 0; i < ELEMENTS(cases); i++) {
        CLEANUP(hostlist_done) struct hostlist list = {0};
        CLEANUP(buffer_done) struct buffer names = {0};
        struct error error;

        assert_int_equal(hostlist_expand(&list, cases[i][0], &error) == 0, cases[i][1] != NULL);
        HOSTLIST_FOREACH (name, &list)
            buffer_printf(&names, "%s ", name);
        if (cases[i][1])
            assert_string_equal(buffer_string(&names), cases[i][1]);
    }
}

int main(void) {
    return RUN_TESTS(T(intmap_acts_like_an_array), T(index_keeps_names_in_order),
                     T(index_makes_an_object_once_for_each_name),
                     T(lines_do_not_depend_on_how_bytes_are_cut),
                     T(any_bytes_escape_to_printable_utf8), T(numbers_read_back_to_the_same_bits),
                     T(numbers_that_need_17_digits_get_the_nearest), T(the_hash_is_fnv_1a),
                     T(hostlists_expand_as_slurms_do));
}
