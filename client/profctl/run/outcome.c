#include "client/profctl/run/outcome.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "client/support/sysfs.h"

#define STATUS_OF_TIMEOUT_COMMAND 124
#define STATUS_OF_KILLED_BASE 128
/* A limit is counted from a little before the command starts. */
#define TIME_SLACK_SHARE 0.1
#define MOST_TIME_SLACK_S 60
/* Sampling misses the last of the growth. */
#define MEMORY_NEAR_LIMIT 0.9

/* A shell reports its child's signal in its own status. */
static int fatal_signal(int status) {
    if (WIFSIGNALED(status))
        return WTERMSIG(status);
    return WEXITSTATUS(status) > STATUS_OF_KILLED_BASE ? WEXITSTATUS(status) - STATUS_OF_KILLED_BASE
                                                       : 0;
}

/* A program may save its work on SIGTERM and exit with 0, but it has not finished. */
static bool was_told_to_stop(const struct ending *ending) {
    int fatal = fatal_signal(ending->status);

    return sigismember(&ending->received, SIGTERM) || fatal == SIGTERM || fatal == SIGINT ||
           fatal == SIGHUP || (ending->status != 0 && sigismember(&ending->received, SIGINT));
}

const char *outcome_of(const struct ending *ending) {
    int fatal = fatal_signal(ending->status);
    bool is_out_of_time =
        ending->time_left_s <= fmin(MOST_TIME_SLACK_S, TIME_SLACK_SHARE * ending->requested_s);

    if (ending->memory_kills > 0 && (ending->status != 0 || ending->owns_cgroup))
        return "oom";
    if (fatal == SIGXCPU ||
        (WIFEXITED(ending->status) && WEXITSTATUS(ending->status) == STATUS_OF_TIMEOUT_COMMAND))
        return "timeout";
    if (is_out_of_time && (was_told_to_stop(ending) || fatal == SIGKILL || fatal == SIGALRM))
        return "timeout";
    /* Slurm without cgroups polls the memory, and kills the job itself. */
    if (fatal == SIGKILL &&
        ending->peak_memory_bytes >= MEMORY_NEAR_LIMIT * ending->requested_bytes)
        return "oom";
    if (was_told_to_stop(ending))
        return "cancelled";
    return ending->status == 0 ? "ok" : "failed";
}

static double read_kills(const char *directory, const char *name) {
    static const char key[] = "\noom_kill ";
    CLEANUP(buffer_done) struct buffer content = {0};
    struct error ignored;

    if (sysfs_read(directory, name, &content, &ignored) < 0)
        return UNKNOWN;

    const char *line = strstr(buffer_string(&content), key);
    return line ? strtod(line + strlen(key), NULL) : UNKNOWN;
}

/* In version 2 a cgroup without the memory controller is accounted to its nearest ancestor with. */
static double read_nearest_kills(const char *root, char *cgroup) {
    for (char *end = strchr(cgroup, '\0'); end; end = strrchr(cgroup, '/')) {
        CLEANUP(buffer_done) struct buffer directory = {0};

        *end = '\0';
        buffer_printf(&directory, "%s/sys/fs/cgroup%s", root, cgroup);
        double kills = read_kills(buffer_string(&directory), "memory.events");
        if (known(kills))
            return kills;
    }
    return UNKNOWN;
}

double outcome_count_memory_kills(const char *root) {
    CLEANUP(buffer_done) struct buffer cgroups = {0}, directory = {0};
    struct error ignored;
    double kills = UNKNOWN;

    if (sysfs_read(root, "proc/self/cgroup", &cgroups, &ignored) < 0)
        return UNKNOWN;

    for (char *rest = buffer_string(&cgroups), *line;
         !known(kills) && (line = strsep(&rest, "\n"));) {
        const char *version_1 = strstr(line, ":memory:");

        if (version_1) {
            buffer_printf(&directory, "%s/sys/fs/cgroup/memory%s", root,
                          version_1 + strlen(":memory:"));
            kills = read_kills(buffer_string(&directory), "memory.oom_control");
        } else if (strncmp(line, "0::", strlen("0::")) == 0)
            kills = read_nearest_kills(root, line + strlen("0::"));
    }
    return kills;
}
