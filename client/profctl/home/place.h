/* Whether a command that names no socket is for the site's daemon or for a home history, and where
 * that is. profctl-home(1) has the rules. */
#pragma once

#include "common/base/error.h"

/* Of this user, for one history and this host. All zeros stands for a daemon that others run. */
struct home {
    char *root; /* holds the history and the spool, and is shared between hosts */
    char *history;
    bool is_chosen; /* by $PROFD_HOME */

    /* On this host alone. NULL until home_prepare() has succeeded. */
    char *cache, *socket;
};

/* Fills it in if a home history is to be used. Creates nothing. */
void home_choose(struct home *home);
/* The default one, whether or not it is to be used. Stays zeroed if the user has no home. */
void home_locate_default(struct home *home);
void home_done(struct home *home);

bool home_exists(const struct home *home);

/* Makes the directories that are missing. */
int home_prepare(struct home *home, struct error *error);

/* Tells the user's other hosts, which may show no sign of it, that the site has a daemon. */
void home_note_site(const struct home *home);
/* Adds to the error of an unreachable daemon, if only that note keeps a home history from use. */
void home_explain_note(const struct home *home, struct error *error);

/* Free it. */
char *path_join(const char *directory, const char *name);
