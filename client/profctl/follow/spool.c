#include "client/profctl/follow/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/profctl/follow/job-file.h"
#include "client/profctl/traces/file.h"
#include "client/support/output.h"
#include "client/support/record-file.h"
#include "common/base/alloc.h"
#include "common/base/system.h"
#include "common/base/text.h"

/* Enough for SPOOL/USER/JOB. */
#define MAX_DEPTH 2
/* A fault may pass: a network filesystem can show zeros where data will be. Waits double. */
#define FIRST_RETRY_S 1.0
#define MAX_DOUBLINGS 12

struct place {
    int fd;
    const char *path, *name;
};

static void unlist(struct spool *spool, struct tail *tail) {
    index_remove(&spool->by_path, &tail->entry);
    tail->is_listed = false;
}

static void forget(struct spool *spool, struct tail *tail) {
    if (tail->is_listed)
        unlist(spool, tail);
    TAILQ_REMOVE(&spool->tails, tail, link);
    tail_free(tail);
}

void spool_done(struct spool *spool) {
    for (struct tail *tail = TAILQ_FIRST(&spool->tails), *next; tail; tail = next) {
        next = TAILQ_NEXT(tail, link);
        forget(spool, tail);
    }
}

void spool_postpone(struct tail *tail, const struct error *cause) {
    if (tail->failures == 0)
        complain("%s: %s", tail->entry.name, cause->message);
    tail_close(tail);
    tail->retry_at_s = system_uptime_s() + ldexp(FIRST_RETRY_S, (int)tail->failures);
    tail->failures += tail->failures < MAX_DOUBLINGS;
}

static bool is_of_another_user(uid_t owner) {
    return owner != geteuid() && owner != 0;
}

/* The run then has its owner's rights and task, as if the owner had sent it. What root left
 * may have the follower's. */
static void act_for_owner(uid_t owner, json_t *params) {
    if (!is_of_another_user(owner))
        return;

    const struct passwd *user = getpwuid(owner);
    json_put(params, "as_user",
             user && text_is_utf8(user->pw_name) ? json_string(user->pw_name)
                                                 : json_sprintf("%u", owner));
    json_object_del(params, "user");
}

/* The task does not depend on the rank, so that all files of a job agree on it. */
static int describe_run(const struct place *place, const char *name, uid_t owner, json_t *params,
                        struct error *error) {
    const struct passwd *user =
        json_member(params, "user") || is_of_another_user(owner) ? NULL : getpwuid(owner);

    if (user && text_is_utf8(user->pw_name))
        json_put_text(params, "user", user->pw_name);
    if (!json_member(params, "task") && text_is_utf8(place->name))
        json_put_text(params, "task", place->name);

    int r = job_file_read(place->fd, name, owner, params, error);
    act_for_owner(owner, params);
    return r;
}

/* It is complete, so the follower's options do not apply. */
static void open_record(struct tail *tail) {
    struct error error;
    json_t *record;

    if (record_file_read(tail->fd, &record, &error) < 0) {
        spool_postpone(tail, &error);
        return;
    }
    act_for_owner(tail->status.st_uid, record);
    tail_open_record(tail, record);
}

static void open_file(const struct spool *spool, const struct place *place, const char *name,
                      struct tail *tail) {
    int fd = openat(place->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct trace_header header;
    struct error error;

    if (fd >= 0)
        tail_open(tail, fd, must(json_copy(spool->defaults)));
    if (fd < 0 || fstat(fd, &tail->status) < 0) {
        error_format(&error, "%s", strerror(errno));
        spool_postpone(tail, &error);
    } else if (record_file_has_name(name))
        open_record(tail);
    else if (!S_ISREG(tail->status.st_mode) ||
             trace_file_probe(fd, name, &header, &error) == CLOG_OTHER_FORMAT)
        tail_close(tail);
    else if (describe_run(place, name, tail->status.st_uid, tail->params, &error) < 0)
        spool_postpone(tail, &error);
}

static void visit_file(struct spool *spool, const struct place *place, const char *name,
                       const char *path, const struct stat *status) {
    struct index_entry *entry = index_find(&spool->by_path, path);
    struct tail *tail = entry ? CONTAINER_OF(entry, struct tail, entry) : NULL;

    /* The file that had the name is still read to its end. */
    if (tail && tail->status.st_ino != status->st_ino)
        unlist(spool, TAKE(tail));

    bool is_new = !tail;
    if (is_new) {
        tail = tail_new(path);
        tail->is_listed = true;
        tail->status = *status;
        index_insert(&spool->by_path, &tail->entry);
        TAILQ_INSERT_TAIL(&spool->tails, tail, link);
    }

    tail->last_scan = spool->scans;
    if (tail->state != TAIL_IDLE)
        return;
    if (tail->to_delete && unlinkat(place->fd, name, 0) < 0 && errno != ENOENT)
        complain("cannot delete %s: %s", path, strerror(errno));
    else if (!tail->to_delete && (tail->retry_at_s > 0 ? system_uptime_s() >= tail->retry_at_s
                                                       : is_new || tail_has_changed(tail, status)))
        open_file(spool, place, name, tail);
    tail->to_delete = false;
}

/* Closes the place's descriptor. */
// NOLINTNEXTLINE(misc-no-recursion)
static int scan_directory(struct spool *spool, const struct place *place, int depth) {
    DIR *directory = place->fd < 0 ? NULL : fdopendir(place->fd);

    if (!directory)
        return -errno;

    for (const struct dirent *item; (item = readdir(directory));) {
        CLEANUP(buffer_done) struct buffer path = {0};
        const char *name = item->d_name;
        struct stat status;

        /* Hidden names are copies in progress, and NFS's stand-ins for unlinked files. */
        if (name[0] == '.' || strcmp(name, JOB_FILE) == 0 ||
            fstatat(place->fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;

        buffer_printf(&path, "%s/%s", place->path, name);
        if (S_ISREG(status.st_mode))
            visit_file(spool, place, name, buffer_string(&path), &status);
        else if (S_ISDIR(status.st_mode) && depth < MAX_DEPTH) {
            int fd = openat(place->fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
            scan_directory(spool, &(struct place){fd, buffer_string(&path), name}, depth + 1);
        }
    }
    closedir(directory);
    return 0;
}

int spool_scan(struct spool *spool, struct error *error) {
    CLEANUP(freep) char *real_path = realpath(spool->path, NULL);
    int fd = real_path ? open(real_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

    if (fd < 0)
        return error_set(error, -EINVAL, "%s: %s", spool->path, strerror(errno));

    spool->scans++;
    scan_directory(spool, &(struct place){fd, spool->path, basename(real_path)}, 0);

    for (struct tail *tail = TAILQ_FIRST(&spool->tails), *next; tail; tail = next) {
        next = TAILQ_NEXT(tail, link);
        if (tail->is_listed && tail->last_scan != spool->scans)
            unlist(spool, tail);
        if (!tail->is_listed && tail->state == TAIL_IDLE)
            forget(spool, tail);
    }
    return 0;
}
