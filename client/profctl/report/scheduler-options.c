/* Each option is written with a space before it, and the first space is dropped at the end. */
#include "client/profctl/report/scheduler-options.h"

#include <stdio.h>

#include "client/support/human/format.h"
#include "common/base/alloc.h"
#include "common/base/buffer.h"

/* Such as 16G or 900M, with the two units that are given. */
static struct shown spell_memory(double bytes, const char *mib_unit, const char *gib_unit) {
    double mib = ceil(bytes / MIB);
    bool in_gib = fmod(mib, 1024) == 0;
    struct shown shown;

    snprintf(shown.text, sizeof shown.text, "%.0f%s", in_gib ? mib / 1024 : mib,
             in_gib ? gib_unit : mib_unit);
    return shown;
}

json_t *sbatch_time(double limit_s) {
    double minutes = ceil(limit_s / 60);
    double days = floor(minutes / 1440), hours = floor(fmod(minutes, 1440) / 60);

    if (!known(minutes))
        return json_null();
    return days > 0 ? json_sprintf("%.0f-%02.0f:%02.0f:00", days, hours, fmod(minutes, 60))
                    : json_sprintf("%02.0f:%02.0f:00", hours, fmod(minutes, 60));
}

json_t *sbatch_memory(double limit_bytes) {
    return known(limit_bytes) ? json_string(spell_memory(limit_bytes, "M", "G").text) : json_null();
}

static void write_for_slurm(struct buffer *out, const struct job_change *change) {
    json_auto_t *time = sbatch_time(change->limit_s);

    if (known(change->cores))
        buffer_printf(out, " --ntasks=1 --cpus-per-task=%.0f", change->cores);
    if (known(change->limit_s))
        buffer_printf(out, " --time=%s", json_string_value(time));
    if (known(change->limit_bytes))
        buffer_printf(out, " --mem=%s", spell_memory(change->limit_bytes, "M", "G").text);
}

static void write_hours(struct buffer *out, const char *option, double limit_s,
                        const char *seconds) {
    double minutes = ceil(limit_s / 60);

    if (known(minutes))
        buffer_printf(out, " %s%02.0f:%02.0f%s", option, floor(minutes / 60), fmod(minutes, 60),
                      seconds);
}

/* For what only the user's script can spell. */
static void begin_words(struct buffer *out) {
    buffer_append_string(out, out->length > 0 ? " and " : " ");
}

/* A new select replaces the old one whole. Unless the cores change too, the user must keep what the
 * history does not have of it, such as mpiprocs. */
static void write_for_pbs(struct buffer *out, const struct job_change *change) {
    double bytes = change->limit_bytes;

    write_hours(out, "-l walltime=", change->limit_s, ":00");
    if (known(change->cores)) {
        buffer_printf(out, " -l select=1:ncpus=%.0f", change->cores);
        if (change->had_gpus > 0)
            buffer_printf(out, ":ngpus=%.0f", change->had_gpus);
        if (known(bytes))
            buffer_printf(out, ":mem=%s", spell_memory(bytes, "mb", "gb").text);
    } else if (known(change->limit_bytes)) {
        begin_words(out);
        buffer_printf(out, "mem=%s for each node in -l select",
                      spell_memory(bytes, "mb", "gb").text);
    }
}

/* Its mem is for the whole job. */
static void write_for_torque(struct buffer *out, const struct job_change *change) {
    double bytes = change->limit_bytes * known_or(change->had_nodes, 1);

    write_hours(out, "-l walltime=", change->limit_s, ":00");
    if (known(change->cores))
        buffer_printf(out, " -l nodes=1:ppn=%.0f", change->cores);
    if (known(change->cores) && change->had_gpus > 0)
        buffer_printf(out, ":gpus=%.0f", change->had_gpus);
    if (known(bytes))
        buffer_printf(out, " -l mem=%s", spell_memory(bytes, "mb", "gb").text);
}

/* Each site names its own parallel environments, and limits virtual or resident memory. A resident
 * peak given as h_vmem would kill the job, so no resource is named. */
static void write_for_grid_engine(struct buffer *out, const struct job_change *change) {
    double slots = known_or(change->cores, known_or(change->had_cores, 1));
    double slots_on_node = fmax(1, floor(slots / known_or(change->had_nodes, 1)));

    write_hours(out, "-l h_rt=", change->limit_s, ":00");
    if (known(change->cores)) {
        begin_words(out);
        buffer_printf(out, "%s in -pe", format_count(slots, "slot").text);
    }
    if (known(change->limit_bytes)) {
        begin_words(out);
        buffer_printf(out, "%s of memory for each slot",
                      spell_memory(change->limit_bytes / slots_on_node, "M", "G").text);
    }
}

/* The unit and the scope are spelt out, since each site has its own defaults. Some sites take -M
 * for the whole job, so it is given only where that is one host. */
static void write_for_lsf(struct buffer *out, const struct job_change *change) {
    struct shown memory = spell_memory(change->limit_bytes, "MB", "GB");

    write_hours(out, "-W ", change->limit_s, "");
    if (known(change->cores))
        buffer_printf(out, " -n %.0f -R 'span[hosts=1]'", change->cores);
    if (known(change->limit_bytes))
        buffer_printf(out, " -R 'rusage[mem=%s/host]'", memory.text);
    if (known(change->limit_bytes) && change->had_nodes == 1)
        buffer_printf(out, " -M %s", memory.text);
}

static const struct scheduler {
    const char *name;
    void (*write)(struct buffer *out, const struct job_change *change);
} schedulers[] = {
    {"slurm", write_for_slurm},     {"pbs", write_for_pbs}, {"torque", write_for_torque},
    {"sge", write_for_grid_engine}, {"lsf", write_for_lsf},
};

/* The name ends at a colon. */
static const struct scheduler *find_scheduler(const char *name) {
    size_t length = strcspn(name, ":");

    for (size_t i = 0; i < ELEMENTS(schedulers); i++)
        if (strlen(schedulers[i].name) == length && strncmp(name, schedulers[i].name, length) == 0)
            return &schedulers[i];
    return NULL;
}

const char *scheduler_of_id(const char *id) {
    const struct scheduler *scheduler = find_scheduler(id);

    return scheduler ? scheduler->name : NULL;
}

char *scheduler_options(const char *name, const struct job_change *change) {
    const struct scheduler *scheduler = find_scheduler(name);
    CLEANUP(buffer_done) struct buffer out = {0};

    (scheduler ? scheduler->write : write_for_slurm)(&out, change);
    return xstrdup(out.length > 0 ? buffer_string(&out) + 1 : "");
}

char *sbatch_limits(double limit_s, double limit_bytes) {
    return scheduler_options("slurm", &(struct job_change){UNKNOWN, limit_s, limit_bytes});
}
