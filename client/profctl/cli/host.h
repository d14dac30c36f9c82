/* What this machine is called as a node. */
#pragma once

#include "client/profctl/cli/command.h"

/* Sets the option of that name to the first operand, else to $SLURMD_NODENAME, else to the host's
 * name up to its first dot. */
int host_name_node(struct invocation *invocation, const char *option);
