#include "client/profctl/report/replays.h"

#include <stdlib.h>

#include "client/profctl/backtest/replay.h"
#include "client/profctl/queue/machine.h"
#include "common/base/alloc.h"

void replays_done(struct replays *replays) {
    json_decref(replays->backtest);
    json_decref(replays->simulation);
}

static size_t bin_of(double seconds) {
    return (size_t)clamp(log2(seconds), 0, TIME_BINS - 1);
}

static void add_guess(struct guesses *guesses, double guess_s, double truth_s) {
    guesses->jobs++;
    if (!(guess_s > 0))
        return;
    guesses->within_twofold += guess_s <= 2 * truth_s && truth_s <= 2 * guess_s;
    guesses->bins[bin_of(truth_s)][bin_of(guess_s)]++;
}

/* As in a backtest, the request caps a prediction and stands in where there is none. */
static void note_judgement(void *context, const struct judgement *own) {
    struct replays *replays = context;
    double request_s = own->request > 0 ? own->request : UNKNOWN;

    if (own->quantity != QUANTITY_TIME || !(own->truth > 0))
        return;
    add_guess(&replays->predictions, fmin(own->point, request_s), own->truth);
    if (known(request_s))
        add_guess(&replays->requests, request_s, own->truth);
}

/* Only what was declared, since what runs have taught would give the answers away. */
static void declare_nodes(struct fleet *fleet, const struct fleet *known_nodes) {
    INDEX_FOREACH (entry, &known_nodes->nodes) {
        const struct node *node = CONTAINER_OF(entry, struct node, entry);

        fleet_set(fleet, entry->name,
                  &(struct node_update){node->class->entry.name, .spec = node->class->spec});
    }
}

static void backtest(struct replays *replays, const struct backlog *runs,
                     const struct fleet *fleet) {
    CLEANUP(replay_done) struct replay replay = {.judged = note_judgement, .context = replays};
    CLEANUP(buffer_done) struct buffer text = {0};
    struct writer writer = {&text};
    struct question usual;

    question_init(&usual);
    replay.confidence = usual.confidence;
    declare_nodes(&replay.model.fleet, fleet);
    replay_run(&replay, runs);

    writer_begin_object(&writer, NULL);
    replay_encode(&writer, &replay);
    writer_end_object(&writer);
    replays->backtest = must(json_loadb(text.data, text.length, 0, NULL));
}

struct step {
    double at, cores; /* taken, or given back if negative */
};

static int compare_steps(const void *first, const void *second) {
    const struct step *a = first, *b = second;

    if (a->at != b->at)
        return a->at < b->at ? -1 : 1;
    return (a->cores > b->cores) - (a->cores < b->cores);
}

static double most_cores_in_use(const struct backlog *runs) {
    CLEANUP(freep) struct step *steps = xcalloc(2 * runs->count, sizeof *steps);
    double in_use = 0, most = 1;
    size_t count = 0;

    for (size_t i = 0; i < runs->count; i++) {
        CLEANUP(run_done) struct run run = {0};
        UNUSED json_auto_t *record = backlog_run(runs, i, &run);
        double cores = known_or(run.job_request.cores, known_or(run.job_request.node_count, 1));
        double ended_at = runs->entries[i].ended_at;

        most = fmax(most, cores);
        if (isinf(ended_at))
            continue;
        steps[count++] = (struct step){ended_at - run.measures.duration_s, cores};
        steps[count++] = (struct step){ended_at, -cores};
    }
    qsort(steps, count, sizeof *steps, compare_steps);
    for (size_t i = 0; i < count; i++) {
        in_use += steps[i].cores;
        most = fmax(most, in_use);
    }
    return fmin(most, MAX_COUNT);
}

static bool describes_machine(const struct backlog *runs, const struct fleet *fleet) {
    CLEANUP(machine_done) struct machine machine = {0};

    return runs->machine_cores >= 1 || machine_of_fleet(&machine, fleet);
}

static void simulate(struct replays *replays, const struct backlog *runs, const struct fleet *fleet,
                     struct simulation_settings settings) {
    struct error ignored;

    settings.skips_forecasts = true;
    replays->has_guessed_machine = !known(settings.cores) && !describes_machine(runs, fleet);
    if (replays->has_guessed_machine)
        settings.cores = most_cores_in_use(runs);

    if (simulation_run(runs, fleet, &settings, &replays->simulation, &ignored) < 0 ||
        json_figure(replays->simulation, "jobs") < LEAST_REPLAYED_JOBS) {
        json_decref(TAKE(replays->simulation));
        replays->why_no_simulation =
            "too few jobs say when they were submitted, and fit the machine";
    }
}

void replays_run(struct replays *replays, const struct backlog *runs, const struct fleet *fleet,
                 const struct simulation_settings *settings) {
    if (runs->count < LEAST_REPLAYED_JOBS) {
        replays->why_no_simulation = "there are too few jobs";
        return;
    }
    backtest(replays, runs, fleet);
    if (settings)
        simulate(replays, runs, fleet, *settings);
    else
        replays->why_no_simulation = "waits depend on all users' jobs, and this page has only some";
}
