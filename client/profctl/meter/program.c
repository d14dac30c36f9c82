/* Whole-node power from a program such as ipmitool, which is run without a shell. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include "client/profctl/meter/printout.h"
#include "client/profctl/meter/sensor.h"
#include "client/profctl/meter/stop.h"
#include "client/support/sysfs.h"
#include "common/base/alloc.h"
#include "common/base/system.h"

/* An allowance for a management controller, whose "instantaneous" figure is some seconds old. */
#define CONTROLLER_LAG_S 5

struct program {
    struct sensor sensor;
    wordexp_t words;
    double timeout_s;
};

struct pipe {
    int ends[2];
};

static void pipe_done(struct pipe *pipe) {
    for (size_t i = 0; i < ELEMENTS(pipe->ends); i++)
        if (pipe->ends[i] >= 0)
            close(pipe->ends[i]);
}

/* It gets a process group, so that a timeout ends what a script has started too. */
static int spawn(char **words, const struct pipe *output, const struct pipe *errors, pid_t *ret) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t no_signals;

    sigemptyset(&no_signals);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &no_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output->ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors->ends[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    int r = -posix_spawnp(ret, words[0], &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return r;
}

static bool ends_in_time(pid_t child, double timeout_s, int *ret_status) {
    double deadline_s = system_uptime_s() + timeout_s;

    do {
        /* Any child: one that was killed earlier is reaped here, as it may be slow to die. */
        for (pid_t ended; (ended = waitpid(-1, ret_status, WNOHANG)) > 0;)
            if (ended == child)
                return true;
    } while (stop_sleep_until(deadline_s));

    kill(-child, SIGKILL);
    return false;
}

/* A pipe holds far more than any report, so it is read only when the program has ended. */
static int run(const struct program *program, struct buffer *text, struct error *error) {
    CLEANUP(pipe_done) struct pipe output = {{-1, -1}}, errors = {{-1, -1}};
    int flags = O_CLOEXEC | O_NONBLOCK, status;
    pid_t child = 0;

    int r = pipe2(output.ends, flags) < 0 || pipe2(errors.ends, flags) < 0
                ? -errno
                : spawn(program->words.we_wordv, &output, &errors, &child);
    if (r < 0)
        return error_set(error, r, "cannot be run: %s", strerror(-r));
    if (!ends_in_time(child, program->timeout_s, &status))
        return error_set(error, -ETIMEDOUT, "did not end within %g s", program->timeout_s);
    if (WIFSIGNALED(status))
        return error_set(error, -EINVAL, "was killed: %s", strsignal(WTERMSIG(status)));

    sysfs_read_descriptor(status == 0 ? output.ends[0] : errors.ends[0], text);
    if (status != 0)
        return error_set(error, -EINVAL, "failed with status %d%s%.200s", WEXITSTATUS(status),
                         text->length > 0 ? ": " : "", buffer_string(text));
    return 0;
}

static int read_watts(struct sensor *sensor, UNUSED double now_s, double *ret_w,
                      struct error *error) {
    CLEANUP(buffer_done) struct buffer text = {0};

    int r = run(CONTAINER_OF(sensor, struct program, sensor), &text, error);
    if (r == 0)
        r = printout_parse(buffer_string(&text), ret_w, error);
    return r < 0 ? error_prefix(error, r, "%s ", sensor->description) : 0;
}

static void release(struct sensor *sensor) {
    struct program *program = CONTAINER_OF(sensor, struct program, sensor);

    wordfree(&program->words);
    free(program);
}

int sensor_open_program(const char *command, double timeout_s, struct sensor **ret,
                        struct error *error) {
    struct program *program = xcalloc(1, sizeof *program);
    CLEANUP(sensor_freep) struct sensor *sensor = &program->sensor;

    *program = (struct program){{"node", NULL, CONTROLLER_LAG_S, read_watts, release},
                                .timeout_s = timeout_s};
    if (wordexp(command, &program->words, WRDE_NOCMD) != 0 || program->words.we_wordc == 0)
        return error_set(error, -EINVAL,
                         "--command takes a program and its arguments; put a pipeline in a script");

    /* Only the program is ever named, since its arguments may hold a password. */
    sensor->description = xstrdup(program->words.we_wordv[0]);
    *ret = TAKE(sensor);
    return 0;
}
