#include "common/predictor/neighbours.h"

#include <assert.h>
#include <string.h>

#include "common/predictor/gpu-speeds.h"
#include "common/predictor/nth-largest.h"
#include "common/predictor/survey.h"

/* More than are taken. `promise` decides which are. */
struct candidates {
    size_t count;
    struct neighbour items[TASK_RING_RUNS + MAX_FAILED_NEIGHBOURS];
    float promise[TASK_RING_RUNS + MAX_FAILED_NEIGHBOURS + MOST_LANES];
};

static_assert(USER_RING_RUNS <= TASK_RING_RUNS, "a user's runs fit among the candidates");

/* For near figures this is the squared logarithm of their ratio, without the cost of one. */
static double gap(double a, double b) {
    return islessgreater(a, b) ? (a - b) / a * ((a - b) / b) : 0;
}

/* A node's memory follows the cores that the job has on it, and its share of the job. */
static double width_gap(enum quantity quantity, const struct run_context *a,
                        const struct run_context *b) {
    return quantity == QUANTITY_TIME ? gap(a->cores, b->cores)
                                     : gap(a->cores / a->node_count, b->cores / b->node_count) +
                                           gap(a->node_count, b->node_count);
}

static bool was_known(const struct job *job, const struct sample *sample) {
    return !(sample->ended_at > job->known_until);
}

/* Nothing is rescaled by GPUs, so a run with another count matters only if there is no other. */
static double nearness_by_gpus(const struct run_context *asked, const struct sample *sample) {
    return islessgreater(asked->gpus, sample_gpus(sample)) ? OTHER_GPUS_NEARNESS : 1;
}

static double request_ratio(enum quantity quantity, const struct run_context *asked,
                            const struct run_context *run) {
    return run_context_request(asked, quantity) / run_context_request(run, quantity);
}

static void offer(struct candidates *candidates, const struct neighbour *neighbour,
                  double promise) {
    if (!isnormal(neighbour->value) || !(neighbour->nearness > 0))
        return;
    candidates->items[candidates->count] = *neighbour;
    candidates->promise[candidates->count++] = (float)promise;
}

/* How the job differs from runs with one setup. It is worked out once for each stretch of them. */
struct setup {
    const struct sample *newest;
    struct place place; /* with the size and the scaling of the run in hand */
    struct route route;
    double request_ratio;
    double distance, nearness; /* by all but the size and the speed of the node */
    bool is_other_class, follows_shifts;
};

/* Notes how far the job's clock is from the runs'. From the fastest run, the job may slow down with
 * the clock in full, or not speed up at all. */
static double survey_clock(struct survey *survey, const struct series *series,
                           const struct setup *setup, const struct place *to) {
    double was = series_cycle(series, &setup->place.context),
           now = series_cycle_beside(series, &to->context, &setup->place.context);

    survey->clock_gap = lesser(survey->clock_gap, gap(was, now));
    if (!(was >= survey->least_cycle)) {
        struct move move = series_move_along(series, QUANTITY_TIME, setup->newest, &setup->route,
                                             &setup->place, to);

        survey->least_cycle = was;
        survey->clock_risk = greater(1, now / was) / move.clock;
    }
    return gap(was, now);
}

static void survey_setup(const struct neighbours *neighbours, struct survey *survey,
                         const struct place *to, const struct sample *sample, struct setup *setup) {
    const struct series *series = neighbours->series;
    const struct run_context *run = &setup->place.context, *asked = &to->context;
    enum quantity quantity = neighbours->quantity;
    bool is_time = quantity == QUANTITY_TIME;

    setup->newest = sample;
    setup->place = (struct place){sample_context(sample), sample_scaling(sample, quantity)};
    setup->route = series_route(series, quantity, run, asked);
    /* The class's level then rests on other work, so it must not convert the run too. */
    if (survey->gpus && series->widths)
        setup->route.width = known_or(series_width_factor(series, run, run->class, asked), 1);
    setup->request_ratio = request_ratio(quantity, asked, run);
    /* The jobs of a generic name differ far more than nodes do. */
    setup->is_other_class = is_time && run->class && asked->class && run->class != asked->class &&
                            !sample->name->traits.is_generic;
    /* A level shifted for runs like the newest. */
    setup->follows_shifts = series_compares_resources(series, run, &series->reference);
    setup->distance = DISTANCE_OTHER_CLASS * setup->is_other_class +
                      (is_time ? DISTANCE_CLOCK * survey_clock(survey, series, setup, to) : 0);
    setup->nearness =
        nearness_by_gpus(asked, sample) / (1 + DISTANCE_CORES * width_gap(quantity, asked, run));

    if (survey->runs == 0)
        survey->first_class = run->class;
    survey->least_cores = lesser(survey->least_cores, run->cores);
    survey->most_cores = greater(survey->most_cores, run->cores);
    survey->least_nodes = lesser(survey->least_nodes, run->node_count);
    survey->most_nodes = greater(survey->most_nodes, run->node_count);
    survey->most_cores_per_node =
        greater(survey->most_cores_per_node, run->cores / run->node_count);
    survey->least_gpus = lesser(survey->least_gpus, known_or(sample_gpus(sample), 0));
    survey->several_classes |= run->class != survey->first_class;
}

