/* Stays with the command until it ends: samples its processes, and takes its signals and messages.
 */
#pragma once

#include "client/profctl/run/account.h"
#include "client/profctl/run/child.h"
#include "client/profctl/run/open-phases.h"
#include "client/profctl/run/ranks.h"
#include "client/profctl/run/reporter.h"

struct watch {
    json_t *description; /* the run without measurements; borrowed */
    struct child child;
    struct tree tree;
    struct account account;
    struct open_phases open_phases;
    struct intmap namers; /* the processes that have named phases and are not MPI ranks */
    struct ranks ranks;
    int message_fd;
    bool has_script_phases, has_news, has_said_untraced, has_said_too_many;
    double started_s; /* by system_uptime_s() */
    double memory_kills_before;
    double sample_at_s; /* when the next is due, since the start */
    double credit_s;    /* the CPU time that samples may take */
};

/* Fails only if the command cannot be run. watch_done() is due whatever the result. */
int watch_start(struct watch *watch, json_t *description, const char *const *words,
                struct error *error);
void watch_done(struct watch *watch);

/* Starts the reporter, and returns the finished run. */
json_t *watch_until_end(struct watch *watch, struct reporter *reporter);
