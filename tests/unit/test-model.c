/* What must hold of the model for any history. */
#include "tests/unit/support.h"

TEST(bounds_cover_as_often_as_they_claim) {
    const double confidences[] = {0.5, 0.8, 0.9, 0.95, 0.99};
    const int warm_up = 100, scored = 2000;
    double covered[N_QUANTITIES][ELEMENTS(confidences)] = {0};
    MODEL;

    for (int run = 0; run < warm_up + scored; run++) {
        double seconds = 100 * exp(0.5 * random_normal()), bytes = 1e9 * exp(0.5 * random_normal());
        double lower_bound_s = 0;

        for (size_t i = 0; run >= warm_up && i < ELEMENTS(confidences); i++) {
            const struct prediction *prediction = ask(&model, "'confidence':%g", confidences[i]);

            assert_true(prediction->time.bound >= lower_bound_s);
            lower_bound_s = prediction->time.bound;
            covered[QUANTITY_TIME][i] += seconds <= prediction->time.bound;
            covered[QUANTITY_MEMORY][i] += bytes <= prediction->memory.bound;
        }
        observe(&model, "'duration_s':%g,'peak_memory_bytes':%g", seconds, bytes);
    }

    for (size_t i = 0; i < ELEMENTS(confidences); i++)
        for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
            /* From a sampling error below the claim to a tenth of the misses above it. */
            assert_within(covered[quantity][i] / scored,
                          confidences[i] + 0.05 * (1 - confidences[i]),
                          0.05 * (1 - confidences[i]) +
                              3 * sqrt(confidences[i] * (1 - confidences[i]) / scored));
}

/* From the smallest figure that the protocol takes to the largest. */
static double wild(double most) {
    return random_below(8) == 0 ? 0 : pow(10, random_between(-17, log10(most)));
}

static void maybe(struct buffer *text, const char *key, double value) {
    if (random_below(2))
        buffer_printf(text, ",'%s':%.17g", key, value);
}

static void add_wild_setting(struct buffer *text) {
    buffer_printf(text, "'task':'t%zu','node':'n%zu','user':'u'", random_below(3), random_below(4));
    maybe(text, "size", wild(1e24));
    maybe(text, "cores", ceil(wild(1e7)) + 1);
    maybe(text, "node_count", ceil(wild(1e4)) + 1);
    maybe(text, "requested_s", wild(1e9));
    maybe(text, "requested_bytes", wild(1e18));
}

static void observe_wild_run(struct model *model) {
    static const char *const outcomes[] = {"ok", "ok", "ok", "timeout", "oom", "failed"};
    CLEANUP(buffer_done) struct buffer text = {0};

    add_wild_setting(&text);
    maybe(&text, "cpu_s", wild(1e16));
    maybe(&text, "mpi_s", wild(1e16));
    maybe(&text, "sent_bytes", wild(1e18));
    maybe(&text, "peak_memory_bytes", wild(1e18));
    if (random_below(2))
        buffer_printf(&text,
                      ",'phases':[{'name':'a','duration_s':%g},{'name':'b%zu','duration_s':%g}]",
                      wild(1e8), random_below(3), wild(1e8));
    else
        buffer_printf(&text, ",'duration_s':%g", wild(1e9));
    observe(model, "%s,'id':'%zu','outcome':'%s'", buffer_string(&text), random_below(200),
            outcomes[random_below(ELEMENTS(outcomes))]);
}

static void check_estimate(const struct estimate *estimate) {
    assert_int_equal(known(estimate->point), known(estimate->bound));
    if (known(estimate->point))
        assert_true(estimate->point > 0 && estimate->bound >= estimate->point &&
                    isfinite(estimate->bound));
}

static void check_phases(const struct prediction *prediction) {
    double seconds = 0, bound_s = 0, joules = 0;

    for (size_t i = 0; i < prediction->n_phases; i++) {
        const struct phase_cost *phase = &prediction->phases[i];

        assert_true(phase->duration_s >= 0 && phase->duration_bound_s >= phase->duration_s);
        assert_false(phase->load < 0 || phase->load > 1);
        seconds += phase->duration_s;
        bound_s += phase->duration_bound_s;
        joules += phase->duration_s > 0 ? phase->energy_j : 0;
    }
    if (known(prediction->time.point)) {
        assert_close(seconds, prediction->time.point, 1e-9);
        assert_close(bound_s, prediction->time.bound, 1e-9);
    }
    if (known(prediction->energy_j))
        assert_close(joules, prediction->energy_j, 1e-9);
}

TEST(wild_histories_give_sane_answers) {
    for (int round = 0; round < 20; round++) {
        MODEL;

        set_node(&model, "'name':'n[0-1]','cores':8,'cpu_score':%g,'idle_w':90,'peak_w':300",
                 wild(1e12) + TINY);
        set_node(&model, "'name':'n2','cores':64,'mhz':%g,'net_bytes_per_s':%g", wild(1e5) + TINY,
                 wild(1e18) + TINY);
        set_node(&model, "'name':'n3'");
        for (int run = 0; run < 300; run++) {
            CLEANUP(buffer_done) struct buffer question = {0};

            observe_wild_run(&model);
            add_wild_setting(&question);
            maybe(&question, "elapsed_s", wild(1e9));

            const struct prediction *prediction = ask(&model, "%s", buffer_string(&question));
            check_estimate(&prediction->time);
            check_estimate(&prediction->memory);
            check_phases(prediction);
            if (random_below(100) == 0)
                model_forget_before(&model, "t0", 1);
        }
    }
}

