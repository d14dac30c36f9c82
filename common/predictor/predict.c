/* The whole answer to "what will this task cost there?": time and memory, the phases, power and
 * energy, and what it all rests on. */
#include <string.h>

#include "common/predictor/energy.h"
#include "common/predictor/estimate.h"
#include "common/predictor/phase-costs.h"

/* What the task's kept runs cover. */
struct coverage {
    double least_size, most_size;
    double least_cores, most_cores;
    double least_nodes, most_nodes;
    bool on_class, speed_compares, same_gpus, has_clock;
};

void question_init(struct question *question) {
    *question = (struct question){.submission = NO_SUBMISSION,
                                  .confidence = DEFAULT_CONFIDENCE,
                                  .elapsed_s = UNKNOWN,
                                  .parts = PARTS_ALL};
    figures_clear(question->job_request.all, N_REQUEST_FIGURES);
}

static struct coverage survey(const struct task *task, const struct run_context *asked) {
    struct coverage seen = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    const struct sample *previous = NULL;

    for (size_t i = 0; i < task->ring.count; i++) {
        const struct sample *sample = task->ring.samples[i];
        if (!known(sample->value[QUANTITY_TIME]) && !known(sample->value[QUANTITY_MEMORY]))
            continue;

        seen.least_size = lesser(seen.least_size, positive_or_unknown(sample->size));
        seen.most_size = greater(seen.most_size, positive_or_unknown(sample->size));
        if (previous && samples_share_setup(sample, previous))
            continue;

        struct run_context run = sample_context(previous = sample);
        seen.least_cores = lesser(seen.least_cores, known_or(run.cores, run.usable_cores));
        seen.most_cores = greater(seen.most_cores, known_or(run.cores, run.usable_cores));
        seen.least_nodes = lesser(seen.least_nodes, run.node_count);
        seen.most_nodes = greater(seen.most_nodes, run.node_count);
        seen.on_class |= run.class == asked->class;
        seen.speed_compares = seen.speed_compares || class_speeds_compare(run.class, asked->class);
        seen.has_clock |= known(run.mhz);
        seen.same_gpus |= !islessgreater(sample_gpus(sample), asked->gpus);
    }
    return seen;
}

/* What the time's neighbours made of the job's GPUs. */
struct gpu_verdict {
    bool are_new, are_converted;
};

static void judge_history(const struct task *task, const struct run_context *asked,
                          struct gpu_verdict gpus, struct prediction *prediction) {
    struct coverage seen = survey(task, asked);
    bool converted = gpus.are_new || (asked->class && known(seen.least_nodes) && !seen.on_class),
         *notes = prediction->notes;

    prediction->basis = converted ? BASIS_CONVERTED : BASIS_MEASURED;
    notes[NOTE_FEW_RUNS] =
        prediction->time.own_runs < FEW_RUNS && prediction->memory.own_runs < FEW_RUNS;
    notes[NOTE_EXTRAPOLATED_SIZE] =
        asked->size > seen.most_size * SAME_SIZE || asked->size < seen.least_size / SAME_SIZE;
    notes[NOTE_SIZE_IGNORED] = known(asked->size) && !known(seen.most_size);
    notes[NOTE_SIZE_MISSING] = !known(asked->size) && seen.most_size > seen.least_size * SAME_SIZE;
    notes[NOTE_EXTRAPOLATED_CORES] =
        known(asked->cores) || !asked->class ? asked->cores > seen.most_cores ||
                                                   asked->cores < seen.least_cores
                                             : asked->node_count > seen.most_nodes ||
                                                   asked->node_count < seen.least_nodes;
    notes[NOTE_UNKNOWN_SPEED] =
        converted && !(gpus.are_new ? gpus.are_converted : seen.speed_compares);
    notes[NOTE_UNKNOWN_CLOCK] =
        known(asked->mhz) && !seen.has_clock && !(asked->class && known(asked->class->spec.mhz));
    notes[NOTE_CONVERTED_FROM_GPU] = gpus.are_new;
    notes[NOTE_OTHER_GPU_COUNT] = known(asked->gpus) && !seen.same_gpus;
    notes[NOTE_CUT_SHORT] =
        prediction->time.newest_was_cut_short || prediction->memory.newest_was_cut_short;
}

