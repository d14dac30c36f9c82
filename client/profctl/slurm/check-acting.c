/* Whether acting on time is safe. The hook can only read slurm.conf, so what it believes is held
 * against what the running controller says. */
#include <stdlib.h>

#include "client/profctl/slurm/check.h"

#define SOFT_LIMIT "time_min_as_soft_limit"

static bool hook_says(const struct check *check, const char *key) {
    return strcmp(json_word(check->facts.hook, key), "true") == 0;
}

static const char *hook_on_partition(const struct check *check, const char *key, const char *name) {
    CLEANUP(buffer_done) struct buffer whole = {0};

    buffer_printf(&whole, "%s.%s", key, name);
    return json_text(check->facts.hook, buffer_string(&whole));
}

static double minutes_in_force(const struct check *check, const char *partition) {
    const char *text = json_word(json_member(check->facts.partitions, partition), "OverTimeLimit");

    if (strcmp(text, "NONE") == 0)
        text = json_word(check->facts.config, "OverTimeLimit");
    return strcmp(text, "UNLIMITED") == 0 ? INFINITY : strtod(text, NULL);
}

/* Returns whether the hook would act on some jobs there. */
static bool check_partition(struct check *check, const char *name, bool acts) {
    const char *believed_text = hook_on_partition(check, "over_time", name);
    const char *caveat = hook_on_partition(check, "caveat", name);
    const char *verb = acts ? "acts" : "could act";

    /* The hook hears only of the partitions that the caller may use. */
    if (!believed_text) {
        check_find(check, VERDICT_NOTE, "partition %s is closed to you, so it was not checked",
                   name);
        return false;
    }

    double believed = strtod(believed_text, NULL), in_force = minutes_in_force(check, name);
    if (believed > in_force)
        check_find(check, acts ? VERDICT_UNSAFE : VERDICT_NOTE,
                   "in partition %s the OverTimeLimit in force is %g min, less than slurm.conf "
                   "has, so acting could kill jobs; make them agree",
                   name, in_force);
    else if (isinf(believed))
        check_find(check, VERDICT_OK, "in partition %s it %s on any request", name, verb);
    else if (believed > 0)
        check_find(check, VERDICT_OK, "in partition %s it %s on requests of up to %g min", name,
                   verb, believed);
    else if (acts)
        check_find(check, VERDICT_NOTE, "in partition %s it refuses to act: %s", name,
                   caveat ? caveat : "slurm.conf gives it no OverTimeLimit");
    return believed > 0;
}

static void check_over_time(struct check *check, bool acts) {
    bool anywhere = false;
    const char *name;
    json_t *partition;

    json_object_foreach (check->facts.partitions, name, partition)
        anywhere |= check_partition(check, name, acts);
    if (acts && !anywhere)
        check_find(check, VERDICT_MISSING,
                   "it is on, but safe nowhere; set SchedulerParameters=" SOFT_LIMIT
                   " (Slurm 23.11 or later) or OverTimeLimit");
}

void check_acting(struct check *check) {
    const struct facts *facts = &check->facts;
    const char *release = json_word(facts->config, "SLURM_VERSION");
    bool is_set = facts_config_has(facts, "SchedulerParameters", SOFT_LIMIT);
    bool is_known = facts_release_is_from(facts, 23, 11, 0);
    bool acts = hook_says(check, "act");

    if (!json_member(facts->hook, "act"))
        return;

    check->subject = "acting";
    if (!acts)
        check_find(check, VERDICT_OK, "it is off, so no job's limits are changed");
    else if (!facts_config_has(facts, "SchedulerType", "backfill"))
        check_find(check, VERDICT_NOTE, "it gains nothing without SchedulerType=sched/backfill");
    if (is_set && !is_known)
        check_find(check, VERDICT_NOTE, "Slurm %s ignores " SOFT_LIMIT, release);

    if (!hook_says(check, "soft_limit"))
        check_over_time(check, acts);
    else if (is_set && is_known)
        check_find(check, VERDICT_OK, SOFT_LIMIT " makes it safe in every partition");
    else
        check_find(check, acts ? VERDICT_UNSAFE : VERDICT_NOTE,
                   SOFT_LIMIT " is in slurm.conf but not in force, so acting could kill jobs; "
                              "restart slurmctld");
}
