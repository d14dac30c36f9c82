#include "common/model/rank.h"

#include <stdlib.h>

#include "common/base/alloc.h"

/* Reasons not to take a figure at its face value, from the least grave. */
enum doubt {
    DOUBT_PACKAGE_POWER = 1 << 0, /* it looks thriftier for counting less */
    DOUBT_SPEED = 1 << 1,
    DOUBT_POWER_CAP = 1 << 2, /* nothing shows that it stays below */
    DOUBT_TIMES_OUT = 1 << 3, /* it looks quicker for being stopped */
    DOUBT_NO_FIGURE = 1 << 4,
};

static void predict_on_group(const struct model *model, const struct question *question,
                             const struct node_group *group, struct prediction *prediction,
                             struct phase_cost phases[static LIMIT_PHASES]) {
    struct question there = *question;

    there.class = group->class;
    model_predict(model, &there, prediction, phases);
    prediction->notes[NOTE_TOO_FEW_NODES] = prediction->node_count > (double)group->n_nodes;
}

struct power_range {
    double least, most;
};

/* Of the hungriest phase. One whose load is unknown may draw anything from idle to peak. */
static struct power_range peak_power(const struct prediction *prediction,
                                     const struct power_curve *curve) {
    struct power_range range = {power_at(curve, 0), power_at(curve, prediction->n_phases == 0)};

    for (size_t i = 0; i < prediction->n_phases; i++)
        if (prediction->phases[i].duration_s > 0) {
            range.least = fmax(range.least, prediction->phases[i].power_w);
            range.most =
                fmax(range.most, known_or(prediction->phases[i].power_w, power_at(curve, 1)));
        }
    if (curve->scope != POWER_OF_NODE)
        range.most = UNKNOWN;
    return range;
}

static void check_needs(struct candidate *candidate, const struct question *question,
                        const struct rank_criteria *criteria, double least_power_w) {
    const struct prediction *prediction = &candidate->prediction;
    const union spec *spec = &candidate->group->class->spec;
    const struct {
        double needed, available;
    } needs[N_EXCLUSIONS] = {
        [EXCLUDED_FOR_CORES] = {question->job_request.cores, prediction->node_count * spec->cores},
        [EXCLUDED_FOR_GPUS] = {question->job_request.gpus,
                               prediction->node_count * spec_gpus(spec)},
        [EXCLUDED_FOR_MEMORY] = {known_or(prediction->memory.bound,
                                          question->job_request.requested_bytes),
                                 spec->memory_bytes},
        [EXCLUDED_BY_DEADLINE] = {prediction->time.bound, criteria->deadline_s},
        [EXCLUDED_BY_POWER_CAP] = {least_power_w, criteria->max_power_w},
    };

    for (enum exclusion exclusion = 0; exclusion < N_EXCLUSIONS; exclusion++)
        if (needs[exclusion].needed > needs[exclusion].available) {
            candidate->exclusion = exclusion;
            candidate->needed = needs[exclusion].needed;
            candidate->available = needs[exclusion].available;
            return;
        }
}

static void judge(struct candidate *candidate, const struct question *question,
                  const struct rank_criteria *criteria) {
    const struct prediction *prediction = &candidate->prediction;
    struct power_range power = peak_power(prediction, &candidate->group->class->power);
    double time_s = prediction->time.point;

    check_needs(candidate, question, criteria, power.least);
    candidate->figure = criteria->by == BY_TIME     ? time_s
                        : criteria->by == BY_ENERGY ? prediction->energy_j
                                                    : prediction->energy_j * time_s;

    if (criteria->by != BY_TIME && prediction->notes[NOTE_PACKAGE_POWER])
        candidate->doubts |= DOUBT_PACKAGE_POWER;
    if (prediction->notes[NOTE_UNKNOWN_SPEED])
        candidate->doubts |= DOUBT_SPEED;
    if (known(criteria->max_power_w) && !(power.most <= criteria->max_power_w))
        candidate->doubts |= DOUBT_POWER_CAP;
    if (prediction->time.passes_request && time_s >= question->job_request.requested_s)
        candidate->doubts |= DOUBT_TIMES_OUT;
    if (!known(candidate->figure))
        candidate->doubts |= DOUBT_NO_FIGURE;
}

