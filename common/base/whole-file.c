#include "common/base/whole-file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static bool write_draft(int directory_fd, const char *name, const struct buffer *content) {
    int fd = openat(directory_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    size_t written = 0;

    if (fd < 0)
        return false;

    for (ssize_t length; written < content->length; written += (size_t)length)
        if ((length = write(fd, content->data + written, content->length - written)) < 0)
            break;

    bool is_written = written == content->length && fsync(fd) == 0;
    return close(fd) == 0 && is_written;
}

/* If NFS has to repeat a rename that has succeeded, the result is ENOENT. */
static bool reveal(int directory_fd, const char *draft, const char *name) {
    return renameat(directory_fd, draft, directory_fd, name) == 0 ||
           (errno == ENOENT && faccessat(directory_fd, name, F_OK, 0) == 0);
}

int whole_file_write(const char *directory, const char *name, const struct buffer *content,
                     struct error *error) {
    CLEANUP(buffer_done) struct buffer draft = {0};
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC), r = 0;

    if (fd < 0)
        return error_set(error, -EIO, "%s: %s", directory, strerror(errno));

    buffer_printf(&draft, ".%s", name);
    if (write_draft(fd, buffer_string(&draft), content) && reveal(fd, draft.data, name))
        fsync(fd);
    else {
        r = error_set(error, -EIO, "%s: %s", directory, strerror(errno));
        unlinkat(fd, draft.data, 0);
    }
    close(fd);
    return r;
}