/* Inline, so that it is compiled for each quantity. */
static inline ALWAYS_INLINE void offer_own_run(struct neighbours *neighbours,
                                               enum quantity quantity,
                                               struct candidates *candidates, struct survey *survey,
                                               struct setup *setup, const struct place *to,
                                               const struct sample *sample, size_t age) {
    const struct series *series = neighbours->series;
    struct place *from = &setup->place;

    from->context.size = positive_or_unknown(sample->size);
    from->scaling = sample_scaling(sample, quantity);

    struct move move = series_move_along(series, quantity, sample, &setup->route, from, to);
    double size_gap = gap(to->context.size, from->context.size);
    double distance = setup->distance + DISTANCE_TREND * gap(move.size, 1) +
                      DISTANCE_SIZE * size_gap + DISTANCE_NODE * gap(move.node, 1);
    double reach = 1 + NOISE_REACH * square(series->residual.deviation);

    if (survey->gpus && sample_used_gpus(sample))
        move.node = known_or(gpu_conversion_factor(survey->gpus, from->context.class), move.node);

    struct neighbour neighbour = {
        .sample = sample,
        .value = sample->value[quantity] * move_factor(&move) *
                 series_shortfall(series, quantity, sample),
        .request_factor = known_or(setup->request_ratio / move.request, 1),
        .step_down = 1,
        .nearness = setup->nearness * square(reach / (reach + distance)),
        .is_own = true,
        .is_outlier = series_is_outlier(series, age) && sample != survey->only_run_on_class,
    };

    /* Asking for less does not make the same work shorter, beyond what the fit has seen. */
    if (neighbour.request_factor < 1 && !sample->name->traits.is_generic)
        neighbour.request_factor = 1;
    if (setup->follows_shifts && series_has_shift(series, age)) {
        neighbour.value *= series_shift(series, age);
        neighbour.step_down = lesser(series_step(series, age), 1);
        neighbour.nearness *= series_relevance(series, age);
    }

    if (survey->runs++ == 0)
        neighbours->cut_short_value = sample_is_cut_short(sample, quantity) ? neighbour.value : 0;
    survey->unconverted_runs += !setup->is_other_class;

    /* A run ages only as newer ones like the job replace it. */
    double likeness =
        neighbour.nearness * (sample->kind == neighbours->job->kind ? 1 : OTHER_KIND_PROMISE);
    double weight = likeness / (1 + survey->likeness);
    if (!neighbour.is_outlier || series->runs < RUNS_TO_DISMISS_OUTLIER)
        offer(candidates, &neighbour, weight);
    if (neighbour.is_outlier)
        return;

    survey->weight += weight;
    survey->squared_weight += weight * weight;
    survey->size_gap += weight * size_gap;
    survey->other_class += setup->is_other_class ? weight : 0;
    survey->likeness += likeness;
    survey->value += likeness * neighbour.value;
    survey->inverse += likeness / neighbour.value;
}

static bool has_enough_sized_runs(const struct ring *ring, enum quantity quantity) {
    size_t count = 0;

    for (size_t i = 0; i < ring->count && count < ENOUGH_SIZED_RUNS; i++)
        count += known(ring->samples[i]->value[quantity]) && ring->samples[i]->size > 0;
    return count == ENOUGH_SIZED_RUNS;
}

/* It is no outlier, however it differs from the runs elsewhere. */
static const struct sample *only_run_on(const struct ring *ring, const struct node_class *class) {
    const struct sample *found = NULL;

    for (size_t i = ring->count; class && i-- > 0;)
        if (class_resolve(ring->samples[i]->class) == class) {
            if (found)
                return NULL;
            found = ring->samples[i];
        }
    return found;
}

