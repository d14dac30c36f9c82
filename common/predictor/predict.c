/* The whole answer to "what will this task cost there?": time and memory, the phases, power and
 * energy, and what it all rests on. */
#include <string.h>

#include "common/predictor/estimate.h"

/* What the task's kept runs cover. */
struct coverage {
    double least_size, most_size;
    double least_cores, most_cores;
    bool on_class, speed_compares, used_gpus, same_gpus;
};

void question_init(struct question *question) {
    *question = (struct question){
        .submission = NO_SUBMISSION, .confidence = DEFAULT_CONFIDENCE, .elapsed_s = UNKNOWN};
    figures_clear(question->job_request.all, N_REQUEST_FIGURES);
}

static struct coverage survey(const struct task *task, const struct run_context *asked) {
    struct coverage seen = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, false, false, false, false};

    for (size_t i = 0; i < task->ring.count; i++) {
        const struct sample *sample = task->ring.samples[i];
        if (!known(sample->value[QUANTITY_TIME]) && !known(sample->value[QUANTITY_MEMORY]))
            continue;

        struct run_context run = sample_context(sample);
        seen.least_size = lesser(seen.least_size, run.size);
        seen.most_size = greater(seen.most_size, run.size);
        seen.least_cores = lesser(seen.least_cores, known_or(run.cores, run.usable_cores));
        seen.most_cores = greater(seen.most_cores, known_or(run.cores, run.usable_cores));
        seen.on_class |= run.class == asked->class;
        seen.speed_compares = seen.speed_compares || class_speeds_compare(run.class, asked->class);
        seen.used_gpus |= run.gpus > 0;
        seen.same_gpus |= !islessgreater(sample_gpus(sample), asked->gpus);
    }
    return seen;
}

static void judge_history(const struct task *task, const struct run_context *asked,
                          struct prediction *prediction) {
    struct coverage seen = survey(task, asked);
    bool converted = asked->class && !seen.on_class, *notes = prediction->notes;

    prediction->basis = converted ? BASIS_CONVERTED : BASIS_MEASURED;
    notes[NOTE_FEW_RUNS] =
        prediction->time.own_runs < FEW_RUNS && prediction->memory.own_runs < FEW_RUNS;
    notes[NOTE_EXTRAPOLATED_SIZE] =
        asked->size > seen.most_size * SAME_SIZE || asked->size < seen.least_size / SAME_SIZE;
    notes[NOTE_SIZE_IGNORED] = known(asked->size) && !known(seen.most_size);
    notes[NOTE_SIZE_MISSING] = !known(asked->size) && seen.most_size > seen.least_size * SAME_SIZE;
    notes[NOTE_EXTRAPOLATED_CORES] =
        asked->cores > seen.most_cores || asked->cores < seen.least_cores;
    notes[NOTE_UNKNOWN_SPEED] = converted && !seen.speed_compares;
    notes[NOTE_CONVERTED_FROM_GPU] = converted && seen.used_gpus;
    notes[NOTE_OTHER_GPU_COUNT] = known(asked->gpus) && !seen.same_gpus;
    notes[NOTE_CUT_SHORT] =
        prediction->time.newest_was_cut_short || prediction->memory.newest_was_cut_short;
}

