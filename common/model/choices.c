#include "common/model/choices.h"

#include <stdlib.h>

/* A width within this factor of another would add little to a table. */
#define CLOSE_WIDTHS 1.4
/* Two widths show a gain, but only three show how fast the gain falls off. */
#define WIDTHS_TO_EXTRAPOLATE 3
#define DOUBLINGS_BEYOND 2

/* Clocks within this factor count as the same. */
#define SAME_CLOCK 1.02
/* Caps that have not been tried are tenths of the node's clock, down to this many. Further down,
 * voltage no longer falls with the clock, and processors differ most. */
#define LOWEST_UNTRIED_TENTHS 7
#define CLOCK_STEP_MHZ 100

/* The runs at one width. */
struct tried_width {
    struct width width;
    bool is_on_class;
    double least_size, most_size;
};

struct survey {
    struct tried_width all[TASK_RING_RUNS]; /* the latest first */
    size_t count;
    bool uses_gpus, has_used_gpus, is_distributed;
    double node_cores;  /* the class's, or else as the runs show it; may be UNKNOWN */
    double least, most; /* the cores between which the runs can be compared */
};

static const struct ring *runs_of(const struct model *model, const char *name) {
    static const struct ring none;
    const struct task *task = model_find_task(model, name);

    return task ? &task->ring : &none;
}

static bool completed(const struct sample *sample) {
    return sample->outcome <= OUTCOME_OK && known(sample->value[QUANTITY_TIME]);
}

static bool is_on(const struct sample *sample, const struct node_class *class) {
    return !class || class_resolve(sample->class) == class;
}

/* An unknown figure differs from none. */
static bool differ(double a, double b, double factor) {
    return a > b * factor || b > a * factor;
}

/* UNKNOWN for a clock that is no lower than the class's own. */
static double as_cap(double mhz, const struct node_class *class) {
    return class && mhz * SAME_CLOCK >= class->spec.mhz ? UNKNOWN : mhz;
}

static double cap_of(const struct sample *sample) {
    return as_cap(sample_mhz(sample), class_resolve(sample->class));
}

/* A run that states only its nodes had all their cores. */
static struct width width_of(const struct sample *sample) {
    struct run_context run = sample_context(sample);

    return (struct width){known_or(run.cores, run.usable_cores), run.node_count, run.gpus};
}

double choices_size(const struct model *model, const char *task) {
    const struct ring *ring = runs_of(model, task);

    for (size_t i = ring->count; i-- > 0;)
        if (completed(ring->samples[i]) && ring->samples[i]->size > 0)
            return ring->samples[i]->size;
    return UNKNOWN;
}

double choices_mhz(const struct model *model, const struct question *question) {
    const struct ring *ring = runs_of(model, question->task);
    double latest = UNKNOWN;

    for (size_t i = 0; i < ring->count; i++)
        if (completed(ring->samples[i]) && !known(latest = cap_of(ring->samples[i])))
            break;
    return as_cap(latest, question->class);
}

const struct node_class *choices_class(const struct model *model, const char *task,
                                       bool (*wanted)(const struct node_class *, const void *),
                                       const void *context) {
    const struct ring *ring = runs_of(model, task);
    const struct node_class *best = NULL;
    size_t most_runs = 0;

    for (size_t i = ring->count; i-- > 0;) {
        const struct node_class *class = class_resolve(ring->samples[i]->class);
        size_t runs = 0;

        for (size_t j = 0; class && j <= i; j++)
            runs += is_on(ring->samples[j], class);
        if (runs > most_runs && wanted(class, context)) {
            most_runs = runs;
            best = class;
        }
    }
    return best;
}

static bool same_width(const struct width *a, const struct width *b) {
    return a->cores == b->cores && a->node_count == b->node_count &&
           known_or(a->gpus, 0) == known_or(b->gpus, 0);
}

size_t choices_count_runs(const struct model *model, const struct question *question) {
    const struct ring *ring = runs_of(model, question->task);
    struct run_context asked = run_context_of(&question->job_request, question->class);
    struct width width = {known_or(asked.cores, asked.usable_cores), asked.node_count, asked.gpus};
    bool has_width = known(question->job_request.cores) || known(question->job_request.node_count);
    double cap = known_or(as_cap(question->job_request.mhz, question->class), INFINITY);
    size_t count = 0;

    for (size_t i = 0; i < ring->count; i++) {
        const struct sample *sample = ring->samples[i];
        struct width had = width_of(sample);

        count += completed(sample) && is_on(sample, question->class) &&
                 (!has_width || same_width(&had, &width)) &&
                 !differ(positive_or_unknown(sample->size), asked.size, SAME_SIZE) &&
                 !differ(known_or(cap_of(sample), INFINITY), cap, SAME_CLOCK);
    }
    return count;
}

