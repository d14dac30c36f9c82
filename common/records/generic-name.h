/* Names that schedulers and portals give to any job, such as "wrap" or "bash". Two jobs with such a
 * name need have nothing in common. docs/design/limits.md lists them. */
#pragma once

#include <stdbool.h>

bool task_name_is_generic(const char *task);
