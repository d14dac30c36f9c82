/* profctl convert: move measured phases to another node. */
#include <unistd.h>

#include "client/profctl/cli/costs.h"
#include "client/profctl/commands/commands.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/wire/records.h"

static const struct field own_options[] = {
    {"from", 0, UNIT_JSON},
    {"to", 0, UNIT_JSON},
    {"model", 0, UNIT_WORD},
    {"node_count", 0, UNIT_COUNT},
    {0},
};

static int read_json(int fd, json_t **ret, struct error *error) {
    CLEANUP(buffer_done) struct buffer text = {0};
    const size_t chunk = 65536;

    for (ssize_t length; (length = read(fd, buffer_reserve(&text, chunk), chunk)) != 0;) {
        if (length < 0)
            return error_set(error, -EINVAL, "%s", strerror(errno));
        if ((text.length += (size_t)length) > LIMIT_LINE_BYTES)
            return error_set(error, -E2BIG, "it is longer than %zu bytes", LIMIT_LINE_BYTES);
    }

    size_t mark = text_bom_length(buffer_string(&text));
    return json_parse(text.data + mark, text.length - mark, ret, error);
}

/* A run's totals are shared out among its phases, as the daemon does when it learns from one. */
static int phases_of_run(json_t *record, json_t **ret, struct error *error) {
    CLEANUP(run_done) struct run run = {0};
    struct phase phases[LIMIT_PHASES];

    int r = run_decode(record, &run, error);
    if (r < 0)
        return r;

    size_t count = phases_complete(&run.measures, run.phases, run.n_phases, phases);
    *ret = must(json_array());
    for (size_t i = 0; i < count; i++)
        json_push(*ret, phase_to_json(&phases[i]));
    return 0;
}

/* From phases alone, the method's parameters, a prediction or a run. */
static int make_params(json_t *content, json_t **ret, struct error *error) {
    json_t *phases = NULL;

    if (!json_is_array(content) && !json_is_object(content))
        return error_set(error, -EINVAL, "expected phases, a run or a prediction, got %s",
                         json_describe(content));
    if (!json_member(content, "task")) {
        *ret = json_is_array(content) ? must(json_pack("{sO}", "phases", content))
                                      : json_incref(content);
        return 0;
    }

    if (json_member(content, "basis"))
        phases = json_incref(json_member(content, "phases"));
    else if (phases_of_run(content, &phases, error) < 0)
        return -EINVAL;
    *ret = must(json_pack("{so*sO*sO*}", "phases", phases, "from", json_member(content, "node"),
                          "node_count", json_member(content, "node_count")));
    return 0;
}

static int load_params(const char *path, json_t **ret, struct error *error) {
    json_auto_t *content = NULL;

    int fd = command_open(path, error);
    if (fd < 0)
        return fd;

    int r = read_json(fd, &content, error);
    close(fd);
    return r < 0 ? r : make_params(content, ret, error);
}

static void show(const json_t *result) {
    const char *power = costs_explain_power(json_word(result, "power_basis"));

    costs_show_phases(result);
    say_blank_line();
    say("It takes %s by the %s model.",
        format_figure(UNIT_SECONDS, json_figure(result, "duration_s")).text,
        json_word(result, "model"));
    if (json_member(result, "energy_j"))
        say("It uses %s, %s.", format_figure(UNIT_JOULES, json_figure(result, "energy_j")).text,
            power);
}

static int run(struct invocation *invocation) {
    const char *path = invocation->operands[0];
    json_t *options = invocation->options;
    json_auto_t *params = NULL;

    int r = load_params(path, &params, &invocation->error);
    if (r < 0)
        return error_prefix(&invocation->error, r, "%s: ", path);
    if (json_member(params, "with"))
        return error_set(&invocation->error, -EINVAL, "%s: unknown parameter \"with\"", path);

    json_object_update_missing(options, params);
    if (!json_member(options, "to") && json_member(options, "with"))
        json_object_set(options, "to", json_member(options, "from"));
    if (!json_member(options, "from") || !json_member(options, "to"))
        return error_set(&invocation->error, COMMAND_MISUSED, "convert needs --%s NODE",
                         json_member(options, "from") ? "to" : "from");

    r = costs_imagine_node(invocation, "to");
    return r < 0 ? r : command_ask(invocation, "convert", options, show);
}

const struct command command_convert = {
    "convert",
    "FILE",
    "Move measured phases to another node, storing nothing",
    "  --from NODE           where they were measured (the run's node)\n"
    "  --to NODE\n"
    "  --node-count N        how many such nodes the job spans (the run's, else 1)\n"
    "  --model NAME          learned (the default) or classic\n" WITH_HELP "\n"
    "FILE, or - for standard input, holds JSON: an array of phases, a run, a prediction,\n"
    "or an object with phases, from, to and model.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = {own_options, with_option},
    .run = run,
};
