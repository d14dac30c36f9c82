#include "daemon/system/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/alloc.h"

#define PARENT_MODE 0755

static void sync_directory(const char *path) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    /* A parent that we may not read is no reason to refuse to start. */
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
int directory_ensure(const char *path, mode_t mode, struct error *error) {
    CLEANUP(freep) char *copy = xstrdup(path);
    const char *parent = dirname(copy);

    if (access(path, F_OK) == 0)
        return 0;
    if (errno == ENOENT && strcmp(parent, path) != 0) {
        int r = directory_ensure(parent, PARENT_MODE, error);
        if (r < 0)
            return r;
    }
    if (mkdir(path, mode) < 0 && errno != EEXIST)
        return error_set(error, -EIO, "cannot create %s: %s", path, strerror(errno));

    sync_directory(parent);
    return 0;
}
