/* The options with which sbatch asks for a class, a width and a clock that profd has chosen. */
#pragma once

#include "client/profctl/cli/command.h"

/* Gives the choice, which is an item of the answer of `rank` or `scale`, the member `sbatch`. It
 * asks the daemon which partition leads to the choice's class. */
int sbatch_put_options(struct invocation *invocation, json_t *choice);

/* Prints those options, and what to allow for where there is no safe limit. */
void sbatch_show(const json_t *choice);
