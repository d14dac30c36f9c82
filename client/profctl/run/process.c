#include "client/profctl/run/process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/support/sysfs.h"

#define PATH_SIZE 32

/* Columns of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_PARENT = 4,
    STAT_USER_TICKS = 14,
    STAT_SYSTEM_TICKS,
    STAT_CHILDREN_USER_TICKS,
    STAT_CHILDREN_SYSTEM_TICKS,
    STAT_THREADS = 20,
    STAT_RESIDENT_PAGES = 24,
};

static bool read_stat(const char *directory, struct process *process) {
    CLEANUP(buffer_done) struct buffer content = {0};
    double columns[STAT_RESIDENT_PAGES + 1];
    struct error ignored;

    if (sysfs_read(directory, "stat", &content, &ignored) < 0)
        return false;

    /* The name between the parentheses may hold anything. */
    char *name = strchr(buffer_string(&content), '('), *rest = strrchr(content.data, ')');
    if (!name || !rest || strlen(rest) < strlen(") R"))
        return false;

    snprintf(process->name, sizeof process->name, "%.*s", (int)(rest - name - 1), name + 1);
    process->is_runnable = rest[2] == 'R';
    rest += strlen(") R");
    for (size_t i = STAT_PARENT; i < ELEMENTS(columns); i++)
        columns[i] = (double)strtoll(rest, &rest, 10);

    process->parent = (pid_t)columns[STAT_PARENT];
    process->threads = columns[STAT_THREADS];
    process->cpu_s = (columns[STAT_USER_TICKS] + columns[STAT_SYSTEM_TICKS] +
                      columns[STAT_CHILDREN_USER_TICKS] + columns[STAT_CHILDREN_SYSTEM_TICKS]) /
                     (double)sysconf(_SC_CLK_TCK);
    process->resident_bytes = columns[STAT_RESIDENT_PAGES] * getpagesize();
    return true;
}

bool process_exists(pid_t pid) {
    return kill(pid, 0) == 0 || errno != ESRCH;
}

bool process_read(pid_t pid, struct process *ret) {
    char directory[PATH_SIZE];

    snprintf(directory, sizeof directory, "/proc/%d", pid);
    *ret = (struct process){.pid = pid};
    return read_stat(directory, ret);
}

double process_runnable_threads(const struct process *process) {
    char directory[PATH_SIZE];
    double runnable = 0;

    if (process->threads <= 1)
        return process->is_runnable;

    snprintf(directory, sizeof directory, "/proc/%d/task/", process->pid);
    CLEANUP(globfree) glob_t threads = sysfs_find(directory, "[0-9]*");
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        struct process thread;

        runnable += read_stat(threads.gl_pathv[i], &thread) && thread.is_runnable;
    }
    return runnable;
}

double process_shared_bytes(const struct process *process) {
    CLEANUP(buffer_done) struct buffer content = {0};
    char directory[PATH_SIZE];
    struct error ignored;

    snprintf(directory, sizeof directory, "/proc/%d", process->pid);
    /* If it has just ended, its pages are the others' now. */
    int r = sysfs_read(directory, "smaps_rollup", &content, &ignored);
    if (r < 0)
        return r == -ESRCH ? process->resident_bytes : 0;

    const char *own = strstr(buffer_string(&content), "\nPss:");
    return own ? fmax(0, process->resident_bytes - 1024 * strtod(own + strlen("\nPss:"), NULL)) : 0;
}
