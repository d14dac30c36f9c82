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

static const struct node_class *class_of(const struct model *model,
                                         const struct node_group *group) {
    return fleet_find_any_class(&model->fleet, group->class_name);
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
    const union spec *spec = &question->class->spec;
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
    struct power_range power = peak_power(prediction, &question->class->power);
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
    const struct candidate *a = *(const struct candidate *const *)left;
    const struct candidate *b = *(const struct candidate *const *)right;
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

void ranking_init(struct ranking *ranking, struct selection *selection) {
    *ranking =
        (struct ranking){selection_ref(selection),
                         .candidates = xcalloc(selection->n_groups + 1, sizeof(struct candidate))};
}

void ranking_done(struct ranking *ranking) {
    selection_unref(ranking->selection);
    free(ranking->candidates);
    free(ranking->order);
}

static void sort_candidates(struct ranking *ranking) {
    ranking->order = xcalloc(ranking->count + 1, sizeof(struct candidate *));
    for (size_t i = 0; i < ranking->count; i++)
        ranking->order[i] = &ranking->candidates[i];
    qsort(ranking->order, ranking->count, sizeof(struct candidate *), compare_candidates);
}

bool ranking_advance(struct ranking *ranking, const struct model *model,
                     const struct question *question, const struct rank_criteria *criteria) {
    if (ranking->next == ranking->selection->n_groups) {
        if (!ranking->order)
            sort_candidates(ranking);
        return false;
    }

    const struct node_group *group = &ranking->selection->groups[ranking->next++];
    struct question there = *question;
    if (!(there.class = class_of(model, group)))
        return true;

    struct candidate *candidate = &ranking->candidates[ranking->count++];
    struct prediction *prediction = &candidate->prediction;
    struct phase_cost phases[LIMIT_PHASES];

    candidate->group = group;
    model_predict(model, &there, prediction, phases);
    prediction->notes[NOTE_TOO_FEW_NODES] = prediction->node_count > (double)group->n_nodes;
    judge(candidate, &there, criteria);
    prediction->phases = NULL;
    prediction->n_phases = 0;
    ranking->n_excluded += candidate->exclusion != NOT_EXCLUDED;
    return true;
}

/* A scheduler places a job by its requests, not by what it turns out to need. */
static bool could_be_given(const struct node_class *class, const union job_request *job_request) {
    double nodes = known_or(job_request->node_count, 1);

    return class && !(job_request->cores > nodes * class->spec.cores ||
                      job_request->gpus > nodes * spec_gpus(&class->spec) ||
                      job_request->requested_bytes > class->spec.memory_bytes);
}

void worst_case_init(struct worst_case *worst, struct selection *selection,
                     const struct model *model, const struct question *question) {
    *worst = (struct worst_case){selection_ref(selection), .slowest = selection->groups};
    for (size_t i = 0; i < selection->n_groups && !worst->any_fits; i++)
        worst->any_fits =
            could_be_given(class_of(model, &selection->groups[i]), &question->job_request);
}

void worst_case_done(struct worst_case *worst) {
    if (worst->selection)
        selection_unref(worst->selection);
}

/* Puts the question to the group's class, and returns whether the job may land there. */
static bool move_question(const struct worst_case *worst, const struct model *model,
                          const struct node_group *group, struct question *question) {
    question->class = class_of(model, group);
    return worst->any_fits ? could_be_given(question->class, &question->job_request)
                           : question->class != NULL;
}

bool worst_case_seek_slowest(struct worst_case *worst, const struct model *model,
                             const struct question *question) {
    if (worst->steps >= worst->selection->n_groups)
        return false;

    /* From the last, so that the first of equals wins. */
    const struct node_group *group =
        &worst->selection->groups[worst->selection->n_groups - ++worst->steps];
    struct question there = *question;
    if (!move_question(worst, model, group, &there))
        return true;

    struct evidence evidence = model_evidence(model, question);
    struct estimate time = predictor_estimate_time(&evidence, &there);
    /* Where the request caps several, the one that overshoots it most. */
    double length_s = time.bound >= positive_or_unknown(question->job_request.requested_s)
                          ? fmax(time.bound, time.uncapped_bound)
                          : known_or(time.bound, 0);
    if (length_s >= worst->longest_s) {
        worst->longest_s = length_s;
        worst->slowest = group;
    }
    return true;
}

/* No limit is the widest. */
static double wider(double a, double b) {
    return known(a) && known(b) ? fmax(a, b) : UNKNOWN;
}

bool worst_case_widen_limit(struct worst_case *worst, const struct model *model,
                            const struct question *question, const struct prediction *prediction) {
    size_t next = worst->steps - worst->selection->n_groups;

    worst->limit_s = wider(worst->limit_s, prediction->limits[QUANTITY_TIME]);
    if (next == worst->selection->n_groups || !known(worst->limit_s))
        return false;

    const struct node_group *group = &worst->selection->groups[next];
    struct question there = *question;
    double limits[N_QUANTITIES];

    worst->steps++;
    if (group != worst->slowest && move_question(worst, model, group, &there)) {
        struct evidence evidence = model_evidence(model, &there);

        predictor_find_limits(&evidence, &there, prediction, limits);
        worst->limit_s = wider(worst->limit_s, limits[QUANTITY_TIME]);
    }
    return true;
}
