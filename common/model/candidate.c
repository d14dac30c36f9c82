#include "common/model/candidate.h"

/* A cap on the clock must gain more than the noise of a prediction. */
#define CAP_HANDICAP 1.01

/* Reasons not to take a figure at its face value, from the least grave. */
enum doubt {
    DOUBT_PARTIAL_POWER = 1 << 0, /* it looks thriftier for counting less */
    DOUBT_EXTRAPOLATED = 1 << 1,  /* its width */
    DOUBT_SPEED = 1 << 2,
    DOUBT_POWER_CAP = 1 << 3, /* nothing shows that it stays below */
    DOUBT_TIMES_OUT = 1 << 4, /* it looks quicker for being stopped */
    DOUBT_NO_FIGURE = 1 << 5,
};

struct power_range {
    double least, most;
};

/* Of the hungriest phase. One whose load is unknown may draw anything from idle to peak. */
static struct power_range peak_power(const struct prediction *prediction,
                                     const struct node_class *class,
                                     const union job_request *job_request) {
    double idle_w = class_power_w(class, 0, job_request->mhz, 0);
    double full_w =
        class_power_w(class, 1, job_request->mhz, job_request->gpus / prediction->node_count);
    struct power_range range = {idle_w, prediction->n_phases == 0 ? full_w : idle_w};

    for (size_t i = 0; i < prediction->n_phases; i++)
        if (prediction->phases[i].duration_s > 0) {
            double gpus = prediction->phases[i].busy_gpus / prediction->node_count;

            range.least =
                fmax(range.least, known_or(prediction->phases[i].power_w,
                                           class_power_w(class, 0, job_request->mhz, gpus)));
            range.most = fmax(range.most, known_or(prediction->phases[i].power_w, full_w));
        }
    if (class->power.scope != POWER_OF_NODE || prediction->notes[NOTE_UNKNOWN_GPU_POWER])
        range.most = UNKNOWN;
    return range;
}

static void check_needs(struct candidate *candidate, const struct question *question,
                        const union spec *spec, const struct rank_criteria *criteria,
                        double least_power_w, double most_nodes) {
    const struct prediction *prediction = &candidate->prediction;
    const struct {
        double needed, available;
    } needs[N_EXCLUSIONS] = {
        [EXCLUDED_FOR_CORES] = {question->job_request.cores, prediction->node_count * spec->cores},
        [EXCLUDED_FOR_GPUS] = {question->job_request.gpus,
                               prediction->node_count * spec_gpus(spec)},
        [EXCLUDED_FOR_NODES] = {prediction->node_count, most_nodes},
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
                  const struct node_class *class, const struct rank_criteria *criteria,
                  double most_nodes) {
    const struct prediction *prediction = &candidate->prediction;
    struct power_range power = peak_power(prediction, class, &question->job_request);
    double time_s = prediction->time.point;

    check_needs(candidate, question, &class->spec, criteria, power.least, most_nodes);
    candidate->figure = criteria->by == BY_TIME     ? time_s
                        : criteria->by == BY_ENERGY ? prediction->energy_j
                                                    : prediction->energy_j * time_s;

    if (criteria->by != BY_TIME &&
        (prediction->notes[NOTE_PACKAGE_POWER] || prediction->notes[NOTE_UNKNOWN_GPU_POWER]))
        candidate->doubts |= DOUBT_PARTIAL_POWER;
    if (prediction->notes[NOTE_UNKNOWN_SPEED])
        candidate->doubts |= DOUBT_SPEED;
    if (known(criteria->max_power_w) && !(power.most <= criteria->max_power_w))
        candidate->doubts |= DOUBT_POWER_CAP;
    if (prediction->time.passes_request && time_s >= question->job_request.requested_s)
        candidate->doubts |= DOUBT_TIMES_OUT;
    if (!known(candidate->figure))
        candidate->doubts |= DOUBT_NO_FIGURE;
}

static void weigh(struct candidate *candidate, const struct model *model,
                  const struct question *question, const struct rank_criteria *criteria,
                  double most_nodes) {
    struct prediction *prediction = &candidate->prediction;
    struct phase_cost phases[LIMIT_PHASES];
    struct node_class unknown;

    model_predict(model, question, prediction, phases);
    if (!question->class)
        class_init(&unknown);
    judge(candidate, question, question->class ? question->class : &unknown, criteria, most_nodes);
    prediction->phases = NULL;
    prediction->n_phases = 0;
}

void candidate_weigh(struct candidate *candidate, const struct model *model,
                     const struct question *question, const struct rank_criteria *criteria) {
    weigh(candidate, model, question, criteria, INFINITY);
}

void candidate_weigh_choice(struct candidate *candidate, const struct model *model,
                            const struct question *question, const struct rank_criteria *criteria,
                            enum support support, double most_nodes) {
    weigh(candidate, model, question, criteria, most_nodes);
    candidate->job_request = question->job_request;
    candidate->support = support;
    candidate->measured_runs = choices_count_runs(model, question);
    if (support != SUPPORT_INTERPOLATED)
        candidate->doubts |= DOUBT_EXTRAPOLATED;
    if (criteria->chooses_clock && known(question->job_request.mhz))
        candidate->figure *= CAP_HANDICAP;
}

static int compare_figures(double a, double b) {
    return (a > b) - (a < b);
}

int candidate_compare(const struct candidate *a, const struct candidate *b) {
    int order = (a->exclusion != NOT_EXCLUDED) - (b->exclusion != NOT_EXCLUDED);

    if (order == 0)
        order = compare_figures(a->doubts, b->doubts);
    if (order == 0)
        order = compare_figures(a->figure, b->figure);
    if (order == 0)
        order = compare_figures(known_or(a->prediction.time.uncapped_bound, INFINITY),
                                known_or(b->prediction.time.uncapped_bound, INFINITY));
    return order;
}
