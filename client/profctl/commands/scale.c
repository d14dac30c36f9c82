/* profctl scale: how many cores or nodes to ask for. */
#include "client/profctl/cli/costs.h"
#include "client/profctl/cli/table.h"
#include "client/profctl/commands/commands.h"
#include "client/profctl/slurm/sbatch.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/answers.h"
#include "common/wire/scaling.h"

/* A job that keeps less than this share of its cores busy is told so. */
#define IDLE_SHARE 0.5
#define KWH_J 3.6e6

static const char full_bar[] = "############";

static bool flag(const json_t *row, const char *key) {
    return json_is_true(json_member(row, key));
}

static bool has_reason(const json_t *result, const char *reason) {
    return strcmp(json_word(result, "reason"), reason) == 0;
}

static struct shown figure(const json_t *object, const char *key, enum unit unit) {
    return format_figure(unit, json_figure(object, key));
}

static double largest(const json_t *rows, const char *key) {
    double most = UNKNOWN;

    for (size_t i = 0; i < json_array_size(rows); i++)
        most = fmax(most, json_figure(json_array_get(rows, i), key));
    return most;
}

static const char *remark_on(const json_t *row) {
    static const char *const remarks[][2] = {
        {"too_few_cores", "too few cores"}, {"too_few_gpus", "too few GPUs"},
        {"too_few_nodes", "too few nodes"}, {"too_little_memory", "too little memory"},
        {"past_deadline", "too slow"},
    };

    for (size_t i = 0; i < ELEMENTS(remarks); i++)
        if (strcmp(json_word(row, "excluded"), remarks[i][0]) == 0)
            return remarks[i][1];
    return flag(row, "recommended") ? "<- recommended" : "";
}

static void add_efficiency(struct table *table, double efficiency) {
    if (known(efficiency))
        table_add(table, "%.0f%%", 100 * efficiency);
    else
        table_add_figure(table, UNIT_SHARE, UNKNOWN);
}

/* In one unit, so that the rows can be compared. */
static void add_energy(struct table *table, double energy_j, double most_j) {
    if (known(energy_j) && most_j >= KWH_J)
        table_add(table, "%s kWh", format_rounded(energy_j / KWH_J).text);
    else
        table_add_figure(table, UNIT_JOULES, energy_j);
}

static void add_bar(struct table *table, double share, const char *remark) {
    int room = (int)strlen(full_bar);

    if (known(share))
        table_add(table, "%-*.*s%s", *remark ? room + 1 : 0, (int)fmax(1, round(share * room)),
                  full_bar, remark);
    else
        table_add(table, "%s", *remark ? remark : "-");
}

