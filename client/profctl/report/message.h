/* A letter to one user about the jobs that waste most. */
#pragma once

#include "common/wire/json.h"

/* From a report by task of that user's jobs, of which it names at most `most_tasks`. The text has
 * no controls but its newlines. Free it. */
char *message_write(const json_t *report, double most_tasks);
