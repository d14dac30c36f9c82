/* The listening socket: the one that systemd passed, or else our own. */
#pragma once

#include "common/base/error.h"

struct listener {
    int fd;           /* non-blocking; -1 if there is none */
    const char *path; /* borrowed; NULL unless the file is ours to remove */
};

/* Replaces a socket that a dead daemon left, but no other file. listener_done() is due whatever the
 * result. */
int listener_open(struct listener *listener, const char *path, struct error *error);
void listener_done(struct listener *listener);
