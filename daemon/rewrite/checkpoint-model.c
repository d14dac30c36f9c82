#include "daemon/rewrite/checkpoint-model.h"

#include "common/base/alloc.h"

#define RUN_KNOTS 16

static const char *const request_names[] = {"size",       "cores",       "gpus",
                                            "node_count", "requested_s", "requested_bytes"};
static const char *const measure_names[] = {"duration_s",        "cpu_s",          "mpi_s",
                                            "sent_bytes",        "received_bytes", "energy_j",
                                            "peak_memory_bytes", "threads"};

void old_model_done(struct old_model *model) {
    free(model->classes);
    free(model->runs);
    intmap_done(&model->shared_runs);
    for (struct index_entry *entry; (entry = index_pop(&model->nodes));)
        index_entry_free(entry);
    for (struct index_entry *entry; (entry = index_pop(&model->tasks));) {
        intmap_done(&CONTAINER_OF(entry, struct old_task, entry)->ids);
        index_entry_free(entry);
    }
    buffer_done(&model->scratch);
}

static void skip_scorecards(struct reader *in) {
    for (int predictor = 0; predictor < 3; predictor++)
        if (read_number(in) > 0)
            skip(in, 4, 7);
}

static void skip_site(struct reader *in) {
    skip(in, 3, 2);
    for (int quantity = 0; quantity < 2; quantity++) {
        skip_scorecards(in);
        skip(in, 3 * 256, 0);
        for (int level = 0; level < 7; level++)
            skip(in, 2, 1);
    }
}

static struct measured_curve read_curve(struct reader *in) {
    struct measured_curve curve;

    skip(in, 2, 0);
    curve.started_from = (enum power_basis)read_up_to(in, POWER_DECLARED);
    curve.accepted = (double)read_number(in);
    curve.rejected = (double)read_number(in);
    skip(in, 1, 0);
    curve.least_load = read_figure(in);
    curve.most_load = read_figure(in);
    curve.last_at = read_figure(in);
    skip(in, 0, 2);
    read_figures(in, curve.watts, CURVE_KNOTS);
    skip(in, 0, CURVE_KNOTS);
    for (size_t knot = 0; knot < CURVE_KNOTS; knot++) {
        double covariances[CURVE_KNOTS];

        read_figures(in, covariances, CURVE_KNOTS);
        curve.spread[knot] = sqrt(covariances[knot]);
    }
    return curve;
}

/* NULL for none. */
static const char *read_class_link(struct old_model *model) {
    size_t number = (size_t)read_up_to(&model->in, model->n_classes);

    return number > 0 && model->classes ? model->classes[number - 1].name : NULL;
}

static void read_classes(struct old_model *model, bool have_merged) {
    struct reader *in = &model->in;

    for (size_t left = read_count(in); left > 0 && !in->failed; left--) {
        struct old_class class = {read_text(in), have_merged};

        skip(in, 0, SCALAR_SPECS + CURVE_KNOTS);
        for (enum power_scope scope = 0; scope < N_POWER_SCOPES; scope++) {
            class.has_curve[scope] = read_number(in);
            if (class.has_curve[scope])
                class.curves[scope] = read_curve(in);
        }
        skip(in, 1, 2);
        skip(in, 1, 2);
        if (have_merged)
            class.name = read_class_link(model);

        model->classes =
            xgrow(model->classes, &model->classes_capacity, model->n_classes + 1, sizeof class);
        model->classes[model->n_classes++] = class;
    }
}

struct old_node *old_node_named(struct old_model *model, const char *name) {
    return INDEX_ENSURE(&model->nodes, name, struct old_node);
}

static void read_nodes(struct old_model *model) {
    for (size_t left = read_count(&model->in); left > 0 && !model->in.failed; left--) {
        struct old_node *node = old_node_named(model, read_text(&model->in));
        size_t length = read_count(&model->in);
        const char *names = take(&model->in, length);

        node->exists = true;
        node->partitions = (struct reader){names, names + length};
        read_class_link(model);
    }
}

