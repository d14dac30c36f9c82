#include "client/profctl/cli/costs.h"

#include "client/profctl/cli/options.h"
#include "client/profctl/cli/table.h"
#include "client/support/human/format.h"
#include "client/support/human/values.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

const struct field with_option[] = {REPEATED_OPTION("with"), {0}};

static int apply_change(json_t *node, const char *change, struct error *error) {
    static const struct field *const tables[] = {spec_fields, NULL};
    CLEANUP(freep) char *copy = xstrdup(change);
    char *text = copy;
    const char *name = strsep(&text, "=");
    const struct field *field = option_find(tables, name);
    json_t *value;

    if (!field || !text)
        return error_set(error, COMMAND_MISUSED,
                         "--with needs a node's field and its value, such as cores=128; got \"%s\"",
                         change);
    if (value_parse(field, name, text, &SPELLING_OF_COMMAND_LINE, &value, error) < 0)
        return error_prefix(error, COMMAND_MISUSED, "--with ");

    json_put(node, field->name, value);
    return 0;
}

int costs_imagine_node(struct invocation *invocation, const char *option) {
    json_auto_t *changes = command_take_option(invocation, "with");
    json_t *node = json_member(invocation->options, option), *change;
    size_t i;

    if (changes && !json_is_object(node)) {
        node = must(json_pack("{sO*}", "like", node));
        json_put(invocation->options, option, node);
    }
    json_array_foreach (changes, i, change) {
        int r = apply_change(node, json_string_value(change), &invocation->error);
        if (r < 0)
            return r;
    }
    return 0;
}

int costs_ask_about_task(struct invocation *invocation, const char *method, json_t **ret) {
    int r = command_name_operand(invocation, 0, "task");
    if (r == 0)
        r = command_name_operand(invocation, 1, "node");
    if (r == 0)
        r = costs_imagine_node(invocation, "node");
    if (r == 0)
        r = command_call(invocation, method, invocation->options, ret);
    return r;
}

void costs_describe_node(struct buffer *out, const json_t *node) {
    if (json_is_string(node))
        buffer_append_string(out, json_string_value(node));
    else if (json_text(node, "like"))
        buffer_printf(out, "a node like %s", json_text(node, "like"));
    else
        buffer_append_string(out, "the node described");
}

void costs_describe_clock(struct buffer *out, const json_t *object) {
    if (json_member(object, "mhz"))
        buffer_printf(out, " at %s", format_figure(UNIT_MHZ, json_figure(object, "mhz")).text);
}

void costs_describe_width(struct buffer *out, const json_t *choice) {
    double cores = json_figure(choice, "cores"), gpus = json_figure(choice, "gpus");

    buffer_append_string(out, known(cores) ? format_count(cores, "core").text : "the usual cores");
    if (gpus > 0)
        buffer_printf(out, " and %s", format_count(gpus, "GPU").text);
    if (json_figure(choice, "node_count") > 1)
        buffer_printf(out, " on %.0f nodes", json_figure(choice, "node_count"));
    costs_describe_clock(out, choice);
}

const char *costs_explain_power(const char *basis) {
    if (strcmp(basis, "measured") == 0)
        return "from measured watts";
    if (strcmp(basis, "declared") == 0)
        return "from the node's declared watts";
    if (strcmp(basis, "estimated") == 0)
        return "estimated from the node's spec sheet";
    return strcmp(basis, "none") == 0 ? "declare the node's --idle and --peak watts" : basis;
}

/* Traffic shows only if some phase has any. */
static void add_traffic(struct table *table, const json_t *phases, const json_t *phase,
                        const char *key) {
    bool any = false;

    for (size_t i = 0; i < json_array_size(phases); i++)
        any |= json_figure(json_array_get(phases, i), key) > 0;
    table_add_figure(table, UNIT_BYTES, any ? json_figure(phase, key) : UNKNOWN);
}

void costs_show_phases(const json_t *result) {
    static const struct column columns[] = {
        {"PHASE", "name", UNIT_NAME},
        {"TIME", "duration_s", UNIT_SECONDS},
        {"BOUND", "duration_bound_s", UNIT_SECONDS},
        {"SHARE", NULL, UNIT_SHARE},
        {"SENT", "sent_bytes", UNIT_BYTES},
        {"RECEIVED", "received_bytes", UNIT_BYTES},
        {"LOAD", "load", UNIT_SHARE},
        {"POWER", "power_w", UNIT_WATTS},
        {"ENERGY", "energy_j", UNIT_JOULES},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    json_t *phases = json_member(result, "phases"), *phase;
    size_t i;

    json_array_foreach (phases, i, phase)
        for (const struct column *column = columns; column < columns + ELEMENTS(columns); column++)
            if (!column->key)
                table_add_figure(&table, UNIT_SHARE,
                                 json_figure(phase, "duration_s") /
                                     json_figure(result, "duration_s"));
            else if (column->unit == UNIT_BYTES)
                add_traffic(&table, phases, phase, column->key);
            else
                table_add_json(&table, column->unit, json_member(phase, column->key));
    table_print(&table);
}
