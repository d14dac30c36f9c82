#include "tests/train/fit.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/predictor/site-training.h"

#define STEPS 10000
#define BATCH 96
#define TOP_RATE 0.01F
#define WARM_UP 0.1F
#define WEIGHT_DECAY 0.15F
#define FIRST_WEIGHTS 0.2F

/* Beyond this many, a user's jobs of one day are thinned out by this power of their number. */
#define JOBS_OF_A_DAY 10
#define THINNING 0.7

/* Of the questions, these leave out each field that a question need not have. */
#define SHARE_WITHOUT 0.15

struct example {
    struct features features;
    struct outcome_seen seen;
};

/* From 0 to 1. */
static double draw(uint64_t *state) {
    return (double)(hash_mix(*state += 0x9e3779b97f4a7c15U) >> 11) / 0x1p53;
}

/* A thousand jobs of one array are little more than one piece of evidence, which the network would
 * learn by heart. */
static double share_to_take(struct examples *examples, const struct run *run) {
    if (!run->user || !known(run->submission.submitted_at))
        return 1;

    uint64_t day = (uint64_t)(run->submission.submitted_at / 86400);
    uint64_t key = id_key_in_task(run->user, day), count = intmap_get(&examples->per_day, key) + 1;

    intmap_put(&examples->per_day, key, count);
    return pow(JOBS_OF_A_DAY / (double)count, THINNING);
}

static double take_example(void *context, struct model *model, const struct question *question,
                           const struct run *run) {
    struct examples *examples = context;
    uint64_t random = examples->questions++;

    if (draw(&random) > share_to_take(examples, run))
        return UNKNOWN;

    struct evidence evidence = model_evidence(model, question);
    CLEANUP(task_name_unrefp) struct task_name *name = question_name(evidence.task, question);
    struct job job = job_of_question(evidence.task, name, question);

    if (draw(&random) < SHARE_WITHOUT)
        job.submitted_at = UNKNOWN;
    if (draw(&random) < SHARE_WITHOUT)
        job.keys = (struct submission_keys){0};
    if (draw(&random) < SHARE_WITHOUT / 2 && run->outcome != OUTCOME_TIMEOUT)
        job.context.requested_s = UNKNOWN;
    if (draw(&random) < SHARE_WITHOUT)
        job.context.requested_bytes = UNKNOWN;

    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        struct judgement seen = judgement_of_run(run, quantity);
        struct neighbours neighbours;

        neighbours_find(&neighbours, &evidence, quantity, &job);
        if (neighbours.count == 0 || !(seen.truth > 0))
            continue;

        examples->items[quantity] = xgrow(examples->items[quantity], &examples->capacity[quantity],
                                          examples->count[quantity] + 1, sizeof(struct example));

        struct example *example = &examples->items[quantity][examples->count[quantity]++];
        features_of(&example->features, &neighbours);
        example->seen = outcome_seen_in(&seen);
    }
    return UNKNOWN;
}

/* Features do not depend on the network, so any will do for the replay. */
void examples_gather(struct examples *examples, const struct log *log) {
    static const union network blank[N_QUANTITIES];

    *examples = (struct examples){log};
    log_replay(log, blank, take_example, examples);
}

void examples_done(struct examples *examples) {
    intmap_done(&examples->per_day);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        free(examples->items[quantity]);
}

static double share_of(const struct examples *examples, enum quantity quantity,
                       const char *without) {
    /* A variant of a log has its name and more. */
    bool is_left_out = without && strncmp(examples->log->name, without, strlen(without)) == 0;

    return examples->count[quantity] == 0 || is_left_out ? 0 : examples->log->shares[quantity];
}

static void add_gradient(const union network *network, const struct example *example,
                         union network *gradient) {
    struct activations hidden;
    struct outputs outputs;
    struct mixture mixture;

    network_run(network, &example->features, &hidden, &outputs);
    mixture_of(&mixture, &example->features, &outputs);
    mixture_find_slopes(&mixture, &example->features, example->seen, 1.0F / BATCH, &outputs);
    network_add_gradient(network, &example->features, &hidden, &outputs, gradient);
}

/* Up in a straight line, and then down to nothing. */
static float rate_at(float progress) {
    return TOP_RATE * fminf(progress / WARM_UP, (1 - progress) / (1 - WARM_UP));
}

void fit_network(union network *network, enum quantity quantity, const struct examples *all,
                 size_t count, const char *without) {
    CLEANUP(freep) double *shares_up_to = xcalloc(count + 1, sizeof *shares_up_to);
    struct optimizer optimizer = {0};
    uint64_t random = quantity;

    for (size_t i = 0; i < count; i++)
        shares_up_to[i + 1] = shares_up_to[i] + share_of(&all[i], quantity, without);
    for (size_t i = 0; i < N_WEIGHTS; i++)
        network->weights[i] = FIRST_WEIGHTS * (float)(2 * draw(&random) - 1);

    for (int step = 1; step <= STEPS && shares_up_to[count] > 0; step++) {
        float rate = rate_at((float)step / STEPS);
        union network gradient = {0};

        for (int taken = 0; taken < BATCH; taken++) {
            double place = draw(&random) * shares_up_to[count];
            size_t log = 0;

            while (shares_up_to[log + 1] <= place)
                log++;
            add_gradient(
                network,
                &all[log]
                     .items[quantity][(size_t)(draw(&random) * (double)all[log].count[quantity])],
                &gradient);
        }
        gradient_clip(&gradient, MOST_GRADIENT);
        optimizer_step(&optimizer, network, &gradient, rate);
        for (size_t i = 0; i < N_WEIGHTS; i++)
            network->weights[i] *= 1 - WEIGHT_DECAY * rate;
    }
}
