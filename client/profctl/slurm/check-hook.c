/* Whether the submit hook runs, reaches this daemon, and agrees with sync. */
#include <stdlib.h>

#include "client/profctl/slurm/check.h"

/* Submissions are served one at a time, so each waits for the timeouts of those before it. */
#define LONGEST_SAFE_TIMEOUT_MS 20
#define SHORTEST_SAFE_PAUSE_S 1

static void check_link(struct check *check) {
    const json_t *hook = check->facts.hook;

    if (json_member(hook, "unreachable"))
        check_find(check, VERDICT_MISSING, "as Slurm's user it %s", json_word(hook, "unreachable"));
    else if (json_member(hook, "refused"))
        check_find(check, VERDICT_MISSING,
                   "profd does not tell it of users' tasks (%s); name Slurm's user under "
                   "schedulers in profd.conf",
                   json_word(hook, "refused"));
    else if (check->status &&
             strcmp(json_word(hook, "store"), json_word(check->status, "store_origin")) != 0)
        check_find(check, VERDICT_MISSING,
                   "it asks another profd than this one; check on the active controller, and "
                   "compare 'socket' in its settings");
    else
        check_find(check, VERDICT_OK, "slurmctld runs it, and it reaches profd");
}

static void check_settings(struct check *check) {
    const json_t *hook = check->facts.hook;

    if (check->pattern && strcmp(check->pattern, json_word(hook, "template")) != 0)
        check_find(check, VERDICT_MISSING,
                   "it names tasks %s, but sync names them %s; give both the same file",
                   json_word(hook, "template"), check->pattern);
    if (strtod(json_word(hook, "timeout_ms"), NULL) > LONGEST_SAFE_TIMEOUT_MS)
        check_find(check, VERDICT_UNSAFE,
                   "a hung profd would hold up the controller for %s ms; set timeout_ms to %d",
                   json_word(hook, "timeout_ms"), LONGEST_SAFE_TIMEOUT_MS);
    if (strtod(json_word(hook, "pause_s"), NULL) < SHORTEST_SAFE_PAUSE_S)
        check_find(check, VERDICT_UNSAFE, "a hung profd would hold up every job; raise pause_s");
}

/* These plugins choose the partitions of a job that names none. */
static void check_order(struct check *check) {
    const char *later = strstr(json_word(check->facts.config, "JobSubmitPlugins"), "lua");

    if (later && strstr(later, "partition"))
        check_find(check, VERDICT_NOTE,
                   "it predicts for the default partition before another plugin chooses one; put "
                   "lua last in JobSubmitPlugins");
}

void check_hook(struct check *check) {
    const struct facts *facts = &check->facts;

    check->subject = "hook";
    if (!facts_config_has(facts, "JobSubmitPlugins", "lua"))
        check_find(check, VERDICT_MISSING, "add lua to JobSubmitPlugins, and restart slurmctld");
    else if (json_object_size(facts->hook) == 0)
        check_find(check, VERDICT_MISSING,
                   "job_submit.lua did not call it for a trial job, which ended in \"%s\"",
                   facts->trial_ending);
    else if (json_member(facts->hook, "problem"))
        check_find(check, VERDICT_MISSING, "%s", json_word(facts->hook, "problem"));
    else {
        check_link(check);
        check_settings(check);
        check_order(check);
    }
}
