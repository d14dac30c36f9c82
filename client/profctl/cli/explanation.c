#include "client/profctl/cli/explanation.h"

#include "client/profctl/cli/table.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/wire/explanation.h"

#define LISTED_RUNS 10
/* A smaller share would be printed as 0.0%. */
#define LEAST_SHARE 0.0005

static const char full_bar[] = "##############################";

enum mark {
    MARK_EXPECTED,
    MARK_BOUND,
    MARK_LIMIT,
    MARK_REQUEST,
    N_MARKS,
};

static const char *const mark_names[N_MARKS] = {"expected", "bound", "limit", "request"};

static const struct {
    const char *heading;
    enum unit unit;
    const char *mark_keys[N_MARKS];
} sections[N_QUANTITIES] = {
    [QUANTITY_TIME] = {"Time",
                       UNIT_SECONDS,
                       {"duration_s", "duration_bound_s", "limit_s", "requested_s"}},
    [QUANTITY_MEMORY] = {"Memory",
                         UNIT_BYTES,
                         {"memory_bytes", "memory_bound_bytes", "limit_bytes", "requested_bytes"}},
};

static void list_runs(enum quantity quantity, const json_t *runs) {
    const struct column columns[] = {
        {"SHARE", "share", UNIT_SHARE},
        {"TOOK", explanation_keys[quantity].took, sections[quantity].unit},
        {"MOVED", explanation_keys[quantity].moved, sections[quantity].unit},
        {"OUTCOME", "outcome", UNIT_WORD},
        {"ENDED", "ended_at", UNIT_UNIX_TIME},
        {"ID", "id", UNIT_NAME},
        {"TASK", "task", UNIT_NAME},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);

    for (size_t i = 0; i < min_size(json_array_size(runs), LISTED_RUNS); i++)
        for (const struct column *column = columns; column < columns + ELEMENTS(columns); column++)
            table_add_json(&table, column->unit, json_member(json_array_get(runs, i), column->key));
    table_print(&table);
}

static void show_share(double share, const char *of_what, const char *more) {
    say("%5s  %s%s", format_figure(UNIT_SHARE, share).text, of_what, more);
}

static void show_other_shares(const json_t *section, bool has_request) {
    const json_t *runs = json_member(section, "runs");
    double hidden_runs = json_figure(section, "hidden_runs"), lighter_share = 0;

    for (size_t i = LISTED_RUNS; i < json_array_size(runs); i++)
        lighter_share += json_figure(json_array_get(runs, i), "share");
    if (json_array_size(runs) > LISTED_RUNS)
        show_share(lighter_share,
                   format_count((double)(json_array_size(runs) - LISTED_RUNS), "lighter run").text,
                   ", which --json lists");
    if (hidden_runs > 0)
        show_share(json_figure(section, "hidden_share"),
                   format_count(hidden_runs, "private run").text, " of other users");
    if (json_figure(section, "request_share") >= LEAST_SHARE)
        show_share(json_figure(section, "request_share"),
                   has_request ? "the request alone" : "jobs in general, for want of a request",
                   "");
    if (json_figure(section, "overrun_share") >= LEAST_SHARE)
        show_share(json_figure(section, "overrun_share"), "an overrun",
                   " of the runs that the job has outlasted");
}

/* A row of the chart: the values above `from`, and up to `to`. */
struct bin {
    double from, to, chance;
};

/* The bin after the last step has no end. */
static struct bin bin_at(enum quantity quantity, const json_t *steps, size_t i) {
    const json_t *before = i > 0 ? json_array_get(steps, i - 1) : NULL;
    const json_t *step = json_array_get(steps, i);

    return (struct bin){
        known_or(json_figure(before, explanation_keys[quantity].up_to), 0),
        known_or(json_figure(step, explanation_keys[quantity].up_to), INFINITY),
        fmax(known_or(json_figure(step, "probability"), 1) -
                 known_or(json_figure(before, "probability"), 0),
             0),
    };
}

static void add_bar(struct table *table, enum unit unit, struct bin bin, double most_chance,
                    const double marks[static N_MARKS]) {
    CLEANUP(buffer_done) struct buffer labels = {0};
    int width = (int)strlen(full_bar), length = (int)lround(width * bin.chance / most_chance);

    for (enum mark mark = 0; mark < N_MARKS; mark++)
        if (marks[mark] > bin.from && marks[mark] <= bin.to)
            buffer_printf(&labels, "%s %s %s", labels.length > 0 ? "," : " <", mark_names[mark],
                          format_figure(unit, marks[mark]).text);
    table_add(table, "%-*.*s%s", labels.length > 0 ? width : 0, length, full_bar,
              buffer_string(&labels));
}

static void draw(enum quantity quantity, const json_t *steps, const double marks[static N_MARKS]) {
    static const struct column columns[] = {
        {"UP TO", NULL, UNIT_NUMBER},
        {"CHANCE", NULL, UNIT_SHARE},
        {"IN ALL", NULL, UNIT_SHARE},
        {"", NULL, UNIT_TEXT},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    enum unit unit = sections[quantity].unit;
    size_t count = json_array_size(steps);
    double most_chance = LEAST_SHARE, in_all = 0;

    count += bin_at(quantity, steps, count).chance >= LEAST_SHARE;
    for (size_t i = 0; i < count; i++)
        most_chance = fmax(most_chance, bin_at(quantity, steps, i).chance);

    for (size_t i = 0; i < count; i++) {
        struct bin bin = bin_at(quantity, steps, i);

        in_all += bin.chance;
        table_add(&table, "%s", isfinite(bin.to) ? format_figure(unit, bin.to).text : "more");
        table_add_figure(&table, UNIT_SHARE, bin.chance);
        table_add_figure(&table, UNIT_SHARE, in_all);
        add_bar(&table, unit, bin, most_chance, marks);
    }
    table_print(&table);
}

static void show_section(enum quantity quantity, const json_t *params, const json_t *result) {
    const json_t *section = json_member(result, quantities[quantity].name);
    double marks[N_MARKS];

    if (!section)
        return;
    for (enum mark mark = 0; mark < N_MARKS; mark++)
        marks[mark] =
            json_figure(mark == MARK_REQUEST ? params : result, sections[quantity].mark_keys[mark]);

    say_blank_line();
    say("%s rests on:", sections[quantity].heading);
    list_runs(quantity, json_member(section, "runs"));
    show_other_shares(section, marks[MARK_REQUEST] > 0);
    say_blank_line();
    draw(quantity, json_member(section, "distribution"), marks);
}

void explanation_show(const json_t *params, const json_t *result) {
    size_t runs = 0;

    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        show_section(quantity, params, result);
        runs +=
            json_array_size(json_member(json_member(result, quantities[quantity].name), "runs"));
    }
    if (runs > 0) {
        say_blank_line();
        say("MOVED is what a run would have taken with this job's size, node, cores and request.");
    }
}
