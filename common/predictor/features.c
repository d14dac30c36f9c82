#include "common/predictor/features.h"

#include <string.h>

/* Values within this of each other, as logarithms, are a crowd. */
#define CROWD_REACH 0.1F
#define SCATTER_RUNS 6

/* Logarithms of usual values, which bring the features near 0. */
static const float usual_level[N_QUANTITIES] = {[QUANTITY_TIME] = 6, [QUANTITY_MEMORY] = 21};
#define USUAL_PAUSE 8

#define PAIR(feature) (features->pair[feature].at[i])
#define PAIRS(feature) (features->pair[feature].v[i])

/* The limits are far beyond any real value, and within a float's range. */
static vfloat logs_of(vfloat values) {
    return vfloat_log(vfloat_clamp(values, 1e-30F, 1e30F));
}

/* 0 where either is unknown. */
static vfloat logs_of_ratios(vfloat above, vfloat below) {
    vfloat ratios = above / below;

    return vfloat_if(ratios >= 0, logs_of(ratios));
}

static float log_of(double value) {
    return logs_of(vfloat_of((float)value))[0];
}

static float flag(bool holds) {
    return holds;
}

static float log_count(float count) {
    return log_of(1 + count) / 2;
}

static void compare_names(struct features *features, size_t i, const struct job *job,
                          const struct neighbour *neighbour) {
    const struct task_name *name = neighbour->sample->name;
    uint64_t script_key = sample_script_key(neighbour->sample);
    bool scripts_tell = script_key != 0 && job->script_key != 0;
    bool is_same = scripts_tell ? script_key == job->script_key : neighbour->is_own;
    bool has_same_name = is_same || neighbour->is_own;
    bool has_same_stem = has_same_name || name->traits.stem == job->name->traits.stem;

    PAIR(SAME_TASK) = is_same;
    PAIR(SAME_STEM) = has_same_stem;
    PAIR(SHARED_TRIGRAMS) =
        has_same_name ? 1 : trigrams_shared(name->traits.trigrams, job->name->traits.trigrams);
    PAIR(SHARED_PREFIX) = has_same_name ? 1 : task_names_share_prefix(name, job->name);
    PAIR(NEAR_NUMBER) = has_same_stem && !has_same_name
                            ? 4 / (4 + fabsf(name->traits.number - job->name->traits.number))
                            : 0;
}

static void compare_submissions(struct features *features, size_t i, const struct job *job,
                                const struct sample *sample) {
    const struct submission_keys *keys = &sample->keys, *asked = &job->keys;

    PAIR(OTHER_FOLDER) =
        flag(asked->folder != 0 && keys->folder != 0 && keys->folder != asked->folder);
    PAIR(LIKE_FOLDER) = flag(PAIR(OTHER_FOLDER) > 0 && (keys->parent == asked->parent ||
                                                        keys->folder_stem == asked->folder_stem));
    PAIR(OTHER_ACCOUNT) =
        flag(asked->account != 0 && keys->account != 0 && keys->account != asked->account);
}

/* All that follows from how the run was submitted and how it ended. Features that are logarithms
 * get the run's own figure here, which may be unknown. */
static void describe_kind(struct features *features, size_t i,
                          const struct neighbours *neighbours) {
    const struct neighbour *neighbour = &neighbours->items[i];
    const struct sample *sample = neighbour->sample;
    const struct job *job = neighbours->job;
    const struct run_context *asked = &job->context;
    enum quantity quantity = neighbours->quantity;
    bool is_time = quantity == QUANTITY_TIME;
    double request = positive_or_unknown(sample_request(sample, quantity));
    double cores = count_as_figure(sample->cores);
    bool same_seconds =
        !islessgreater(positive_or_unknown(sample->requested_s), asked->requested_s);
    bool same_bytes =
        !islessgreater(positive_or_unknown(sample->requested_bytes), asked->requested_bytes);

    compare_names(features, i, job, neighbour);
    compare_submissions(features, i, job, sample);
    PAIR(SAME_REQUEST) = flag(is_time ? same_seconds : same_bytes);
    PAIR(OTHER_SECOND_REQUEST) = flag(!(is_time ? same_bytes : same_seconds));
    PAIR(SAME_WIDTH) = flag(!islessgreater(cores, asked->cores) &&
                            !islessgreater(count_as_figure(sample->node_count), asked->node_count));
    PAIR(SAME_KIND) = PAIR(SAME_STEM) * PAIR(SAME_REQUEST) * PAIR(SAME_WIDTH);
    PAIR(IS_TWIN) = PAIR(SAME_TASK) * PAIR(SAME_KIND);
    PAIR(WAS_CUT_SHORT) = sample_is_cut_short(sample, quantity);
    PAIR(HAS_FAILED) =
        flag(sample->outcome >= OUTCOME_OOM && !sample_is_cut_short(sample, quantity));
    PAIR(WAS_CANCELLED) = flag(sample->outcome == OUTCOME_CANCELLED);

    PAIR(REQUEST_RATIO) = (float)request;
    PAIR(CORES_RATIO) = (float)cores;
    features->is_own.at[i] = flag(neighbour->is_own && PAIR(HAS_FAILED) == 0);
    features->noise_spread.at[i] =
        (float)(features->is_own.at[i] > 0 ? neighbours->noise_spread : OTHER_RUN_SPREAD);
}

