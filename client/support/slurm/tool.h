/* Running Slurm's own commands. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

/* Runs a program from $PATH to its end, so that output which broke off is never read. Returns a
 * descriptor of what it printed, to be closed. `words` ends with NULL. */
int tool_output(const char *const *words, struct error *error);

/* The same, but what it printed goes into the buffer. */
int tool_text(const char *const *words, struct buffer *text, struct error *error);