/* Another class can have another build, or a speed that is not known. Its runs count little if they
 * lie far from all of those on the job's own. */
static void discount_other_classes(const struct neighbours *neighbours,
                                   struct candidates *candidates) {
    const struct run_context *asked = &neighbours->job->context;
    bool is_time = neighbours->quantity == QUANTITY_TIME;
    double least = UNKNOWN, most = UNKNOWN;

    for (size_t i = 0; i < candidates->count; i++) {
        const struct neighbour *run = &candidates->items[i];

        if (class_resolve(run->sample->class) == asked->class &&
            !(is_time && !series_compares_cores(neighbours->series) &&
              islessgreater(count_as_figure(run->sample->cores), asked->cores))) {
            least = lesser(least, run->value);
            most = greater(most, run->value);
        }
    }
    for (size_t i = 0; i < candidates->count; i++) {
        struct neighbour *run = &candidates->items[i];
        const struct node_class *class = class_resolve(run->sample->class);
        bool is_far =
            run->value > most * OTHER_CLASS_RATIO || run->value < least / OTHER_CLASS_RATIO;

        if (is_far && class && class != asked->class &&
            !(is_time && !sample_used_gpus(run->sample) &&
              class_speeds_compare(class, asked->class))) {
            run->nearness *= FAR_CLASS_NEARNESS;
            candidates->promise[i] *= (float)FAR_CLASS_NEARNESS;
        }
    }
}

static void offer_own_runs(struct neighbours *neighbours, struct candidates *candidates,
                           struct survey *survey, const struct ring *ring) {
    const struct job *job = neighbours->job;
    const struct place to = series_place(neighbours->series, job->context);
    bool needs_size = known(job->context.size) && has_enough_sized_runs(ring, neighbours->quantity);
    struct setup setup = {0};
    size_t age = 0;

    if (neighbours->series->has_outlier)
        survey->only_run_on_class = only_run_on(ring, job->context.class);
    for (size_t i = ring->count; i-- > 0;) {
        const struct sample *sample = ring->samples[i];

        if (!known(sample->value[neighbours->quantity]))
            continue;
        if (was_known(job, sample) && (!needs_size || sample->size > 0)) {
            if (!setup.newest || !samples_share_setup(sample, setup.newest))
                survey_setup(neighbours, survey, &to, sample, &setup);
            if (neighbours->quantity == QUANTITY_TIME)
                offer_own_run(neighbours, QUANTITY_TIME, candidates, survey, &setup, &to, sample,
                              age);
            else
                offer_own_run(neighbours, QUANTITY_MEMORY, candidates, survey, &setup, &to, sample,
                              age);
        }
        age++;
    }
    neighbours->own_runs = survey->runs;
    if (job->context.class && survey->several_classes && !survey->gpus &&
        !job->name->traits.is_generic)
        discount_other_classes(neighbours, candidates);
}

/* The fits are not made for a run that failed, nor for another task's. */
static struct neighbour rescale_without_fits(const struct neighbours *neighbours,
                                             const struct sample *sample) {
    static const struct series no_scaling;
    const struct place from = {sample_context(sample), {UNKNOWN, UNKNOWN}};
    const struct place to = {neighbours->job->context, {UNKNOWN, UNKNOWN}};
    struct move move = series_move(&no_scaling, neighbours->quantity, sample, &from, &to);

    return (struct neighbour){
        .sample = sample,
        .value = sample_evidence(sample, neighbours->quantity) * move_factor(&move),
        .request_factor =
            known_or(request_ratio(neighbours->quantity, &to.context, &from.context), 1),
        .step_down = 1,
        .nearness = nearness_by_gpus(&to.context, sample),
    };
}

/* A run that was killed for memory is in the task's ring, with no value for its time. */
static void offer_failed_runs(struct neighbours *neighbours, struct candidates *candidates,
                              const struct task *task, double best_nearness) {
    enum quantity quantity = neighbours->quantity;
    size_t count = 0;

    for (const struct ring *ring = &task->unlearned; ring >= &task->ring; ring--)
        for (size_t i = ring->count; i-- > 0 && count < MAX_FAILED_NEIGHBOURS;) {
            const struct sample *sample = ring->samples[i];

            if (sample->outcome < OUTCOME_OOM ||
                (ring == &task->ring && known(sample->value[quantity])) ||
                !known(sample_evidence(sample, quantity)) || !was_known(neighbours->job, sample))
                continue;

            struct neighbour neighbour = rescale_without_fits(neighbours, sample);
            neighbour.is_own = true;
            neighbour.nearness *= best_nearness;
            offer(candidates, &neighbour, neighbour.nearness / (double)++count);
        }
    neighbours->own_runs += count;
}

