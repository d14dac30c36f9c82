/* Which tasks get advice, and what their workflow calls them. */
#pragma once

#include "common/wire/json.h"

struct task_choice {
    const char *user;       /* NULL for the caller */
    const json_t *patterns; /* an array of shell patterns, or NULL for all */
    const char *prefix;     /* of the names to take, which lose it; may be empty */
    bool is_for_workflow;
};

/* Takes items with a `task`, and returns an object of the chosen ones by the name to write. Sets
 * `ret_of_others` to the number left out for being other users'. */
json_t *choose_tasks(const json_t *tasks, struct task_choice choice, size_t *ret_of_others);
