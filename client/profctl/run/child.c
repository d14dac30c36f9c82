#include "client/profctl/run/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define KILLED_STATUS_BASE 128

/* Not those that stop a process: a shell must see this one stop with its command. */
static sigset_t signals_to_pass_on(void) {
    static const int kept[] = {SIGTSTP, SIGTTIN, SIGTTOU};
    sigset_t signals;

    sigfillset(&signals);
    for (size_t i = 0; i < ELEMENTS(kept); i++)
        sigdelset(&signals, kept[i]);
    return signals;
}

/* posix_spawn() can neither ignore SIGCHLD again nor run a script that lacks its #! line. */
static int spawn(const char *const *words, const sigset_t *mask, sighandler_t on_child,
                 pid_t *ret) {
    int failure = 0, ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;

    pid_t pid = fork();
    if (pid == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(words[0], (char *const *)words);
        failure = errno;
        _exit(write(ends[1], &failure, sizeof failure) < 0);
    }

    if (pid < 0)
        failure = errno;
    close(ends[1]);
    if (read(ends[0], &failure, sizeof failure) > 0)
        waitpid(pid, NULL, 0);
    close(ends[0]);
    *ret = pid;
    return -failure;
}

int child_start(struct child *child, const char *const *words, struct error *error) {
    sigset_t signals = signals_to_pass_on(), inherited;
    const char *const *last = words;

    while (last[1])
        last++;
    *child = (struct child){0};
    sigemptyset(&child->received);
    sigprocmask(SIG_BLOCK, &signals, &inherited);
    /* Orphans stay in the tree, and their CPU time is not lost to init. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    child->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    int r = child->signal_fd < 0 ? -errno
                                 : spawn(words, &inherited, signal(SIGCHLD, SIG_DFL), &child->pid);
    if (r < 0)
        return error_set(error, r, "cannot run %.200s: %s", words[0], strerror(-r));

    /* Only now, or it would vouch for signals that came before there was a command. */
    signal_probe_start(&child->probe, strchr(*last, '\0'));
    return 0;
}

static double seconds(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void reap(struct child *child) {
    struct rusage usage;
    int status;

    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
        if (pid == child->probe.pid) {
            child->probe.pid = 0;
            continue;
        }

        child->reaped_cpu_s += seconds(usage.ru_utime) + seconds(usage.ru_stime);
        child->largest_process_bytes =
            fmax(child->largest_process_bytes, 1024 * (double)usage.ru_maxrss);
        if (pid == child->pid) {
            child->has_ended = true;
            child->status = status;
        }
    }
}

void child_attend(struct child *child) {
    struct signalfd_siginfo info;

    while (read(child->signal_fd, &info, sizeof info) == sizeof info) {
        int number = (int)info.ssi_signo;

        /* This process's own writes can raise SIGPIPE and SIGXFSZ. */
        if (number == SIGCHLD || (pid_t)info.ssi_pid == getpid())
            continue;

        sigaddset(&child->received, number);
        if (!signal_probe_saw(&child->probe, number) || getpgid(child->pid) != getpgrp())
            kill(child->pid, number);
    }

    reap(child);
    if (child->has_ended)
        signal_probe_stop(&child->probe);
}

void child_exit_alike(const struct child *child) {
    if (WIFEXITED(child->status))
        exit(WEXITSTATUS(child->status));

    int number = WTERMSIG(child->status);
    sigset_t only;

    /* A core of this process would overwrite the command's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    exit(KILLED_STATUS_BASE + number);
}
