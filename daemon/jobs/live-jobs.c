#include "daemon/jobs/live-jobs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/limits.h"
#include "common/base/system.h"
#include "common/model/model.h"
#include "daemon/state/change.h"
#include "daemon/system/log.h"

/* A sweep of a full table takes milliseconds. */
#define SWEEP_PAUSE_S 1

static void live_job_free(struct live_job *job) {
    job_done(&job->job);
    json_decref(job->params);
    intmap_done(&job->unlogged);
    free(job->sender);
    free(job->entry.name);
    free(job);
}

void live_done(struct live_jobs *live) {
    for (struct index_entry *entry; (entry = index_pop(&live->jobs));)
        live_job_free(CONTAINER_OF(entry, struct live_job, entry));
    for (size_t i = 0; i < HANDED_OVER_KEPT; i++)
        free(live->handed_over[i]);
}

static void drop(struct live_jobs *live, struct live_job *job) {
    live->n_of_admins -= job->is_of_admin;
    index_remove(&live->jobs, &job->entry);
    live_job_free(job);
}

char *live_key(const json_t *params) {
    const char *id = json_text(params, "id");
    struct buffer key = {0};

    if (!id)
        return NULL;
    buffer_printf(&key, "%s\x01%s:%zu", json_word(params, "task"), id, strlen(id));
    return buffer_string(&key);
}

static char *make_key(struct live_jobs *live, const json_t *params) {
    struct buffer key = {0};

    if (json_text(params, "id"))
        return live_key(params);
    buffer_printf(&key, "%s\x01%" PRIu64 "?", json_word(params, "task"), ++live->unnamed);
    return buffer_string(&key);
}

static bool has_expired(const struct live_job *job) {
    return job->streams == 0 && system_uptime_s() - job->heard_at_s > LIVE_PATIENCE_S;
}

/* Done when a job is added, so that an idle daemon needs no timer. */
static void drop_expired(struct live_jobs *live) {
    if (system_uptime_s() < live->next_sweep_s)
        return;

    live->next_sweep_s = system_uptime_s() + SWEEP_PAUSE_S;
    for (struct index_entry *entry = index_next(&live->jobs, ""), *next; entry; entry = next) {
        next = index_next(&live->jobs, entry->name);
        if (has_expired(CONTAINER_OF(entry, struct live_job, entry)))
            drop(live, CONTAINER_OF(entry, struct live_job, entry));
    }
}

static void take_params(struct live_job *job, json_t *params) {
    const char *key;
    json_t *value;

    json_object_foreach (params, key, value)
        if (!json_is_null(value))
            json_put(job->params, key, json_incref(value));
}

/* NULL for `after` gives the user's first job. */
static const struct index_entry *next_of(const struct index *jobs, const char *user,
                                         const struct index_entry *after) {
    char prefix[LIMIT_NAME_BYTES + 2];

    if (!after)
        (void)snprintf(prefix, sizeof prefix, "%s/", user);

    const struct index_entry *entry = index_next(jobs, after ? after->name : prefix);
    return entry && task_name_is_of(entry->name, user) ? entry : NULL;
}

size_t live_count_of(const struct index *jobs, const char *user,
                     bool (*counts)(const struct index_entry *entry)) {
    size_t count = 0;

    for (const struct index_entry *entry = NULL; (entry = next_of(jobs, user, entry));)
        count += !counts || counts(entry);
    return count;
}

int live_weigh(struct live_jobs *live, struct live_job *job, struct error *error) {
    const char *user = json_text(job->params, "as_user");
    size_t total = 0;

    if (!user)
        return 0;

    job->bytes = job_bytes(&job->job) + job->decoders_bytes;
    for (const struct index_entry *entry = NULL; (entry = next_of(&live->jobs, user, entry));)
        total += CONTAINER_OF(entry, const struct live_job, entry)->bytes;

    /* Kept events only spare a resend, so they go first. */
    job->job.context.is_frugal = total > LIMIT_USER_TRACE_BYTES / 2;
    if (total > LIMIT_USER_TRACE_BYTES)
        return error_set(error, -E2BIG, "a user's unfinished traces may take %zu MiB of memory",
                         LIMIT_USER_TRACE_BYTES >> 20);
    return 0;
}

/* `user` is NULL for an admin. */
static int check_room(const struct live_jobs *live, const char *user, double most_per_user,
                      struct error *error) {
    size_t own = user ? live_count_of(&live->jobs, user, NULL) : live->n_of_admins;
    size_t alike = user ? live->jobs.count - live->n_of_admins : own;

    if (user && (double)own >= most_per_user)
        return live_too_many(error, most_per_user);
    if (alike >= MAX_LIVE_JOBS && own >= ASSURED_LIVE_JOBS)
        return error_set(error, -E2BIG,
                         "%zu jobs are streaming or waiting for ranks already, %zu of them yours",
                         alike, own);
    return 0;
}

