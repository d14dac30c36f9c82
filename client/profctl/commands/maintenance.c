/* profctl reload, rebuild and user erase. */
#include "client/profctl/commands/commands.h"
#include "client/support/human/format.h"
#include "client/support/output.h"

static void show_reloaded(UNUSED const json_t *result) {
    say("Reloaded the settings.");
}

static int reload(struct invocation *invocation) {
    return command_ask(invocation, "reload", NULL, show_reloaded);
}

const struct command command_reload = {"reload",
                                       "",
                                       "Have the daemon read its settings again",
                                       "If the new settings are bad, the old ones stay.\n",
                                       .run = reload,
                                       .checks_daemon = true};

static void show_rebuilt(const json_t *result) {
    say("Learned %s afresh from %s.", format_count(json_figure(result, "runs"), "run").text,
        format_count(json_figure(result, "events"), "event").text);
}

static int rebuild(struct invocation *invocation) {
    return command_ask(invocation, "rebuild", NULL, show_rebuilt);
}

const struct command command_rebuild = {"rebuild",
                                        "",
                                        "Derive the model afresh from the log",
                                        "Questions are answered meanwhile, and writes wait.\n",
                                        .run = rebuild,
                                        .takes_long = true};

static void show_erased(const json_t *result) {
    say("Erased %s, which changed %s.", json_word(result, "user"),
        format_count(json_figure(result, "events"), "event").text);
}

static int erase(struct invocation *invocation) {
    int r = command_name_operand(invocation, 0, "user");
    if (r < 0)
        return r;
    return command_ask(invocation, "user.erase", invocation->options, show_erased);
}

const struct command command_user_erase = {
    "user erase",
    "USER",
    "Remove a user's tasks and name from the store",
    "The tasks USER/... are deleted for good. The user's runs of other tasks stay, without the\n"
    "name. Earlier backups and exports still hold all of it.\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = erase,
    .takes_long = true,
};
