/* The one rule for what a job can be killed at. docs/design/limits.md gives it in words.
 *
 * A bound is a quantile, which some jobs are meant to pass. A limit starts from the most that any
 * like run needed, and no run is an outlier to it. */
#include "common/predictor/estimate.h"

/* What the like runs show of one quantity. Figures start as UNKNOWN. */
struct needs {
    double most;      /* of all like runs, however they ended */
    double filled;    /* the largest limit that one of them filled */
    bool has_no_end;  /* one was stopped at a limit that is not known */
    bool was_stopped; /* one was, at any limit */
    bool has_other_names;

    /* Of those that teach. */
    double request; /* the largest */
    double least_size, most_size;
    double runs, batches, batch_began_at;
    double sum, inverse_sum;
    bool speed_is_known;
};

static const struct series no_scaling;

static bool differs(double asked, double given) {
    return islessgreater(asked, given);
}

static bool is_like(const struct question *question, bool is_generic, const struct sample *sample) {
    const union job_request *asked = &question->job_request;
    /* Spread over more nodes, a job needs less time, and less memory on each. */
    double node_count =
        known_or(asked->node_count, known(asked->cores) || question->class ? 1 : UNKNOWN);

    return !differs(asked->cores, count_as_figure(sample->cores)) &&
           !differs(asked->gpus, sample_gpus(sample)) &&
           !differs(node_count, count_as_figure(sample->node_count)) &&
           (!is_generic || sample_script_key(sample) == question->script_key);
}

/* Only the ring's samples have their scaling values cached. */
static double size_factor(const struct series *series, enum quantity quantity,
                          const struct sample *sample, const struct place *to, bool is_in_ring) {
    if (!known(to->context.size))
        return 1;

    struct scaling_values scaling = is_in_ring
                                        ? sample_scaling(sample, quantity)
                                        : series_place(series, sample_context(sample)).scaling;
    return known_or(to->scaling.trend / scaling.trend, 1);
}

static double node_factor(const struct sample *sample, const struct node_class *to) {
    const struct node_class *from = class_resolve(sample->class);

    if (!from || !to || from == to)
        return 1;

    struct usage usage = sample_usage(sample, &(struct run_context){.class = from});
    return node_factor_of(sample, &usage, from, to);
}

/* All of a job's time may follow a slower clock. */
static double clock_factor(const struct series *series, const struct sample *sample,
                           const struct run_context *to) {
    if (!known(to->mhz))
        return 1;

    struct run_context from = sample_context(sample);
    return greater(1, series_cycle_beside(series, to, &from) / series_cycle(series, &from));
}

static void add_teaching_run(struct needs *needs, enum quantity quantity,
                             const struct sample *sample, double moved,
                             const struct node_class *asked) {
    const struct node_class *class = class_resolve(sample->class);

    needs->runs++;
    needs->sum += moved + headrooms[quantity].jitter;
    needs->inverse_sum += 1 / (moved + headrooms[quantity].jitter);
    needs->request = greater(needs->request, sample_request(sample, quantity));
    needs->least_size = lesser(needs->least_size, positive_or_unknown(sample->size));
    needs->most_size = greater(needs->most_size, positive_or_unknown(sample->size));

    /* Runs that were in the machine together share their luck, and the shortest end first. */
    if (!(sample->ended_at > needs->batch_began_at)) {
        needs->batches++;
        needs->batch_began_at = sample->ended_at - sample_duration_s(sample);
    }

    if (quantity != QUANTITY_TIME || needs->speed_is_known)
        return;
    needs->speed_is_known = !asked || !class || class_speeds_compare(class, asked);
}

static bool filled_its_limit(const struct sample *sample, enum quantity quantity, double need) {
    return quantity == QUANTITY_MEMORY && sample->outcome != OUTCOME_OOM &&
           need <= sample->requested_bytes && need >= FILLED_SHARE * sample->requested_bytes;
}

