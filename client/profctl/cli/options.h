/* From profctl's arguments to an invocation.
 *
 * A command's options are its records' fields, with dashes: --duration-s, or --duration for short.
 * Names must be given whole, since an abbreviation would break when a later release adds a field.
 */
#pragma once

#include "client/profctl/cli/command.h"

/* `commands` ends with NULL. invocation_done() is due whatever the result. */
int invocation_parse(struct invocation *invocation, const struct command *const *commands,
                     char **arguments);
void invocation_done(struct invocation *invocation);

/* The field that an option's name, without its dashes, stands for. `tables` ends with NULL, or
 * after MAX_OPTION_TABLES. */
const struct field *option_find(const struct field *const *tables, const char *name);

/* The reverse: a field's usual name as an option. The caller frees it. */
char *option_name(const struct field *const *tables, const struct field *field);
