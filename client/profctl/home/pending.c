#include "client/profctl/home/pending.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "client/support/output.h"
#include "client/support/private-directory.h"
#include "client/support/record-file.h"
#include "client/support/sysfs.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/base/system.h"
#include "common/wire/records.h"
#include "common/wire/rpc.h"

#define PREFIX_SIZE 16
/* Sent together, so that they share a sync. */
#define RUNS_IN_GROUP 256

/* In the order of preference. */
enum place {
    PLACE_CHOSEN,
    PLACE_SITE,
    PLACE_HOME,
    N_PLACES,
};

struct pending pending_of(const char *socket, const struct home *home, const char *chosen) {
    CLEANUP(freep) char *here = *socket == '/' ? NULL : getcwd(NULL, 0);
    bool fits = here && strlen(here) + 1 + strlen(socket) < sizeof(struct sockaddr_un){0}.sun_path;
    const char *usual = getenv("PROFD_SPOOL");

    /* The site may have set the variable, for its follower. */
    if (!chosen && usual && *usual && !home->is_chosen)
        chosen = usual;
    return (struct pending){chosen ? xstrdup(chosen) : NULL,
                            fits ? path_join(here, socket) : xstrdup(socket), home};
}

void pending_done(struct pending *pending) {
    free(pending->chosen);
    free(pending->socket);
}

/* NULL if there is no such place. A chosen one is the only one. */
static char *locate(const struct pending *pending, enum place place) {
    CLEANUP(home_done) struct home usual = {0};
    const char *root = pending->home->root;
    struct buffer path = {0};

    if (pending->chosen)
        return place == PLACE_CHOSEN ? xstrdup(pending->chosen) : NULL;

    home_locate_default(&usual);
    if (place == PLACE_SITE && !root && access(SITE_SPOOL, W_OK) == 0)
        buffer_printf(&path, SITE_SPOOL "/%u", geteuid());
    else if (place == PLACE_HOME && (root || usual.root))
        buffer_printf(&path, "%s/spool", root ? root : usual.root);
    return path.data ? buffer_string(&path) : NULL;
}

/* A chosen directory may well be shared. */
static char *prepare(const struct pending *pending, enum place place) {
    CLEANUP(freep) char *path = locate(pending, place);

    return path && (private_directory_make(path) || place == PLACE_CHOSEN) ? TAKE(path) : NULL;
}

char *pending_followed_directory(const struct pending *pending) {
    char *path = prepare(pending, PLACE_CHOSEN);

    return path ? path : prepare(pending, PLACE_SITE);
}

/* Names tell the user and the socket, so that finding one's own takes no reading.
 *
 * A compute node may show no sign that the site has a daemon. So a run for a home history is named
 * as one for the site, and goes to whichever the user turns out to have. */
static void name_prefix(const struct pending *pending, char prefix[static PREFIX_SIZE]) {
    struct hash hash = HASH_INIT;

    hash_add_number(&hash, geteuid());
    hash_add_string(&hash, pending->home->root ? DEFAULT_SOCKET : pending->socket);
    snprintf(prefix, PREFIX_SIZE, "%08" PRIx32 "-", (uint32_t)hash_fold(hash));
}

int pending_complete(json_t *record, struct error *error) {
    CLEANUP(run_done) struct run run = {0};
    char id[HASH_HEX_SIZE];

    if (!json_is_object(record))
        return error_set(error, -EINVAL, "a run must be an object, not %s", json_describe(record));

    hash_to_hex(hash_random(), id);
    if (!json_member(record, "id"))
        json_put_text(record, "id", id);
    if (!json_member(record, "ended_at"))
        json_put_figure(record, "ended_at", system_time());
    return run_decode(record, &run, error);
}

int pending_add(const struct pending *pending, json_t *record, struct error *error) {
    int r = error_set(error, -EIO, "there is no directory for a spool; set PROFD_SPOOL");
    char prefix[PREFIX_SIZE];

    name_prefix(pending, prefix);
    for (enum place place = 0; r < 0 && place < N_PLACES; place++) {
        CLEANUP(freep) char *path = prepare(pending, place);

        if (path)
            r = record_file_write(path, prefix, record, error);
    }
    return r;
}

struct waiting_run {
    char *path;
    json_t *record;
};

struct waiting_runs {
    struct waiting_run *runs;
    size_t count, capacity;
};