static void add_run(struct needs *needs, const struct series *series, enum quantity quantity,
                    const struct sample *sample, const struct place *to, bool is_in_ring) {
    double need = sample_need(sample, quantity);

    /* The peak that was sampled before a kill for memory can be anything. */
    if (quantity == QUANTITY_MEMORY && is_in_ring && sample->outcome == OUTCOME_OOM)
        needs->has_no_end |= !(sample->requested_bytes > 0);
    if (!known(need))
        return;
    needs->was_stopped |= sample->outcome == quantities[quantity].stopped_by;
    need *= series_shortfall(series, quantity, sample);

    /* Only a smaller input lowers a need. A faster node or clock does not: the gain is an estimate.
     */
    double size = size_factor(series, quantity, sample, to, is_in_ring);
    double node = quantity == QUANTITY_TIME ? node_factor(sample, to->context.class) : 1;
    double clock = quantity == QUANTITY_TIME ? clock_factor(series, sample, &to->context) : 1;
    double factor = sample->size > to->context.size * SAME_SIZE ? size : greater(size, 1);

    if (filled_its_limit(sample, quantity, need))
        needs->filled = greater(needs->filled, sample->requested_bytes * factor);
    else
        needs->most = greater(needs->most, need * factor * greater(node, 1) * clock);

    /* Nothing tells how much of its job a wrapper has seen, nor just what other GPUs gain it. */
    bool is_on_other_gpus = quantity == QUANTITY_TIME && sample_used_gpus(sample) &&
                            sample->class && to->context.class &&
                            class_resolve(sample->class) != to->context.class;
    if (is_in_ring && !is_on_other_gpus && known(sample->value[quantity]) &&
        sample->recorder != RECORDER_WRAPPER)
        add_teaching_run(needs, quantity, sample, need * size * node * clock, to->context.class);
}

static double least_size(const struct ring *ring) {
    double least = UNKNOWN;

    for (size_t i = 0; i < ring->count; i++)
        least = lesser(least, positive_or_unknown(ring->samples[i]->size));
    return least;
}

/* Every query pays for this loop, so it is compiled as one piece. */
FLATTEN static void gather_needs(const struct task *task, const struct question *question,
                                 bool is_generic, struct needs needs[static N_QUANTITIES]) {
    struct run_context context = run_context_of(&question->job_request, question->class);
    struct place places[N_QUANTITIES];

    /* A trend is not trusted below the sizes that have run. */
    if (known(context.size))
        context.size = greater(context.size, least_size(&task->ring));
    context.requested_s = UNKNOWN;
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        places[quantity] = series_place(&learned_of(task)->series[quantity], context);
    }

    TASK_FOREACH_RING (ring, task)
        for (size_t i = ring->count; i-- > 0;) {
            if (!is_like(question, is_generic, ring->samples[i]))
                continue;
#pragma GCC unroll 2
            for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
                add_run(&needs[quantity], &learned_of(task)->series[quantity], quantity,
                        ring->samples[i], &places[quantity], ring == &task->ring);
        }
}

/* The next of a numbered series, such as align_17, is like the user's earlier ones. */
static void add_like_named_runs(const struct user *user, const struct task_name *name,
                                const struct question *question, enum quantity quantity,
                                struct needs *needs) {
    const struct place to = {run_context_of(&question->job_request, question->class),
                             {UNKNOWN, UNKNOWN}};

    for (size_t i = user->ring.count; i-- > 0;) {
        const struct sample *sample = user->ring.samples[i];

        if (sample->name->key != name->key && sample->name->traits.stem == name->traits.stem &&
            is_like(question, false, sample))
            add_run(needs, &no_scaling, quantity, sample, &to, outcome_teaches(sample->outcome));
    }
    needs->has_other_names = true;
}

/* For log-normal needs, the mean over the harmonic mean is the exponential of the variance. */
static double uncertainty(const struct needs *needs) {
    double variance = log(needs->sum * needs->inverse_sum / square(needs->runs));

    return sqrt(fmax(0, variance) * needs->runs / (needs->runs - 1) / needs->batches);
}

static double with_headroom(const struct needs *needs, enum quantity quantity) {
    const struct headroom *headroom = &headrooms[quantity];
    double most = needs->most + headroom->jitter;
    double slack = fmax(0, log(needs->request / most));
    double factor = exp((headroom->few_runs + headroom->slack * slack) / needs->runs +
                        (headroom->noise + headroom->noisy_slack * slack) * uncertainty(needs));

    if (quantity == QUANTITY_TIME && !needs->speed_is_known)
        factor *= UNKNOWN_SPEED_HEADROOM;
    if (needs->has_other_names)
        factor *= OTHER_NAMES_HEADROOM;

    /* Headroom says how far below the requests a limit may go. Above them, a limit that no queue or
     * node can give is no advice. */
    double ceiling = known(needs->request) || needs->was_stopped
                         ? greater(needs->request, MOST_RAISE * most)
                         : UNKNOWN;
    return lesser(most * LEAST_HEADROOM * factor, ceiling);
}

