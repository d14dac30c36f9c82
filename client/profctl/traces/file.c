#include "client/profctl/traces/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/profctl/cli/command.h"
#include "common/base/alloc.h"
#include "common/trace/job.h"
#include "common/trace/otf2-anchor.h"
#include "common/trace/slog1-frames.h"
#include "common/wire/records.h"

#define RANK_MARK "taskID="
#define MAX_RANK_DIGITS 8

static int copy_pipe(int fd, const void *head, size_t head_length, FILE *copy) {
    char bytes[TRACE_CHUNK_BYTES];
    ssize_t length;

    fwrite(head, 1, head_length, copy);
    while (!ferror(copy) && (length = read(fd, bytes, sizeof bytes)) != 0) {
        if (length < 0)
            return -1;
        fwrite(bytes, 1, (size_t)length, copy);
    }
    return ferror(copy) ? -1 : fflush(copy);
}

int trace_file_seekable(int fd, const void *head, size_t head_length, FILE **ret,
                        struct error *error) {
    struct stat status;
    bool is_regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    CLEANUP(filep) FILE *file = is_regular ? fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "r") : tmpfile();

    if (!file || (!is_regular && copy_pipe(fd, head, head_length, file) < 0) ||
        fseeko(file, 0, SEEK_SET) < 0)
        return error_set(error, -EINVAL, "%s", strerror(errno));
    *ret = TAKE(file);
    return 0;
}

int32_t trace_file_rank(const char *path) {
    const char *mark = strstr(basename(path), RANK_MARK);
    size_t digits = mark ? strspn(mark + strlen(RANK_MARK), "0123456789") : 0;

    if (digits == 0 || digits > MAX_RANK_DIGITS)
        return NO_RANK;
    return (int32_t)strtol(mark + strlen(RANK_MARK), NULL, 10);
}

int trace_file_probe(int fd, const char *path, struct trace_header *ret, struct error *error) {
    CLEANUP(clog_done) struct clog decoder;
    uint8_t head[TRACE_CHUNK_BYTES];
    ssize_t length = pread(fd, head, sizeof head, 0);

    clog_init(&decoder, trace_null_sink, trace_file_rank(path));
    if (length < 0)
        return error_set(error, -EINVAL, "%s", strerror(errno));
    if (length >= SLOG1_TELLING_BYTES && slog1_recognise(head)) {
        *ret = (struct trace_header){TRACE_SLOG1, .rank = NO_RANK};
        return 1;
    }

    int r = clog_feed(&decoder, head, (size_t)length, error);
    *ret = decoder.header;
    return r < 0 ? r : decoder.stage != CLOG_AT_START;
}

int trace_file_decode(FILE *file, struct clog *decoder, struct error *error) {
    char bytes[TRACE_CHUNK_BYTES];
    int r = 0;

    decoder->is_anonymous = true;
    rewind(file);
    for (size_t length; r == 0 && (length = fread(bytes, 1, sizeof bytes, file)) > 0;)
        r = clog_feed(decoder, bytes, length, error);
    if (r == 0 && ferror(file))
        return error_set(error, -EINVAL, "%s", strerror(errno));
    if (r == 0 && (r = clog_finish(decoder, error)) < 0 && clog_is_unfinished(decoder))
        return -EINPROGRESS;
    return r;
}

/* A directory stands for the one archive in it. */
static int find_in_directory(const char *path, char **ret, struct error *error) {
    CLEANUP(buffer_done) struct buffer anchor = {0};
    DIR *directory = opendir(path);
    size_t count = 0;

    if (!directory)
        return error_set(error, -EINVAL, "%s", strerror(errno));
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (fnmatch("*" OTF2_ANCHOR_SUFFIX, entry->d_name, FNM_PERIOD) == 0 && count++ == 0)
            buffer_printf(&anchor, "%s/%s", path, entry->d_name);
    closedir(directory);

    if (count == 0)
        return error_set(error, -EINVAL,
                         "is a directory with no OTF2 anchor file (*" OTF2_ANCHOR_SUFFIX
                         "), which is written only when a traced program ends");
    if (count > 1)
        return error_set(error, -EINVAL, "holds several OTF2 archives; name an anchor file");
    *ret = xstrdup(buffer_string(&anchor));
    return 1;
}

int trace_file_find_anchor(const char *path, char **ret, struct error *error) {
    uint8_t head[OTF2_TELLING_BYTES];
    struct stat status;

    if (strcmp(path, "-") == 0 || stat(path, &status) < 0)
        return 0;
    if (S_ISDIR(status.st_mode))
        return find_in_directory(path, ret, error);

    /* Opening a FIFO would take its writer's turn. */
    CLEANUP(filep) FILE *file = S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file || fread(head, sizeof head, 1, file) != 1 || !otf2_is_anchor(head))
        return 0;
    *ret = xstrdup(path);
    return 1;
}

int trace_file_open(struct trace_file *file, const char *path, struct error *error) {
    int r = trace_file_find_anchor(path, &file->anchor, error);
    if (r != 0)
        return r < 0 ? r : 0;

    int fd = command_open(path, error);
    if (fd < 0)
        return fd;

    file->rank = trace_file_rank(path);
    r = trace_file_seekable(fd, "", 0, &file->stream, error);
    close(fd);
    return r;
}

void trace_file_done(struct trace_file *file) {
    filep(&file->stream);
    free(file->anchor);
}

int trace_file_slog1_run(FILE *file, json_t *record, struct error *error) {
    CLEANUP(slog1_done) struct slog1 slog;
    CLEANUP(job_done) struct job job = {0};
    CLEANUP(run_done) struct run run = {0};
    char id[HASH_HEX_SIZE];
    struct hash hash;
    int r;

    if ((r = slog1_open(&slog, file, error)) < 0 ||
        (r = slog1_play(&slog, job_sink(&job), &hash, error)) < 0 ||
        (r = job_finish_part(&job, job.parts[0], error)) < 0 ||
        (r = job_make_run(&job, &run, error)) < 0)
        return r;

    hash_to_hex(hash, id);
    run.id = id;
    run_fill_json(record, &run);
    return 0;
}
