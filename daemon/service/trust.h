/* Which tasks a caller may name. docs/design/trust.md gives the rules. */
#pragma once

#include "common/model/model.h"
#include "common/wire/json.h"
#include "daemon/system/caller.h"
#include "daemon/system/config.h"

/* Takes `as_user` out of the parameters, and makes that user the caller. The name is borrowed from
 * `original`, of which `params` is a copy. */
int trust_delegate(const struct config *config, struct caller *caller, const json_t *original,
                   json_t *params, struct error *error);

/* These put an ordinary user's own task in place of the one that the parameters name: always for a
 * write, and for a question if there is one. They refuse what is not the user's to write or see. */
int trust_confine_write(const struct caller *caller, json_t *params, struct error *error);
int trust_confine_question(const struct config *config, const struct caller *caller,
                           const struct model *model, json_t *params, struct error *error);

#define OWN_TASK_SIZE (LIMIT_NAME_BYTES + 1)

/* The same for a question that is decoded already. `*task` may come to point to `own`. */
int trust_confine_asked(const struct config *config, const struct caller *caller,
                        const struct model *model, const char **task, const char *user,
                        char own[static OWN_TASK_SIZE], struct error *error);

/* Whether nothing is hidden from the caller. */
bool trust_sees_all(const struct config *config, const struct caller *caller);

bool trust_may_see(const struct config *config, const struct caller *caller, const char *task);

/* For a running job, which also shows who runs it. `params` has its `task` and perhaps a `user`. */
bool trust_may_see_job(const struct config *config, const struct caller *caller,
                       const json_t *params);

/* The same for a run that has ended, among those behind an answer about `asked`, which may be NULL.
 */
bool trust_may_see_run(const struct config *config, const struct caller *caller,
                       const struct task *asked, const struct sample *sample);
