/* profctl phase: start a new phase of the script that `profctl run` measures. */
#include "client/profctl/commands/commands.h"
#include "client/profctl/run/messages.h"
#include "client/support/output.h"
#include "common/base/limits.h"

static int run(struct invocation *invocation) {
    const char *name = invocation->operands[0];

    if (!phase_name_is_sound(name))
        return error_set(&invocation->error, COMMAND_MISUSED,
                         "a phase's name must be 1 to %d bytes of UTF-8", LIMIT_NAME_BYTES);

    /* Not a failure, which would end a script under `set -e`. */
    if (messages_ask_for_phase(name, invocation->timeout_s, &invocation->error) < 0)
        complain("phase %s is not recorded: %s", name, invocation->error.message);
    return 0;
}

const struct command command_phase = {
    "phase",
    "NAME",
    "Start a phase of the script that 'run' measures",
    "It lasts until the next one. A name that comes again adds to its phase.\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
