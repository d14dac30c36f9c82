/* A model that has been through a snapshot is the same model. */
#include "common/base/alloc.h"
#include "common/model/snapshot.h"
#include "common/wire/answers.h"
#include "common/wire/scores.h"
#include "tests/unit/support.h"

#define TASKS 6

static const char *pick_node(void) {
    static const char *const nodes[] = {"a", "b", "c", "d", "e"};
    return nodes[random_below(ELEMENTS(nodes))];
}

/* Each task has a scaling of its own, with outliers, steps and pauses. */
static json_t *random_run(int step) {
    int task = (int)random_below(TASKS), cores = 1 << random_below(4);
    double size = random_between(1, 20), level = task == 1 && step % 400 > 200 ? 3 : 1;
    double seconds = level * (task % 2 ? size : 10) * (task > 3 ? 1 + 8.0 / cores : 1) *
                     exp(0.05 * random_normal()) *
                     (random_below(60)  ? 1
                      : random_below(2) ? 50
                                        : 0.02);
    json_t *run = members(
        "'task':'u%d/t','id':'%zu','user':'u%zu','node':'%s','size':%g,'cores':%d,'duration_s':%g,"
        "'cpu_s':%g,'energy_j':%g,'peak_memory_bytes':%g,'requested_s':%d,'ended_at':%g",
        task, random_below(2000), random_below(3), pick_node(), task == 2 ? 1 : size, cores,
        seconds, seconds, 200 * seconds, 1e9 * fmin(size, 9), 1000 << random_below(3),
        1e4 * step + (step > 700 ? 1e7 : 0));

    if (task == 1)
        json_put_figure(run, "gpus", 1);
    if (random_below(3) == 0)
        json_put_figure(run, "mhz", 1000 + 500 * (double)random_below(3));
    if (task == 0)
        json_put(run, "phases",
                 json_pack("[{sssf}{sssf}]", "name", "x", "duration_s", seconds / 2, "name",
                           step % 3 ? "y" : "z", "duration_s", seconds / 2));
    if (random_below(10) == 0)
        json_object_del(run, random_below(2) ? "node" : "peak_memory_bytes");
    return run;
}

static void change_all(struct model *models, size_t count, int step) {
    json_auto_t *json = random_run(step);
    CLEANUP(run_done) struct run run = {0};
    const char *node = pick_node();
    size_t dice = random_below(200);
    struct error error;

    assert_int_equal(run_decode(json, &run, &error), 0);
    run.untrusted = strcmp(run.task, "u3/t") == 0;
    for (struct model *model = models; model < models + count; model++) {
        model_observe(model, &run, run.ended_at);
        if (dice < 3)
            set_node(model,
                     "'name':'%s','class':'k%zu','cores':8,'mhz':2000,'partitions':['p','q']", node,
                     dice);
        else if (dice < 6)
            set_node(model, "'name':'%s','cpu_score':%zu", node, dice);
        else if (dice == 6)
            model_forget_run_before(model, run.task, run.id, 1);
        else if (dice == 7 && step % 4 == 0)
            model_forget_before(model, run.task, MAX_STAMP);
    }
}

static char *all_answers(struct model *model) {
    static const double confidences[] = {0.6, 0.95, 0.99};
    struct buffer text = {0};
    struct writer writer = {&text};

    for (int task = 0; task <= TASKS; task++)
        for (size_t i = 0; i < ELEMENTS(confidences); i++)
            prediction_encode(
                &writer, &(struct query){.phases = true},
                ask(model,
                    "'task':'u%d/t','user':'u1','node':'b','size':7,'cores':4,'mhz':1200,"
                    "'confidence':%g",
                    task, confidences[i]));
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        scoreboard_encode(&writer, quantity, &model->scoreboards[quantity],
                          &(struct worst_tasks){0});
    return buffer_string(&text);
}

static bool read_back(const struct buffer *bytes, size_t length, struct model *model) {
    struct serializer serializer = {.next = bytes->data, .end = bytes->data + length};

    serialize_model(&serializer, model);
    return !serializer.failed && serializer.next == serializer.end;
}

TEST(a_copy_answers_and_learns_as_the_original_does) {
    struct model models[2] = {0};

    for (size_t i = 0; i < ELEMENTS(models); i++)
        set_node(&models[i], "'name':'b','cores':8");

    for (int step = 0; step < 1500; step++) {
        change_all(models, ELEMENTS(models), step);
        if (step % 7 != 0)
            continue;

        CLEANUP(buffer_done) struct buffer bytes = {0};
        serialize_model(&(struct serializer){&bytes}, &models[1]);
        model_done(&models[1]);
        assert_true(read_back(&bytes, bytes.length, &models[1]));

        CLEANUP(freep) char *original = all_answers(&models[0]), *copy = all_answers(&models[1]);
        assert_string_equal(copy, original);
    }
    model_done(&models[0]);
    model_done(&models[1]);
}

/* Questions make profiles, which would otherwise wait. */
TEST(being_asked_changes_no_later_answer) {
    for (int trial = 0; trial < 40; trial++) {
        struct model models[2] = {0};
        struct buffer snapshots[2] = {0};

        for (size_t i = 0; i < ELEMENTS(models); i++)
            set_node(&models[i], "'name':'b','cores':8");
        for (int step = 0; step < 5 * trial; step++) {
            change_all(models, ELEMENTS(models), step);
            free(all_answers(&models[1]));
        }

        for (size_t i = 0; i < ELEMENTS(models); i++) {
            free(all_answers(&models[i]));
            serialize_model(&(struct serializer){&snapshots[i]}, &models[i]);
            model_done(&models[i]);
        }
        assert_int_equal(snapshots[0].length, snapshots[1].length);
        assert_memory_equal(snapshots[0].data, snapshots[1].data, snapshots[0].length);
        buffer_done(&snapshots[0]);
        buffer_done(&snapshots[1]);
    }
}

TEST(a_cut_snapshot_fails_and_a_damaged_one_does_no_harm) {
    CLEANUP(buffer_done) struct buffer bytes = {0};
    MODEL;

    for (int step = 0; step < 100; step++)
        change_all(&model, 1, step);
    serialize_model(&(struct serializer){&bytes}, &model);

    for (int trial = 0; trial < 500; trial++) {
        CLEANUP(model_done) struct model cut = {0}, damaged = {0};
        size_t place = random_below(bytes.length);
        char byte = bytes.data[place];

        assert_false(read_back(&bytes, place, &cut));
        bytes.data[place] = (char)random_bits();
        read_back(&bytes, bytes.length, &damaged);
        bytes.data[place] = byte;
    }
}

int main(void) {
    return RUN_TESTS(T(a_copy_answers_and_learns_as_the_original_does),
                     T(being_asked_changes_no_later_answer),
                     T(a_cut_snapshot_fails_and_a_damaged_one_does_no_harm));
}
