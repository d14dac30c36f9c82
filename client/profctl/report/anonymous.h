/* A report without its names. */
#pragma once

#include "common/wire/json.h"

/* Gives every task, user, account and partition a number in place of its name, such as "user 3",
 * and removes the ids of jobs. The numbers follow the rows, and so tell nothing of the names. */
void report_anonymise(json_t *report);