/* Runs with GPUs and runs without are two programs. A class with GPUs gets the first. */
static void survey_kind(struct survey *survey, const struct ring *ring,
                        const struct question *question) {
    bool has_run_without = false;

    for (size_t i = 0; i < ring->count; i++) {
        const struct sample *sample = ring->samples[i];

        survey->has_used_gpus |= completed(sample) && sample->gpus > 0;
        has_run_without |= completed(sample) && sample->gpus <= 0;
        survey->is_distributed |= sample->node_count > 1 || known(sample_measures(sample).mpi_s);
    }

    bool class_has_none = question->class && spec_gpus(&question->class->spec) == 0;
    survey->uses_gpus = known(question->job_request.gpus)
                            ? question->job_request.gpus > 0
                            : survey->has_used_gpus && !(class_has_none && has_run_without);
}

static void survey_run(struct survey *survey, const struct sample *sample,
                       const struct node_class *class) {
    struct width width = width_of(sample);
    struct tried_width *tried = survey->all;

    while (tried < survey->all + survey->count && !same_width(&tried->width, &width))
        tried++;
    if (tried == survey->all + ELEMENTS(survey->all))
        return;
    if (tried == survey->all + survey->count)
        survey->all[survey->count++] = (struct tried_width){width, false, UNKNOWN, UNKNOWN};

    tried->is_on_class |= is_on(sample, class);
    tried->least_size = lesser(tried->least_size, positive_or_unknown(sample->size));
    tried->most_size = greater(tried->most_size, positive_or_unknown(sample->size));
}

static double cores_per_node(const struct survey *survey, const struct node_class *class) {
    double most = UNKNOWN;
    bool has_spanned = false;

    for (const struct tried_width *tried = survey->all; tried < survey->all + survey->count;
         tried++) {
        most = greater(most, ceil(tried->width.cores / tried->width.node_count));
        has_spanned |= tried->width.node_count > 1;
    }
    return known_or(class ? class->spec.cores : UNKNOWN, has_spanned ? most : UNKNOWN);
}

static bool share_a_size(const struct tried_width *a, const struct tried_width *b) {
    return !(a->least_size > b->most_size * SAME_SIZE || b->least_size > a->most_size * SAME_SIZE);
}

/* The factor between the size and the nearest that ran at the width; 1 or less within them. */
static double size_distance(const struct tried_width *tried, double size) {
    return known_or(greater(size / tried->most_size, tried->least_size / size), 1);
}

/* Where the input grew with the width, the runs do not show what the width alone does. Returns how
 * many widths do, or else takes the one whose inputs were nearest. */
static size_t survey_range(struct survey *survey, double size) {
    const struct tried_width *end = survey->all + survey->count, *nearest = survey->all;
    size_t n_compared = 0;

    survey->least = survey->most = UNKNOWN;
    for (const struct tried_width *tried = survey->all; tried < end; tried++) {
        const struct tried_width *other = survey->all;

        while (other < end && (other == tried || !share_a_size(tried, other)))
            other++;
        if (other < end) {
            survey->least = lesser(survey->least, tried->width.cores);
            survey->most = greater(survey->most, tried->width.cores);
            n_compared++;
        }
        if (size_distance(tried, size) < size_distance(nearest, size))
            nearest = tried;
    }
    if (n_compared > 0)
        return n_compared;
    survey->least = survey->most = nearest->width.cores;
    return 1;
}

/* On the fewest nodes that hold it. Threads cannot leave their node. */
static struct width packed(const struct survey *survey, const struct node_class *class,
                           double cores, double gpus) {
    double node_gpus = positive_or_unknown(class ? class->spec.gpus : UNKNOWN);
    double nodes = greater(ceil(cores / survey->node_cores), ceil(gpus / node_gpus));

    return (struct width){cores, survey->is_distributed ? greater(1, nodes) : 1, gpus};
}

static struct width on_class(const struct survey *survey, const struct node_class *class,
                             const struct tried_width *tried) {
    return tried->is_on_class ? tried->width
                              : packed(survey, class, tried->width.cores, tried->width.gpus);
}

/* Twice the cores, but a whole node comes before several. */
static double next_cores(const struct survey *survey, double cores) {
    return cores < survey->node_cores ? fmin(2 * cores, survey->node_cores) : 2 * cores;
}

