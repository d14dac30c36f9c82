#include "client/support/slurm/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define READ_BYTES 65536

/* Its complaints go to our standard error. */
static int run_into(const char *const *words, int output, struct error *error) {
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    int failure = posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);

    if (failure || waitpid(child, &status, 0) < 0)
        return error_set(error, -EIO, "cannot run %s: %s", words[0],
                         strerror(failure ? failure : errno));
    if (WIFSIGNALED(status))
        return error_set(error, -EIO, "%s was killed: %s", words[0], strsignal(WTERMSIG(status)));
    if (status != 0)
        return error_set(error, -EIO, "%s failed with status %d", words[0], WEXITSTATUS(status));
    return 0;
}

int tool_output(const char *const *words, struct error *error) {
    int output = memfd_create(words[0], MFD_CLOEXEC);
    if (output < 0)
        return error_set(error, -EIO, "cannot keep what %s prints: %s", words[0], strerror(errno));

    int r = run_into(words, output, error);
    if (r < 0) {
        close(output);
        return r;
    }
    lseek(output, 0, SEEK_SET);
    return output;
}

int tool_text(const char *const *words, struct buffer *text, struct error *error) {
    int fd = tool_output(words, error);
    if (fd < 0)
        return fd;

    ssize_t length;
    while ((length = read(fd, buffer_reserve(text, READ_BYTES), READ_BYTES)) > 0)
        text->length += (size_t)length;
    if (length < 0)
        error_format(error, "cannot read what %s printed: %s", words[0], strerror(errno));
    close(fd);
    return length < 0 ? -EIO : 0;
}