static double promise_of_other(const struct job *job, const struct sample *sample) {
    bool has_same_folder = job->keys.folder != 0 && sample->keys.folder == job->keys.folder;
    bool has_same_script = job->script_key != 0 && sample_script_key(sample) == job->script_key;

    if (sample->kind == job->kind || has_same_script)
        return 1;
    return sample->name->traits.stem == job->name->traits.stem || has_same_folder
               ? sqrt(OTHER_KIND_PROMISE)
               : OTHER_KIND_PROMISE;
}

static void offer_users_runs(struct neighbours *neighbours, struct candidates *candidates,
                             const struct evidence *evidence, double best_nearness) {
    const struct ring *ring = &evidence->user->ring;
    const struct job *job = neighbours->job;

    for (size_t i = ring->count; i-- > 0;) {
        const struct sample *sample = ring->samples[i];

        if (sample->name->key == job->name->key || !was_known(job, sample) ||
            !known(sample_evidence(sample, neighbours->quantity)) ||
            (evidence->user_is_assumed && sample->name->traits.stem != job->name->traits.stem))
            continue;

        struct neighbour neighbour = rescale_without_fits(neighbours, sample);
        double promise = neighbour.nearness * promise_of_other(job, sample);

        neighbour.nearness *= best_nearness;
        offer(candidates, &neighbour, promise / (double)(1 + candidates->count));
    }
}

/* Among the best `most`. */
static float least_promise(struct candidates *candidates, size_t most) {
    for (size_t i = candidates->count; i < padded(candidates->count); i++)
        candidates->promise[i] = -INFINITY;
    return nth_largest(candidates->promise, candidates->count, most);
}

static void take_best(struct neighbours *neighbours, struct candidates *candidates, size_t most) {
    float least = candidates->count > most ? least_promise(candidates, most) : 0;

    for (size_t i = 0; i < candidates->count && most > 0; i++) {
        const struct neighbour *taken = &candidates->items[i];

        if (candidates->promise[i] < least)
            continue;

        struct neighbour *place = &neighbours->items[neighbours->count++];
        for (; place > neighbours->items && place[-1].sample->at < taken->sample->at; place--)
            *place = place[-1];
        *place = *taken;
        most--;
    }
    candidates->count = 0;
}

static double best_nearness(const struct candidates *candidates) {
    double best = 0;

    for (size_t i = 0; i < candidates->count; i++)
        if (!candidates->items[i].is_outlier)
            best = greater(best, candidates->items[i].nearness);
    return best > 0 ? best : 1;
}

void neighbours_find(struct neighbours *neighbours, const struct evidence *evidence,
                     enum quantity quantity, const struct job *job) {
    static const struct series no_series;
    const struct task *task = evidence->task;
    struct survey survey = SURVEY_INIT;
    struct gpu_conversion gpus;
    struct candidates candidates;

    memset(neighbours, 0, offsetof(struct neighbours, items));
    neighbours->quantity = quantity;
    neighbours->job = job;
    neighbours->series = task ? &learned_of(task)->series[quantity] : &no_series;
    candidates.count = 0;

    if (neighbours->series->has_gpu_runs && quantity == QUANTITY_TIME &&
        !job->name->traits.is_generic && gpu_conversion_find(&gpus, evidence, &job->context)) {
        survey.gpus = &gpus;
        neighbours->has_new_gpus = true;
        neighbours->converts_gpus = known(gpus.log_s);
    }
    if (task)
        offer_own_runs(neighbours, &candidates, &survey, &task->ring);

    double best = best_nearness(&candidates);
    if (task)
        offer_failed_runs(neighbours, &candidates, task, best);
    take_best(neighbours, &candidates, evidence->user ? MAX_OWN_NEIGHBOURS : MAX_NEIGHBOURS);

    neighbours->has_user = !evidence->user_is_assumed || (evidence->user && neighbours->count == 0);
    if (neighbours->has_user && evidence->user) {
        offer_users_runs(neighbours, &candidates, evidence, best);
        take_best(neighbours, &candidates, MAX_NEIGHBOURS - neighbours->count);
    }

    for (size_t i = 0; i < neighbours->count; i++)
        neighbours->items[i].nearness = lesser(neighbours->items[i].nearness / best, 1);
    survey_conclude(&survey, neighbours);
}
