#include "common/history/sample.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/base/limits.h"

static uint32_t key_of(const char *text, size_t length) {
    struct hash hash = HASH_INIT;

    hash_add(&hash, text, length);
    return (uint32_t)hash_fold(hash) | 1;
}

struct submission_keys submission_keys_of(const struct submission *submission) {
    const char *account = submission->account, *folder = submission->work_dir;
    struct submission_keys keys = {account ? key_of(account, strlen(account)) : 0};

    if (folder) {
        const char *slash = strrchr(folder, '/');

        keys.folder = key_of(folder, strlen(folder));
        keys.parent = key_of(folder, slash ? (size_t)(slash - folder) : 0);
        keys.folder_stem = name_stem(folder, strlen(folder));
    }
    return keys;
}

uint32_t job_kind(const struct task_name *name, const union job_request *job_request) {
    const double figures[] = {known_or(job_request->cores, 0), known_or(job_request->gpus, 0),
                              known_or(job_request->node_count, 1),
                              known_or(job_request->requested_s, 0)};
    uint64_t kind = name->traits.stem;

    for (size_t i = 0; i < ELEMENTS(figures); i++)
        kind = hash_mix(kind + (uint64_t)figures[i]);
    return (uint32_t)kind;
}

/* One allocation holds the phases and, behind them, their names. */
static size_t size_of_phases(const struct phase *phases, size_t count) {
    size_t size = count * sizeof *phases;

    for (size_t i = 0; i < count; i++)
        size += strlen(phases[i].name) + 1;
    return size;
}

static struct phase *copy_phases(const struct phase *phases, size_t count) {
    struct phase *copy = xcalloc(1, size_of_phases(phases, count));
    char *name = (char *)(copy + count);
    for (size_t i = 0; i < count; i++) {
        copy[i] = (struct phase){name, phases[i].measures};
        name = stpcpy(name, phases[i].name) + 1;
    }
    return copy;
}

size_t sample_complete_phases(const struct sample *sample, struct phase *out) {
    union measures measures = sample_measures(sample);

    return phases_complete(&measures, sample->detail ? sample->detail->phases : NULL,
                           sample_count_phases(sample), out);
}

struct usage sample_derive_usage(const struct sample *sample) {
    struct run_context context = sample_context(sample);
    struct phase phases[LIMIT_PHASES];

    return usage_of_phases(phases, sample_complete_phases(sample, phases), &context);
}

bool sample_is_cut_short(const struct sample *sample, enum quantity quantity) {
    return sample->outcome == quantities[quantity].stopped_by;
}

static double measured(const struct sample *sample, enum quantity quantity) {
    union measures measures = sample_measures(sample);

    return positive_or_unknown(quantity_used(
        quantity, &measures, sample->detail ? sample->detail->phases : NULL,
        sample_count_phases(sample), sample->outcome, sample_request(sample, quantity)));
}

double sample_measurement(const struct sample *sample, enum quantity quantity) {
    return quantity_is_shown_by(quantity, sample->outcome) ? measured(sample, quantity) : UNKNOWN;
}

double sample_truth(const struct sample *sample, enum quantity quantity) {
    return quantity_is_judged_on(quantity, sample->outcome) ? measured(sample, quantity) : UNKNOWN;
}

static double with_allowance(const struct sample *sample, enum quantity quantity) {
    return measured(sample, quantity) *
           (sample_is_cut_short(sample, quantity) ? CUT_SHORT_ALLOWANCE : 1);
}

double sample_derive_need(const struct sample *sample, enum quantity quantity) {
    double least = quantity == QUANTITY_MEMORY ? sample->detail->least_memory_bytes : UNKNOWN;

    return known_or(with_allowance(sample, quantity), positive_or_unknown(least));
}

/* Decoders refuse other counts, but a damaged snapshot may hold any figure. */
static int32_t figure_as_count(double figure) {
    return figure >= 0 && figure <= INT32_MAX ? (int32_t)figure : UNKNOWN_COUNT;
}

static void set_job_request(struct sample *sample, const union job_request *job_request) {
    sample->size = job_request->size;
    sample->requested_s = job_request->requested_s;
    sample->requested_bytes = job_request->requested_bytes;
    sample->cores = figure_as_count(job_request->cores);
    sample->gpus = figure_as_count(job_request->gpus);
    sample->node_count = figure_as_count(job_request->node_count);
}

static void fill_detail(struct sample_detail *detail, const struct run *run) {
    figures_fill(detail->measures.all, run->measures.all, N_MEASURES);
    detail->mhz = known_or(detail->mhz, run->job_request.mhz);
    detail->least_memory_bytes = fmax(detail->least_memory_bytes, run->least_memory_bytes);
    detail->borrowed |= run->borrowed;
    if (detail->script_key == 0)
        detail->script_key = run->script_key;
    if (detail->n_phases == 0 && run->n_phases > 0) {
        detail->phases = copy_phases(run->phases, run->n_phases);
        detail->n_phases = run->n_phases;
    }
    if (!detail->progress && progress_total(&run->progress) > 0) {
        detail->progress = xcalloc(1, sizeof *detail->progress);
        *detail->progress = run->progress;
    }
}

