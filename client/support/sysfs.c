#include "client/support/sysfs.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#define READ_BYTES 4096
/* Several times /proc/stat on the largest machines. */
#define MAX_FILE_BYTES ((size_t)1 << 23)

int sysfs_read_descriptor(int fd, struct buffer *content) {
    ssize_t length;

    content->length = 0;
    while ((length = read(fd, buffer_reserve(content, READ_BYTES), READ_BYTES)) > 0)
        if ((content->length += (size_t)length) > MAX_FILE_BYTES)
            return -EFBIG;

    if (content->length > 0 && content->data[content->length - 1] == '\n')
        content->length--;
    return length < 0 ? -errno : 0;
}

static const char *join(struct buffer *path, const char *directory, const char *name) {
    buffer_printf(path, "%s%s%s", directory, name ? "/" : "", name ? name : "");
    return buffer_string(path);
}

int sysfs_read(const char *directory, const char *name, struct buffer *content,
               struct error *error) {
    CLEANUP(buffer_done) struct buffer path = {0};
    int fd = open(join(&path, directory, name), O_RDONLY | O_CLOEXEC);
    int r = fd < 0 ? -errno : sysfs_read_descriptor(fd, content);

    if (fd >= 0)
        close(fd);
    return r < 0 ? error_set(error, r, "cannot read %s: %s", path.data, strerror(-r)) : 0;
}

int sysfs_read_figure(const char *directory, const char *name, double *ret, struct error *error) {
    CLEANUP(buffer_done) struct buffer content = {0}, path = {0};

    int r = sysfs_read(directory, name, &content, error);
    if (r < 0)
        return r;

    const char *text = buffer_string(&content);
    double figure = strtod(text, NULL);
    if (!isdigit((unsigned char)*text) || !isfinite(figure))
        return error_set(error, -EINVAL, "%s holds \"%.40s\", not a number of 0 or more",
                         join(&path, directory, name), text);
    *ret = figure;
    return 0;
}

double sysfs_figure(const char *directory, const char *name) {
    double figure = UNKNOWN;

    sysfs_read_figure(directory, name, &figure, &(struct error){0});
    return figure;
}

bool sysfs_matches(const char *directory, const char *name, const char *pattern) {
    CLEANUP(buffer_done) struct buffer content = {0};

    return sysfs_read(directory, name, &content, &(struct error){0}) == 0 &&
           fnmatch(pattern, buffer_string(&content), 0) == 0;
}

glob_t sysfs_find(const char *prefix, const char *pattern) {
    CLEANUP(buffer_done) struct buffer whole = {0};
    glob_t found = {0};

    for (; *prefix; prefix++)
        buffer_printf(&whole, "%s%c", strchr("*?[\\{", *prefix) ? "\\" : "", *prefix);
    buffer_append_string(&whole, pattern);
    glob(buffer_string(&whole), GLOB_BRACE, NULL, &found);
    return found;
}
