/* profctl slurm check: what is missing or unsafe in a site's set-up? */
#include <stdlib.h>

#include "client/profctl/cli/table.h"
#include "client/profctl/commands/commands.h"
#include "client/profctl/slurm/check.h"
#include "client/support/output.h"
#include "common/base/alloc.h"

static void check_done(struct check *check) {
    facts_done(&check->facts);
    free(check->pattern);
    json_decref(check->status);
    json_decref(check->findings);
}

static void show(const struct check *check, bool as_json) {
    static const struct column columns[] = {
        {NULL, "verdict", UNIT_TEXT},
        {NULL, "subject", UNIT_TEXT},
        {NULL, "message", UNIT_TEXT},
    };
    json_auto_t *result =
        must(json_pack("{sbsO}", "passed", !check->failed, "findings", check->findings));

    if (as_json)
        say_json(result);
    else
        table_print_objects(columns, ELEMENTS(columns), check->findings);
}

static int run(struct invocation *invocation) {
    CLEANUP(check_done) struct check check = {.subject = "slurm", .findings = must(json_array())};
    struct error error;
    bool has_slurm = facts_gather(&check.facts, &error) == 0;

    if (has_slurm)
        check_find(&check, VERDICT_OK, "release %s answers",
                   json_word(check.facts.config, "SLURM_VERSION"));
    else
        check_find(&check, VERDICT_MISSING, "%s; check on the controller, while it runs",
                   error.message);

    check_daemon(&check, invocation);
    if (has_slurm) {
        check_accounting(&check);
        check_memory(&check);
        check_allocation(&check);
        check_names(&check);
        check_hook(&check);
        check_acting(&check);
    }
    show(&check, invocation->json);
    return check.failed ? COMMAND_HAS_COMPLAINED : 0;
}

const struct command command_slurm_check = {
    "slurm check",
    "",
    "Say what is missing or unsafe in the Slurm set-up",
    "Run it on the controller. It asks scontrol, sacctmgr, and the submit hook with a trial job\n"
    "that is not queued, so it changes nothing. Exits 1 if anything is missing or unsafe.\n",
    .run = run,
    .checks_daemon = true,
};