static int compare_figures(double a, double b) {
    return (a > b) - (a < b);
}

static int compare_candidates(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    int order = (a->exclusion != NOT_EXCLUDED) - (b->exclusion != NOT_EXCLUDED);

    if (order == 0)
        order = compare_figures(a->doubts, b->doubts);
    if (order == 0)
        order = compare_figures(a->figure, b->figure);
    if (order == 0)
        order = compare_figures(known_or(a->prediction.time.uncapped_bound, INFINITY),
                                known_or(b->prediction.time.uncapped_bound, INFINITY));
    return order != 0 ? order : (a->group > b->group) - (a->group < b->group);
}

struct candidate *rank_classes(const struct model *model, const struct question *question,
                               const struct selection *selection,
                               const struct rank_criteria *criteria) {
    struct candidate *candidates = xcalloc(selection->n_groups + 1, sizeof *candidates);
    struct phase_cost phases[LIMIT_PHASES];

    for (size_t i = 0; i < selection->n_groups; i++) {
        struct candidate *candidate = &candidates[i];

        candidate->group = &selection->groups[i];
        predict_on_group(model, question, candidate->group, &candidate->prediction, phases);
        judge(candidate, question, criteria);
        candidate->prediction.phases = NULL;
        candidate->prediction.n_phases = 0;
    }
    qsort(candidates, selection->n_groups, sizeof *candidates, compare_candidates);
    return candidates;
}

/* A scheduler places a job by its requests, not by what it turns out to need. */
static bool could_be_given(const struct node_group *group, const union job_request *job_request) {
    const union spec *spec = &group->class->spec;
    double nodes = known_or(job_request->node_count, 1);

    return !(job_request->cores > nodes * spec->cores ||
             job_request->gpus > nodes * spec_gpus(spec) ||
             job_request->requested_bytes > spec->memory_bytes);
}

static bool any_could_be_given(const struct selection *selection,
                               const union job_request *job_request) {
    for (size_t i = 0; i < selection->n_groups; i++)
        if (could_be_given(&selection->groups[i], job_request))
            return true;
    return false;
}

const struct node_group *slowest_group(const struct model *model, const struct question *question,
                                       const struct selection *selection) {
    const struct node_group *groups = selection->groups, *slowest = groups;
    struct evidence evidence = model_evidence(model, question->task, question->user);
    struct question there = *question;
    double longest = 0;
    bool any_fits = any_could_be_given(selection, &question->job_request);

    for (size_t i = selection->n_groups; i-- > 0;) {
        if (any_fits && !could_be_given(&groups[i], &question->job_request))
            continue;

        there.class = groups[i].class;

        struct estimate time = predictor_estimate_time(&evidence, &there);
        /* Where the request caps several, the one that overshoots it most. */
        double length = time.bound >= positive_or_unknown(question->job_request.requested_s)
                            ? fmax(time.bound, time.uncapped_bound)
                            : known_or(time.bound, 0);
        if (length >= longest) {
            longest = length;
            slowest = &groups[i];
        }
    }
    return slowest;
}

void widen_time_limit(const struct model *model, const struct question *question,
                      const struct selection *selection, struct prediction *prediction) {
    const struct task *task = model_find_task(model, question->task);
    bool any_fits = any_could_be_given(selection, &question->job_request);
    double *limit_s = &prediction->limits[QUANTITY_TIME], limits[N_QUANTITIES];
    struct question there = *question;

    for (size_t i = 0; known(*limit_s) && i < selection->n_groups; i++) {
        there.class = selection->groups[i].class;
        if (there.class == question->class ||
            (any_fits && !could_be_given(&selection->groups[i], &question->job_request)))
            continue;

        predictor_find_limits(task, &there, prediction, limits);
        *limit_s = limits[QUANTITY_TIME] <= *limit_s ? *limit_s : limits[QUANTITY_TIME];
    }
}
