#include "client/profctl/slurm/sbatch.h"

#include "client/profctl/report/scheduler-options.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/records/hostlist.h"

static bool is_in(const json_t *node, const char *partition) {
    const json_t *name;
    size_t i;

    json_array_foreach (json_member(node, "partitions"), i, name)
        if (strcmp(json_string_value(name), partition) == 0)
            return true;
    return false;
}

static bool is_of(const json_t *node, const char *class) {
    return strcmp(json_word(node, "class"), class) == 0;
}

/* The choice names a node or a class. NULL if it names neither. */
static const json_t *find_node(const json_t *nodes, const char *key, const char *name) {
    const json_t *node;
    size_t i;

    json_array_foreach (nodes, i, node)
        if (strcmp(json_word(node, key), name) == 0)
            return node;
    return NULL;
}

/* One that holds only the class, and then the larger: small ones are often for short tests. */
static bool suits_better(const json_t *own, const json_t *others, const char *a, const char *b) {
    if (!json_member(others, a) != !json_member(others, b))
        return !json_member(others, a);
    return json_figure(own, a) > json_figure(own, b);
}

/* NULL if none has enough nodes of the class. */
static const char *choose_partition(const json_t *nodes, const char *class, double node_count) {
    json_auto_t *own = must(json_object()), *others = must(json_object());
    const char *best = NULL;
    const json_t *node, *name;
    size_t i, j;

    json_array_foreach (nodes, i, node)
        json_array_foreach (json_member(node, "partitions"), j, name) {
            json_t *counts = is_of(node, class) ? own : others;
            const char *partition = json_string_value(name);

            json_put_figure(counts, partition, known_or(json_figure(counts, partition), 0) + 1);
        }

    json_array_foreach (nodes, i, node)
        json_array_foreach (json_member(node, "partitions"), j, name) {
            const char *partition = json_string_value(name);

            if (json_figure(own, partition) >= node_count &&
                (!best || suits_better(own, others, partition, best)))
                best = partition;
        }
    return best;
}

static void append_word(struct buffer *options, const char *option, const char *value) {
    CLEANUP(freep) char *word = shell_word(value);

    buffer_printf(options, " %s=%s", option, word);
}

/* Slurm has no option for "any of these nodes" in all releases, so the others are excluded. */
static void append_place(struct buffer *options, const json_t *nodes, const char *class,
                         const json_t *choice) {
    CLEANUP(freep) const char **others = xcalloc(json_array_size(nodes) + 1, sizeof *others);
    CLEANUP(buffer_done) struct buffer hostlist = {0};
    const char *partition = json_text(choice, "partition");
    const json_t *node;
    size_t i, count = 0;

    if (!partition)
        partition = choose_partition(nodes, class, json_figure(choice, "node_count"));
    if (!partition)
        return;

    append_word(options, "--partition", partition);
    json_array_foreach (nodes, i, node)
        if (is_in(node, partition) && !is_of(node, class))
            others[count++] = json_word(node, "name");
    if (count > 0 && hostlist_print(&hostlist, others, count) > 0)
        append_word(options, "--exclude", buffer_string(&hostlist));
}

static void append_width(struct buffer *options, const json_t *choice) {
    double cores = json_figure(choice, "cores"), gpus = json_figure(choice, "gpus");
    double nodes = json_figure(choice, "node_count");
    bool is_distributed = json_is_true(json_member(choice, "distributed")) || nodes > 1;

    if (known(cores))
        buffer_printf(options, " --nodes=%.0f --%s=%.0f", nodes,
                      is_distributed ? "ntasks" : "cpus-per-task", cores);
    if (gpus > 0)
        buffer_printf(options, " --gpus=%.0f", gpus);
    if (json_member(choice, "mhz"))
        buffer_printf(options, " --cpu-freq=%.0f", 1000 * json_figure(choice, "mhz"));
}

int sbatch_put_options(struct invocation *invocation, json_t *choice) {
    json_auto_t *nodes = must(json_array());
    CLEANUP(buffer_done) struct buffer options = {0};

    int r = command_collect(&invocation->channel, "node.list", NULL, "nodes", nodes,
                            &invocation->error);
    if (r < 0)
        return r;

    const json_t *node = find_node(nodes, "name", json_word(choice, "node"));
    if (!node || json_member(choice, "node_total"))
        node = find_node(nodes, "class", json_word(choice, "node"));
    if (node)
        append_place(&options, nodes, json_word(node, "class"), choice);
    append_width(&options, choice);

    /* Slurm refuses a request for more than a node has. */
    double limit_bytes = json_figure(choice, "limit_bytes");
    if (limit_bytes > json_figure(node, "memory_bytes"))
        limit_bytes = MIB * floor(json_figure(node, "memory_bytes") / MIB);

    CLEANUP(freep) char *limits = sbatch_limits(json_figure(choice, "limit_s"), limit_bytes);
    if (*limits)
        buffer_printf(&options, " %s", limits);
    json_put_text(choice, "sbatch", buffer_string(&options) + (options.length > 0));
    return 0;
}

void sbatch_show(const json_t *choice) {
    if (*json_word(choice, "sbatch"))
        say("  sbatch %s", json_word(choice, "sbatch"));
    if (!json_member(choice, "limit_s") && json_member(choice, "duration_bound_s"))
        say("Too few runs are like it for a safe --time. Allow well over %s.",
            format_figure(UNIT_SECONDS, json_figure(choice, "duration_bound_s")).text);
    if (!json_member(choice, "limit_bytes") && json_member(choice, "memory_bound_bytes"))
        say("Too few runs are like it for a safe --mem. Allow well over %s.",
            format_figure(UNIT_BYTES, json_figure(choice, "memory_bound_bytes")).text);
}