static bool are_of_one_kind(const struct neighbour *first, const struct neighbour *second) {
    const struct sample *a = first->sample, *b = second->sample;

    return a->name == b->name && first->is_own == second->is_own && a->outcome == b->outcome &&
           a->cores == b->cores && a->node_count == b->node_count &&
           same_figure(a->requested_s, b->requested_s) &&
           same_figure(a->requested_bytes, b->requested_bytes) &&
           memcmp(&a->keys, &b->keys, sizeof a->keys) == 0 &&
           sample_script_key(a) == sample_script_key(b);
}

/* Most neighbours are of the first one's kind, so all start as copies of it. */
static void copy_first_kind(struct features *features) {
    static const enum pair_feature of_kind[] = {
        SAME_TASK,     SAME_STEM,     SHARED_TRIGRAMS, SHARED_PREFIX, NEAR_NUMBER,
        OTHER_FOLDER,  LIKE_FOLDER,   OTHER_ACCOUNT,   SAME_REQUEST,  OTHER_SECOND_REQUEST,
        SAME_WIDTH,    SAME_KIND,     IS_TWIN,         WAS_CUT_SHORT, HAS_FAILED,
        WAS_CANCELLED, REQUEST_RATIO, CORES_RATIO};

    for (size_t i = padded(features->count) / LANES; i-- > 0;) {
        vint in_use = vector_in_use(i, features->count);

#pragma GCC unroll 18
        for (size_t nth = 0; nth < ELEMENTS(of_kind); nth++)
            PAIRS(of_kind[nth]) = vfloat_if(in_use, vfloat_of(features->pair[of_kind[nth]].at[0]));
        features->is_own.v[i] = vfloat_if(in_use, vfloat_of(features->is_own.at[0]));
        features->noise_spread.v[i] = vfloat_of(features->noise_spread.at[0]);
    }
}

static void describe_run(struct features *features, size_t i, const struct neighbours *neighbours) {
    const struct neighbour *neighbour = &neighbours->items[i];
    const struct sample *sample = neighbour->sample;
    const struct job *job = neighbours->job;

    PAIR(IS_OUTLIER) = neighbour->is_outlier;
    PAIR(SHARE_OF_OWN_REQUEST) = (float)sample_evidence(sample, neighbours->quantity);
    PAIR(SINCE_END) = (float)(job->submitted_at - sample->at);
    PAIR(SINCE_SUBMISSION) =
        (float)(job->submitted_at - known_or(sample->submitted_at, sample->at));

    features->value.at[i] = (float)neighbour->value;
    features->request_factor.at[i] = (float)neighbour->request_factor;
    features->step_down.at[i] = (float)neighbour->step_down;
    features->nearness.at[i] = (float)neighbour->nearness;
}

static void count_newer_runs(struct features *features) {
    float all = 1, of_kind = 1;

    for (size_t i = 0; i < features->count; i++) {
        PAIR(NEWER_RUNS) = all;
        PAIR(NEWER_OF_KIND) = of_kind;
        all += features->nearness.at[i];
        of_kind += features->nearness.at[i] * PAIR(SAME_KIND);
    }
}

static void clear_padding(struct features *features) {
    for (size_t i = features->count / LANES; i < padded(features->count) / LANES; i++) {
        for (size_t feature = 0; feature < N_PAIR_FEATURES; feature++)
            PAIRS(feature) = (vfloat){0};
        features->value.v[i] = features->request_factor.v[i] = features->step_down.v[i] =
            features->nearness.v[i] = features->noise_spread.v[i] = vfloat_of(1);
        features->is_own.v[i] = (vfloat){0};
    }
}

/* 0 for a question without times. */
static vfloat describe_pauses(const struct features *features, vfloat pauses_s) {
    if (features->job[JOB_HAS_TIMES] == 0)
        return (vfloat){0};
    return vfloat_clamp((logs_of(1 + vfloat_if(pauses_s > 0, pauses_s)) - USUAL_PAUSE) / 4, -2, 2);
}

