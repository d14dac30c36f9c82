#include "client/profctl/import/growing-file.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Buffered output reaches a file in multiples of this, wherever its lines end. */
#define BLOCK_BYTES 4096

/* Sees this machine's processes, and only the caller's own unless it is root. */
static bool is_open_for_writing(const struct stat *file) {
    glob_t links = {0};
    bool found = false;

    glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links);
    for (size_t i = 0; !found && i < links.gl_pathc; i++) {
        struct stat link;
        struct statx target;

        /* Only cached figures are asked for, so that another process's dead mount cannot hang. */
        found = lstat(links.gl_pathv[i], &link) == 0 && (link.st_mode & S_IWUSR) &&
                statx(AT_FDCWD, links.gl_pathv[i], AT_STATX_DONT_SYNC, STATX_INO, &target) == 0 &&
                makedev(target.stx_dev_major, target.stx_dev_minor) == file->st_dev &&
                target.stx_ino == file->st_ino;
    }
    globfree(&links);
    return found;
}

bool file_is_being_written(int fd) {
    off_t bytes_read = lseek(fd, 0, SEEK_CUR);
    struct stat file;

    if (fstat(fd, &file) < 0 || !S_ISREG(file.st_mode))
        return false;
    /* The size comes last, for a writer that has finished its line and gone meanwhile. */
    return bytes_read % BLOCK_BYTES == 0 || is_open_for_writing(&file) ||
           (fstat(fd, &file) == 0 && file.st_size > bytes_read);
}
