/* The meter's arithmetic and parsers, on a simulated clock. */
#include "client/profctl/meter/counter.h"
#include "client/profctl/meter/load.h"
#include "client/profctl/meter/plateau.h"
#include "client/profctl/meter/printout.h"
#include "client/profctl/meter/reading-filter.h"
#include "client/profctl/meter/sensor.h"
#include "tests/unit/support.h"

#define RANGE_UJ 262143328850.0
#define DAY_S 86400

static const char ipmitool_report[] =
    "\n"
    "    Instantaneous power reading:                   220 Watts\n"
    "    Minimum during sampling period:                  6 Watts\n"
    "    Average power reading over sample period:       49 Watts\n"
    "    Sampling period:                          00000001 Seconds.\n"
    "    Power reading state is:                   activated\n\n";

TEST(a_wrap_is_counted_and_a_long_gap_or_a_reset_is_unknown) {
    assert_within(counter_energy_j(262143000000, 1000000, RANGE_UJ, 1), 1.33, 0.005);
    assert_false(known(counter_energy_j(262143000000, 1000000, RANGE_UJ, 3600)));
    assert_false(known(counter_energy_j(1000000, 2000000, RANGE_UJ, 3600)));
    assert_false(known(counter_energy_j(100000000000, 1000000, RANGE_UJ, 10)));
}

TEST(a_counter_gives_the_true_energy_or_none) {
    for (int round = 0; round < 100000; round++) {
        double range_uj = floor(random_between(6e10, 3e11));
        double before_uj = floor(random_between(0, range_uj));
        double elapsed_s = exp(random_between(-2, 9));
        double used_uj = floor(random_between(0, COUNTER_MAX_W) * elapsed_s * 1e6);
        double energy_j =
            counter_energy_j(before_uj, fmod(before_uj + used_uj, range_uj), range_uj, elapsed_s);

        if (known(energy_j) || elapsed_s < 60)
            assert_within(energy_j, used_uj / 1e6, 1e-6);
    }
}

static double load_of(const char *before_text, const char *after_text) {
    CLEANUP(load_sample_done) struct load_sample before = {0}, after = {0};

    if (load_sample_parse(&before, before_text) < 0 || load_sample_parse(&after, after_text) < 0)
        return UNKNOWN;
    return load_between(&before, &after);
}

#define ONE_CPU(columns) "cpu  0 0 0 0\ncpu0 " columns "\nintr 1 2 3\n"

TEST(waiting_is_not_load_and_guests_count_once) {
    const char *start = ONE_CPU("0 0 0 0 50 0 0 0 0 0");

    assert_within(load_of(start, ONE_CPU("10 10 10 0 80 10 10 20 10 10")), 0.5, 1e-9);
    assert_within(load_of(start, ONE_CPU("25 0 0 105 20 0 0 0 0 0")), 0.25, 1e-9);
    assert_within(load_of(start, ONE_CPU("100 0 0 0 49 0 0 0 0 0")), 1, 1e-9);
}

TEST(counters_that_go_back_and_cpus_that_come_give_no_load) {
    const char *start = ONE_CPU("500 0 0 500");

    assert_false(known(load_of(start, start)));
    assert_false(known(load_of(start, ONE_CPU("400 0 0 900"))));
    assert_false(known(load_of(start, ONE_CPU("900 0 0 400"))));
    assert_false(known(load_of(start, ONE_CPU("600 0 0 600\ncpu1 1 0 0 1"))));
    assert_false(known(load_of(start, "cpu  0 0 0 0\ncpu1 600 0 0 600\n")));
}

static double watts_in(const char *text) {
    double watts = UNKNOWN;

    printout_parse(text, &watts, &(struct error){0});
    return watts;
}

TEST(reports_and_bare_numbers_are_read_and_nothing_else) {
    static const char *const refused[] = {
        "",
        "0",
        "-5",
        "nan",
        "inf",
        "0x10",
        "1,5",
        "12 kW",
        "1\n2",
        "230 V",
        "Error 42",
        "4294967",
        "200 Wh",
        "Instantaneous power reading: 220 Watts\nPower reading state is: deactivated\n",
        "Current Power : 164 Watts\nPower Measurement : Not Available\n",
    };

    assert_within(watts_in(ipmitool_report), 220, 0);
    assert_within(watts_in("Current Power  : 164 Watts\nPower Measurement  : Active\n"), 164, 0);
    assert_within(watts_in(" 187.5 W\r\n"), 187.5, 0);
    for (size_t i = 0; i < ELEMENTS(refused); i++)
        assert_false(known(watts_in(refused[i])));
}