static void judge_fit(const struct question *question, struct prediction *prediction) {
    const struct run_context context = run_context_of(&question->job_request, question->class),
                             *asked = &context;
    double requested_bytes = question->job_request.requested_bytes;
    bool *notes = prediction->notes;

    notes[NOTE_MAY_TIME_OUT] = prediction->time.passes_request;
    notes[NOTE_OVERDUE] = prediction->time.overdue;
    notes[NOTE_MAY_RUN_OUT_OF_MEMORY] =
        requested_bytes > 0 && prediction->memory.bound > requested_bytes;
    if (!asked->class)
        return;

    const union spec *spec = &asked->class->spec;
    notes[NOTE_TOO_FEW_CORES] = asked->cores > asked->node_count * spec->cores;
    notes[NOTE_TOO_FEW_GPUS] = asked->gpus > asked->node_count * spec_gpus(spec);
    notes[NOTE_TOO_LITTLE_MEMORY] = prediction->memory.bound > spec->memory_bytes;
}

static void judge(const struct evidence *evidence, const struct question *question,
                  const struct job *job, struct gpu_verdict gpus, struct prediction *prediction) {
    if (!known(prediction->time.point) && !known(prediction->memory.point))
        prediction->basis = BASIS_NONE;
    else if (evidence->task && prediction->time.own_runs + prediction->memory.own_runs > 0)
        judge_history(evidence->task, &job->context, gpus, prediction);
    else
        prediction->basis = BASIS_SIMILAR;
    if (prediction->basis == BASIS_MEASURED && job->context.class != question->class)
        prediction->basis = BASIS_CONVERTED;
    judge_fit(question, prediction);
    prediction->notes[NOTE_GENERIC_NAME] = job->name->traits.is_generic;
}

static bool wants(const struct question *question, enum prediction_parts parts) {
    return (question->parts & parts) == parts;
}

void predictor_predict(const struct evidence *evidence, const struct question *question,
                       struct prediction *prediction,
                       struct phase_cost phases[static LIMIT_PHASES]) {
    CLEANUP(task_name_unrefp) struct task_name *name = question_name(evidence->task, question);
    struct job job = job_of_question(evidence->task, name, question);
    struct run_context asked = job.context;
    struct forecast forecast;
    struct gpu_verdict gpus = {0};

    if (evidence->task)
        learned_prefetch(evidence->task);
    prediction->phases = phases;
    prediction->runs = evidence->task ? evidence->task->runs : 0;
    prediction->cores = known_or(asked.cores, asked.usable_cores);
    prediction->node_count = asked.node_count;
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        if (!wants(question, quantity == QUANTITY_TIME ? PARTS_TIME : PARTS_MEMORY))
            continue;

        forecast_make(&forecast, evidence, quantity, &job, question->elapsed_s);
        prediction->estimates[quantity] = forecast_estimate(&forecast, question->confidence);
        if (quantity == QUANTITY_TIME)
            gpus = (struct gpu_verdict){forecast.neighbours.has_new_gpus,
                                        forecast.neighbours.converts_gpus};
    }

    memset(prediction->notes, 0, sizeof prediction->notes);
    figures_clear(prediction->limits, N_QUANTITIES);
    if (wants(question, PARTS_BASIS))
        judge(evidence, question, &job, gpus, prediction);
    if (wants(question, PARTS_LIMITS))
        predictor_find_limits(evidence, question, prediction, prediction->limits);
    if (wants(question, PARTS_PHASES)) {
        asked.class = question->class;
        phase_costs_predict(evidence->task, question, &asked, prediction);
        energy_predict(evidence->task, question->like ? question->like : asked.class, &asked,
                       prediction);
    }
}
