#include "daemon/state/unfinished-jobs.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "daemon/state/serialized-names.h"

/* Old traces do not name their job, and a scheduler gives a requeued job its old id. */
#define SAME_JOB_WITHIN_S 86400
/* Beside what its assembly counts. */
#define JOB_BYTES 512
#define SITE "site"

struct job_owner {
    struct index_entry entry; /* "USER/", or SITE */
    TAILQ_HEAD(, unfinished_job) jobs;
    size_t bytes;
};

static struct job_owner *ensure_owner(struct unfinished_jobs *table, const char *name) {
    struct job_owner *owner = INDEX_ENSURE(&table->owners, name, struct job_owner);

    if (TAILQ_EMPTY(&owner->jobs))
        TAILQ_INIT(&owner->jobs);
    return owner;
}

static struct job_owner *owner_of(struct unfinished_jobs *table, const char *task) {
    const char *slash = strchr(task, '/');
    CLEANUP(freep) char *name = slash ? must(strndup(task, (size_t)(slash + 1 - task))) : NULL;

    return ensure_owner(table, name ? name : SITE);
}

static struct unfinished_job *add_job(struct unfinished_jobs *table, struct job_owner *owner,
                                      const char *key) {
    struct unfinished_job *job = INDEX_ENSURE(&table->jobs, key, struct unfinished_job);

    job->owner = owner;
    TAILQ_INSERT_TAIL(&owner->jobs, job, link);
    return job;
}

static void count_bytes(struct unfinished_jobs *table, struct unfinished_job *job, size_t bytes) {
    table->bytes += bytes - job->bytes;
    job->owner->bytes += bytes - job->bytes;
    job->bytes = bytes;
}

static void weigh(struct unfinished_jobs *table, struct unfinished_job *job) {
    count_bytes(table, job, JOB_BYTES + strlen(job->entry.name) + assembly_bytes(&job->assembly));
}

void unfinished_drop(struct unfinished_jobs *table, struct unfinished_job *job) {
    struct job_owner *owner = job->owner;

    count_bytes(table, job, 0);
    TAILQ_REMOVE(&owner->jobs, job, link);
    index_remove(&table->jobs, &job->entry);
    assembly_done(&job->assembly);
    index_entry_free(&job->entry);

    if (TAILQ_EMPTY(&owner->jobs)) {
        index_remove(&table->owners, &owner->entry);
        index_entry_free(&owner->entry);
    }
}

static struct unfinished_job *job_at(struct index_entry *entry) {
    return entry ? CONTAINER_OF(entry, struct unfinished_job, entry) : NULL;
}

void unfinished_done(struct unfinished_jobs *table) {
    while (table->jobs.root)
        unfinished_drop(table, job_at(table->jobs.root));
}

/* With the lengths, no run's is the beginning of another's. */
static void begin_key(struct buffer *key, const char *task, const char *id) {
    buffer_printf(key, "%zu:%s%zu:%s", strlen(task), task, strlen(id), id);
}

struct unfinished_job *unfinished_add(struct unfinished_jobs *table, const struct job_part *part,
                                      const struct source *source) {
    CLEANUP(buffer_done) struct buffer key = {0};
    const char *task = json_word(part->fields, "task");

    begin_key(&key, task, json_word(part->fields, "id"));
    buffer_printf(&key, ":%s", part->trace);

    struct unfinished_job *job = job_at(index_find(&table->jobs, buffer_string(&key)));
    if (job && !*part->trace && fabs(source->at - job->assembly.at) > SAME_JOB_WITHIN_S) {
        if (source->at < job->assembly.at)
            return NULL;
        unfinished_drop(table, TAKE(job));
    }
    if (!job)
        job = add_job(table, owner_of(table, task), key.data);

    assembly_add(&job->assembly, part, source);
    weigh(table, job);
    return job;
}

void unfinished_make_room(struct unfinished_jobs *table) {
    while (table->bytes > MAX_UNFINISHED_BYTES) {
        struct job_owner *greediest =
            CONTAINER_OF(index_next(&table->owners, ""), struct job_owner, entry);

        INDEX_FOREACH (entry, &table->owners)
            if (CONTAINER_OF(entry, struct job_owner, entry)->bytes > greediest->bytes)
                greediest = CONTAINER_OF(entry, struct job_owner, entry);
        unfinished_drop(table, TAILQ_FIRST(&greediest->jobs));
    }
}

struct unfinished_job *unfinished_next(const struct unfinished_jobs *table, const char *task,
                                       const char *id, const struct unfinished_job *after) {
    CLEANUP(buffer_done) struct buffer key = {0};

    if (table->jobs.count == 0)
        return NULL;

    begin_key(&key, task, id);

    const char *prefix = buffer_string(&key);
    struct index_entry *entry = index_next(&table->jobs, after ? after->entry.name : prefix);
    return entry && strncmp(entry->name, prefix, key.length) == 0 ? job_at(entry) : NULL;
}

static void write_jobs(struct serializer *serializer, const struct job_owner *owner) {
    struct unfinished_job *job;

    TAILQ_FOREACH (job, &owner->jobs, link) {
        serialize_text(serializer, job->entry.name);
        serialize_assembly(serializer, &job->assembly);
    }
    serialize_text(serializer, "");
}

static void read_jobs(struct serializer *serializer, struct unfinished_jobs *table,
                      const char *owner) {
    for (const char *key; *(key = serialize_text(serializer, NULL));) {
        serializer->failed |= index_find(&table->jobs, key) != NULL;
        if (serializer->failed)
            return;

        struct unfinished_job *job = add_job(table, ensure_owner(table, owner), key);
        serialize_assembly(serializer, &job->assembly);
        weigh(table, job);
    }
}

void serialize_unfinished(struct serializer *serializer, struct unfinished_jobs *table) {
    for (struct serialized_names names = serialize_names(serializer, &table->owners);
         serialize_next_name(&names);)
        if (serializer_reads(serializer))
            read_jobs(serializer, table, names.name);
        else
            write_jobs(serializer, ensure_owner(table, names.name));
}