static const char *damage(struct buffer *copy, const char *text) {
    static const char alphabet[] = "0123456789 \n.-e:Wcpu\xff";

    copy->length = 0;
    buffer_append_string(copy, text);
    for (size_t i = random_below(4); i-- > 0;)
        copy->data[random_below(copy->length)] = alphabet[random_below(sizeof alphabet)];
    return buffer_string(copy);
}

TEST(damaged_text_gives_a_possible_figure_or_none) {
    CLEANUP(buffer_done) struct buffer copy = {0};

    for (int round = 0; round < 20000; round++) {
        double watts = watts_in(damage(&copy, round % 2 ? ipmitool_report : "187.5 W\n"));
        double load = load_of(ONE_CPU("1 2 3 4 5 6 7 8\ncpu1 1 2 3 4"),
                              damage(&copy, ONE_CPU("10 20 30 40 50 60 70 80\ncpu1 9 9 9 9")));

        assert_true(!known(watts) || sensor_watts_are_plausible(watts));
        assert_true(!known(load) || (load >= 0 && load <= 1));
    }
}

/* The load jumps at random seconds, and the gauge shows its mean over a window that ends a moment
 * after the step does. */
TEST(a_lagging_sensor_is_paired_only_with_the_load_that_caused_it) {
    enum {
        STEP_S = 10,
        WINDOW_S = 30,
        LATE_S = 3
    };
    static double loads[DAY_S];
    struct plateau plateau = {6, WINDOW_S};
    size_t n_readings = 0;

    for (size_t t = 1; t < DAY_S; t++)
        loads[t] = random_below(150) == 0 ? random_between(0, 1) : loads[t - 1];

    for (size_t now = WINDOW_S; now + LATE_S < DAY_S; now += STEP_S) {
        struct power_step step = {STEP_S, 0, 100}, reading;

        for (size_t t = now - STEP_S; t < now; t++)
            step.load += loads[t] / STEP_S;
        for (size_t t = now + LATE_S - WINDOW_S; t < now + LATE_S; t++)
            step.power_w += 200 * loads[t] / WINDOW_S;
        if (plateau_add(&plateau, step, &reading)) {
            assert_within(reading.power_w, 100 + 200 * reading.load, 10);
            n_readings++;
        }
    }
    assert_true(n_readings > 300);
}

static size_t count_sent(struct reading_filter *filter, int from_s, int until_s, double power_w) {
    size_t n_sent = 0;

    for (int now_s = from_s; now_s < until_s; now_s += 60)
        if (reading_filter_wants(filter, now_s, 0.5, power_w)) {
            reading_filter_note_sent(filter, now_s, 0.5, power_w);
            n_sent++;
        }
    return n_sent;
}

TEST(a_steady_node_reports_twice_a_day_and_a_change_at_once) {
    struct reading_filter filter = {0};

    assert_int_equal(count_sent(&filter, 0, DAY_S, 200), 8);
    assert_int_equal(count_sent(&filter, DAY_S, 11 * DAY_S, 205), 20);
    assert_true(reading_filter_wants(&filter, 11 * DAY_S, 0.7, 205));
    assert_int_equal(count_sent(&filter, 11 * DAY_S, 11 * DAY_S + 71 * 60, 300), 4);
}

int main(void) {
    return RUN_TESTS(T(a_wrap_is_counted_and_a_long_gap_or_a_reset_is_unknown),
                     T(a_counter_gives_the_true_energy_or_none),
                     T(waiting_is_not_load_and_guests_count_once),
                     T(counters_that_go_back_and_cpus_that_come_give_no_load),
                     T(reports_and_bare_numbers_are_read_and_nothing_else),
                     T(damaged_text_gives_a_possible_figure_or_none),
                     T(a_lagging_sensor_is_paired_only_with_the_load_that_caused_it),
                     T(a_steady_node_reports_twice_a_day_and_a_change_at_once));
}
