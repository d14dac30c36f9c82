/* What may come next on profctl's command line, for a shell to offer. */
#pragma once

#include "client/profctl/cli/command.h"

/* `words` are the arguments so far, and last the one being typed. Prints "files", "programs" or
 * "words", and after "words" a candidate on each line, which the shell has to filter and quote. */
void completion_print(const struct command *const *commands, char **words);