void old_run_copy_figures(struct reader *in, struct writer *out) {
    copy_named_figures(in, out, request_names, ELEMENTS(request_names));
    copy_named_figures(in, out, measure_names, ELEMENTS(measure_names));

    size_t n_phases = read_count(in);
    if (n_phases > 0) {
        writer_begin_array(out, "phases");
        while (n_phases-- > 0 && !in->failed) {
            writer_begin_object(out, NULL);
            writer_string(out, "name", read_text(in));
            copy_named_figures(in, out, measure_names, ELEMENTS(measure_names));
            writer_end_object(out);
        }
        writer_end_array(out);
    }
    if (read_number(in)) {
        skip(in, 0, 1);
        copy_figures(in, out, "progress", RUN_KNOTS);
    }
}

/* In a user's ring `task` is NULL, and a run that its task's ring has too is only referred to. */
static void read_run(struct old_model *model, struct old_task *task, const char *user) {
    struct reader *in = &model->in;
    uint64_t known_as = intmap_get(&model->shared_runs, read_up_to(in, model->shared_runs.count));

    if (known_as > 0 && model->runs) {
        model->runs[known_as - 1].user = user;
        return;
    }

    struct old_run run = {.user = user, .number = model->n_runs};
    run.task = task ? task : INDEX_ENSURE(&model->tasks, read_text(in), struct old_task);
    run.key = read_number(in);
    run.outcome = read_up_to(in, OUTCOME_CANCELLED);
    run.at = read_figure(in);
    run.ended_at = read_figure(in);
    run.class = read_class_link(model);

    run.figures = *in;
    model->scratch.length = 0;
    old_run_copy_figures(in, &(struct writer){&model->scratch});

    skip(in, 1, 0);
    run.is_untrusted = read_number(in);
    run.weight = read_up_to(in, 100);
    skip(in, 0, 4);

    model->runs = xgrow(model->runs, &model->runs_capacity, model->n_runs + 1, sizeof run);
    model->runs[model->n_runs++] = run;
    if (read_number(in))
        intmap_put(&model->shared_runs, model->shared_runs.count + 1, model->n_runs);
}

static void read_ring(struct old_model *model, struct old_task *task, const char *user) {
    for (size_t left = read_count(&model->in); left > 0 && !model->in.failed; left--)
        read_run(model, task, user);
}

static void skip_profiles(struct reader *in) {
    for (size_t profiles = read_count(in); profiles > 0; profiles--) {
        skip(in, 3, 0);
        for (size_t phases = read_count(in); phases > 0; phases--) {
            read_text(in);
            skip(in, 3, ELEMENTS(measure_names) + ELEMENTS(request_names));
            for (size_t measure = 0; measure < ELEMENTS(measure_names); measure++)
                if (read_number(in)) {
                    skip(in, 1, 2);
                    skip(in, 1, 5);
                }
        }
    }
}

static void read_tasks(struct old_model *model) {
    struct reader *in = &model->in;

    for (size_t left = read_count(in); left > 0 && !in->failed; left--) {
        struct old_task *task = INDEX_ENSURE(&model->tasks, read_text(in), struct old_task);

        skip(in, 3, 0);
        task->last_ended_at = read_figure(in);
        skip(in, 0, 2);
        for (int quantity = 0; quantity < 2; quantity++) {
            skip(in, 9, 14);
            skip(in, 1, 8);
            skip(in, 1, 2);
            skip(in, 1, 0);
            skip_scorecards(in);
        }
        read_map(in, &task->ids);
        read_ring(model, task, NULL);
        skip_profiles(in);
    }
}

static void read_users(struct old_model *model) {
    for (size_t left = read_count(&model->in); left > 0 && !model->in.failed; left--) {
        const char *user = read_text(&model->in);

        skip(&model->in, 2, 1);
        skip(&model->in, 1, 1);
        read_ring(model, NULL, user);
    }
}

void old_model_read(struct old_model *model, struct reader *in) {
    model->in = *in;
    skip_site(&model->in);
    read_classes(model, false);
    read_classes(model, true);
    read_nodes(model);
    read_tasks(model);
    read_users(model);
    *in = model->in;
}
