#include "client/profctl/import/node-energy.h"

#include "client/profctl/import/derived.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/records/hostlist.h"

/* No node draws this. A counter that went round does, and so do Slurm's words for "no value". */
#define IMPOSSIBLE_NODE_W 2e5

int node_energy_offer(struct import_file *import, json_t *record, const char *hostlist,
                      double joules, struct error *error) {
    CLEANUP(hostlist_done) struct hostlist nodes = {0};
    const struct record_sink *sink = &import->sink;
    double all_cpus = 0;

    if (!(joules > 0) || !sink->find_node_cpus ||
        hostlist_expand(&nodes, hostlist, &(struct error){0}) < 0)
        return 0;

    HOSTLIST_FOREACH (name, &nodes) {
        double cpus;

        int r = sink->find_node_cpus(sink->context, name, &cpus, error);
        if (r < 0)
            return r;
        all_cpus += cpus;
    }

    double node_s = (double)nodes.count * json_figure(record, "duration_s");
    import->jobs_on_unknown_nodes += !known(all_cpus);
    if (json_figure(record, "cores") >= all_cpus && joules < IMPOSSIBLE_NODE_W * node_s)
        record_offer_figure(record, "energy_j", round(joules));
    return 0;
}

void node_energy_warn(const struct import_file *import) {
    if (import->jobs_on_unknown_nodes > 0 && !import->hides_omissions)
        complain("%s: the energy of %s is left out, since nothing shows how many CPUs their nodes "
                 "have; name the output of 'scontrol show node' before this file",
                 import->path, format_count((double)import->jobs_on_unknown_nodes, "job").text);
}
