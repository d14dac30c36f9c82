/* Figures and dates as people write and read them. */
#include <stdlib.h>
#include <time.h>

#include "client/support/human/dates.h"
#include "client/support/human/format.h"
#include "client/support/human/units.h"
#include "tests/unit/support.h"

/* UNKNOWN if it is refused. */
static double parse(enum unit unit, const char *text, struct spelling spelling) {
    double value;
    int r = unit == UNIT_UNIX_TIME ? dates_parse(text, &spelling, &value)
                                   : units_parse(unit, text, &spelling, &value);

    return r == 0 ? value : UNKNOWN;
}

struct example {
    enum unit unit;
    const char *text;
    double value;
};

static void check_examples(const struct example *examples, size_t count, struct spelling spelling) {
    for (const struct example *example = examples; example < examples + count; example++) {
        double value = parse(example->unit, example->text, spelling);

        if (!same_figure(value, example->value))
            fail_msg("\"%s\" gave %.17g, not %.17g", example->text, value, example->value);
    }
}

TEST(units_are_understood) {
    static const struct example examples[] = {
        {UNIT_SECONDS, "90", 90},
        {UNIT_SECONDS, "90m", 5400},
        {UNIT_SECONDS, " 1h 30m 5s ", 5405},
        {UNIT_SECONDS, "1.5 Hours", 5400},
        {UNIT_SECONDS, "250ms", 0.25},
        {UNIT_SECONDS, "30:00", 1800},
        {UNIT_SECONDS, "06:57.815", 417.815},
        {UNIT_SECONDS, "100:00:00", 360000},
        {UNIT_SECONDS, "1-02:03:00", 93780},
        {UNIT_SECONDS, "2-12", 216000},
        {UNIT_SECONDS, "1.2E+02", 120},
        {UNIT_BYTES, "4GiB", 0x1p32},
        {UNIT_BYTES, "4g", 0x1p32},
        {UNIT_BYTES, "4 GB", 4e9},
        {UNIT_BYTES, "1,234,567", 1234567},
        {UNIT_BYTES, "1\u00a0234,5", 1234.5},
        {UNIT_BYTES, "1.234.567,5", 1234567.5},
        {UNIT_BYTES_PER_S, "10Gbit", 1.25e9},
        {UNIT_BYTES_PER_S, "10Gb/s", 1.25e9},
        {UNIT_BYTES_PER_S, "10GB/s", 1e10},
        {UNIT_MHZ, "2.4GHz", 2400},
        {UNIT_JOULES, "2kWh", 7.2e6},
        {UNIT_SHARE, "95%", 0.95},
        {UNIT_SHARE, ".5", 0.5},
    };

    check_examples(examples, ELEMENTS(examples), SPELLING_OF_COMMAND_LINE);
}

TEST(what_could_be_misread_is_refused) {
    static const char *const texts[] = {
        "",    "soon",  "1h30",  "5 4",   "1:75", "1-25", "1:2:3:4", "0x10",       "inf",
        "nan", "1e999", "1,2,3", "1.2.3", "5GiB", "--5",  "5-",      "2026-01-31", "1,234,5",
    };

    for (size_t i = 0; i < ELEMENTS(texts); i++)
        check_examples(&(struct example){UNIT_SECONDS, texts[i], UNKNOWN}, 1,
                       SPELLING_OF_COMMAND_LINE);
    assert_false(known(parse(UNIT_BYTES_PER_S, "10G", SPELLING_OF_COMMAND_LINE)));
}

TEST(other_values_settle_an_ambiguous_one) {
    struct spelling spelling = {.usual_mark = '.'};
    double value;

    assert_within(parse(UNIT_NUMBER, "1.234", spelling), 1.234, 0);
    assert_int_equal(units_parse(UNIT_NUMBER, "1,234", &spelling, &value), -ENOTUNIQ);
    assert_int_equal(dates_parse("01/02/2024", &spelling, &value), -ENOTUNIQ);

    units_parse(UNIT_NUMBER, "12,5", &spelling, &value);
    dates_parse("31/01/2024", &spelling, &value);
    spelling_settle(&spelling);
    assert_within(parse(UNIT_NUMBER, "1,234", spelling), 1.234, 0);
    assert_within(parse(UNIT_NUMBER, "1.234", spelling), 1234, 0);
    assert_within(parse(UNIT_UNIX_TIME, "01/02/2024", spelling), 1706745600, 0);
}