/* Whether a sample that has no detail loses nothing by that. */
static bool can_do_without(const struct sample *sample, const struct sample_detail *detail) {
    union measures kept = sample_measures(sample);

    return figures_equal(kept.all, detail->measures.all, N_MEASURES) && detail->n_phases == 0 &&
           !detail->progress && detail->script_key == 0 && detail->borrowed == 0 &&
           !known(detail->mhz) && !known(detail->least_memory_bytes) && known(kept.duration_s) &&
           sample->outcome <= OUTCOME_OK;
}

static void fill_submission(struct sample *sample, struct submission_keys keys, double at) {
    uint32_t account = sample->keys.account != 0 ? sample->keys.account : keys.account;

    if (sample->keys.folder == 0)
        sample->keys = keys;
    sample->keys.account = account;
    sample->submitted_at = known_or(sample->submitted_at, at);
}

void sample_inherit(struct sample *sample, const struct sample *other) {
    fill_submission(sample, other->keys, other->submitted_at);
}

void sample_fill(struct sample *sample, const struct run *run, struct node_class *class) {
    struct sample_detail detail = sample->detail
                                      ? *sample->detail
                                      : (struct sample_detail){.mhz = UNKNOWN,
                                                               .measures = sample_measures(sample),
                                                               .least_memory_bytes = UNKNOWN};
    union job_request job_request = sample_job_request(sample);

    figures_fill(job_request.all, run->job_request.all, N_REQUEST_FIGURES);
    set_job_request(sample, &job_request);
    sample->kind = job_kind(sample->name, &job_request);
    fill_submission(sample, submission_keys_of(&run->submission), run->submission.submitted_at);
    sample->untrusted |= run->untrusted;
    if (!sample->class)
        sample->class = class;
    if (sample->outcome == OUTCOME_UNSTATED)
        sample->outcome = run->outcome;
    if (sample->recorder == RECORDER_UNSTATED)
        sample->recorder = run->recorder;

    free(sample->detail);
    fill_detail(sample->detail = &detail, run);
    sample->cpu_s = detail.measures.cpu_s;
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        sample->value[quantity] = quantity_is_shown_by(quantity, sample->outcome)
                                      ? with_allowance(sample, quantity)
                                      : UNKNOWN;

    sample->detail = NULL;
    if (can_do_without(sample, &detail))
        return;

    sample->detail = xcalloc(1, sizeof detail);
    *sample->detail = detail;
    sample->detail->bytes = heap_bytes(sizeof detail) +
                            heap_bytes(size_of_phases(detail.phases, detail.n_phases)) +
                            heap_bytes(detail.progress ? sizeof *detail.progress : 0);
    sample->detail->usage = sample_derive_usage(sample);
    sample->detail->usage_revision = class_revision(class_resolve(sample->class));
}

struct sample *sample_new(struct task_name *name, uint64_t id_key, const struct run *run,
                          struct node_class *class, double at) {
    size_t id_length = run->id && run->id_hash == 0 ? strnlen(run->id, UINT8_MAX) : 0;
    struct sample *sample =
        xcalloc(1, MAX(sizeof *sample, offsetof(struct sample, id) + id_length + 1));

    *sample = (struct sample){
        .name = task_name_ref(name),
        .id_key = id_key,
        .at = at,
        .ended_at = run->ended_at,
        .submitted_at = UNKNOWN,
        .cpu_s = UNKNOWN,
        .references = 1,
        .id_length = (uint8_t)id_length,
    };
    if (id_length > 0)
        memcpy(sample->id, run->id, id_length);
    sample->id[id_length] = '\0';
    figures_clear(sample->value, N_QUANTITIES);
    set_job_request(sample, &run->job_request);
    sample_fill(sample, run, class);
    return sample;
}

struct run sample_as_run(const struct sample *sample) {
    struct run run;

    run_init(&run);
    run.id = sample->id;
    run.submission.submitted_at = sample->submitted_at;
    run.script_key = sample_script_key(sample);
    run.outcome = sample->outcome;
    run.recorder = sample->recorder;
    run.ended_at = sample->ended_at;
    run.job_request = sample_job_request(sample);
    run.measures = sample_measures(sample);
    run.untrusted = sample->untrusted;
    if (sample->detail) {
        run.phases = sample->detail->phases;
        run.n_phases = sample->detail->n_phases;
        run.borrowed = sample->detail->borrowed;
        run.least_memory_bytes = sample->detail->least_memory_bytes;
    }
    if (sample_progress(sample))
        run.progress = *sample_progress(sample);
    return run;
}

struct sample *sample_ref(struct sample *sample) {
    sample->references++;
    return sample;
}

void sample_unref(struct sample *sample) {
    if (!sample || --sample->references > 0)
        return;
    task_name_unref(sample->name);
    if (sample->detail) {
        free(sample->detail->phases);
        free(sample->detail->progress);
    }
    free(sample->detail);
    free(sample);
}