static void take_logarithms(struct features *features, const struct run_context *asked) {
    enum quantity quantity = features->quantity;
    vfloat request = vfloat_of((float)run_context_request(asked, quantity));
    vfloat cores = vfloat_of((float)asked->cores);
    float has_user = features->has_user;

    for (size_t i = 0; i < padded(features->count) / LANES; i++) {
        vfloat value = features->value.v[i] = logs_of(features->value.v[i]);
        vfloat own_request = PAIRS(REQUEST_RATIO);

        features->request_factor.v[i] = logs_of(features->request_factor.v[i]);
        features->step_down.v[i] = logs_of(features->step_down.v[i]);
        features->nearness.v[i] = logs_of(features->nearness.v[i]);

        PAIRS(STEP_DOWN) = vfloat_clamp(-features->step_down.v[i], 0, 2);
        PAIRS(DISTANCE) = vfloat_clamp(features->nearness.v[i] / -4, 0, 2);
        PAIRS(REQUEST_RATIO) = vfloat_clamp(logs_of_ratios(request, own_request) / 2, -2, 2);
        PAIRS(REQUEST_GAP) = vfloat_abs(PAIRS(REQUEST_RATIO));
        PAIRS(CORES_RATIO) = vfloat_clamp(logs_of_ratios(cores, PAIRS(CORES_RATIO)) / 2, -2, 2);
        PAIRS(CORES_GAP) = vfloat_abs(PAIRS(CORES_RATIO));
        PAIRS(NEWER_RUNS) = logs_of(PAIRS(NEWER_RUNS)) / 2;
        PAIRS(NEWER_OF_KIND) = logs_of(PAIRS(NEWER_OF_KIND)) / 2;
        PAIRS(SINCE_END) = describe_pauses(features, PAIRS(SINCE_END));
        PAIRS(SINCE_SUBMISSION) = describe_pauses(features, PAIRS(SINCE_SUBMISSION));
        PAIRS(LEVEL) = has_user * vfloat_clamp((value - usual_level[quantity]) / 4, -2, 2);
        PAIRS(SHARE_OF_OWN_REQUEST) =
            vfloat_clamp(logs_of_ratios(PAIRS(SHARE_OF_OWN_REQUEST), own_request) / 4, -2, 0.5F);
        PAIRS(SHARE_OF_REQUEST) =
            (float)features->has_request * vfloat_clamp(value - features->request, -1, 1);
    }
}

static void measure_crowds(struct features *features) {
    for (size_t i = 0; i < padded(features->count) / LANES; i++) {
        vfloat value = features->value.v[i], followed = value + features->request_factor.v[i];
        vint crowd = {0}, by_request = {0}, above = {0};

        for (size_t other = 0; other < features->count; other++) {
            float its = features->value.at[other];

            above -= its > value;
            crowd -= vfloat_abs(value - its) < CROWD_REACH;
            by_request -=
                vfloat_abs(followed - (its + features->request_factor.at[other])) < CROWD_REACH;
        }
        PAIRS(RANK) = vfloat_log(1 + __builtin_convertvector(above, vfloat)) / 2;
        PAIRS(CROWD) = vfloat_log(1 + __builtin_convertvector(crowd, vfloat)) / 2;
        PAIRS(CROWD_BY_REQUEST) = vfloat_log(1 + __builtin_convertvector(by_request, vfloat)) / 2;
    }
}

/* Of a flag, whose padding is 0. */
static float total(const struct features *features, enum pair_feature feature) {
    vsum sum = {0};

    for (size_t i = 0; i < padded(features->count) / LANES; i++)
        vsum_add(&sum, PAIRS(feature));
    return vsum_total(sum);
}

/* The narrowest group that has any neighbour. N_PAIR_FEATURES stands for all of them. */
static enum pair_feature closest_group(const struct features *features) {
    static const enum pair_feature groups[] = {IS_TWIN, SAME_KIND, SAME_STEM};

    for (size_t i = 0; i < ELEMENTS(groups); i++)
        if (total(features, groups[i]) > 0)
            return groups[i];
    return N_PAIR_FEATURES;
}

static bool is_in_group(const struct features *features, size_t i, enum pair_feature group) {
    return group == N_PAIR_FEATURES || PAIR(group) > 0;
}

