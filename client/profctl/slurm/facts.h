/* What Slurm's controller and database, and the submit hook, say of themselves. */
#pragma once

#include "common/wire/json.h"

/* Each JSON value is an object of strings, or holds such objects. */
struct facts {
    json_t *config;     /* as `scontrol show config` has it */
    json_t *database;   /* as `sacctmgr show config` has it. Empty if that failed */
    json_t *partitions; /* by name, as scontrol shows them */
    json_t *nodes;      /* the same */
    json_t *hook;       /* hook/profd/submission.lua lists these. Empty if it did not answer */
    char *trial_ending; /* the last other line from the job that asked the hook */
    char *federation;   /* its name, or NULL */
};

/* facts_done() is due whatever the result. The first gives only what scontrol shows. */
int facts_gather_cluster(struct facts *facts, struct error *error);
int facts_gather(struct facts *facts, struct error *error);
void facts_done(struct facts *facts);

/* Whether a setting of Slurm's has the word in it, in either case. */
bool facts_config_has(const struct facts *facts, const char *key, const char *word);

/* Whether Slurm is that release or a later one. */
bool facts_release_is_from(const struct facts *facts, int year, int month, int patch);
