/* Names, each with the stamp before which its events no longer count. An index of all zeros has
 * none. */
#pragma once

#include "common/base/index.h"
#include "daemon/state/logical-time.h"

void cutoffs_done(struct index *cutoffs);

/* 0 if the name has none. */
int64_t cutoff_of(const struct index *cutoffs, const char *name);
void cutoff_raise(struct index *cutoffs, const char *name, int64_t stamp);
void cutoff_remove(struct index *cutoffs, const char *name);

void serialize_cutoffs(struct serializer *serializer, struct index *cutoffs);

/* Stands for an erased user where the name must not: all of `name` up to any slash. */
void user_digest(const char *name, char digest[static HASH_HEX_SIZE]);

/* Whether it is a task of the user with that digest. */
bool task_has_owner_digest(const char *task, const char *digest);
bool user_has_digest(const char *user, const char *digest);
