/* profctl node set, show, list and remove. */
#include "client/profctl/cli/table.h"
#include "client/profctl/commands/commands.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/wire/records.h"

static int ask_by_name(struct invocation *invocation, const char *method,
                       void (*show)(const json_t *result)) {
    int r = command_name_operand(invocation, 0, "name");
    return r < 0 ? r : command_ask(invocation, method, invocation->options, show);
}

static void show_set(const json_t *result) {
    say("Set %s%s.", format_count(json_figure(result, "count"), "node").text,
        json_figure(result, "changed") == 0 ? "; nothing changed" : "");
}

static int run_set(struct invocation *invocation) {
    return ask_by_name(invocation, "node.set", show_set);
}

const struct command command_node_set = {
    "node set",
    "NODES",
    "Declare nodes, or change what is known of them",
    "  --class NAME          nodes of a class are the same hardware (the node's name)\n"
    "  --partitions A,B\n"
    "  --cores N, --gpus N, --memory B\n"
    "  --cpu-score N         one core's speed on any benchmark; higher is faster\n"
    "  --mhz F               its clock, such as 2.4GHz; also stands in for a score\n"
    "  --net RATE            the link, such as 10Gbit\n"
    "For power, the best of:\n"
    "  --power-curve W,W,... 11 values, from idle to full load\n"
    "  --idle W, --peak W\n"
    "  --chips N, --tdp W, --year N\n"
    "and with any of them:\n"
    "  --gpu-power W         what each GPU adds while it is busy\n"
    "\n"
    "NODES is a name or a hostlist such as 'n[01-16]'. What is left out keeps its value.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = {node_own_fields, spec_fields},
    .run = run_set,
};

static const struct column columns[] = {
    {"NODE", "name", UNIT_NAME},
    {"CLASS", "class", UNIT_NAME},
    {"CORES", "cores", UNIT_COUNT},
    {"GPUS", "gpus", UNIT_COUNT},
    {"CLOCK", "mhz", UNIT_MHZ},
    {"SCORE", "cpu_score", UNIT_NUMBER},
    {"MEMORY", "memory_bytes", UNIT_BYTES},
    {"LINK", "net_bytes_per_s", UNIT_BYTES_PER_S},
    {"IDLE", "idle_w", UNIT_WATTS},
    {"PEAK", "peak_w", UNIT_WATTS},
    {"PER GPU", "gpu_w", UNIT_WATTS},
    {"POWER", "power_basis", UNIT_NAME},
    {"PARTITIONS", "partitions", UNIT_NAMES},
};

static void add_known(struct table *table, const struct field *fields, const json_t *node) {
    FIELDS_FOREACH (field, fields) {
        const json_t *value = json_member(node, field->name);

        if (value && (!json_is_array(value) || json_array_size(value) > 0)) {
            table_add(table, "%s", field->name);
            table_add_json(table, field->unit, value);
        }
    }
}

static void show_node(const json_t *node) {
    static const struct field derived_fields[] = {
        {"class_nodes", 0, UNIT_COUNT},
        {"power_basis", 0, UNIT_WORD},
        {"learned_speed", 0, UNIT_NUMBER},
        {0},
    };
    static const struct column pairs[2];
    CLEANUP(table_done) struct table table = TABLE_OF(pairs);

    add_known(&table, node_own_fields, node);
    add_known(&table, spec_fields, node);
    add_known(&table, derived_fields, node);
    table_print(&table);
}

static int run_show(struct invocation *invocation) {
    return ask_by_name(invocation, "node.get", show_node);
}

const struct command command_node_show = {
    "node show",       "NODE",          "Show a node or a class", .min_operands = 1,
    .max_operands = 1, .run = run_show,
};

static void show_list(const json_t *nodes) {
    if (json_array_size(nodes) == 0)
        say("No nodes yet. Declare one with 'profctl node set'.");
    table_print_objects(columns, ELEMENTS(columns), nodes);
}

static int run_list(struct invocation *invocation) {
    return command_list(invocation, "node.list", "nodes", show_list);
}

const struct command command_node_list = {"node list", "", "List the nodes", .run = run_list};

static void show_removed(const json_t *result) {
    say("Removed %s.", format_count(json_figure(result, "count"), "node").text);
}

static int run_remove(struct invocation *invocation) {
    return ask_by_name(invocation, "node.remove", show_removed);
}

const struct command command_node_remove = {
    "node remove",     "NODES",           "Remove nodes; the runs on them still count",
    .min_operands = 1, .max_operands = 1, .run = run_remove,
};
