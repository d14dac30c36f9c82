#include "client/profctl/meter/load.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "client/support/sysfs.h"
#include "common/base/alloc.h"

/* The guest columns that follow are already counted in USER and NICE. */
enum column {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IOWAIT,
    IRQ,
    SOFTIRQ,
    STEAL,
    N_COLUMNS
};

#define MAX_CPUS 65536
/* The kernel moves time between idle and iowait, and rounds each down, so their sum can dip. */
#define ROUNDING_TICKS 2

void load_sample_done(struct load_sample *sample) {
    free(sample->cpus);
}

static bool scan_count(const char **text, double *ret) {
    char *end;

    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text))
        return false;
    *ret = (double)strtoull(*text, &end, 10);
    *text = end;
    return true;
}

static int parse_cpu(const char *text, struct cpu_ticks *ret) {
    double cpu, ticks[N_COLUMNS] = {0};
    size_t n_columns = 0;

    if (!scan_count(&text, &cpu) || cpu >= MAX_CPUS)
        return -EINVAL;
    while (n_columns < N_COLUMNS && scan_count(&text, &ticks[n_columns]))
        n_columns++;
    if (n_columns <= IDLE)
        return -EINVAL;

    /* A core that waits for a disk or for its hypervisor does none of this node's work. */
    *ret = (struct cpu_ticks){
        .cpu = (size_t)cpu,
        .core = (size_t)cpu,
        .busy = ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ],
        .rest = ticks[IDLE] + ticks[IOWAIT] + ticks[STEAL],
    };
    return 0;
}

int load_sample_parse(struct load_sample *sample, const char *text) {
    sample->n_cpus = 0;
    while ((text = strstr(text, "\ncpu"))) {
        text += strlen("\ncpu");
        sample->cpus =
            xgrow(sample->cpus, &sample->capacity, sample->n_cpus + 1, sizeof *sample->cpus);
        if (parse_cpu(text, &sample->cpus[sample->n_cpus]) < 0)
            return -EINVAL;
        sample->n_cpus++;
    }
    return sample->n_cpus > 0 ? 0 : -EINVAL;
}

int load_sample_read(struct load_sample *sample, const char *root, struct error *error) {
    CLEANUP(buffer_done) struct buffer text = {0};

    int r = sysfs_read(root, "proc/stat", &text, error);
    if (r < 0)
        return r;
    if (load_sample_parse(sample, buffer_string(&text)) < 0)
        return error_set(error, -EINVAL, "%s/proc/stat does not list the CPUs' times", root);

    for (struct cpu_ticks *cpu = sample->cpus; cpu < sample->cpus + sample->n_cpus; cpu++) {
        text.length = 0;
        buffer_printf(&text, "sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list",
                      cpu->cpu);
        cpu->core = (size_t)fmin(sysfs_figure(root, buffer_string(&text)), (double)cpu->cpu);
    }
    return 0;
}

static double busy_share(const struct cpu_ticks *before, const struct cpu_ticks *after) {
    double busy = after->busy - before->busy, rest = after->rest - before->rest;

    if (before->cpu != after->cpu || busy < 0 || rest < -ROUNDING_TICKS || busy + rest <= 0)
        return UNKNOWN;
    return busy / (busy + fmax(rest, 0));
}

double load_between(const struct load_sample *before, const struct load_sample *after) {
    size_t last_core = 0;
    double busy_cores = 0, n_cores = 0;

    if (before->n_cpus != after->n_cpus || after->n_cpus == 0)
        return UNKNOWN;
    for (size_t i = 0; i < after->n_cpus; i++)
        if (after->cpus[i].core > last_core)
            last_core = after->cpus[i].core;

    CLEANUP(freep) struct {
        bool is_online;
        double busy_threads;
    } *cores = xcalloc(last_core + 1, sizeof *cores);

    for (size_t i = 0; i < after->n_cpus; i++) {
        cores[after->cpus[i].core].is_online = true;
        cores[after->cpus[i].core].busy_threads += busy_share(&before->cpus[i], &after->cpus[i]);
    }

    /* One busy thread makes a busy core: a job with a rank on each core has the node at 100%. */
    for (size_t core = 0; core <= last_core; core++) {
        n_cores += cores[core].is_online;
        busy_cores += clamp(cores[core].busy_threads, 0, 1);
    }
    return busy_cores / n_cores;
}
