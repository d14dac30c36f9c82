#include "common/model/rank.h"

#include <stdlib.h>

#include "common/base/alloc.h"

static const struct node_class *class_of(const struct model *model,
                                         const struct node_group *group) {
    return fleet_find_any_class(&model->fleet, group->class_name);
}

static int compare_candidates(const void *left, const void *right) {
    const struct candidate *a = *(const struct candidate *const *)left;
    const struct candidate *b = *(const struct candidate *const *)right;
    int order = candidate_compare(a, b);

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
    for (size_t i = 0; i < ranking->count; i++) {
        ranking->order[i] = &ranking->candidates[i];
        ranking->n_excluded += ranking->candidates[i].exclusion != NOT_EXCLUDED;
    }
    qsort(ranking->order, ranking->count, sizeof(struct candidate *), compare_candidates);
}

static void drop_far_widths(struct widths *widths) {
    size_t kept = 0;

    for (size_t i = 0; i < widths->count; i++)
        if (widths->all[i].support != SUPPORT_FAR)
            widths->all[kept++] = widths->all[i];
    widths->count = kept;
}

static void search_begin(struct search *search, const struct model *model, struct question question,
                         const struct node_group *group, const struct rank_criteria *criteria) {
    union job_request *asked = &question.job_request;
    struct widths *widths = &search->widths;

    asked->size = known_or(asked->size, choices_size(model, question.task));
    *search = (struct search){.clocks = {known_or(asked->mhz, choices_mhz(model, &question))},
                              .size = asked->size,
                              .n_clocks = 1};
    if (criteria->chooses_clock)
        search->n_clocks = choices_find_clocks(model, &question, search->clocks);

    choices_find_widths(model, &question, widths);
    drop_far_widths(widths);
    if (!criteria->chooses_width) {
        widths->all[0] = widths->latest;
        widths->count = widths->count > 0 && !known(asked->cores) && !known(asked->node_count);
        widths->most_nodes = INFINITY;
    } else if (group->n_nodes < question.class->n_nodes)
        widths->most_nodes = (double)group->n_nodes;
    search->count = search->n_clocks * (widths->count > 0 ? widths->count : 1);
}

static void search_step(struct search *search, const struct model *model, struct question question,
                        const struct rank_criteria *criteria, struct candidate *candidate) {
    const struct width *width = &search->widths.all[search->next / search->n_clocks];
    bool has_width = search->widths.count > 0;

    question.job_request.size = search->size;
    question.job_request.mhz = search->clocks[search->next++ % search->n_clocks];
    if (has_width)
        question_set_width(&question, width);
    candidate_weigh_choice(candidate, model, &question, criteria,
                           has_width ? width->support : SUPPORT_INTERPOLATED,
                           search->widths.most_nodes);
    candidate->is_distributed = search->widths.is_distributed;
}

/* Of two that are excluded, the one that came closer tells more. */
static bool is_better_choice(const struct candidate *a, const struct candidate *b) {
    if (a->exclusion == NOT_EXCLUDED || b->exclusion == NOT_EXCLUDED)
        return candidate_compare(a, b) < 0;
    return a->exclusion != b->exclusion ? a->exclusion > b->exclusion
                                        : a->needed * b->available < b->needed * a->available;
}

bool ranking_advance(struct ranking *ranking, const struct model *model,
                     const struct question *question, const struct rank_criteria *criteria) {
    struct search *search = &ranking->search;
    bool begins_class = search->next == search->count;

    if (begins_class && ranking->next == ranking->selection->n_groups) {
        if (!ranking->order)
            sort_candidates(ranking);
        return false;
    }

    ranking->next += begins_class;
    struct candidate candidate = {&ranking->selection->groups[ranking->next - 1]};
    struct question there = *question;
    if (!(there.class = class_of(model, candidate.group))) {
        search->next = search->count;
        return true;
    }

    if (!criteria->chooses_width && !criteria->chooses_clock)
        candidate_weigh(&candidate, model, &there, criteria);
    else {
        if (begins_class)
            search_begin(search, model, there, candidate.group, criteria);
        search_step(search, model, there, criteria, &candidate);
    }
    candidate.prediction.notes[NOTE_TOO_FEW_NODES] =
        candidate.prediction.node_count > (double)candidate.group->n_nodes;

    ranking->count += begins_class;
    if (begins_class || is_better_choice(&candidate, &ranking->candidates[ranking->count - 1]))
        ranking->candidates[ranking->count - 1] = candidate;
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