/* There is room for every width that was tried, and for a doubling from 1 to MAX_COUNT. */
struct width_list {
    struct width all[TASK_RING_RUNS + 40];
    size_t count;
};

static void list_add(struct width_list *list, struct width width) {
    for (size_t i = 0; i < list->count; i++)
        if (same_width(&list->all[i], &width))
            return;
    if (list->count < ELEMENTS(list->all))
        list->all[list->count++] = width;
}

static bool list_has_close(const struct width_list *list, double cores) {
    for (size_t i = 0; i < list->count; i++)
        if (!differ(list->all[i].cores, cores, CLOSE_WIDTHS))
            return true;
    return false;
}

static bool fits(const struct survey *survey, const struct widths *widths,
                 const struct width *width) {
    return width->node_count <= widths->most_nodes && width->cores <= MAX_COUNT &&
           !(width->cores > width->node_count * survey->node_cores);
}

static void add_doublings(struct width_list *list, const struct survey *survey,
                          const struct widths *widths) {
    double cores = 1, widest = UNKNOWN;

    while (cores <= survey->most) {
        struct width width = packed(survey, NULL, cores, UNKNOWN);

        if (cores >= survey->least && !list_has_close(list, cores) &&
            !(cores > width.node_count * survey->node_cores))
            list_add(list, width);
        cores = next_cores(survey, cores);
    }

    for (size_t i = 0; i < list->count; i++)
        widest = greater(widest, list->all[i].cores);
    for (int i = 0; known(widest) && i < DOUBLINGS_BEYOND; i++) {
        struct width width = packed(survey, NULL, widest = next_cores(survey, widest), UNKNOWN);

        if (fits(survey, widths, &width))
            list_add(list, width);
    }
}

static bool is_in_range(const struct survey *survey, double cores) {
    return cores >= survey->least && cores <= survey->most;
}

/* How cores and GPUs go together is known only where they have run, so GPUs get no doublings. */
static void list_widths(struct width_list *list, const struct survey *survey,
                        const struct widths *widths, const struct node_class *class) {
    const struct tried_width *end = survey->all + survey->count;
    bool doubles = !survey->uses_gpus && survey->least < survey->most, has_any = false;

    for (const struct tried_width *tried = survey->all; tried < end; tried++)
        if (tried->is_on_class && is_in_range(survey, tried->width.cores))
            list_add(list, tried->width);
    if (doubles)
        add_doublings(list, survey, widths);

    for (size_t i = 0; doubles && i < list->count; i++)
        has_any |= is_in_range(survey, list->all[i].cores);
    for (const struct tried_width *tried = survey->all; !has_any && tried < end; tried++)
        if (!tried->is_on_class && is_in_range(survey, tried->width.cores))
            list_add(list, on_class(survey, class, tried));
}

static enum support support_of(const struct survey *survey, size_t n_compared,
                               const struct width *width) {
    bool has_gpus_of_a_run = !survey->uses_gpus;

    for (size_t i = 0; i < survey->count; i++)
        has_gpus_of_a_run |= survey->all[i].width.gpus == width->gpus;
    if (!has_gpus_of_a_run)
        return SUPPORT_FAR;
    if (is_in_range(survey, width->cores))
        return SUPPORT_INTERPOLATED;
    return n_compared >= WIDTHS_TO_EXTRAPOLATE && width->cores <= 2 * survey->most &&
                   2 * width->cores >= survey->least
               ? SUPPORT_NEAR
               : SUPPORT_FAR;
}

static int compare_widths(const void *left, const void *right) {
    const struct width *a = left, *b = right;
    double difference = known_or(a->gpus, 0) - known_or(b->gpus, 0);

    if (difference == 0)
        difference = a->cores != b->cores ? a->cores - b->cores : a->node_count - b->node_count;
    return (difference > 0) - (difference < 0);
}

/* Drops the width whose neighbours are closest to each other, but not the one that was asked. */
static void list_thin(struct width_list *list, const struct width *asked) {
    size_t dropped = 0;
    double least_gap = INFINITY;

    for (size_t i = 1; i + 1 < list->count; i++) {
        double gap = list->all[i + 1].cores / list->all[i - 1].cores;

        if (gap < least_gap && !same_width(&list->all[i], asked)) {
            least_gap = gap;
            dropped = i;
        }
    }
    list->count--;
    memmove(&list->all[dropped], &list->all[dropped + 1],
            (list->count - dropped) * sizeof *list->all);
}

