/* An idle process beside the command, which tells whether a signal was sent to all of them.
 *
 * Terminals signal a process group and Slurm signals every process, so the command has had those
 * signals already, and many programs take a second SIGINT or SIGTERM as an order to abort. Nothing
 * in a signal says who else was sent it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct signal_probe {
    pid_t pid; /* 0 if there is none */
    int fd;
};

/* The signals must be blocked. `arguments_end` is the end of this process's last argument. */
void signal_probe_start(struct signal_probe *probe, const char *arguments_end);
void signal_probe_stop(struct signal_probe *probe);

/* Whether it was sent that signal too, since it was last asked. A no takes some milliseconds. */
bool signal_probe_saw(const struct signal_probe *probe, int signal_number);
