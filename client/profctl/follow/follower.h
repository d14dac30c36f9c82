/* Keeps the daemon up to date with the traces and the runs in a spool.
 *
 * It stores nothing. After a restart on either side every unrecorded file is sent again from its
 * start, and the job's id keeps it from becoming a second run. */
#pragma once

#include "client/profctl/follow/spool.h"

struct follower {
    struct spool spool;
    const char *socket;
    double timeout_s;
    double give_up_s; /* how long a job's files may all stay as they are */
    bool deletes;

    /* Carries only spooled runs. It closes when the daemon ends, and with that all it was sent is
     * lost. */
    struct channel lifeline;
    double paused_until_s;
    bool has_complained, has_explained_old_files;
};

void follower_done(struct follower *follower);

/* Sends a share of what each file has gained. Returns whether more is waiting. */
bool follower_step(struct follower *follower);
