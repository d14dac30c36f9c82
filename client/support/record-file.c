#include "client/support/record-file.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "client/support/sysfs.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/base/whole-file.h"
#include "common/wire/records.h"

#define FORMAT 1

int record_file_write(const char *directory, const char *prefix, json_t *record,
                      struct error *error) {
    json_auto_t *file = must(json_pack("{sisO}", "format", FORMAT, "run", record));
    CLEANUP(buffer_done) struct buffer name = {0}, text = {0};
    char token[HASH_HEX_SIZE];

    hash_to_hex(hash_random(), token);
    buffer_printf(&name, "%s%s" RECORD_FILE_SUFFIX, prefix, token);
    writer_json(&(struct writer){&text}, NULL, file);
    buffer_append_char(&text, '\n');
    return whole_file_write(directory, buffer_string(&name), &text, error);
}

int record_file_read(int fd, json_t **ret, struct error *error) {
    CLEANUP(buffer_done) struct buffer text = {0};
    CLEANUP(run_done) struct run run = {0};
    json_auto_t *file = NULL;
    struct stat status;

    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
        (size_t)status.st_size > LIMIT_LINE_BYTES)
        return error_set(error, -EINVAL, "it must be a regular file of at most 1 MiB");

    int r = sysfs_read_descriptor(fd, &text);
    if (r < 0)
        return error_set(error, -EINVAL, "%s", strerror(-r));
    if (json_parse(buffer_string(&text), text.length, &file, error) < 0)
        return -EINVAL;
    if (json_figure(file, "format") != FORMAT)
        return error_set(error, -EINVAL, "it is not a spooled run of format %d", FORMAT);
    if (run_decode(json_member(file, "run"), &run, error) < 0)
        return -EINVAL;

    *ret = json_incref(json_member(file, "run"));
    return 0;
}

bool record_file_has_name(const char *name) {
    return fnmatch("*" RECORD_FILE_SUFFIX, name, 0) == 0;
}
