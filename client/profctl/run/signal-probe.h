/* An idle process beside the command, which tells whether a signal was sent to all of them.
 *
 * Terminals signal a process group and Slurm signals every process, so the command has had those
 * signals already, and many programs take a second SIGINT or SIGTERM as an order to abort. Nothing
 * in a signal says who else was sent it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid; /* 0 if there is none */
    int fd;
};

/* The signals must be blocked. `arguments_end` is the end of this process's last argument. */
void witness_start(struct witness *witness, const char *arguments_end);
void witness_stop(struct witness *witness);

/* Whether it was sent that signal too, since it was last asked. A no takes some milliseconds. */
bool witness_saw(const struct witness *witness, int signal_number);
