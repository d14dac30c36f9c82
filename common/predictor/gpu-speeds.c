#include "common/predictor/gpu-speeds.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/predictor/weighted-values.h"

/* It holds no name, so erasing a user need not search it. */
struct gpu_row {
    uint64_t task_key, trigrams, puller;
    struct gpu_times times;
};

struct gpu_table {
    size_t count;
    struct gpu_row rows[GPU_TABLE_TASKS]; /* the latest last */
};

static double time_on(const struct gpu_times *times, const struct node_class *class) {
    for (size_t i = 0; i < times->count; i++)
        if (class_resolve(times->items[i].class) == class)
            return times->items[i].log_s;
    return UNKNOWN;
}

static bool shows_gpu_time(const struct sample *sample) {
    return sample_used_gpus(sample) && sample->class && known(sample->value[QUANTITY_TIME]) &&
           !sample_is_cut_short(sample, QUANTITY_TIME);
}

static bool are_like_sizes(double a, double b) {
    return a <= GPU_SIZE_RATIO * b && b <= GPU_SIZE_RATIO * a;
}

/* Cores may differ, since nodes have different numbers for each GPU. */
static bool is_like_work(const struct sample *a, const struct sample *b) {
    if (a->gpus != b->gpus || a->node_count != b->node_count ||
        (sample_script_key(a) != 0 && sample_script_key(b) != 0 &&
         sample_script_key(a) != sample_script_key(b)))
        return false;
    if (a->size > 0 || b->size > 0)
        return are_like_sizes(a->size, b->size);
    return same_figure(a->requested_s, b->requested_s);
}

/* Of the task's runs that are like the sample, which counts too, at its size and clock. */
static struct gpu_times times_of(const struct task *task, const struct sample *like) {
    const struct series *series = &learned_of(task)->series[QUANTITY_TIME];
    const struct place to = series_place(series, sample_context(like));
    double runs[GPU_TABLE_CLASSES] = {0};
    struct gpu_times times = {0};

    for (size_t i = task->ring.count + 1; i-- > 0;) {
        const struct sample *run = i == task->ring.count ? like : task->ring.samples[i];

        if (!shows_gpu_time(run) || !is_like_work(run, like) ||
            (run == like && i < task->ring.count))
            continue;

        const struct place from = series_place(series, sample_context(run));
        struct move move = series_move(series, QUANTITY_TIME, run, &from, &to);
        double log_s = log(run->value[QUANTITY_TIME] * move.size * move.clock);
        size_t place = 0;

        while (place < times.count && times.items[place].class != from.context.class)
            place++;
        if (place == GPU_TABLE_CLASSES || !isfinite(log_s))
            continue;
        times.count += place == times.count;
        times.items[place].class = class_resolve(run->class);
        times.items[place].log_s += (log_s - times.items[place].log_s) / ++runs[place];
    }
    return times;
}

/* The task's own row, or else the oldest. One user who fills half of the table loses their own. */
static size_t choose_leaver(const struct gpu_table *table, const struct gpu_row *row) {
    size_t of_puller = 0, oldest_of_puller = 0;

    for (size_t i = table->count; i-- > 0;) {
        if (table->rows[i].task_key == row->task_key)
            return i;
        if (table->rows[i].puller == row->puller) {
            of_puller++;
            oldest_of_puller = i;
        }
    }
    if (table->count < GPU_TABLE_TASKS)
        return table->count;
    return of_puller >= GPU_TABLE_TASKS / 2 ? oldest_of_puller : 0;
}

void gpu_table_learn(struct predictor *predictor, struct task *task, const struct sample *sample,
                     struct puller puller) {
    struct gpu_row row = {task->name->key, task->name->traits.trigrams, puller.key,
                          times_of(task, sample)};

    learned_of(task)->puller = puller.key;
    if (row.times.count < 2)
        return;
    if (!predictor->gpu_table)
        predictor->gpu_table = xcalloc(1, sizeof *predictor->gpu_table);

    struct gpu_table *table = predictor->gpu_table;
    size_t leaver = choose_leaver(table, &row);
    if (leaver < table->count)
        memmove(&table->rows[leaver], &table->rows[leaver + 1],
                (--table->count - leaver) * sizeof row);
    table->rows[table->count++] = row;
}

