/* Whether Slurm's database keeps the jobs, and gives them to sync. */
#include <stdlib.h>
#include <unistd.h>

#include "client/profctl/slurm/check.h"

/* A first sync reads this far back. */
#define HISTORY_DAYS 90

/* SlurmUser is shown as "slurm(64030)". */
static bool is_privileged(const struct facts *facts) {
    const char *uid = strchr(json_word(facts->database, "SlurmUser"), '(');

    return geteuid() == 0 || (uid && strtoul(uid + 1, NULL, 10) == geteuid());
}

static void check_access(struct check *check) {
    const json_t *database = check->facts.database;
    const char *range = json_text(database, "MaxQueryTimeRange");

    if (is_privileged(&check->facts))
        return;
    /* 24.11 shows slurmdbd's PrivateData, and 26.05 says none whatever it is. */
    if (strcasestr(json_word(database, "PrivateData"), "jobs") ||
        facts_release_is_from(&check->facts, 25, 5, 0))
        check_find(check, VERDICT_NOTE,
                   "if slurmdbd.conf has PrivateData=jobs, a sync by an ordinary user misses "
                   "others' jobs; sync as root, as the timer does");
    if (range && strcmp(range, "UNLIMITED") != 0)
        check_find(check, VERDICT_NOTE,
                   "MaxQueryTimeRange in slurmdbd.conf can refuse a sync by an ordinary user; sync "
                   "as root, as the timer does");
}

/* From "NONE", "12 hours", "30 days" or "2 months". */
static double days_kept(const char *text) {
    char *unit;
    double count = strtod(text, &unit);

    if (!(count > 0))
        return INFINITY;
    return strstr(unit, "hour") ? count / 24 : strstr(unit, "day") ? count : count * 30;
}

static void check_purging(struct check *check, const char *key, const char *loss) {
    const char *age = json_word(check->facts.database, key);

    if (days_kept(age) < HISTORY_DAYS)
        check_find(check, VERDICT_NOTE,
                   "a first sync finds no %s older than %s; raise %s in slurmdbd.conf to %ddays",
                   loss, age, key, HISTORY_DAYS);
}

void check_accounting(struct check *check) {
    const struct facts *facts = &check->facts;

    check->subject = "accounting";
    if (!facts_config_has(facts, "AccountingStorageType", "slurmdbd"))
        check_find(check, VERDICT_MISSING,
                   "sacct has no jobs to give; set "
                   "AccountingStorageType=accounting_storage/slurmdbd");
    else if (facts_config_has(facts, "AccountingStorageEnforce", "nojobs"))
        check_find(check, VERDICT_MISSING,
                   "Slurm records no jobs; take nojobs out of AccountingStorageEnforce");
    else if (json_member(facts->database, "SLURMDBD_VERSION"))
        check_find(check, VERDICT_OK, "slurmdbd keeps the jobs");
    else if (is_privileged(facts))
        check_find(check, VERDICT_MISSING, "slurmdbd does not answer sacctmgr; start it");
    else
        check_find(check, VERDICT_NOTE, "slurmdbd did not show you its settings; check as root");

    check_access(check);
    check_purging(check, "PurgeJobAfter", "job");
    check_purging(check, "PurgeStepAfter", "memory of jobs");
    if (facts->federation)
        check_find(check, VERDICT_NOTE,
                   "of federation %s, only the jobs that ran on %s are learned, and predictions "
                   "are for its nodes; give each cluster a profd and a sync",
                   facts->federation, json_word(facts->config, "ClusterName"));
}
