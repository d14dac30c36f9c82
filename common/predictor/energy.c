#include "common/predictor/energy.h"

static bool has_measured_energy(const struct task *task, const struct node_class *class) {
    const struct profile *profile = profile_set_find(&learned_of(task)->profiles, class);

    for (size_t i = 0; profile && i < profile->n_phases; i++)
        if (profile->phases[i].measures[MEASURE_ENERGY])
            return true;
    return false;
}

/* The job's power over that of a run on the class. With no curve of the whole node, that is known
 * only if both use a node alike. UNKNOWN if it cannot be told. */
static double power_ratio(const struct sample *sample, const struct node_class *class,
                          const struct run_context *asked, const struct phase_cost *job,
                          double usual_cores) {
    struct run_context run = sample_context(sample);
    struct usage usage = sample_usage(sample, &run);
    double load = usage_load(&usage, &run);
    double busy_gpus = busy_gpus_of(&sample->detail->measures, run.gpus) / run.node_count;
    double ratio = job->power_w / class_power_w(class, load, run.mhz, busy_gpus);

    if (class->power.scope == POWER_OF_NODE && known(ratio))
        return ratio;
    if (!spec_declares_same_watts(&class->spec, &asked->class->spec) ||
        !spec_may_be_same_hardware(&class->spec, &asked->class->spec) ||
        islessgreater(run.usable_cores / run.node_count,
                      known_or(asked->cores, usual_cores) / asked->node_count) ||
        islessgreater(run.gpus / run.node_count, asked->gpus / asked->node_count))
        return UNKNOWN;
    return clock_power_factor(&class->clock_power, class_clock_setting(class, load, asked->mhz)) /
           clock_power_factor(&class->clock_power, class_clock_setting(class, load, run.mhz));
}

/* At equal load, programs differ by a tenth in power. Runs count less the further the class's
 * curve has to carry them. UNKNOWN if none does. */
static double own_power_w(const struct task *task, const struct node_class *original,
                          const struct run_context *asked, const struct phase_cost *job) {
    /* A job that names no cores has its whole nodes, which matters only if time follows them. */
    double usual_cores = series_compares_cores(&learned_of(task)->series[QUANTITY_TIME])
                             ? asked->usable_cores
                             : UNKNOWN;
    struct weighted_fit logs = {0};

    for (size_t i = task->ring.count; i-- > 0 && logs.fit.count < POWER_RUNS;) {
        const struct sample *sample = task->ring.samples[i];

        if (class_resolve(sample->class) != original || !known(sample_power_w(sample)))
            continue;

        double log_ratio = log(power_ratio(sample, original, asked, job, usual_cores));
        if (isfinite(log_ratio))
            weighted_fit_add(&logs, 0, log(sample_power_w(sample)) + log_ratio,
                             1 / (POWER_NEAR + fabs(log_ratio)));
    }
    return logs.weight > 0 ? exp(logs.fit.mean_y) : UNKNOWN;
}

/* The phases keep their proportions, where the curve gave them any. */
static void set_power(struct prediction *prediction, double had_w, double power_w,
                      double node_count) {
    for (size_t i = 0; i < prediction->n_phases; i++) {
        struct phase_cost *phase = &prediction->phases[i];

        phase->power_w = had_w > 0 ? phase->power_w * power_w / had_w : power_w;
        phase->energy_j = phase->power_w * phase->duration_s * node_count;
    }
}

void energy_predict(const struct task *task, const struct node_class *original,
                    const struct run_context *asked, struct prediction *prediction) {
    const struct node_class *class = asked->class;
    struct phase_cost total = phase_cost_total(prediction->phases, prediction->n_phases);
    double own_w = class && original && task && has_measured_energy(task, original)
                       ? own_power_w(task, original, asked, &total)
                       : UNKNOWN;

    prediction->power_basis = class ? class->power.basis : POWER_NONE;
    if (known(own_w) && prediction->n_phases > 0) {
        set_power(prediction, total.power_w, own_w, asked->node_count);
        total = phase_cost_total(prediction->phases, prediction->n_phases);
        prediction->power_basis = POWER_MEASURED;
    }
    prediction->busy_cores = total.busy_cores;
    prediction->load = total.load;
    prediction->power_w = total.power_w;
    prediction->energy_j = total.energy_j;
    prediction->added_energy_j = UNKNOWN;
    if (!class || !known(total.energy_j))
        return;

    bool is_of_packages = class->power.scope == POWER_OF_PACKAGES;
    double idle_j = power_at(&class->power, 0) * total.duration_s * asked->node_count;
    prediction->notes[NOTE_PACKAGE_POWER] = is_of_packages && !known(own_w);
    prediction->notes[NOTE_UNKNOWN_GPU_POWER] = total.busy_gpus > 0 && !known(class_gpu_w(class)) &&
                                                !known(own_w) &&
                                                class->power.basis != POWER_MEASURED;
    if (known(idle_j) && !(is_of_packages && known(own_w)))
        prediction->added_energy_j = greater(0, total.energy_j - idle_j);
}