static double up_to_two_digits(double value) {
    double step = 1;

    while (value > 100 * step)
        step *= 10;
    return ceil(value / step) * step;
}

/* To what a person would type. */
static double round_up(double limit, enum quantity quantity) {
    const struct headroom *headroom = &headrooms[quantity];
    double unit = limit >= 10 * headroom->large_unit ? headroom->large_unit : headroom->unit;

    return isfinite(limit) ? unit * up_to_two_digits(limit / unit) : UNKNOWN;
}

/* A trend is followed no further than it has been seen to hold. */
static double furthest_size(const struct needs *needs) {
    return needs->most_size *
           clamp(needs->most_size / needs->least_size, SAME_SIZE, FURTHEST_SIZE_RATIO);
}

static bool suffice(const struct needs *needs, double size) {
    if (needs->runs < LEAST_RUNS || needs->has_no_end || size > furthest_size(needs))
        return false;
    return uncertainty(needs) <= MOST_UNCERTAINTY;
}

/* Beyond the sizes that have run, a need may grow in proportion even if its trend has not. */
static double growth_beyond_trend(const struct needs *needs, const struct series *series,
                                  const struct run_context *asked) {
    struct run_context largest = *asked;

    if (!(asked->size > needs->most_size * SAME_SIZE))
        return 1;
    largest.size = needs->most_size;

    double by_trend =
        series_place(series, *asked).scaling.trend / series_place(series, largest).scaling.trend;
    return greater(1, asked->size / largest.size / known_or(by_trend, 1));
}

static double find_limit(const struct needs *needs, enum quantity quantity, double request,
                         double size_growth, double bound) {
    /* A user who asks for more than before expects more work. */
    double growth = greater(1, request / needs->request) * size_growth;
    double limit = with_headroom(needs, quantity) * growth, filled = needs->filled * growth;

    limit = filled >= known_or(limit, 0) ? MIB * ceil(filled / MIB)
                                         : round_up(greater(limit, bound), quantity);

    /* A request that has always been enough is not raised. */
    bool was_enough = request >= greater(needs->most, needs->filled);
    return was_enough && request < limit ? request : limit;
}

void predictor_find_limits(const struct evidence *evidence, const struct question *question,
                           const struct prediction *prediction,
                           double limits[static N_QUANTITIES]) {
    CLEANUP(task_name_unrefp) struct task_name *name = question_name(evidence->task, question);
    struct run_context asked = run_context_of(&question->job_request, question->class);
    bool is_generic = name->traits.is_generic;
    bool may_borrow =
        evidence->user && !evidence->user_is_assumed && !is_generic && name->traits.stem_is_telling;
    struct needs needs[N_QUANTITIES];

    figures_clear(limits, N_QUANTITIES);
    if (is_generic && question->script_key == 0)
        return;

    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        needs[quantity] =
            (struct needs){.most = quantity == QUANTITY_TIME ? question->elapsed_s : UNKNOWN,
                           .filled = UNKNOWN,
                           .request = UNKNOWN,
                           .least_size = UNKNOWN,
                           .most_size = UNKNOWN,
                           .batch_began_at = UNKNOWN};
    if (evidence->task)
        gather_needs(evidence->task, question, is_generic, needs);

    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        if (needs[quantity].runs < LEAST_RUNS && may_borrow)
            add_like_named_runs(evidence->user, name, question, quantity, &needs[quantity]);
        if (!suffice(&needs[quantity], asked.size))
            continue;

        const struct series *series = needs[quantity].has_other_names
                                          ? &no_scaling
                                          : &learned_of(evidence->task)->series[quantity];
        limits[quantity] =
            find_limit(&needs[quantity], quantity, run_context_request(&asked, quantity),
                       growth_beyond_trend(&needs[quantity], series, &asked),
                       prediction->estimates[quantity].bound);
    }
}
