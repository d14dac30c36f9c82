#include "client/profctl/run/pending.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "client/profctl/run/private-directory.h"
#include "client/support/output.h"
#include "client/support/record-file.h"
#include "client/support/sysfs.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"

#define PREFIX_SIZE 16

/* In the order of preference. */
enum place {
    PLACE_CHOSEN,
    PLACE_SITE,
    PLACE_HOME,
    N_PLACES,
};

struct pending pending_of(struct invocation *invocation) {
    json_auto_t *chosen = command_take_option(invocation, "spool");
    CLEANUP(freep) char *here = *invocation->socket == '/' ? NULL : getcwd(NULL, 0);
    struct buffer socket = {0};

    if (here &&
        strlen(here) + 1 + strlen(invocation->socket) < sizeof(struct sockaddr_un){0}.sun_path)
        buffer_printf(&socket, "%s/", here);
    buffer_append_string(&socket, invocation->socket);
    return (struct pending){chosen ? xstrdup(json_string_value(chosen)) : NULL,
                            buffer_string(&socket)};
}

void pending_done(struct pending *pending) {
    free(pending->chosen);
    free(pending->socket);
}

static const char *variable(const char *name) {
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

/* NULL if there is no such place. A chosen one is the only one. */
static char *locate(const struct pending *pending, enum place place) {
    const char *chosen = pending->chosen ? pending->chosen : variable("PROFD_SPOOL");
    struct buffer path = {0};

    if (chosen)
        return place == PLACE_CHOSEN ? xstrdup(chosen) : NULL;

    if (place == PLACE_SITE && access(SITE_SPOOL, W_OK) == 0)
        buffer_printf(&path, SITE_SPOOL "/%u", geteuid());
    else if (place == PLACE_HOME && variable("XDG_STATE_HOME"))
        buffer_printf(&path, "%s/profd/spool", variable("XDG_STATE_HOME"));
    else if (place == PLACE_HOME && variable("HOME"))
        buffer_printf(&path, "%s/.local/state/profd/spool", variable("HOME"));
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

/* Names tell the user and the socket, so that finding one's own takes no reading. */
static void name_prefix(const struct pending *pending, char prefix[static PREFIX_SIZE]) {
    struct hash hash = HASH_INIT;

    hash_add_number(&hash, geteuid());
    hash_add_string(&hash, pending->socket);
    snprintf(prefix, PREFIX_SIZE, "%08" PRIx32 "-", (uint32_t)hash_fold(hash));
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

static void set_aside(const char *path, const struct error *cause) {
    CLEANUP(buffer_done) struct buffer aside = {0};

    buffer_printf(&aside, "%s.refused", path);
    if (rename(path, buffer_string(&aside)) == 0)
        complain("%s: %s", aside.data, cause->message);
}

static int deliver_file(const char *path, struct channel *channel, struct delivery *delivery,
                        struct error *error) {
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    json_auto_t *record = NULL;
    json_auto_t *result = NULL;
    struct stat status;

    /* Another process has delivered it. */
    if (fd < 0)
        return 0;

    /* What someone else put here must not be recorded with this user's rights. */
    bool is_own = fstat(fd, &status) == 0 && status.st_uid == geteuid();
    int r = is_own ? record_file_read(fd, &record, error) : 0;
    close(fd);
    if (!is_own)
        return 0;

    if (r < 0) {
        set_aside(path, error);
        delivery->refused++;
        return 0;
    }

    r = channel_call(channel, "job.end", record, &result, error);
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

int pending_deliver(const struct pending *pending, struct channel *channel,
                    struct delivery *delivery, struct error *error) {
    char prefix[PREFIX_SIZE];
    int r = 0;

    name_prefix(pending, prefix);
    for (enum place place = 0; r == 0 && place < N_PLACES; place++) {
        CLEANUP(freep) char *directory = locate(pending, place);
        CLEANUP(buffer_done) struct buffer start = {0};

        if (!directory)
            continue;

        buffer_printf(&start, "%s/%s", directory, prefix);
        CLEANUP(globfree) glob_t files = sysfs_find(buffer_string(&start), "*" RECORD_FILE_SUFFIX);
        for (size_t i = 0; r == 0 && i < files.gl_pathc; i++)
            r = deliver_file(files.gl_pathv[i], channel, delivery, error);
    }
    return r;
}