static void judge_fit(const struct question *question, const struct run_context *asked,
                      struct prediction *prediction) {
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

static const struct profile *choose_profile(const struct task *task,
                                            const struct question *question) {
    const struct profile_set *profiles = &learned_of(task)->profiles;
    const struct profile *profile = NULL;

    if (question->class)
        profile = profile_set_find(profiles, question->class);
    if (!profile && question->like)
        profile = profile_set_find(profiles, question->like);
    return profile ? profile : profile_set_fullest(profiles);
}

/* The phase in the context that was asked about, before it is scaled to the whole run's point. */
static struct phase_cost move_phase(const struct phase_stats *stats, const struct node_class *class,
                                    double parallel_share, const struct run_context *to) {
    struct run_context from = run_context_of(&stats->latest_request, class);
    struct usage usage = usage_of(&stats->latest, &from);
    double slowdown = class_slowdown(class, to->class);
    double factor = usage_node_factor(&usage, slowdown, class_link_slowdown(class, to->class)) *
                    usage_core_factor(&usage, parallel_share, from.usable_cores, to->usable_cores);
    struct phase_cost phase = phase_cost_unknown(stats->name);

    phase.duration_s = phase_stats_at(stats, MEASURE_DURATION, to->size) * factor;
    phase.threads = stats->latest.threads;
    phase.sent_bytes = phase_stats_at(stats, MEASURE_SENT, to->size);
    phase.received_bytes = phase_stats_at(stats, MEASURE_RECEIVED, to->size);
    if (usage.has_cpu)
        phase.busy_cores =
            lesser(to->usable_cores, (usage.busy_cores * slowdown + usage.polling_cores) / factor);
    if (to->class)
        phase.load = clamp(phase.busy_cores / (to->node_count * to->class->spec.cores), 0, 1);
    return phase;
}

/* Divides the point among the profile's phases, and the bound's margin by their deviations. */
static bool divide_time(const struct task *task, const struct profile *profile,
                        const struct run_context *asked, struct prediction *prediction) {
    double deviations[LIMIT_PHASES], total_s = 0, total_deviation = 0;
    size_t count = 0;

    for (size_t i = 0; i < profile->n_phases; i++) {
        const struct phase_stats *stats = &profile->phases[i];

        /* Runs that came without phases were the whole of the others, not one more part. */
        if (stats->is_whole_run && profile->n_phases > 1)
            continue;

        prediction->phases[count] =
            move_phase(stats, class_resolve(profile->class),
                       learned_of(task)->series[QUANTITY_TIME].parallel_share, asked);
        deviations[count] = stats->measures[MEASURE_DURATION]->padded.deviation;
        total_s += prediction->phases[count].duration_s;
        total_deviation += deviations[count++];
    }
    if (!isnormal(total_s))
        return false;

    double margin_s = prediction->time.bound - prediction->time.point;
    for (size_t i = 0; i < count; i++) {
        struct phase_cost *phase = &prediction->phases[i];
        double share = phase->duration_s / total_s;

        phase->duration_s = share * prediction->time.point;
        phase->duration_bound_s =
            phase->duration_s +
            margin_s * (total_deviation > 0 ? deviations[i] / total_deviation : share);
        phase_cost_price(phase, asked->class, asked->node_count);
    }
    prediction->n_phases = count;
    return true;
}

static void predict_phases(const struct task *task, const struct question *question,
                           const struct run_context *asked, struct prediction *prediction) {
    const struct profile *profile = task ? choose_profile(task, question) : NULL;

    prediction->n_phases = 0;
    if (!known(prediction->time.point) ||
        (profile && divide_time(task, profile, asked, prediction)))
        return;

    prediction->phases[0] = phase_cost_unknown(WHOLE_RUN_PHASE);
    prediction->phases[0].duration_s = prediction->time.point;
    prediction->phases[0].duration_bound_s = prediction->time.bound;
    prediction->n_phases = 1;
}

static void predict_energy(const struct run_context *asked, struct prediction *prediction) {
    struct phase_cost total = phase_cost_total(prediction->phases, prediction->n_phases);

    prediction->busy_cores = total.busy_cores;
    prediction->load = total.load;
    prediction->power_w = total.power_w;
    prediction->energy_j = total.energy_j;
    prediction->added_energy_j = UNKNOWN;
    prediction->power_basis = asked->class ? asked->class->power.basis : POWER_NONE;
    if (asked->class && known(total.energy_j)) {
        prediction->notes[NOTE_PACKAGE_POWER] = asked->class->power.scope == POWER_OF_PACKAGES;

        double idle_j = power_at(&asked->class->power, 0) * total.duration_s * asked->node_count;
        prediction->added_energy_j = greater(0, total.energy_j - idle_j);
    }
}

void predictor_predict(const struct evidence *evidence, const struct question *question,
                       struct prediction *prediction,
                       struct phase_cost phases[static LIMIT_PHASES]) {
    CLEANUP(task_name_unrefp) struct task_name *name = question_name(evidence->task, question);
    struct job job = job_of_question(name, question);
    struct run_context asked = job.context;
    struct forecast forecast;

    if (evidence->task)
        learned_prefetch(evidence->task);
    prediction->phases = phases;
    prediction->runs = evidence->task ? evidence->task->runs : 0;
    prediction->cores = known_or(asked.cores, asked.usable_cores);
    prediction->node_count = asked.node_count;
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        forecast_make(&forecast, evidence, quantity, &job, question->elapsed_s);
        prediction->estimates[quantity] = forecast_estimate(&forecast, question->confidence);
    }

    memset(prediction->notes, 0, sizeof prediction->notes);
    if (!known(prediction->time.point) && !known(prediction->memory.point))
        prediction->basis = BASIS_NONE;
    else if (evidence->task && prediction->time.own_runs + prediction->memory.own_runs > 0)
        judge_history(evidence->task, &asked, prediction);
    else
        prediction->basis = BASIS_SIMILAR;
    judge_fit(question, &asked, prediction);

    prediction->notes[NOTE_GENERIC_NAME] = name->traits.is_generic;
    predictor_find_limits(evidence, question, prediction, prediction->limits);
    predict_phases(evidence->task, question, &asked, prediction);
    predict_energy(&asked, prediction);
}
