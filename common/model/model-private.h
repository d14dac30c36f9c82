/* What the model's own files share. */
#pragma once

#include "common/model/model.h"

struct task *model_task_named(const struct model *model, const char *name);
struct task *model_ensure_task(struct model *model, const char *name);
/* Due after any change to a task. */
void model_note_change(struct model *model, struct task *task);
void model_remove_task(struct model *model, struct task *task);
void model_free_tasks(struct model *model);

/* `name` may be NULL. */
struct user *model_user_named(const struct model *model, const char *name);
struct user *model_ensure_user(struct model *model, const char *name);
struct user *model_ensure_owner(struct model *model, const struct task *task);

void model_count_runs(struct model *model, struct task *task, int64_t change);

/* The run must exist, and its id is the caller's to forget or remove. Returns false if it had left
 * the task's rings: a user's may still hold it, until model_prune_users(). */
bool model_drop_run(struct model *model, struct task *task, uint64_t key);

/* Takes the task's runs whose ids are gone or forgotten out of every user's ring. */
void model_prune_users(struct model *model, const struct task *task);
