#include "client/profctl/cli/scores.h"

#include "client/profctl/cli/table.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/wire/scores.h"

/* Each cell of a bar is two percentage points. */
#define BAR_CELLS 50

static const char *const predictors[] = {"profd", "requests", "last_two"};

struct score_row {
    const char *label, *key;
    enum unit unit;
    double per_unit;    /* for a total: how many of the key's unit make one of `suffix` */
    const char *suffix; /* NULL unless it is a total */
};

/* A scorecard has the keys of one quantity, and rows without a figure are left out. */
static const struct score_row rows[] = {
    {"accuracy", "accuracy", UNIT_SHARE},
    {"median error", "median_error", UNIT_SHARE},
    {"bound held", "coverage", UNIT_SHARE},
    {"runs above the bound", "misses", UNIT_COUNT},
    {"pinball loss", "pinball_s", UNIT_SECONDS},
    {"bound over request", "bound_over_request", UNIT_SHARE},
    {"reserved and unused", "wasted_s", UNIT_NUMBER, 3600, "h"},
    {"reserved and unused", "wasted_gb_h", UNIT_NUMBER, 1, "GB-h"},
    {"saved on the requests", "saved_s", UNIT_NUMBER, 3600, "h"},
    {"saved on the requests", "saved_gb_h", UNIT_NUMBER, 1, "GB-h"},
    {"  as a share of them", "saved_share", UNIT_SHARE},
};

static void add_score(struct table *table, const struct score_row *row, double value) {
    if (row->suffix && known(value))
        table_add(table, "%s %s", format_rounded(value / row->per_unit).text, row->suffix);
    else
        table_add_figure(table, row->unit, value);
}

static void show_figures(enum quantity quantity, const json_t *section) {
    const struct column columns[] = {
        {quantity == QUANTITY_TIME ? "TIME" : "MEMORY"},
        {"PROFD", NULL, UNIT_NUMBER},
        {"REQUESTS", NULL, UNIT_NUMBER},
        {"LAST TWO", NULL, UNIT_NUMBER},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    const json_t *own = json_member(section, "profd");

    for (const struct score_row *row = rows; row < rows + ELEMENTS(rows); row++) {
        if (!json_member(own, row->key))
            continue;
        table_add(&table, "%s", row->label);
        for (size_t i = 0; i < ELEMENTS(predictors); i++)
            add_score(&table, row, json_figure(json_member(section, predictors[i]), row->key));
    }
    say_blank_line();
    table_print(&table);
    say("%s judged at %g%% confidence; %.0f had no answer, and %.0f hit their limit.",
        format_count(json_figure(own, "runs"), "run").text, 100 * json_figure(own, "promised"),
        json_figure(own, "unanswered"), json_figure(own, "cut_short"));

    double with_request = json_figure(own, "with_request");
    if (with_request > 0 && with_request < json_figure(own, "runs"))
        say("Savings are those of the %s with a request.", format_count(with_request, "run").text);
}

static void add_bar(struct table *table, double promised, double coverage) {
    char bar[BAR_CELLS + 1] = {0};

    memset(bar, '.', BAR_CELLS);
    memset(bar, '#', (size_t)clamp(round(known_or(coverage, 0) * BAR_CELLS), 0, BAR_CELLS));
    bar[(size_t)clamp(round(known_or(promised, 0) * BAR_CELLS), 1, BAR_CELLS) - 1] = '|';
    table_add(table, "%s", bar);
}

static void show_curve(const json_t *curve) {
    static const struct column columns[] = {
        {"PROMISED", NULL, UNIT_SHARE},
        {"HELD", NULL, UNIT_SHARE},
        {"# held, | promised"},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    json_t *point;
    size_t i;

    json_array_foreach (curve, i, point) {
        table_add_figure(&table, UNIT_SHARE, json_figure(point, "promised"));
        table_add_figure(&table, UNIT_SHARE, json_figure(point, "coverage"));
        add_bar(&table, json_figure(point, "promised"), json_figure(point, "coverage"));
    }
    say_blank_line();
    table_print(&table);
}

static void show_worst(const json_t *tasks) {
    /* The name is last, since a workflow's can fill a line. */
    static const struct column columns[] = {
        {"ACCURACY", "accuracy", UNIT_SHARE},
        {"HELD", "coverage", UNIT_SHARE},
        {"RUNS", "runs", UNIT_COUNT},
        {"WORST-PREDICTED TASKS", "task", UNIT_NAME},
    };

    say_blank_line();
    table_print_objects(columns, ELEMENTS(columns), tasks);
}

void scores_show(const json_t *result) {
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        const json_t *section = json_member(result, quantity_name(quantity));

        if (section)
            show_figures(quantity, section);
        if (json_array_size(json_member(section, "curve")) > 0)
            show_curve(json_member(section, "curve"));
        if (json_array_size(json_member(section, "worst")) > 0)
            show_worst(json_member(section, "worst"));
    }
}
