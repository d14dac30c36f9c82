#include "common/predictor/profile.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/limits.h"
#include "common/predictor/trend.h"

static void phase_stats_done(struct phase_stats *phase) {
    for (size_t i = 0; i < N_MEASURES; i++)
        free(phase->measures[i]);
    free(phase->name);
}

void profile_clear(struct profile *profile) {
    for (size_t i = 0; i < profile->n_phases; i++)
        phase_stats_done(&profile->phases[i]);
    free(profile->phases);
    *profile = (struct profile){.class = profile->class, .last_used = profile->last_used};
}

size_t profile_bytes(const struct profile *profile) {
    size_t bytes = heap_bytes(profile->n_phases * sizeof *profile->phases);

    for (size_t i = 0; i < profile->n_phases; i++) {
        bytes += heap_bytes(strlen(profile->phases[i].name) + 1);
        for (enum measure measure = 0; measure < N_MEASURES; measure++)
            if (profile->phases[i].measures[measure])
                bytes += heap_bytes(sizeof(struct measure_stats));
    }
    return bytes;
}

size_t profile_most_bytes_for(const struct sample *sample) {
    size_t n_phases = sample_count_phases(sample), bytes = 0;

    for (size_t i = 0; i < n_phases; i++) {
        const struct phase *phase = &sample->detail->phases[i];

        bytes += sizeof(struct phase_stats) + heap_bytes(strlen(phase->name) + 1);
        for (enum measure measure = 0; measure < N_MEASURES; measure++)
            if (known(phase->measures.all[measure]) || known(sample->detail->measures.all[measure]))
                bytes += heap_bytes(sizeof(struct measure_stats));
    }
    return bytes;
}

void profile_count_runs(struct profile *profile, uint64_t runs) {
    for (size_t i = 0; i < profile->n_phases; i++)
        profile->phases[i].last_seen += runs - profile->runs;
    profile->runs = runs;
}

void profile_prefetch(const struct profile *profile) {
    for (size_t i = 0; i < profile->n_phases; i++)
        prefetch(&profile->phases[i], sizeof *profile->phases);
    for (size_t i = 0; i < profile->n_phases; i++) {
        __builtin_prefetch(profile->phases[i].name);
        prefetch(profile->phases[i].measures[MEASURE_DURATION], sizeof(struct measure_stats));
    }
}

bool profile_accepts(const struct sample *sample) {
    return known(sample->value[QUANTITY_TIME]);
}

/* Runs mostly list their phases in one order, so the search starts at `likely`. */
static struct phase_stats *find_phase(struct profile *profile, const char *name, size_t likely) {
    for (size_t i = 0; i < profile->n_phases; i++) {
        struct phase_stats *phase = &profile->phases[(likely + i) % profile->n_phases];
        if (strcmp(phase->name, name) == 0)
            return phase;
    }
    return NULL;
}

static struct phase_stats *append_phase(struct profile *profile, const char *name) {
    profile->phases =
        xgrow(profile->phases, &profile->capacity, profile->n_phases + 1, sizeof *profile->phases);

    struct phase_stats *phase = &profile->phases[profile->n_phases++];
    *phase = (struct phase_stats){.name = xstrdup(name)};
    figures_clear(phase->latest.all, N_MEASURES);
    return phase;
}

static void add_measure(struct phase_stats *phase, enum measure measure, double value,
                        const struct sample *sample) {
    double size = sample->size;

    if (!phase->measures[measure])
        phase->measures[measure] = xcalloc(1, sizeof(struct measure_stats));

    struct measure_stats *stats = phase->measures[measure];
    if (measure == MEASURE_SENT || measure == MEASURE_RECEIVED)
        padded_average_add_sparse(&stats->padded, value, sample->weight_percent);
    else
        padded_average_add(&stats->padded, value, sample->weight_percent);
    if (size > 0)
        fit_add(&stats->on_size, size, value,
                warmup_gain(stats->on_size.count + 1, sample->weight_percent));
}

/* How much a record of a phase says about its use of the CPU. */
static int evidence(const union measures *measures) {
    if (!(measures->duration_s > 0))
        return known(measures->duration_s) ? 1 : 0;
    return known(measures->cpu_s) || known(measures->mpi_s) ? 3 : 2;
}

static void add_measures(struct phase_stats *phase, const union measures *measured, field_set which,
                         const struct sample *sample) {
    for (enum measure measure = 0; measure < N_MEASURES; measure++)
        if ((which & HAS_MEASURE(measure)) && known(measured->all[measure]))
            add_measure(phase, measure, measured->all[measure], sample);

    if (evidence(measured) >= evidence(&phase->latest)) {
        phase->latest = *measured;
        phase->latest_request = sample_job_request(sample);
    }
}

static void drop_phases_missed(struct profile *profile, uint64_t runs) {
    size_t kept = 0;

    for (size_t i = 0; i < profile->n_phases; i++)
        if (profile->runs - profile->phases[i].last_seen >= runs)
            phase_stats_done(&profile->phases[i]);
        else
            profile->phases[kept++] = profile->phases[i];
    profile->n_phases = kept;
}

void profile_add(struct profile *profile, const struct sample *sample) {
    struct phase phases[LIMIT_PHASES];
    size_t count = sample_complete_phases(sample, phases);

    profile->runs++;
    profile->newest_key = sample->id_key;
    for (size_t i = 0; i < count; i++) {
        struct phase_stats *phase = find_phase(profile, phases[i].name, i);
        if (!phase)
            phase = append_phase(profile, phases[i].name);

        phase->is_whole_run = sample_count_phases(sample) == 0;
        phase->runs++;
        phase->last_seen = profile->runs;
        add_measures(phase, &phases[i].measures, HAS_MEASURES, sample);
    }

    for (size_t i = 0; i < profile->n_phases; i++)
        if (profile->phases[i].last_seen != profile->runs)
            add_measure(&profile->phases[i], MEASURE_DURATION, 0, sample);

    /* With too many, those that have been missing longest go first. */
    uint64_t patience = PHASE_PATIENCE_RUNS;
    do
        drop_phases_missed(profile, patience--);
    while (profile->n_phases > LIMIT_PHASES);
}

void profile_amend(struct profile *profile, const struct sample *sample, field_set measures) {
    struct phase phases[LIMIT_PHASES];
    size_t count = sample_complete_phases(sample, phases);

    for (size_t i = 0; i < count; i++) {
        struct phase_stats *phase = find_phase(profile, phases[i].name, i);
        field_set gained = measures;

        /* What the phase measured for itself is in already. */
        for (enum measure measure = 0; sample_count_phases(sample) > 0 && measure < N_MEASURES;
             measure++)
            if (known(sample->detail->phases[i].measures.all[measure]))
                gained &= ~HAS_MEASURE(measure);
        if (phase)
            add_measures(phase, &phases[i].measures, gained, sample);
    }
}

double phase_stats_at(const struct phase_stats *phase, enum measure measure, double size) {
    const struct measure_stats *stats = phase->measures[measure];

    if (!stats)
        return UNKNOWN;
    if (!known(size) || stats->on_size.count == 0)
        return stats->padded.average.value;
    return size_fit_at(&stats->on_size, size_fit_slope(&stats->on_size), size);
}
