/* The rows of a report, made from the items of `task.slack`. Each function returns a new value. */
#pragma once

#include "common/wire/json.h"

/* Gives each task its `user`, if it has only one. With `user`, keeps only that user's runs. Tasks
 * that leave most unused come first, by the member `order`. */
json_t *report_tasks(const json_t *tasks, const char *user, const char *order);

/* The sums of each user, in the same order, with the user's `first_task`. */
json_t *report_users(const json_t *tasks, const char *order);

json_t *report_total(const json_t *tasks);
