/* The command that is measured: starting it, passing signals on, and ending as it did.
 *
 * It shares this process's group, descriptors and terminal, so job control needs no help. */
#pragma once

#include <signal.h>

#include "client/profctl/run/signal-probe.h"
#include "common/base/error.h"

struct child {
    pid_t pid;
    int signal_fd; /* readable when child_attend() has something to do */
    struct signal_probe probe;

    bool has_ended;
    int status;        /* as from wait() */
    sigset_t received; /* what this process was sent meanwhile */

    /* Of the processes that were reaped here, with all that they had reaped. */
    double reaped_cpu_s, largest_process_bytes;
};

/* Blocks signals for good, so call it before any thread starts. The last of `words` must be the
 * last of this process's own arguments. A command that cannot be run gives the errno of exec. */
int child_start(struct child *child, const char *const *words, struct error *error);

/* Passes on the signals that have come, and reaps what has ended. */
void child_attend(struct child *child);

/* Exits with the command's status, or dies of its signal. */
_Noreturn void child_exit_alike(const struct child *child);
