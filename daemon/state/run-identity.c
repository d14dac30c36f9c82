#include "daemon/state/run-identity.h"

#include "common/base/buffer.h"
#include "common/base/limits.h"
#include "daemon/state/logical-time.h"

/* A scheduler's times are whole seconds. */
#define ROUNDING_S 1.0
/* Local times that were read in the wrong zone are off by quarters of an hour, up to this. */
#define ZONE_STEP_S 900.0
#define MOST_ZONE_ERROR_S (26 * 3600.0)

struct interval {
    double ended_at, duration_s;
};

/* Negative where they overlap, and UNKNOWN if either has no time. */
static double gap_s(struct interval a, struct interval b) {
    return a.ended_at < b.ended_at ? b.ended_at - b.duration_s - a.ended_at
                                   : a.ended_at - a.duration_s - b.ended_at;
}

static bool is_same_listing(struct interval a, struct interval b) {
    double shift_s = fabs(floor(a.ended_at) - floor(b.ended_at));

    return !(shift_s > ROUNDING_S && gap_s(a, b) > -ROUNDING_S) ||
           (floor(a.duration_s) == floor(b.duration_s) && shift_s <= MOST_ZONE_ERROR_S &&
            fmod(shift_s, ZONE_STEP_S) == 0);
}

static bool is_taken_by_another(const struct task *task, const char *name, const struct run *run) {
    struct id_record id = task_find_id(task, name);
    struct job_summary job = ids_find_job(&task->ids, id.key);
    const struct sample *sample = task_find_sample(task, id.key);
    struct interval span = {run->ended_at, run->measures.duration_s};

    if (id.fields == 0)
        return false;
    if (job.exists) {
        struct interval listed = {job.ended_at, job.duration_s};

        return run->recorder == RECORDER_SCHEDULER ? !is_same_listing(listed, span)
                                                   : gap_s(listed, span) > SAME_JOB_S;
    }
    if (sample && known(sample->ended_at)) {
        /* Two wrappers that ran one after the other are of two commands. */
        bool are_wrappers =
            sample->recorder == RECORDER_WRAPPER && run->recorder == RECORDER_WRAPPER;

        return gap_s((struct interval){sample->ended_at, sample_duration_s(sample)}, span) >
               (are_wrappers ? 0 : SAME_JOB_S);
    }
    /* Nothing is recorded or forgotten before it has begun. */
    return id.stamp > 0 &&
           id.stamp < stamp_of_time(span.ended_at - span.duration_s - MOST_ZONE_ERROR_S);
}

/* An importer that has seen an earlier job with the id adds @END itself, but this store may have
 * the later one under the plain id. */
static void name_listing(const struct task *task, const struct run *run, struct buffer *id) {
    const char *mark = strchr(run->id, '@');

    if (mark) {
        buffer_printf(id, "%.*s%s", (int)(mark - run->id), run->id, strchrnul(mark, ':'));

        struct job_summary job = ids_find_job(&task->ids, id_key(buffer_string(id)));
        if (task_find_id(task, run->id).fields != 0 || !known(job.ended_at) ||
            is_taken_by_another(task, buffer_string(id), run))
            id->length = 0;
        return;
    }

    buffer_printf(id, "%s@%.0f", run->id, run->ended_at);
    if (task_find_id(task, buffer_string(id)).fields == 0 &&
        !is_taken_by_another(task, run->id, run))
        id->length = 0;
}

/* A run that has left the ring ended before those in it. */
static double end_of(const struct task *task, uint64_t key) {
    const struct sample *sample = task_find_sample(task, key);

    if (sample)
        return sample->at;
    return known_or(ids_find_job(&task->ids, key).ended_at,
                    task->ring.count > 0 ? fmax(0, task->ring.samples[0]->at - 1) : UNKNOWN);
}

/* A rebuild purges the records that have these, so the correction must carry them. */
static bool keep_time_and_user(const struct task *task, const struct run *run, json_t *record) {
    struct id_record id = task_find_id(task, run->id);
    const struct sample *sample = task_find_sample(task, id.key);

    if (!id_is_live(id))
        return false;
    if (!known(run->ended_at) && known(end_of(task, id.key)))
        json_put_figure(record, "ended_at", end_of(task, id.key));
    if (!run->user && (id.fields & HAS_USER) && sample && sample->user)
        json_put_text(record, "user", sample->user->entry.name);
    return true;
}

bool run_identity_settle(const struct model *model, const struct run *run, json_t *record) {
    const struct task *task = model_find_task(model, run->task);
    CLEANUP(buffer_done) struct buffer id = {0};

    if (task && run->replaces)
        return keep_time_and_user(task, run, record);
    if (!task || !known(run->ended_at))
        return false;

    if (run->recorder == RECORDER_SCHEDULER)
        name_listing(task, run, &id);
    else if (run->recorder == RECORDER_WRAPPER && id_key_of_job(run) == 0 &&
             is_taken_by_another(task, run->id, run))
        buffer_printf(&id, "%s/%.3f", run->id, run->ended_at);

    if (id.length == 0 || id.length > LIMIT_NAME_BYTES)
        return false;
    json_put_text(record, "id", buffer_string(&id));
    return true;
}