static void draw(const json_t *rows) {
    bool compares = json_array_size(rows) > 1;
    bool has_nodes = largest(rows, "node_count") > 1, has_gpus = largest(rows, "gpus") > 0;
    const struct column columns[] = {
        {"", NULL, UNIT_TEXT},
        {"CORES", NULL, UNIT_COUNT},
        {"NODES", NULL, UNIT_COUNT},
        {"GPUS", NULL, UNIT_COUNT},
        {"TIME", NULL, UNIT_SECONDS},
        {"AT MOST", NULL, UNIT_SECONDS},
        {"EFFICIENCY", NULL, UNIT_SHARE},
        {"CORE-HOURS", NULL, UNIT_NUMBER},
        {"MEMORY/NODE", NULL, UNIT_BYTES},
        {"ENERGY", NULL, UNIT_JOULES},
        {compares ? "SPEED" : "", NULL, UNIT_TEXT},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    const json_t *row;
    size_t i;

    json_array_foreach (rows, i, row) {
        table_add(&table, flag(row, "measured") ? "*" : flag(row, "extrapolated") ? "?" : " ");
        table_add_figure(&table, UNIT_COUNT, json_figure(row, "cores"));
        table_add_figure(&table, UNIT_COUNT, has_nodes ? json_figure(row, "node_count") : UNKNOWN);
        table_add_figure(&table, UNIT_COUNT, has_gpus ? json_figure(row, "gpus") : UNKNOWN);
        table_add_figure(&table, UNIT_SECONDS, json_figure(row, "duration_s"));
        table_add_figure(&table, UNIT_SECONDS, json_figure(row, "duration_bound_s"));
        add_efficiency(&table, compares ? json_figure(row, "efficiency") : UNKNOWN);
        table_add(&table, "%s", format_rounded(json_figure(row, "core_hours")).text);
        table_add_figure(&table, UNIT_BYTES, json_figure(row, "memory_bytes"));
        add_energy(&table, json_figure(row, "energy_j"), largest(rows, "energy_j"));
        add_bar(&table, compares ? json_figure(row, "speedup") / largest(rows, "speedup") : UNKNOWN,
                remark_on(row));
    }
    table_print(&table);
}

static void show_legend(const json_t *rows) {
    bool any_measured = false, any_extrapolated = false;
    const json_t *row;
    size_t i;

    json_array_foreach (rows, i, row) {
        any_measured |= flag(row, "measured");
        any_extrapolated |= flag(row, "extrapolated") && !flag(row, "measured");
    }
    say("%s%s", any_measured ? "* has run like this." : "No row has run on this hardware and size.",
        any_extrapolated ? "  ? is beyond the widths that have run." : "");
}

static void show_heading(const json_t *params, const json_t *result) {
    const json_t *node = json_member(params, "node");
    CLEANUP(buffer_done) struct buffer line = {0};

    buffer_append_string(&line, json_word(result, "task"));
    if (node || json_member(result, "node")) {
        buffer_append_string(&line, " on ");
        costs_describe_node(&line, node ? node : json_member(result, "node"));
    }
    costs_describe_clock(&line, result);
    if (json_member(result, "size"))
        buffer_printf(&line, ", size %s", figure(result, "size", UNIT_NUMBER).text);
    say("%s", buffer_string(&line));
}

static void explain_one_width(const json_t *row) {
    double cores = json_figure(row, "cores"), busy = json_figure(row, "busy_cores");

    say("No two widths have run on a like input, so nothing shows how it scales.");
    if (busy < IDLE_SHARE * cores && cores > 1 && !(json_figure(row, "gpus") > 0))
        say("It keeps only %s of its cores busy. Run it once on %s, and ask again.",
            format_rounded(busy).text, format_count(fmax(1, ceil(busy)), "core").text);
    else
        say("Run it once at %s the width, and ask again.", cores > 1 ? "half or twice" : "twice");
}

static void show_recommendation(const json_t *result, const json_t *row) {
    double percent = 100 * json_figure(result, "efficiency");
    CLEANUP(buffer_done) struct buffer line = {0};

    costs_describe_width(&line, row);
    if (has_reason(result, "one_width"))
        buffer_append_string(&line, ", as before");
    else if (has_reason(result, "fastest"))
        buffer_printf(&line, ": the fastest that is at least %g%% efficient", percent);
    else if (has_reason(result, "cheapest"))
        buffer_append_string(&line, ": the cheapest");
    else
        buffer_printf(&line, ": none that suits is %g%% efficient, so this is the cheapest",
                      percent);
    if (json_member(result, "deadline_s"))
        buffer_printf(&line, "%s ends within %s",
                      has_reason(result, "fastest")     ? " and"
                      : has_reason(result, "one_width") ? ", which"
                                                        : " that",
                      figure(result, "deadline_s", UNIT_SECONDS).text);

    say("Ask for %s.", buffer_string(&line));
    sbatch_show(row);
    if (has_reason(result, "one_width"))
        explain_one_width(row);
}

static void show_notes(const json_t *row) {
    const json_t *note;
    size_t i;

    json_array_foreach (json_member(row, "notes"), i, note)
        say("Note: %s", note_meaning(json_string_value(note)));
}

static void show(const json_t *params, const json_t *result) {
    const json_t *rows = json_member(result, "widths");
    const json_t *recommended = json_member(result, "recommended");

    if (has_reason(result, "no_width")) {
        say("No widths for %s: that needs a completed run with its --cores%s.",
            json_word(result, "task"), json_member(params, "gpus") ? " and these --gpus" : "");
        return;
    }

    show_heading(params, result);
    say_blank_line();
    draw(rows);
    say_blank_line();
    show_legend(rows);
    if (recommended)
        show_recommendation(result, recommended);
    else
        say("No width that the runs bear out %s.",
            json_member(result, "deadline_s") ? "both fits the nodes and meets the deadline"
                                              : "fits the nodes");
    show_notes(recommended);
}

static int run(struct invocation *invocation) {
    json_auto_t *result = NULL;

    int r = costs_ask_about_task(invocation, "scale", &result);
    if (r < 0)
        return r;

    json_t *recommended = json_member(result, "recommended");
    if (recommended && (r = sbatch_put_options(invocation, recommended)) < 0)
        return r;
    if (invocation->json)
        say_json(result);
    else
        show(invocation->options, result);
    return recommended ? 0 : COMMAND_NO_PREDICTION;
}

const struct command command_scale = {
    "scale",
    "TASK [NODE]",
    "Show how many cores or nodes to ask for",
    "  --efficiency P        recommend the fastest width that is this efficient (70%)\n"
    "  --deadline T          or the cheapest whose time bound is no longer\n"
    "  --size N              the input's size (the latest run's)\n"
    "  --mhz F               a cap on the clock\n"
    "  --gpus N              only widths with this many GPUs\n"
    "  --cores N, --node-count N  add this width to the table\n"
    "  --partition NAME      in place of NODE\n"
    "  --confidence P        how often the bounds are to hold (0.95)\n" WITH_HELP "\n"
    "NODE is by default the class on which the task runs most.\n",
    .min_operands = 1,
    .max_operands = 2,
    .options = {scale_own_fields, query_own_fields, request_fields, with_option},
    .run = run,
};
