/* Power curves learned from readings. */
#include "tests/unit/support.h"

static const struct power_curve declared = {
    POWER_DECLARED, POWER_OF_NODE, {100, 130, 146, 162, 178, 196, 212, 233, 256, 279, 300}};
static const struct power_curve unknown = {POWER_NONE};

static bool read_watts(struct power_filter *filter, const struct power_curve *expected, double load,
                       double power_w) {
    return power_filter_observe(filter, expected,
                                &(struct power_reading){.load = load, .power_w = power_w});
}

static double true_watts(double load) {
    return 80 + 260 * load - 60 * load * load;
}

static void settle(struct power_filter *filter, const struct power_curve *expected, int readings) {
    for (int i = 0; i < readings; i++) {
        double load = random_between(0, 1);
        read_watts(filter, expected, load, true_watts(load) * exp(0.03 * random_normal()));
    }
}

static void assert_curve(const struct power_filter *filter, double factor, double share) {
    for (size_t knot = 0; knot < POWER_KNOTS; knot++)
        assert_close(filter->curve.watts[knot], factor * true_watts((double)knot / 10), share);
}

TEST(one_reading_moves_the_whole_curve) {
    MODEL;

    set_node(&model, "'name':'A','chips':2,'cores':32,'mhz':2500,'memory_bytes':137438953472,"
                     "'year':2020,'tdp_w':150");

    struct node_class *class = fleet_find_class(&model.fleet, "A");
    assert_true(class_observe_power(class, &(struct power_reading){.load = 0.55, .power_w = 250}));
    assert_within(power_at(&class->power, 0), 72.518, 0.001);
    assert_within(power_at(&class->power, 0.55), 246.913, 0.001);
    assert_within(power_at(&class->power, 1), 389.649, 0.001);
}

TEST(it_finds_the_true_curve_from_any_start) {
    for (int trial = 0; trial < 50; trial++) {
        struct power_curve expected = trial % 5 == 0 ? unknown : declared;
        double wrong_by = exp(random_between(-2, 2));
        struct power_filter filter = {0};

        for (size_t knot = 0; knot < POWER_KNOTS; knot++)
            expected.watts[knot] *= wrong_by;
        settle(&filter, &expected, 300);
        assert_curve(&filter, 1, 0.08);
    }
}

TEST(wild_readings_change_nothing_and_are_counted) {
    static const double factors[] = {10, 0.1, 0, 3, 30, 0.5, 1e200, 0, 0, 0, 0, 0};
    struct power_filter filter = {0};

    settle(&filter, &declared, 100);

    const struct power_filter before = filter;
    for (size_t i = 0; i < ELEMENTS(factors); i++)
        assert_false(read_watts(&filter, &declared, 0.5, factors[i] * true_watts(0.5)));
    assert_int_equal(filter.rejected, before.rejected + ELEMENTS(factors));
    assert_curve(&filter, 1, 0.08);
    assert_within(power_at(&filter.curve, 0.5), power_at(&before.curve, 0.5), 0);
}

TEST(a_lasting_change_is_followed_within_four_readings) {
    static const double factors[] = {1.5, 0.6, 4};

    for (size_t i = 0; i < ELEMENTS(factors); i++) {
        struct power_filter filter = {0};

        settle(&filter, &declared, 500);
        for (int reading = 0; reading < 4; reading++)
            read_watts(&filter, &declared, 0.2 * (reading + 1),
                       factors[i] * true_watts(0.2 * (reading + 1)));
        assert_close(power_at(&filter.curve, 0.8), factors[i] * true_watts(0.8), 0.07);
    }
}

TEST(a_change_that_spares_idle_is_followed_too) {
    struct power_filter filter = {0};

    settle(&filter, &declared, 500);
    for (int i = 0; i < 6; i++) {
        read_watts(&filter, &declared, 1, 1.4 * true_watts(1));
        read_watts(&filter, &declared, 0, true_watts(0));
    }
    assert_close(power_at(&filter.curve, 1), 1.4 * true_watts(1), 0.03);
    assert_close(power_at(&filter.curve, 0), true_watts(0), 0.03);
}

TEST(a_small_drift_is_followed_however_long_the_past) {
    struct power_filter filter = {0};

    settle(&filter, &declared, 20000);
    for (int i = 0; i < 100; i++) {
        double load = random_between(0, 1);
        read_watts(&filter, &declared, load, 1.1 * true_watts(load));
    }
    assert_curve(&filter, 1.1, 0.03);
}

TEST(no_readings_make_the_curve_fall_or_overflow) {
    for (int trial = 0; trial < 200; trial++) {
        struct power_filter filter = {0};
        double load = 0, power_w = 1;

        for (int i = 0; i < 300; i++) {
            if (random_below(5) == 0)
                load = clamp(random_between(-0.2, 1.2), 0, 1);
            if (random_below(5) == 0)
                power_w = exp(random_between(-10, 16));
            power_filter_observe(
                &filter, trial % 2 ? &declared : &unknown,
                &(struct power_reading){.load = load, .power_w = power_w, .is_of_work = i % 2});
        }
        assert_int_equal(filter.accepted + filter.rejected, 300);
        for (size_t knot = 0; knot < POWER_KNOTS; knot++) {
            assert_true(isnormal(filter.curve.watts[knot]) &&
                        power_filter_curve(&filter).spread[knot] > 0);
            assert_true(knot == 0 || filter.curve.watts[knot] >= filter.curve.watts[knot - 1]);
        }
    }
}

int main(void) {
    return RUN_TESTS(T(one_reading_moves_the_whole_curve),
                     T(it_finds_the_true_curve_from_any_start),
                     T(wild_readings_change_nothing_and_are_counted),
                     T(a_lasting_change_is_followed_within_four_readings),
                     T(a_change_that_spares_idle_is_followed_too),
                     T(a_small_drift_is_followed_however_long_the_past),
                     T(no_readings_make_the_curve_fall_or_overflow));
}
