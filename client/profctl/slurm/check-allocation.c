/* Whether the resources in a job's record are those that the hook expects, and the job's alone. */
#include <stdlib.h>

#include "client/profctl/slurm/check.h"
#include "client/support/slurm/pairs.h"
#include "client/support/slurm/resources.h"
#include "client/support/slurm/site.h"

/* Neither gres/gpumem nor one type, such as gres/gpu:a100, counts all GPUs. */
static bool records_gpus(const struct facts *facts) {
    CLEANUP(buffer_done) struct buffer list = {0};

    buffer_printf(&list, ",%s,", json_word(facts->config, "AccountingStorageTRES"));
    return strcasestr(buffer_string(&list), ",gres/gpu,");
}

static void check_gpus(struct check *check) {
    bool has_gpus = false;
    const char *name;
    json_t *node;

    json_object_foreach (check->facts.nodes, name, node)
        has_gpus |= gres_gpus(json_word(node, "Gres"), NULL) > 0;
    if (has_gpus && records_gpus(&check->facts))
        check_find(check, VERDICT_OK, "Slurm records jobs' GPUs");
    else if (has_gpus)
        check_find(check, VERDICT_NOTE,
                   "Slurm does not record jobs' GPUs, so runs on one and on many are taken as "
                   "alike; add gres/gpu to AccountingStorageTRES");
}

/* UNKNOWN if it is not set: the hook then reads it from slurm.conf. */
static double cpus_per_core_of_hook(void) {
    json_auto_t *settings = NULL;
    struct error ignored;

    if (site_settings(&settings, &ignored) < 0)
        return UNKNOWN;
    return json_member(settings, "cpus_per_core")
               ? strtod(json_word(settings, "cpus_per_core"), NULL)
               : UNKNOWN;
}

static void check_threads(struct check *check) {
    /* With CR_CPU, a job is charged only the threads that it asked for. */
    bool has_whole_cores = !facts_config_has(&check->facts, "SelectTypeParameters", "CR_CPU");
    double least = UNKNOWN, most = UNKNOWN, expected = cpus_per_core_of_hook();
    const char *name;
    json_t *node;

    json_object_foreach (check->facts.nodes, name, node) {
        double cores = scontrol_figure(node, "Sockets") * scontrol_figure(node, "CoresPerSocket");
        double cpus = has_whole_cores ? ceil(scontrol_figure(node, "CPUTot") / cores) : 1;

        least = fmin(least, cpus);
        most = fmax(most, cpus);
    }
    if (islessgreater(expected, least) || islessgreater(expected, most))
        check_find(check, VERDICT_NOTE,
                   "cpus_per_core in the hook's settings is %g, but on some nodes a job that asks "
                   "for one CPU gets %g; take the setting out",
                   expected, expected == most ? least : most);
}

static void check_cores(struct check *check) {
    const struct facts *facts = &check->facts;
    bool has_whole_nodes = facts_config_has(facts, "SelectType", "linear");

    if (has_whole_nodes || facts_config_has(facts, "SelectTypeParameters", "CR_SOCKET"))
        check_find(check, VERDICT_NOTE,
                   "jobs get whole %s, so one that asks for fewer CPUs is unlike its own runs; set "
                   "SelectType=select/cons_tres and SelectTypeParameters=CR_Core_Memory",
                   has_whole_nodes ? "nodes" : "sockets");
    else
        check_threads(check);
}

/* Under gang scheduling jobs take turns, and Slurm leaves the pauses out of their times. */
static void check_sharing(struct check *check) {
    const char *name;
    json_t *partition;

    if (facts_config_has(&check->facts, "PreemptMode", "GANG"))
        return;
    json_object_foreach (check->facts.partitions, name, partition) {
        const char *sharing = json_word(partition, "OverSubscribe");

        if (strncmp(sharing, "FORCE", strlen("FORCE")) == 0 && strcmp(sharing, "FORCE:1") != 0)
            check_find(check, VERDICT_NOTE,
                       "in partition %s jobs share CPUs, so their times depend on each other; set "
                       "OverSubscribe=NO there, or PreemptMode=GANG",
                       name);
    }
}

void check_allocation(struct check *check) {
    const struct facts *facts = &check->facts;

    check->subject = "resources";
    if (json_object_size(facts->nodes) == 0)
        check_find(
            check, VERDICT_NOTE,
            "Slurm showed you no nodes, so GPUs and threads were not checked; check as root");
    check_gpus(check);
    check_cores(check);
    if (!facts_config_has(facts, "SelectTypeParameters", "MEMORY") &&
        !facts_config_has(facts, "SelectType", "linear"))
        check_find(check, VERDICT_NOTE,
                   "Slurm does not schedule by memory, so a smaller request frees none; set "
                   "SelectTypeParameters=CR_Core_Memory");
    check_sharing(check);
}
