/* What is known of a run before its command starts. */
#pragma once

#include "client/profctl/cli/command.h"

/* Turns the options into a run without measurements, from the input files, Slurm and this machine.
 * Only a mistake in the options is an error. */
int description_complete(struct invocation *invocation, const char *socket);

/* The parameters of a `query` about that run. */
json_t *description_to_question(json_t *record);
