#include "client/profctl/run/account.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/trace/job.h"
#include "common/wire/records.h"

/* A script that names its first phase this soon does so before any work. */
#define PRELUDE_S 0.1

void account_done(struct account *account) {
    for (size_t i = 0; i <= account->last; i++)
        free(account->phases[i].name);
}

static void add(struct totals *totals, double span_s, double cpu_s,
                const struct tree_usage *usage) {
    totals->duration_s += span_s;
    totals->cpu_s += cpu_s;
    totals->peak_memory_bytes = fmax(totals->peak_memory_bytes, usage->memory_bytes);
    totals->working_s += usage->runnable_threads > 0 ? span_s : 0;
    totals->thread_s += usage->runnable_threads * span_s;
}

void account_add(struct account *account, double elapsed_s, const struct tree_usage *usage) {
    double span_s = elapsed_s - account->run.duration_s;
    /* The sum falls when a process ends whose parent does not wait for it. */
    double cpu_s = fmax(0, usage->cpu_s - account->run.cpu_s);

    add(&account->run, span_s, cpu_s, usage);
    account_enter_phase(account, elapsed_s, account->current);
    for (size_t i = 0; i <= account->last; i++) {
        struct account_phase *phase = &account->phases[i];

        if (phase->unsampled_s > 0)
            add(&phase->totals, phase->unsampled_s, cpu_s * (phase->unsampled_s / span_s), usage);
        phase->unsampled_s = 0;
    }
    account->has_seen_srun |= usage->has_srun;
}

size_t account_find_phase(const struct account *account, const char *name) {
    size_t i = 0;

    while (i <= account->last &&
           !(account->phases[i].name && strcmp(account->phases[i].name, name) == 0))
        i++;
    return i;
}

bool account_add_phase(struct account *account, const char *name, size_t *ret_position) {
    struct account_phase *phases = account->phases;

    if (!phases[0].name)
        phases[0].name = xstrdup(OTHER_PHASE);

    size_t i = account_find_phase(account, name);
    if (i == LIMIT_PHASES)
        return false;

    if (i > account->last)
        phases[account->last = i].name = xstrdup(name);
    *ret_position = i;
    return true;
}

void account_enter_phase(struct account *account, double elapsed_s, size_t position) {
    if (elapsed_s > account->current_since_s) {
        account->phases[account->current].unsampled_s += elapsed_s - account->current_since_s;
        account->current_since_s = elapsed_s;
    }
    account->current = position;
}

bool account_begin_phase(struct account *account, const char *name) {
    if (!account->phases[0].name && account->run.duration_s < PRELUDE_S)
        account->phases[0].name = xstrdup(name);
    if (!account_add_phase(account, name, &account->scripts))
        return false;

    account->current = account->scripts;
    return true;
}

/* Threads are a mean over the time that any had work. Their peak would count a waiting shell or an
 * idle pool, and the model would take the job for one that mostly sleeps. */
static union measures measures_of(const struct totals *totals, bool sees_tasks,
                                  bool sees_all_nodes) {
    union measures measures;

    figures_clear(measures.all, N_MEASURES);
    measures.duration_s = totals->duration_s;
    if (sees_tasks && totals->peak_memory_bytes > 0)
        measures.peak_memory_bytes = totals->peak_memory_bytes;
    if (sees_tasks && sees_all_nodes) {
        /* The kernel counts in microseconds; less is left over from subtracting. */
        measures.cpu_s = round(totals->cpu_s * 1e6) / 1e6;
        measures.threads =
            fmax(1, round(fmax(totals->thread_s / totals->working_s,
                               totals->cpu_s / fmax(totals->duration_s, PRELUDE_S))));
    }
    return measures;
}

void account_fill_json(const struct account *account, json_t *record) {
    bool sees_tasks = !account->has_seen_srun;
    bool sees_all_nodes = !(json_figure(record, "node_count") > 1);
    union measures whole = measures_of(&account->run, sees_tasks, sees_all_nodes);

    fields_fill_json(record, measure_fields, &whole);
    if (!account->phases[0].name)
        return;

    json_put(record, "phases", json_array());
    for (const struct account_phase *phase = account->phases;
         phase <= account->phases + account->last; phase++)
        json_push(json_member(record, "phases"),
                  phase_to_json(&(struct phase){
                      phase->name, measures_of(&phase->totals, sees_tasks, sees_all_nodes)}));
}
