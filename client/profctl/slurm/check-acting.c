/* What head start the hook gives. It can only read slurm.conf, so what it believes is held against
 * what the running controller says. */
#include <stdlib.h>

#include "client/profctl/slurm/check.h"
#include "client/support/human/format.h"
#include "client/support/human/units.h"

/* Below this share of another weight, the head start seldom decides between different users. */
#define SLIGHT_SHARE 0.01

static double figure_of(const json_t *object, const char *key) {
    const char *text = json_word(object, key);
    char *end;
    double value = strtod(text, &end);

    return end > text ? value : UNKNOWN;
}

static double max_age_in_force_s(const json_t *config) {
    struct spelling spelling = {.settled = SPELT_DECIMAL_POINT};
    double seconds;

    return units_parse(UNIT_SECONDS, json_word(config, "PriorityMaxAge"), &spelling, &seconds) < 0
               ? UNKNOWN
               : seconds;
}

static bool has_site_factor_plugin(const struct facts *facts) {
    return *json_word(facts->config, "PrioritySiteFactorPlugin") &&
           !facts_config_has(facts, "PrioritySiteFactorPlugin", "none") &&
           !facts_config_has(facts, "PrioritySiteFactorPlugin", "(null)");
}

/* Returns whether there is one. */
static bool find_obstacle(struct check *check, bool acts) {
    const struct facts *facts = &check->facts;
    const char *cannot = acts ? "it is on, but cannot work" : "it could not work";
    enum verdict verdict = acts ? VERDICT_MISSING : VERDICT_NOTE;

    if (!facts_config_has(facts, "PriorityType", "multifactor"))
        check_find(check, verdict,
                   "%s: set PriorityType=priority/multifactor and PriorityWeightAge", cannot);
    else if (json_member(facts->hook, "obstacle"))
        check_find(check, verdict, "%s: %s", cannot, json_word(facts->hook, "obstacle"));
    else if (figure_of(facts->hook, "weight_age") !=
                 figure_of(facts->config, "PriorityWeightAge") ||
             fabs(figure_of(facts->hook, "max_age_s") - max_age_in_force_s(facts->config)) >= 60 ||
             has_site_factor_plugin(facts))
        check_find(check, acts ? VERDICT_UNSAFE : VERDICT_NOTE,
                   "the PriorityWeightAge, PriorityMaxAge or PrioritySiteFactorPlugin in force is "
                   "not slurm.conf's, so long jobs could starve; run scontrol reconfigure");
    else
        return false;
    return true;
}

static void describe(struct check *check, bool acts) {
    const json_t *hook = check->facts.hook;
    double length_s = figure_of(hook, "head_start_s"), points = figure_of(hook, "points");

    check_find(check, VERDICT_OK,
               "a job of a minute %s a head start of %s over one of a day, as a site factor of "
               "%.0f; no limit changes",
               acts ? "gets" : "would get", format_figure(UNIT_SECONDS, length_s).text, points);
    if (!acts)
        return;

    if (length_s < figure_of(hook, "wanted_head_start_s"))
        check_find(check, VERDICT_NOTE,
                   "head_start is cut to half of PriorityMaxAge, so that long jobs can catch up");
    if (points < SLIGHT_SHARE * figure_of(check->facts.config, "PriorityWeightFairShare"))
        check_find(check, VERDICT_NOTE,
                   "that is under a hundredth of PriorityWeightFairShare, so it will mostly order "
                   "each user's own jobs; raise PriorityWeightAge");
}

void check_acting(struct check *check) {
    const char *setting = json_text(check->facts.hook, "act");

    if (!setting)
        return;

    bool acts = strcmp(setting, "true") == 0;
    check->subject = "acting";
    if (!acts)
        check_find(check, VERDICT_OK, "it is off, so no job gets a head start");
    if (!json_member(check->facts.hook, "wanted_head_start_s"))
        check_find(check, acts ? VERDICT_UNSAFE : VERDICT_NOTE,
                   "slurmctld still runs an earlier release of the hook; restart it");
    else if (!find_obstacle(check, acts))
        describe(check, acts);
}
