/* Names, each with the stamp before which its events no longer count. An index of all zeros has
 * none. */
#pragma once

#include "common/base/index.h"
#include "daemon/state/logical-time.h"

void cutoffs_done(struct index *cutoffs);

/* 0 if the name has none. */
int64_t cutoff_of(const struct index *cutoffs, const char *name);
void cutoff_raise(struct index *cutoffs, const char *name, int64_t stamp);

void serialize_cutoffs(struct serializer *serializer, struct index *cutoffs);

/* Stands for an erased user where the name must not: all of `name` up to any slash. */
void user_digest(const char *name, char digest[static HASH_HEX_SIZE]);

/* These look in cutoffs by digest: for a name up to any slash, for a user, and for a task's owner.
 * The last two take NULL. */
int64_t cutoff_of_name(const struct index *erased, const char *name);
int64_t cutoff_of_user(const struct index *erased, const char *user);
int64_t cutoff_of_owner(const struct index *erased, const char *task);
