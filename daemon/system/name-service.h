/* The name service. It can take any time, so the loop must never ask it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The user's name, or the uid in digits if it has none that can begin a task's. To be freed. */
char *account_name(uid_t uid);

/* From a name or a number. */
bool account_find_uid(const char *name, uid_t *ret);