TEST(the_unit_of_size_does_not_matter) {
    CLEANUP(model_done) struct model in_bytes = {0};
    MODEL;

    for (int run = 0; run < 100; run++) {
        double size = random_between(1, 50), seconds = 5 + size * exp(0.2 * random_normal());

        observe(&model, "'size':%.17g,'duration_s':%g", size, seconds);
        observe(&in_bytes, "'size':%.17g,'duration_s':%g", size * 0x1p30, seconds);

        struct estimate expected = ask(&model, "'size':70")->time;
        assert_close(ask(&in_bytes, "'size':%.17g", 70 * 0x1p30)->time.point, expected.point, 1e-6);
        assert_close(ask(&in_bytes, "'size':%.17g", 70 * 0x1p30)->time.bound, expected.bound, 1e-6);
    }
}

TEST(a_second_record_fills_in_and_changes_nothing_else) {
    MODEL;

    observe(&model, "'id':'a','duration_s':100");
    observe(&model, "'id':'a','duration_s':999,'peak_memory_bytes':1e9");
    observe(&model, "'id':'a','duration_s':999,'peak_memory_bytes':5e9");

    const struct prediction *prediction = ask(&model, NOTHING);
    assert_int_equal(prediction->runs, 1);
    assert_close(prediction->time.point, 100, 0.05);
    assert_close(prediction->memory.point, 1e9, 0.05);
}

TEST(phases_move_each_by_its_own_work) {
    MODEL;

    set_node(&model, "'name':'A','cores':4,'cpu_score':100");
    set_node(&model, "'name':'B','cores':4,'cpu_score':200,'idle_w':100,'peak_w':300");
    observe(&model, "'node':'A','phases':[{'name':'work','duration_s':60,'cpu_s':240,'threads':4},"
                    "{'name':'wait','duration_s':40,'cpu_s':0}]");

    const struct prediction *prediction = ask(&model, "'node':'B'");
    const struct phase_cost *work = &prediction->phases[0], *wait = &prediction->phases[1];
    assert_between(work->duration_s, 28, 40);
    assert_close(wait->duration_s, 40, 0.05);
    assert_close(work->power_w, 300, 1e-9);
    assert_close(wait->power_w, 100, 1e-9);
    assert_close(prediction->added_energy_j, 200 * work->duration_s, 1e-9);
}

TEST(nodes_of_a_class_share_what_is_learned) {
    MODEL;

    set_node(&model, "'name':'n[1-2]','class':'thin','cores':8");
    observe(&model, "'node':'n1','duration_s':100");
    assert_int_equal(ask(&model, "'node':'n2'")->basis, BASIS_MEASURED);

    observe(&model, "'task':'early','node':'n3','duration_s':100");
    assert_int_equal(ask(&model, "'task':'early','node':'thin'")->basis, BASIS_CONVERTED);
    set_node(&model, "'name':'n3','class':'thin'");
    assert_int_equal(ask(&model, "'task':'early','node':'thin'")->basis, BASIS_MEASURED);
}

TEST(nodes_bring_their_phases_to_a_class_whenever_they_are_asked_about) {
    for (int round = 0; round < 30; round++) {
        CLEANUP(model_done) struct model asked = {0};
        MODEL;

        for (int step = 0; step < 200; step++) {
            size_t node = random_below(step < 100 ? 12 : 4), seconds = 1 + random_below(100);
            bool declares = step > 50 && random_below(8) == 0;

            for (struct model *each = &model; each; each = each == &model ? &asked : NULL)
                if (declares)
                    set_node(each, "'name':'n%zu','class':'c%zu','cores':8", seconds % 12,
                             seconds % 2);
                else
                    observe(each,
                            "'node':'n%zu','phases':[{'name':'a','duration_s':%zu,'cpu_s':1},"
                            "{'name':'b','duration_s':9}]",
                            node, seconds);
            ask(&asked, NOTHING);
        }
        for (int class = 0; class < 2; class ++) {
            double expected_s = ask(&model, "'node':{'class':'c%d'}", class)->phases[0].duration_s;
            assert_within(ask(&asked, "'node':{'class':'c%d'}", class)->phases[0].duration_s,
                          expected_s, 0);
        }
    }
}

TEST(a_forgotten_task_no_longer_speaks_for_its_user) {
    MODEL;

    observe(&model, "'user':'u','duration_s':100");
    assert_int_equal(ask(&model, "'task':'new','user':'u'")->basis, BASIS_SIMILAR);
    assert_int_equal(model_forget_before(&model, "t", 1), 1);
    assert_int_equal(ask(&model, "'task':'new','user':'u'")->basis, BASIS_NONE);
}

int main(void) {
    return RUN_TESTS(T(bounds_cover_as_often_as_they_claim), T(wild_histories_give_sane_answers),
                     T(the_unit_of_size_does_not_matter),
                     T(a_second_record_fills_in_and_changes_nothing_else),
                     T(phases_move_each_by_its_own_work), T(nodes_of_a_class_share_what_is_learned),
                     T(nodes_bring_their_phases_to_a_class_whenever_they_are_asked_about),
                     T(a_forgotten_task_no_longer_speaks_for_its_user));
}