int live_join(struct live_jobs *live, json_t *params, const struct trace_header *header,
              double most_per_user, struct live_job **ret, struct error *error) {
    CLEANUP(freep) char *key = make_key(live, params);
    struct index_entry *entry = index_find(&live->jobs, key);
    struct live_job *job = entry ? CONTAINER_OF(entry, struct live_job, entry) : NULL;

    /* A scheduler gives a requeued job its old id, and what is left of the first try must go. */
    if (job && (has_expired(job) || !job_accepts(&job->job, header))) {
        if (job->streams > 0)
            return error_set(error, -EINVAL, "another job is being streamed with the id \"%s\"",
                             json_word(params, "id"));
        drop(live, TAKE(job));
    }

    if (!job) {
        const char *user = json_text(params, "as_user");

        drop_expired(live);
        int r = check_room(live, user, most_per_user, error);
        if (r < 0)
            return r;

        job = xcalloc(1, sizeof *job);
        job->entry.name = TAKE(key);
        job->params = must(json_object());
        job->is_public = json_member(params, "id");
        job->is_of_admin = !user;
        live->n_of_admins += job->is_of_admin;
        index_insert(&live->jobs, &job->entry);
    }

    take_params(job, params);
    job->streams++;
    job->heard_at_s = system_uptime_s();
    *ret = job;
    return 0;
}

void live_leave(struct live_jobs *live, struct live_job *job) {
    bool waits = job_missing_ranks(&job->job) > 0 && job->is_public &&
                 (job->job.n_parts > 0 || job->awaits_resend);

    job->heard_at_s = system_uptime_s();
    if (--job->streams == 0 && !waits)
        drop(live, job);
    else
        live->has_stranded_parts |= job->streams == 0 && job->unlogged.count > 0;
}

void live_publish(struct live_jobs *live, struct live_job *job) {
    CLEANUP(freep) char *key = make_key(live, job->params);

    if (index_find(&live->jobs, key))
        return;

    index_remove(&live->jobs, &job->entry);
    free(job->entry.name);
    job->entry.name = TAKE(key);
    job->is_public = true;
    index_insert(&live->jobs, &job->entry);
}

void live_note_rank(struct live_job *job, int32_t rank, const char *sender, bool is_wrapped) {
    intmap_put(&job->unlogged, (uint32_t)rank, true);
    free(job->sender);
    job->sender = xstrdup(sender);
    job->is_wrapped = is_wrapped;
}

static struct live_job *find(const struct live_jobs *live, const char *key) {
    struct index_entry *entry = key ? index_find(&live->jobs, key) : NULL;
    return entry ? CONTAINER_OF(entry, struct live_job, entry) : NULL;
}

/* Or else a node would hold an hour's jobs, none of which will ever be whole there. */
static void keep_for_a_while(struct live_jobs *live, const struct live_job *job) {
    char **keys = live->handed_over;

    for (size_t i = 0; i < HANDED_OVER_KEPT; i++)
        if (keys[i] && strcmp(keys[i], job->entry.name) == 0)
            return;

    CLEANUP(freep) char *oldest_key = keys[HANDED_OVER_KEPT - 1];
    struct live_job *oldest = find(live, oldest_key);

    if (oldest && oldest->streams == 0 && oldest->unlogged.count == 0)
        drop(live, oldest);
    memmove(keys + 1, keys, (HANDED_OVER_KEPT - 1) * sizeof *keys);
    keys[0] = xstrdup(job->entry.name);
}

void live_hand_over(struct live_jobs *live, struct live_job *job, part_taker take, void *context) {
    const char *owner = json_text(job->params, "as_user");
    struct caller caller = {owner ? owner : job->sender, .trusted = !owner};
    json_auto_t *fields = must(json_copy(job->params));

    json_object_del(fields, "as_user");
    if (owner)
        json_put_text(fields, "user", owner);

    json_auto_t *bodies = job_parts_encode(&job->job, &job->unlogged, fields, job->is_wrapped);
    for (size_t i = 0; i < json_array_size(bodies); i++) {
        struct change *part;
        struct error error;

        if (change_new(CHANGE_JOB_PART, json_array_get(bodies, i), &part, &error) == 0)
            take(context, part, &caller);
        else
            log_message(LOG_WARNING, "some ranks of a job cannot be relayed: %s", error.message);
    }
    intmap_done(&job->unlogged);
    job->unlogged = (struct intmap){0};
    keep_for_a_while(live, job);
}

void live_hand_over_stranded(struct live_jobs *live, part_taker take, void *context) {
    live->has_stranded_parts = false;
    INDEX_FOREACH (entry, &live->jobs) {
        struct live_job *job = CONTAINER_OF(entry, struct live_job, entry);

        if (job->streams == 0 && job->unlogged.count > 0 && !has_expired(job))
            live_hand_over(live, job, take, context);
    }
}

void live_take_back_parts(struct live_jobs *live, const json_t *body) {
    CLEANUP(freep) char *key = live_key(body);
    struct live_job *job = find(live, key);

    if (!job || !job->sender)
        return;

    for (size_t i = 0; i < job->job.n_parts; i++)
        if (job->job.parts[i]->finished && job->job.parts[i]->rank != NO_RANK)
            intmap_put(&job->unlogged, (uint32_t)job->job.parts[i]->rank, true);
    live->has_stranded_parts = true;
}