TEST(dates_read_back_in_every_spelling) {
    static const char *const formats[] = {
        "%FT%TZ",      "%F %T",        "%F %T +00:00", "%Y/%m/%d %T UTC",    "%d.%m.%Y %T",
        "%d %b %Y %T", "%B %d, %Y %T", "%m/%d/%Y %r",  "%a, %d %b %Y %T %z", "%s",
        "%s000",
    };
    struct spelling spelling = {.settled = SPELT_MONTH_FIRST};

    setenv("TZ", "UTC", true); /* for %s */
    tzset();

    for (int round = 0; round < 3000; round++) {
        time_t time = (time_t)random_between(1e9, 4e9);
        char text[64];
        struct tm fields;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        strftime(text, sizeof text, formats[random_below(ELEMENTS(formats))],
                 gmtime_r(&time, &fields));
#pragma GCC diagnostic pop
        check_examples(&(struct example){UNIT_UNIX_TIME, text, (double)time}, 1, spelling);
    }
}

TEST(zones_count_and_impossible_dates_are_refused) {
    static const struct example examples[] = {
        {UNIT_UNIX_TIME, "2024-01-31", 1706659200},
        {UNIT_UNIX_TIME, "2024-01-31T05:30:00.25+05:30", 1706659200.25},
        {UNIT_UNIX_TIME, "2024-01-30 19:00-0500", 1706659200},
        {UNIT_UNIX_TIME, "2024-02-30", UNKNOWN},
        {UNIT_UNIX_TIME, "2024-01-31 25:00", UNKNOWN},
        {UNIT_UNIX_TIME, "2024-01-31 10:00 CET", UNKNOWN},
        {UNIT_UNIX_TIME, "45322.5", UNKNOWN},
    };

    check_examples(examples, ELEMENTS(examples), (struct spelling){0});
}

TEST(what_is_shown_can_be_typed_back) {
    static const enum unit units[] = {UNIT_SECONDS, UNIT_BYTES, UNIT_BYTES_PER_S, UNIT_MHZ};

    for (int round = 0; round < 20000; round++) {
        enum unit unit = units[random_below(ELEMENTS(units))];
        double value = pow(10, random_between(unit == UNIT_SECONDS ? -5 : 2, 8));

        assert_close(parse(unit, format_figure(unit, value).text, SPELLING_OF_COMMAND_LINE), value,
                     0.011);
    }
    assert_string_equal(format_figure(UNIT_SECONDS, 3599.7).text, "1h 00m");
    assert_string_equal(format_figure(UNIT_SECONDS, 0.9996).text, "1.00 s");
    assert_string_equal(format_figure(UNIT_WATTS, UNKNOWN).text, "-");
}

TEST(any_text_gives_a_finite_figure_or_an_error) {
    static const char alphabet[] = "0123456789012345.,:-+ eEhmsGB/%TZ'\xc2\xa0";

    for (int round = 0; round < 50000; round++) {
        enum unit unit = UNIT_NUMBER + (enum unit)random_below(UNIT_UNIX_TIME - UNIT_NUMBER + 1);
        char text[12] = {0};

        for (size_t i = random_below(sizeof text); i-- > 0;)
            text[i] = alphabet[random_below(sizeof alphabet - 1)];
        assert_true(isinf(parse(unit, text, (struct spelling){.settled = random_bits() & 31})) ==
                    0);
    }
}

int main(void) {
    return RUN_TESTS(T(units_are_understood), T(what_could_be_misread_is_refused),
                     T(other_values_settle_an_ambiguous_one), T(dates_read_back_in_every_spelling),
                     T(zones_count_and_impossible_dates_are_refused),
                     T(what_is_shown_can_be_typed_back),
                     T(any_text_gives_a_finite_figure_or_an_error));
}
