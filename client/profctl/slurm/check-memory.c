/* Whether the MaxRSS that Slurm records is what a job needs. */
#include <stdlib.h>

#include "client/profctl/slurm/check.h"

#define DEFAULT_INTERVAL_S 30
#define TASK_KEY "task="

/* From "30", or a list such as "energy=10,task=30". */
static long sampling_interval_s(const struct facts *facts) {
    const char *text = json_word(facts->config, "JobAcctGatherFrequency");
    const char *task = strcasestr(text, TASK_KEY);
    const char *number = task ? task + strlen(TASK_KEY) : text;
    char *end;
    long interval_s = strtol(number, &end, 10);

    return end > number ? interval_s : DEFAULT_INTERVAL_S;
}

static void check_sampling(struct check *check) {
    long interval_s = sampling_interval_s(&check->facts);

    if (interval_s == 0)
        check_find(check, VERDICT_UNSAFE,
                   "it is sampled only as a job ends, so advice could be far too low; set "
                   "JobAcctGatherFrequency=task=%d",
                   DEFAULT_INTERVAL_S);
    else if (interval_s > DEFAULT_INTERVAL_S)
        check_find(check, VERDICT_NOTE,
                   "it is sampled every %ld s, which misses shorter peaks; set "
                   "JobAcctGatherFrequency=task=%d",
                   interval_s, DEFAULT_INTERVAL_S);
    else
        check_find(check, VERDICT_OK, "Slurm samples it every %ld s", interval_s);
}

/* With autodetect, each node has its own version of cgroups, which the controller does not know. */
static void check_page_cache(struct check *check) {
    const struct facts *facts = &check->facts;
    bool can_leave_out = facts_release_is_from(facts, 25, 11, 1);

    if (!facts_release_is_from(facts, 23, 11, 0) || facts_config_has(facts, "CgroupPlugin", "v1") ||
        (can_leave_out && facts_config_has(facts, "JobAcctGatherParams", "no_file_cache")))
        return;
    check_find(check, VERDICT_NOTE,
               "%sMaxRSS includes the page cache, so jobs that read or write much seem to need all "
               "that they ask for; set %s",
               facts_config_has(facts, "CgroupPlugin", "v2") ? "" : "on nodes with cgroup v2, ",
               can_leave_out ? "JobAcctGatherParams=no_file_cache"
                             : "JobAcctGatherType=jobacct_gather/linux, or from Slurm 25.11.1 "
                               "JobAcctGatherParams=no_file_cache");
}

static void check_process_sums(struct check *check) {
    const struct facts *facts = &check->facts;
    bool is_limited = facts_config_has(facts, "TaskPlugin", "cgroup") &&
                      facts_config_has(facts, "ConstrainRAMSpace", "yes");

    if (facts_config_has(facts, "JobAcctGatherParams", "NoShare"))
        check_find(
            check, is_limited ? VERDICT_UNSAFE : VERDICT_NOTE,
            "MaxRSS leaves out shared memory, which a cgroup's limit counts, so advice could "
            "be too low; put UsePss for NoShared in JobAcctGatherParams");
    if (facts_config_has(facts, "ProctrackType", "linuxproc") ||
        facts_config_has(facts, "ProctrackType", "pgid"))
        check_find(check, VERDICT_NOTE,
                   "processes that detach from their job are not measured; set "
                   "ProctrackType=proctrack/cgroup");
}

void check_memory(struct check *check) {
    const struct facts *facts = &check->facts;

    check->subject = "memory";
    if (!facts_config_has(facts, "JobAcctGatherType", "jobacct_gather/") ||
        facts_config_has(facts, "JobAcctGatherType", "none"))
        check_find(check, VERDICT_NOTE,
                   "it is not measured, nor is CPU time, so only time is predicted; set "
                   "JobAcctGatherType");
    else if (facts_config_has(facts, "AccountingStorageEnforce", "nosteps"))
        check_find(check, VERDICT_NOTE,
                   "Slurm records no steps, so only time is predicted; take nosteps out of "
                   "AccountingStorageEnforce");
    else {
        check_sampling(check);
        if (facts_config_has(facts, "JobAcctGatherType", "cgroup"))
            check_page_cache(check);
        else
            check_process_sums(check);
    }
}
