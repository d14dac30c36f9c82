/* Judges a site's set-up. Each part adds findings, whose messages say what to change. */
#pragma once

#include "client/profctl/cli/command.h"
#include "client/profctl/slurm/facts.h"

enum verdict {
    VERDICT_OK,
    VERDICT_NOTE,
    VERDICT_MISSING, /* this and the next fail the check */
    VERDICT_UNSAFE,
};

struct check {
    struct facts facts;
    char *pattern;  /* sync's template; NULL if that is bad */
    json_t *status; /* the daemon's; NULL if it does not answer */

    const char *subject; /* of the next findings */
    json_t *findings;
    bool failed;
};

void check_find(struct check *check, enum verdict verdict, const char *format, ...) PRINTF(3, 4);

/* In this order, since the hook's part needs `status` from the first and `pattern` from the names.
 */
void check_daemon(struct check *check, struct invocation *invocation);
void check_accounting(struct check *check);
void check_memory(struct check *check);
void check_allocation(struct check *check);
void check_names(struct check *check);
void check_hook(struct check *check);
void check_acting(struct check *check);
