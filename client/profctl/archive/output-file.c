#include "client/profctl/archive/output-file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/alloc.h"

static const char *volatile unfinished;

static void remove_and_die(int number) {
    if (unfinished)
        unlink(unfinished);
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_on_signals(const char *draft) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGTERM};

    unfinished = draft;
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < ELEMENTS(fatal); i++)
        if (signal(fatal[i], remove_and_die) == SIG_IGN)
            signal(fatal[i], SIG_IGN);
}

static int cannot_write(const struct output_file *file, struct error *error) {
    return error_set(error, -EIO, "cannot write %s: %s", file->path ? file->path : "the output",
                     strerror(errno));
}

static FILE *open_draft(struct output_file *file) {
    buffer_printf(&file->draft, "%s.XXXXXX", file->path);

    int fd = mkostemp(buffer_string(&file->draft), O_CLOEXEC);
    if (fd < 0) {
        file->draft.length = 0;
        return NULL;
    }
    remove_on_signals(file->draft.data);
    return must(fdopen(fd, "w"));
}

int output_file_open(struct output_file *file, const char *path, struct error *error) {
    struct stat status;

    if (strcmp(path, "-") == 0) {
        *file = (struct output_file){stdout, .is_stream = true};
        return 0;
    }

    /* Renaming would replace a pipe, a device or a link, instead of writing to it. */
    file->is_stream = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    file->path = file->is_stream ? NULL : realpath(path, NULL);
    if (!file->path)
        file->path = xstrdup(path);
    file->stream = file->is_stream ? fopen(path, "we") : open_draft(file);
    return file->stream ? 0 : cannot_write(file, error);
}

int output_file_write(struct output_file *file, const struct buffer *bytes, struct error *error) {
    return bytes->length == 0 || fwrite(bytes->data, bytes->length, 1, file->stream) == 1
               ? 0
               : cannot_write(file, error);
}

/* A directory that may not be read is no reason to call the file lost. */
static void sync_parent(char *path) {
    int fd = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

int output_file_finish(struct output_file *file, struct error *error) {
    if (fflush(file->stream) != 0)
        return cannot_write(file, error);
    if (file->is_stream)
        return 0;
    if (fsync(fileno(file->stream)) < 0 || rename(file->draft.data, file->path) < 0)
        return cannot_write(file, error);

    unfinished = NULL;
    sync_parent(file->draft.data);
    file->draft.length = 0;
    return 0;
}

void output_file_done(struct output_file *file) {
    if (file->stream && file->path)
        fclose(file->stream);
    if (file->draft.length > 0)
        unlink(file->draft.data);
    unfinished = NULL;
    buffer_done(&file->draft);
    free(file->path);
}