static void waiting_runs_done(struct waiting_runs *waiting) {
    for (size_t i = 0; i < waiting->count; i++) {
        free(waiting->runs[i].path);
        json_decref(waiting->runs[i].record);
    }
    free(waiting->runs);
}

/* On NFS, a file that another host has just delivered cannot be read, and is no longer there. */
static void set_aside(const char *path, const struct error *cause,
                      struct delivery_tally *delivery) {
    CLEANUP(buffer_done) struct buffer aside = {0};

    buffer_printf(&aside, "%s.refused", path);
    if (rename(path, buffer_string(&aside)) == 0)
        complain("%s: %s", aside.data, cause->message);
    else if (errno == ENOENT || errno == ESTALE)
        return;
    delivery->refused++;
}

static void read_file(const char *path, struct waiting_runs *waiting,
                      struct delivery_tally *delivery) {
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    json_t *record = NULL;
    struct error error;
    struct stat status;

    /* Another process has delivered it. */
    if (fd < 0)
        return;

    /* What someone else put here must not be recorded with this user's rights. */
    if (fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
        record_file_read(fd, &record, &error) < 0)
        set_aside(path, &error, delivery);
    close(fd);
    if (!record)
        return;

    waiting->runs =
        xgrow(waiting->runs, &waiting->capacity, waiting->count + 1, sizeof *waiting->runs);
    waiting->runs[waiting->count++] = (struct waiting_run){xstrdup(path), record};
}

static int by_end(const void *a, const void *b) {
    const struct waiting_run *first = a, *second = b;
    double difference = known_or(json_figure(first->record, "ended_at"), 0) -
                        known_or(json_figure(second->record, "ended_at"), 0);

    return difference != 0 ? (difference > 0) - (difference < 0)
                           : strcmp(first->path, second->path);
}

static void read_files(const struct pending *pending, struct waiting_runs *waiting,
                       struct delivery_tally *delivery) {
    char prefix[PREFIX_SIZE];

    name_prefix(pending, prefix);
    for (enum place place = 0; place < N_PLACES; place++) {
        CLEANUP(freep) char *directory = locate(pending, place);
        CLEANUP(freep) char *start = directory ? path_join(directory, prefix) : NULL;

        if (!start)
            continue;

        CLEANUP(globfree) glob_t files = sysfs_find(start, "*" RECORD_FILE_SUFFIX);
        for (size_t i = 0; i < files.gl_pathc; i++)
            read_file(files.gl_pathv[i], waiting, delivery);
    }
    if (waiting->count > 0)
        qsort(waiting->runs, waiting->count, sizeof *waiting->runs, by_end);
}

static int await_reply(const char *path, struct channel *channel, struct delivery_tally *delivery,
                       struct error *error) {
    json_auto_t *result = NULL;

    int r = channel_result(channel, &result, error);
    if (r == 0) {
        unlink(path);
        delivery->delivered++;
    } else if (r == -EPERM || r == -E2BIG || r == -EINVAL) {
        /* The file is sound, so other rights, limits or a newer daemon may yet take it. */
        if (!delivery->is_quiet)
            complain("%s: %s", path, error->message);
        delivery->refused++;
        return 0;
    }
    return r;
}

/* Reads every reply unless the daemon goes, so that the channel stays usable. */
static int send_group(const struct waiting_run *runs, size_t count, struct channel *channel,
                      struct delivery_tally *delivery, struct error *error) {
    int result = 0;

    for (size_t i = 0; i < count; i++)
        channel_request(channel, "job.end", runs[i].record);
    for (size_t i = 0; i < count && result != -ENOTCONN; i++) {
        struct error cause;

        int r = await_reply(runs[i].path, channel, delivery, &cause);
        if (r < 0)
            result = error_set(error, r, "%s", cause.message);
    }
    return result;
}

int pending_deliver(const struct pending *pending, struct channel *channel,
                    struct delivery_tally *delivery, struct error *error) {
    CLEANUP(waiting_runs_done) struct waiting_runs waiting = {0};
    int r = 0;

    read_files(pending, &waiting, delivery);
    for (size_t i = 0; r == 0 && i < waiting.count; i += RUNS_IN_GROUP)
        r = send_group(waiting.runs + i, min_size(waiting.count - i, RUNS_IN_GROUP), channel,
                       delivery, error);
    return r;
}