/* A site may have declared no nodes, or one to stand for many. Runs have then used more. */
static double nodes_of_class(const struct survey *survey, const struct node_class *class) {
    if (!class || class->n_nodes == 0 || !known(class->spec.cores))
        return INFINITY;
    for (size_t i = 0; i < survey->count; i++)
        if (survey->all[i].is_on_class && survey->all[i].width.node_count > (double)class->n_nodes)
            return INFINITY;
    return (double)class->n_nodes;
}

static struct width asked_width(const struct survey *survey, const struct question *question) {
    const union job_request *asked = &question->job_request;
    struct width width =
        packed(survey, question->class,
               known_or(asked->cores, asked->node_count * survey->node_cores), asked->gpus);

    width.node_count = known_or(asked->node_count, width.node_count);
    return width;
}

/* A question without GPUs is about runs with any number, so "none" may need saying. */
static struct width as_asked(const struct survey *survey, const struct question *question,
                             struct width width) {
    if (!survey->uses_gpus)
        width.gpus = survey->has_used_gpus ? 0 : question->job_request.gpus;
    return width;
}

void choices_find_widths(const struct model *model, const struct question *question,
                         struct widths *ret) {
    const struct ring *ring = runs_of(model, question->task);
    struct survey survey = {0};
    struct width_list list = {0};

    survey_kind(&survey, ring, question);
    for (size_t i = ring->count; i-- > 0;) {
        const struct sample *sample = ring->samples[i];

        if (completed(sample) && width_of(sample).cores > 0 &&
            (sample->gpus > 0) == survey.uses_gpus &&
            !(survey.uses_gpus && islessgreater(sample->gpus, question->job_request.gpus)))
            survey_run(&survey, sample, question->class);
    }
    survey.node_cores = cores_per_node(&survey, question->class);

    *ret = (struct widths){.is_distributed = survey.is_distributed,
                           .most_nodes = nodes_of_class(&survey, question->class)};
    if (survey.count == 0)
        return;
    ret->n_compared = survey_range(&survey, question->job_request.size);
    list_widths(&list, &survey, ret, question->class);

    struct width asked = asked_width(&survey, question);
    if (known(asked.cores))
        list_add(&list, asked);
    qsort(list.all, list.count, sizeof *list.all, compare_widths);
    while (list.count > MAX_WIDTHS)
        list_thin(&list, &asked);

    ret->latest = as_asked(&survey, question, on_class(&survey, question->class, survey.all));
    for (; ret->count < list.count; ret->count++) {
        struct width *width = &ret->all[ret->count];

        *width = as_asked(&survey, question, list.all[ret->count]);
        width->support = support_of(&survey, ret->n_compared, width);
        ret->counts_gpus |=
            survey.uses_gpus && list.all[0].gpus > 0 && width->gpus > list.all[0].gpus;
    }
}

static size_t add_clock(double clocks[static MAX_CLOCKS], size_t count, double mhz) {
    size_t place = 1;

    if (!(mhz > 0) || count == MAX_CLOCKS)
        return count;
    for (size_t i = 1; i < count; i++) {
        if (!differ(clocks[i], mhz, SAME_CLOCK))
            return count;
        place += clocks[i] > mhz;
    }
    memmove(&clocks[place + 1], &clocks[place], (count - place) * sizeof *clocks);
    clocks[place] = mhz;
    return count + 1;
}

size_t choices_find_clocks(const struct model *model, const struct question *question,
                           double clocks[static MAX_CLOCKS]) {
    const struct ring *ring = runs_of(model, question->task);
    const struct node_class *class = question->class;
    double own_mhz = class ? class->spec.mhz : UNKNOWN;
    size_t count = 1;

    clocks[0] = UNKNOWN;
    for (size_t i = ring->count; i-- > 0;)
        if (completed(ring->samples[i]) && is_on(ring->samples[i], class))
            count = add_clock(clocks, count, cap_of(ring->samples[i]));

    /* Caps that have run are known to exist on the class, and the others are not. */
    if (count > 1)
        return count;
    for (int tenths = 9; tenths >= LOWEST_UNTRIED_TENTHS; tenths--)
        count = add_clock(
            clocks, count,
            as_cap(CLOCK_STEP_MHZ * round(own_mhz * tenths / 10 / CLOCK_STEP_MHZ), class));
    return count;
}

void question_set_width(struct question *question, const struct width *width) {
    question->job_request.cores = width->cores;
    question->job_request.node_count = width->node_count;
    question->job_request.gpus = width->gpus;
}

double width_amount(const struct widths *widths, const struct width *width) {
    return widths->counts_gpus ? width->gpus : width->cores;
}
