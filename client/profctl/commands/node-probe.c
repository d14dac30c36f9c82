/* profctl node probe: describe this machine, and register or print it. */
#include "client/profctl/cli/host.h"
#include "client/profctl/cli/table.h"
#include "client/profctl/commands/commands.h"
#include "client/profctl/probe/benchmark.h"
#include "client/support/hardware/class-name.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

/* A new score costs the class its learned speed, which corrects a smaller error anyway. Boost
 * clocks alone move a score this much between an idle machine and a full one. */
#define SAME_SCORE_RATIO 1.25

struct settings {
    const char *name, *class, *root;
    double cpu_score;
    bool benchmark, force, print;
};

#define SETTING(name) #name, offsetof(struct settings, name)
static const struct field own_options[] = {
    {SETTING(class), UNIT_NAME},
    {SETTING(cpu_score), UNIT_NUMBER, TINY, 1e12},
    {SETTING(benchmark), UNIT_FLAG},
    {SETTING(force), UNIT_FLAG},
    {SETTING(print), UNIT_FLAG},
    {SETTING(root), UNIT_TEXT},
    {0},
};
static const struct field name_operand[] = {{SETTING(name), UNIT_NAME}, {0}};

static json_t *describe(const struct settings *settings, const struct hardware *hardware) {
    CLEANUP(freep) char *class = class_name_of(hardware);
    json_t *record = must(json_pack("{ssss}", "name", settings->name, "class",
                                    settings->class ? settings->class : class));
    union spec spec;

    spec_init(&spec);
    spec.chips = hardware->chips;
    spec.cores = hardware->cores;
    spec.memory_bytes = hardware->memory_bytes;
    spec.mhz = hardware->mhz;
    spec.net_bytes_per_s = hardware->net_bytes_per_s;
    spec.cpu_score = settings->cpu_score;
    fields_fill_json(record, spec_fields, &spec);
    return record;
}

/* Leaves `ret` alone if the daemon knows no such node or class. */
static int look_up(struct invocation *invocation, const char *name, json_t **ret) {
    json_auto_t *params = must(json_pack("{ss}", "name", name));

    int r = command_call(invocation, "node.get", params, ret);
    return r == -ENOENT ? 0 : r;
}

/* A person may know of differences that the probe does not see, such as GPUs. */
static int keep_chosen_class(struct invocation *invocation, json_t *record) {
    const char *name = json_text(record, "name");
    json_auto_t *node = NULL;

    int r = look_up(invocation, name, &node);
    const char *class = json_text(node, "class");
    if (class && strcmp(class, name) != 0 && !class_name_is_generated(class))
        json_put_text(record, "class", class);
    return r;
}

static int keep_similar_score(struct invocation *invocation, json_t *record) {
    json_auto_t *class = NULL;

    int r = look_up(invocation, json_text(record, "class"), &class);
    double registered = json_figure(class, "cpu_score"), found = json_figure(record, "cpu_score");

    if (!known(registered) || !known(found))
        return r;
    if (fmax(found / registered, registered / found) <= SAME_SCORE_RATIO)
        json_put_figure(record, "cpu_score", registered);
    else
        complain("%s scores %g, far from the %g of its class, which will learn its speed anew",
                 json_text(record, "name"), found, registered);
    return 0;
}

static int respect_registered(struct invocation *invocation, const struct settings *settings,
                              json_t *record) {
    int r = settings->class ? 0 : keep_chosen_class(invocation, record);

    if (r == 0 && !settings->force)
        r = keep_similar_score(invocation, record);
    /* A survey runs on nodes that have no daemon. */
    return r == -ENOTCONN && settings->print ? 0 : r;
}

static void show(const json_t *record, const char *cpu_model, double found_score) {
    static const struct column pairs[2];
    CLEANUP(table_done) struct table table = TABLE_OF(pairs);

    say("Registered %s in class %s.", json_text(record, "name"), json_text(record, "class"));
    table_add(&table, "cpu");
    table_add(&table, "%s", *cpu_model ? cpu_model : "-");
    FIELDS_FOREACH (field, spec_fields)
        if (json_member(record, field->name)) {
            table_add(&table, "%s", field->name);
            table_add_figure(&table, field->unit, json_figure(record, field->name));
        }
    table_print(&table);

    if (!same_figure(found_score, json_figure(record, "cpu_score")))
        say("It scored %g, so the class keeps its score; --force replaces it.", found_score);
}

static int run(struct invocation *invocation) {
    struct settings settings = {.root = "", .cpu_score = UNKNOWN, .benchmark = true};
    CLEANUP(hardware_done) struct hardware hardware = {0};
    json_auto_t *result = NULL;

    if (host_name_node(invocation, "name") < 0 ||
        FIELDS_DECODE(invocation->options, &invocation->error, {own_options, &settings},
                      {name_operand, &settings}) < 0)
        return COMMAND_MISUSED;

    /* Connecting first spares the benchmark when there is no daemon. */
    int r = settings.print ? 0 : command_connect(invocation);
    if (r < 0 || (r = hardware_detect(settings.root, &hardware, &invocation->error)) < 0)
        return r;
    if (settings.benchmark && !known(settings.cpu_score))
        settings.cpu_score = benchmark_score();

    json_auto_t *record = describe(&settings, &hardware);
    r = respect_registered(invocation, &settings, record);
    if (r == 0 && !settings.print)
        r = command_call(invocation, "node.set", record, &result);
    if (r < 0)
        return r;

    /* The record is shorter than stdio's buffer, so it leaves in one write. */
    if (settings.print || invocation->json)
        say_json(record);
    else
        show(record, hardware.cpu_model, settings.cpu_score);
    return 0;
}

const struct command command_node_probe = {
    "node probe",
    "[NODE]",
    "Describe this machine, and register it",
    "  --print               print a record for 'profctl import' instead\n"
    "  --class NAME          (one made from the CPU model, the cores and the memory)\n"
    "  --force               replace the class's score even by a similar one\n"
    "  --no-benchmark        give no score\n"
    "  --cpu-score N         take this as the benchmark's result\n"
    "  --root DIR            read the clock and the links in DIR/sys\n"
    "\n"
    "NODE is by default $SLURMD_NODENAME or the short host name. The benchmark takes 3 s.\n",
    .max_operands = 1,
    .options = {own_options},
    .run = run,
};
