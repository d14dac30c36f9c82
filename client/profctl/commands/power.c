/* profctl power: what a node draws. */
#include "client/profctl/cli/costs.h"
#include "client/profctl/cli/curve.h"
#include "client/profctl/commands/commands.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/wire/answers.h"

static void show_at_load(const json_t *params, const json_t *result) {
    const char *basis = costs_explain_power(json_word(result, "basis"));
    CLEANUP(buffer_done) struct buffer node = {0};

    costs_describe_node(&node, json_member(params, "node"));
    costs_describe_clock(&node, params);
    if (json_member(result, "power_w"))
        say("%s at %s load on %s, %s.",
            format_figure(UNIT_WATTS, json_figure(result, "power_w")).text,
            format_figure(UNIT_SHARE, json_figure(params, "load")).text, buffer_string(&node),
            basis);
    else
        say("No power figure for %s: %s with 'profctl node set'.", buffer_string(&node), basis);
    if (json_member(result, "scope"))
        say("Note: %s", note_meaning("package_power"));
}

static int run(struct invocation *invocation) {
    json_t *params = invocation->options;
    json_auto_t *result = NULL;
    bool at_load = json_member(params, "load");

    int r = command_name_operand(invocation, 0, "node");
    if (r == 0)
        r = costs_imagine_node(invocation, "node");
    if (r == 0 && !json_member(params, "node"))
        r = error_set(&invocation->error, COMMAND_MISUSED, "power needs a NODE");
    if (r == 0)
        r = command_call(invocation, at_load ? "power" : "power.get", params, &result);
    if (r < 0)
        return r;

    bool has_figure = json_member(result, at_load ? "power_w" : "curve_w");
    if (invocation->json)
        say_json(result);
    else if (at_load || !has_figure)
        show_at_load(params, result);
    else
        curve_show(params, result);
    return has_figure ? 0 : COMMAND_NO_PREDICTION;
}

const struct command command_power = {
    "power",
    "NODE",
    "Draw a node's power curve, or show what it draws at a load",
    "  --load U              the busy share of the whole node, from 0 to 1 or 100%\n"
    "  --mhz F               under this cap on the clock, such as 2GHz\n" WITH_HELP,
    .max_operands = 1,
    .options = {load_field, clock_field, with_option},
    .run = run,
};
