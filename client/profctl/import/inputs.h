/* The files that a command's operands stand for, oldest first as far as their names tell. */
#pragma once

#include "client/profctl/cli/command.h"

/* All zeros is none. */
struct inputs {
    char **paths;
    size_t count, capacity;
};

void inputs_done(struct inputs *inputs);

/* A directory stands for all the files below it that are not hidden. An operand that cannot be read
 * is kept, so that it is reported in its turn. */
void inputs_gather(struct inputs *inputs, const struct invocation *invocation);

/* As command_each_file(). */
int inputs_each(const struct inputs *inputs, struct invocation *invocation, file_taker *take,
                void *context);
