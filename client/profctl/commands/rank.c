/* profctl rank: where a task should run. */
#include "client/profctl/cli/costs.h"
#include "client/profctl/cli/table.h"
#include "client/profctl/commands/commands.h"
#include "client/profctl/slurm/sbatch.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/wire/ranking.h"

/* A class whose nodes are scattered has a hostlist that would fill the screen. */
#define MAX_SHOWN_HOSTLIST 32

static const struct column columns[] = {
    {"CLASS", "node", UNIT_NAME},
    {"NODES", NULL, UNIT_NAME},
    {"ASK FOR", NULL, UNIT_TEXT},
    {"TIME", "duration_s", UNIT_SECONDS},
    {"AT MOST", "duration_bound_s", UNIT_SECONDS},
    {"POWER", "power_w", UNIT_WATTS},
    {"ENERGY", "energy_j", UNIT_JOULES},
    {"TIME IS", "basis", UNIT_NAME},
    {"POWER IS", "power_basis", UNIT_NAME},
    {"NOTES", "notes", UNIT_NAMES},
};

static const struct {
    const char *word, *needs, *has;
    enum unit unit;
} reasons[] = {
    {"too_few_cores", "too few cores: the job takes", "and there are", UNIT_COUNT},
    {"too_few_gpus", "too few GPUs: the job takes", "and there are", UNIT_COUNT},
    {"too_few_nodes", "too few nodes: the job takes", "and there are", UNIT_COUNT},
    {"too_little_memory", "too little memory: the job may need", "and a node has", UNIT_BYTES},
    {"past_deadline", "too slow: the job may take", "and the deadline is", UNIT_SECONDS},
    {"over_power_cap", "too hungry: a node would draw", "and the cap is", UNIT_WATTS},
};

static void add_nodes(struct table *table, const json_t *class) {
    const char *hostlist = json_word(class, "nodes");
    double count = json_figure(class, "node_total");

    table_add(table, "%s",
              strlen(hostlist) > MAX_SHOWN_HOSTLIST && count > 1 ? format_count(count, "node").text
                                                                 : hostlist);
}

static void add_choice(struct table *table, const json_t *class) {
    CLEANUP(buffer_done) struct buffer text = {0};

    costs_describe_width(&text, class);
    table_add(table, "%s", json_member(class, "measured") ? buffer_string(&text) : "-");
}

static void show_ranking(const json_t *ranking) {
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    json_t *class;
    size_t i;

    json_array_foreach (ranking, i, class)
        for (const struct column *column = columns; column < columns + ELEMENTS(columns); column++)
            if (column->key)
                table_add_json(&table, column->unit, json_member(class, column->key));
            else if (column->unit == UNIT_NAME)
                add_nodes(&table, class);
            else
                add_choice(&table, class);
    table_print(&table);
}

static void add_reason(struct table *table, const json_t *class) {
    for (size_t i = 0; i < ELEMENTS(reasons); i++)
        if (strcmp(reasons[i].word, json_word(class, "reason")) == 0) {
            table_add(table, "%s %s, %s %s", reasons[i].needs,
                      format_figure(reasons[i].unit, json_figure(class, "needed")).text,
                      reasons[i].has,
                      format_figure(reasons[i].unit, json_figure(class, "available")).text);
            return;
        }
    table_add(table, "%s", json_word(class, "reason"));
}

static void show_excluded(const json_t *excluded) {
    static const struct column headings[] = {{"EXCLUDED"}, {"NODES"}, {"BECAUSE"}};
    CLEANUP(table_done) struct table table = TABLE_OF(headings);
    json_t *class;
    size_t i;

    json_array_foreach (excluded, i, class) {
        table_add(&table, "%s", json_word(class, "node"));
        add_nodes(&table, class);
        add_reason(&table, class);
    }
    table_print(&table);
}

static bool is_by(const json_t *result, const char *criterion) {
    return strcmp(json_word(result, "by"), criterion) == 0;
}

/* A class with the figure is never behind one without, so the first speaks for all. */
static bool has_winner(const json_t *result) {
    return json_member(json_array_get(json_member(result, "ranking"), 0),
                       is_by(result, "time") ? "duration_s" : "energy_j");
}

static void show_heading(const json_t *result) {
    const json_t *first = json_array_get(json_member(result, "ranking"), 0);
    const char *task = json_word(result, "task");

    if (has_winner(result))
        say("%s by %s, best first", task,
            is_by(result, "edp") ? "energy times time" : json_word(result, "by"));
    else if (json_member(first, "duration_s"))
        say("No energy figure for %s: that needs runs with CPU time, and nodes with --cores.",
            task);
    else if (first)
        say("No prediction for %s: it has no run to learn from.", task);
    else if (json_array_size(json_member(result, "excluded")) > 0)
        say("No class suits %s.", task);
    else
        say("No nodes yet. Declare them with 'profctl node probe' or 'profctl node set'.");
}

static void show_choice(const json_t *best) {
    say_blank_line();
    sbatch_show(best);
    if (!json_is_true(json_member(best, "measured")))
        say("No run has had this class, width, size and clock, so try one before you rely on it.");
}

static void show(const json_t *result) {
    const json_t *ranking = json_member(result, "ranking");
    const json_t *excluded = json_member(result, "excluded");

    show_heading(result);
    if (json_member(json_array_get(ranking, 0), "duration_s")) {
        say_blank_line();
        show_ranking(ranking);
    }
    if (json_array_size(excluded) > 0) {
        say_blank_line();
        show_excluded(excluded);
    }
    if (json_member(json_array_get(ranking, 0), "sbatch"))
        show_choice(json_array_get(ranking, 0));
}

static int run(struct invocation *invocation) {
    json_auto_t *result = NULL;

    int r = command_name_operand(invocation, 0, "task");
    if (r == 0)
        r = command_name_operand(invocation, 1, "nodes");
    if (r == 0)
        r = command_call(invocation, "rank", invocation->options, &result);
    if (r < 0)
        return r;

    if (json_member(invocation->options, "choose") && has_winner(result) &&
        (r = sbatch_put_options(invocation, json_array_get(json_member(result, "ranking"), 0))) < 0)
        return r;
    if (invocation->json)
        say_json(result);
    else
        show(result);
    return has_winner(result) ? 0 : COMMAND_NO_PREDICTION;
}

const struct command command_rank = {
    "rank",
    "TASK [NODES]",
    "Show where a task should run",
    "  --by time|energy|edp  what to keep low; edp is energy times time (time)\n"
    "  --deadline T          leave out classes whose time bound is longer\n"
    "  --max-power W         leave out classes where a node would draw more in any phase\n"
    "  --choose width,clock  also find each class's best, and print the options for sbatch\n"
    "  --partition NAME      only the nodes in it\n"
    "  --limit N             only the best N classes\n"
    "\n"
    "NODES is a hostlist of nodes or classes (all). The options of 'profctl query' describe the "
    "job.\n"
    "The least energy that ends within 6 h: --by energy --deadline 6h --choose width,clock\n",
    .min_operands = 1,
    .max_operands = 2,
    .options = {rank_own_fields, query_own_fields, request_fields},
    .run = run,
};