static void measure_scatter(struct features *features, enum pair_feature group) {
    float newest = 0, gaps = 0, rises = 0, count = 0;

    for (size_t i = 0; i < features->count && count < SCATTER_RUNS; i++)
        if (is_in_group(features, i, group)) {
            newest = count++ == 0 ? features->value.at[i] : newest;
            gaps += fabsf(newest - features->value.at[i]);
            rises += newest - features->value.at[i];
        }
    features->job[JOB_SCATTER] = count > 1 ? log_of(0.02 + gaps / (count - 1)) / 3 : 0;
    features->job[JOB_TREND] = rises / (0.1F + gaps);
    for (size_t i = 0; i < padded(features->count) / LANES; i++)
        PAIRS(GAP_TO_NEWEST) = vfloat_log(1 + 10 * vfloat_abs(features->value.v[i] - newest)) / 2;
}

static void measure_batches(struct features *features, const struct neighbours *neighbours,
                            enum pair_feature group) {
    double began_at = UNKNOWN, first_submitted_at = UNKNOWN, longest_s = 0;
    float batches = 0;

    for (size_t i = 0; i < features->count; i++) {
        const struct sample *sample = neighbours->items[i].sample;

        if (!is_in_group(features, i, group))
            continue;

        double duration_s = known(sample->value[QUANTITY_TIME]) ? sample->value[QUANTITY_TIME]
                                                                : sample_duration_s(sample);
        if (!(sample->ended_at > began_at)) {
            batches++;
            began_at = known_or(sample->submitted_at, sample->ended_at - duration_s);
        }
        first_submitted_at = lesser(first_submitted_at, sample->submitted_at);
        longest_s = greater(longest_s, duration_s);
    }

    double shown = (neighbours->job->submitted_at - first_submitted_at) / longest_s;
    features->job[JOB_BATCHES] = log_count(batches);
    features->job[JOB_TIME_SHOWN] = shown > 0 ? (float)(4 / (2 + shown)) : 0;
}

static void describe_job(struct features *features, const struct neighbours *neighbours) {
    const struct job *job = neighbours->job;
    const struct series *series = neighbours->series;
    double request = run_context_request(&job->context, neighbours->quantity);
    float *feature = features->job;

    features->quantity = neighbours->quantity;
    features->count = neighbours->count;
    features->has_user = neighbours->has_user;
    features->may_be_other_work = neighbours->has_user || neighbours->quantity != QUANTITY_TIME;
    features->has_request = known(request);
    features->request = log_of(known(request) ? request : neighbours->items[0].value);
    features->fixed_width = (float)(RESCALING_WIDTH * neighbours->rescaling_spread +
                                    noise_width[neighbours->quantity] * neighbours->noise_spread);

    feature[JOB_ALWAYS] = 1;
    feature[JOB_HAS_USER] = features->has_user;
    feature[JOB_HAS_REQUEST] = features->has_request;
    feature[JOB_HAS_SIZE] = known(job->context.size);
    feature[JOB_HAS_TIMES] =
        flag(known(job->submitted_at) && known(neighbours->items[0].sample->submitted_at));
    feature[JOB_IS_GENERIC] = flag(job->name->traits.is_generic && job->script_key == 0);
    feature[JOB_REQUEST] =
        known(request)
            ? (float)clamp((features->request - usual_level[neighbours->quantity] - 2) / 3, -2, 2)
            : 0;
    feature[JOB_CORES] = log_of(known_or(job->context.cores, 1)) / 4;
    feature[JOB_COMPARES_CORES] = series_compares_cores(series);
    feature[JOB_NOISE] = series->freedom > 0
                             ? log_of(0.0004 + lesser(series->squares / series->freedom, 100)) / 6
                             : 0;
}

VECTOR_FUNCTION(void, features_of,
                (struct features * features, const struct neighbours *neighbours),
                (features, neighbours)) {
    describe_job(features, neighbours);
    clear_padding(features);
    describe_kind(features, 0, neighbours);
    copy_first_kind(features);
    for (size_t i = 0; i < features->count; i++) {
        if (!are_of_one_kind(&neighbours->items[i], &neighbours->items[0]))
            describe_kind(features, i, neighbours);
        describe_run(features, i, neighbours);
    }
    count_newer_runs(features);
    take_logarithms(features, &neighbours->job->context);
    measure_crowds(features);

    enum pair_feature group = closest_group(features);
    measure_scatter(features, group);
    measure_batches(features, neighbours, group);

    features->job[JOB_NEIGHBOURS] = log_count((float)features->count);
    features->job[JOB_OWN_NEIGHBOURS] = log_count(total(features, SAME_TASK));
    features->job[JOB_OF_ITS_KIND] = log_count(total(features, SAME_KIND));
    features->job[JOB_TWINS] = log_count(total(features, IS_TWIN));
}