/* What one other task suggests for the target, and how much like the asked one it is. */
struct suggestion {
    double log_s, weight;
};

/* Tasks are alike if their names are, and if they gain alike from the classes that both know. */
static struct suggestion suggest(const struct gpu_row *row, const struct task *task,
                                 const struct gpu_times *own, const struct node_class *target) {
    double there = time_on(&row->times, target);
    struct weighted_fit offsets = {0};

    for (size_t i = 0; known(there) && i < own->count; i++) {
        double offset = own->items[i].log_s - time_on(&row->times, own->items[i].class);

        if (known(offset))
            weighted_fit_add(&offsets, 0, offset, 1);
    }
    if (offsets.weight == 0 || row->task_key == task->name->key)
        return (struct suggestion){UNKNOWN};

    /* A row that shares one class is as alike as tasks usually are. */
    double unlike = offsets.weight > 1
                        ? offsets.fit.variance_y * offsets.weight / (offsets.weight - 1)
                        : square(GPU_USUAL_UNLIKENESS);
    double alike = square(GPU_USUAL_UNLIKENESS) / (square(GPU_RATIO_NOISE) + unlike);
    double names = trigrams_shared(row->trigrams, task->name->traits.trigrams);

    return (struct suggestion){there + offsets.fit.mean_y,
                               exp(GPU_NAME_WEIGHT * names) *
                                   (offsets.weight > 2 ? square(alike) : alike)};
}

struct gpu_estimate {
    double log_s, variance;
};

/* The weighted median of the suggestions. The fewer of them count, the more its variance is that of
 * all, and then that of any two models. */
static struct gpu_estimate estimate_on(const struct evidence *evidence, const struct gpu_times *own,
                                       const struct node_class *target) {
    const struct gpu_table *table = evidence->predictor->gpu_table;
    uint64_t asker = learned_of(evidence->task)->puller, first_puller = 0;
    bool is_agreed = !evidence->predictor->has_several_users;
    struct weighted_fit weighted = {0}, all = {0};
    struct weighted_values values;
    double squared_weight = 0;

    values.count = 0;
    for (const struct gpu_row *row = table->rows; row < table->rows + table->count; row++) {
        struct suggestion one = suggest(row, evidence->task, own, target);
        if (!known(one.log_s))
            continue;

        /* One user's runs alone must not decide another's answer. */
        first_puller = all.weight == 0 ? row->puller : first_puller;
        is_agreed |= row->puller == asker || row->puller != first_puller;
        weighted_values_add(&values, exp(one.log_s), one.weight);
        weighted_fit_add(&weighted, 0, one.log_s, one.weight);
        weighted_fit_add(&all, 0, one.log_s, 1);
        squared_weight += square(one.weight);
    }
    if (values.count == 0 || !is_agreed)
        return (struct gpu_estimate){UNKNOWN, square(GPU_UNKNOWN_SPREAD)};

    double log_s = log(weighted_values_quantile(&values, 0.5));
    double effective = square(weighted.weight) / squared_weight;
    double of_all = all.fit.variance_y + square(GPU_UNKNOWN_SPREAD / (1 + all.weight));
    double of_like = weighted.fit.variance_y + square(weighted.fit.mean_y - log_s);

    return (struct gpu_estimate){log_s, of_like + of_all / effective};
}

