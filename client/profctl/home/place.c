#include "client/profctl/home/place.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "client/support/private-directory.h"
#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/hash.h"

#define SITE_NOTE "site-has-daemon"

char *path_join(const char *directory, const char *name) {
    struct buffer path = {0};

    buffer_printf(&path, "%s/%s", directory, name);
    return buffer_string(&path);
}

static bool exists(const char *path) {
    return lstat(path, &(struct stat){0}) == 0;
}

static const char *variable(const char *name) {
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

/* The path is made absolute, since the daemon and a wrapped command move about. */
static void set_root(struct home *home, const char *path) {
    CLEANUP(freep) char *here = *path == '/' ? NULL : getcwd(NULL, 0);

    home->root = here ? path_join(here, path) : xstrdup(path);
    home->history = path_join(home->root, "history");
}

void home_locate_default(struct home *home) {
    CLEANUP(freep) char *root = NULL;

    if (variable("XDG_STATE_HOME"))
        root = path_join(variable("XDG_STATE_HOME"), "profd");
    else if (variable("HOME"))
        root = path_join(variable("HOME"), ".local/state/profd");
    if (root)
        set_root(home, root);
}

/* These outlast a daemon that is stopped or restarting, and the last two outlast a reboot. */
static bool host_has_daemon(void) {
    return exists("/run/profd") || exists("/var/lib/profd") || exists("/var/spool/profd");
}

static bool has_site_note(const struct home *home) {
    CLEANUP(freep) char *note = path_join(home->root, SITE_NOTE);

    return exists(note);
}

void home_choose(struct home *home) {
    if (variable("PROFD_HOME")) {
        set_root(home, variable("PROFD_HOME"));
        home->is_chosen = true;
    } else if (!host_has_daemon()) {
        home_locate_default(home);
        if (home->root && has_site_note(home))
            home_done(home);
    }
}

void home_done(struct home *home) {
    free(home->root);
    free(home->history);
    free(home->cache);
    free(home->socket);
    *home = (struct home){0};
}

bool home_exists(const struct home *home) {
    return exists(home->history);
}

/* Root's home is rarely shared, and under sudo $HOME may be another user's. */
void home_note_site(const struct home *home) {
    CLEANUP(freep) char *note = path_join(home->root, SITE_NOTE);

    if (geteuid() != 0 && !exists(note) && private_directory_make(home->root))
        mknod(note, S_IFREG | 0600, 0);
}

void home_explain_note(const struct home *home, struct error *error) {
    struct error cause = *error;

    if (!host_has_daemon() && has_site_note(home))
        error_format(error,
                     "%s; %s/" SITE_NOTE " says that another host has the site's daemon. Go there, "
                     "or set PROFD_HOME for a history of your own",
                     cause.message, home->root);
}

/* It tells a history from one that was deleted, and keeps the cache's name from being guessed. It
 * is a symbolic link, which is made with its content in one step even on NFS. */
static bool read_id(const struct home *home, char id[static HASH_HEX_SIZE]) {
    CLEANUP(freep) char *path = path_join(home->history, "id");

    if (!exists(path)) {
        hash_to_hex(hash_random(), id);
        if (symlink(id, path) < 0 && errno != EEXIST)
            return false;
    }

    ssize_t length = readlink(path, id, HASH_HEX_SIZE - 1);
    id[length > 0 ? length : 0] = '\0';

    /* A program that copied the history may have made something else of the link. */
    return length > 0 || errno == EINVAL;
}

/* Hosts that share even /tmp still get a cache each. */
static uint64_t cache_key(const char *history, const char *id) {
    CLEANUP(freep) char *path = realpath(history, NULL);
    struct hash hash = HASH_INIT;
    struct utsname host = {0};

    uname(&host);
    hash_add_string(&hash, id);
    hash_add_string(&hash, path ? path : history);
    hash_add_string(&hash, host.nodename);
    hash_add_string(&hash, PROFD_VERSION);
    return hash_fold(hash);
}

int home_prepare(struct home *home, struct error *error) {
    /* Not $TMPDIR, which on clusters is often on a parallel filesystem or too long for a socket. */
    static const char *const local_directories[] = {"/tmp", "/dev/shm"};
    CLEANUP(freep) char *inside = path_join(home->history, ".");
    char id[HASH_HEX_SIZE];

    if (home->cache)
        return 0;

    /* The dot lets the history be a link to a directory elsewhere. */
    if (!private_directory_make(inside) || !read_id(home, id))
        return error_set(error, -ENOTCONN,
                         "cannot keep a history in %s, which must be a directory of yours that you "
                         "can write to; PROFD_HOME can name another place",
                         home->history);

    for (size_t i = 0; i < ELEMENTS(local_directories); i++) {
        CLEANUP(buffer_done) struct buffer path = {0};

        buffer_printf(&path, "%s/profd-%u-%016" PRIx64, local_directories[i], geteuid(),
                      cache_key(home->history, id));
        if (private_directory_make(buffer_string(&path))) {
            home->cache = xstrdup(path.data);
            home->socket = path_join(home->cache, "socket");
            return 0;
        }
    }
    return error_set(error, -ENOTCONN, "cannot make a directory in /tmp or /dev/shm");
}