/* Where no task has run on both, a third class may link them. */
static struct gpu_estimate estimate_through_third(const struct evidence *evidence,
                                                  const struct gpu_times *own,
                                                  const struct node_class *target) {
    const struct gpu_table *table = evidence->predictor->gpu_table;
    struct gpu_estimate best = {UNKNOWN, INFINITY};
    struct gpu_times tried = {0};

    for (const struct gpu_row *row = table->rows; row < table->rows + table->count; row++)
        for (size_t i = 0; known(time_on(&row->times, target)) && i < row->times.count; i++) {
            struct node_class *third = class_resolve(row->times.items[i].class);

            if (third == target || known(time_on(&tried, third)) ||
                tried.count == GPU_TABLE_CLASSES)
                continue;
            tried.items[tried.count++] = (struct gpu_time){third, 0};

            struct gpu_estimate first = estimate_on(evidence, own, third);
            struct gpu_estimate second =
                estimate_on(evidence, &(struct gpu_times){1, {{third, first.log_s}}}, target);
            if (known(second.log_s) && first.variance + second.variance < best.variance)
                best = (struct gpu_estimate){second.log_s, first.variance + second.variance};
        }
    return best;
}

/* The newest of the GPU runs that are most like the job. NULL if one like it was on its class. */
static const struct sample *find_model_run(const struct ring *ring, const struct run_context *job) {
    const struct sample *model = NULL;
    int best = 0;

    for (size_t i = 0; i < ring->count; i++) {
        const struct sample *sample = ring->samples[i];
        if (!shows_gpu_time(sample))
            continue;

        int likeness = 2 * (sample->gpus == job->gpus) + are_like_sizes(sample->size, job->size);
        if (likeness >= best) {
            best = likeness;
            model = sample;
        }
    }
    for (size_t i = 0; model && i < ring->count; i++) {
        const struct sample *sample = ring->samples[i];

        if (class_resolve(sample->class) == job->class && shows_gpu_time(sample) &&
            sample->gpus == model->gpus &&
            (!(model->size > 0) || are_like_sizes(sample->size, model->size)))
            return NULL;
    }
    return model;
}

bool gpu_conversion_find(struct gpu_conversion *conversion, const struct evidence *evidence,
                         const struct run_context *job) {
    const struct sample *like =
        job->class && job->gpus != 0 ? find_model_run(&evidence->task->ring, job) : NULL;
    struct gpu_estimate estimate = {UNKNOWN};

    if (!like)
        return false;

    conversion->own = times_of(evidence->task, like);
    if (evidence->predictor->gpu_table) {
        estimate = estimate_on(evidence, &conversion->own, job->class);
        if (!known(estimate.log_s))
            estimate = estimate_through_third(evidence, &conversion->own, job->class);
    }
    conversion->log_s = estimate.log_s;
    conversion->variance = known(estimate.log_s) ? estimate.variance : square(GPU_UNKNOWN_SPREAD);
    return true;
}

double gpu_conversion_factor(const struct gpu_conversion *conversion,
                             const struct node_class *class) {
    return exp(conversion->log_s - time_on(&conversion->own, class));
}

void serialize_gpu_table(struct serializer *serializer, struct gpu_table **table, class_linker link,
                         void *context) {
    size_t count = serialize_count(serializer, *table ? (*table)->count : 0, GPU_TABLE_TASKS);

    if (count == 0)
        return;
    if (!*table)
        *table = xcalloc(1, sizeof **table);

    (*table)->count = count;
    for (struct gpu_row *row = (*table)->rows; row < (*table)->rows + count; row++) {
        SERIALIZE_NUMBER(serializer, row->task_key);
        SERIALIZE_NUMBER(serializer, row->trigrams);
        SERIALIZE_NUMBER(serializer, row->puller);
        row->times.count = serialize_count(serializer, row->times.count, GPU_TABLE_CLASSES);
        for (size_t i = 0; i < row->times.count; i++) {
            row->times.items[i].class = link(context, row->times.items[i].class);
            SERIALIZE_FIGURES(serializer, &row->times.items[i].log_s);
        }
    }
}
