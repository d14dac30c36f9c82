/* A trace's summary for people. */
#include <stdlib.h>

#include "client/profctl/cli/table.h"
#include "client/profctl/traces/summary.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/base/text-prefix.h"

#define PREVIEW_COLUMNS 64
/* In OTF2, a compiler may have marked thousands of functions, and a job may have as many meters. */
#define MAX_ROWS 50
#define MAX_NAME_BYTES 64
#define NAME_HEAD_BYTES 40
#define NAME_TAIL_BYTES 20

struct row {
    const char *name;
    const json_t *state;
    double total_s;
};

struct extent {
    double ranks, threads, span_s;
};

static double figure_or_0(const json_t *object, const char *key) {
    return known_or(json_figure(object, key), 0);
}

static struct extent extent_of(const json_t *summary) {
    struct extent extent = {(double)json_array_size(json_member(summary, "ranks")),
                            figure_or_0(summary, "active_threads"),
                            json_figure(json_member(summary, "time"), "span")};
    json_auto_t *ranks = must(json_object());
    const char *key;
    json_t *value;

    json_object_foreach (json_member(summary, "threads"), key, value)
        extent.threads += (double)json_array_size(value);
    json_object_foreach (json_member(summary, "rank_totals"), key, value)
        json_object_update(ranks, value);
    extent.ranks += (double)json_object_size(ranks);
    return extent;
}

static const char *format_name(const json_t *summary) {
    const char *format = json_word(summary, "format");

    if (strcmp(format, "clog2") == 0)
        return json_word(summary, "version");
    return strcmp(format, "clog1") == 0   ? "CLOG-1"
           : strcmp(format, "slog1") == 0 ? "SLOG-1"
                                          : "OTF2";
}

static void show_heading(const char *path, const json_t *summary, const struct extent *extent) {
    const char *creator = json_word(summary, "creator");
    double streams = figure_or_0(summary, "gpu_streams");

    say("%s: %s%s%s, %s", path, format_name(summary), *creator ? " from " : "", creator,
        json_is_true(json_member(summary, "local")) ? "one rank's local file"
        : json_member(summary, "error")             ? "a job's file, as far as it can be read"
                                                    : "a whole job");
    say("%s and %s%s%s over %s.", format_count(extent->ranks, "rank").text,
        format_count(extent->threads - streams, "thread").text, streams > 0 ? " with " : "",
        streams > 0 ? format_count(streams, "GPU stream").text : "",
        format_figure(UNIT_SECONDS, extent->span_s).text);
}

static void show_rest(size_t count, size_t shown, const char *noun) {
    if (count > shown)
        say("And %s, which --json lists.", format_count((double)(count - shown), noun).text);
}

static void show_energy(const json_t *counters) {
    static const struct column columns[] = {
        {"ENERGY COUNTER", NULL, UNIT_NAME},
        {"NODE", NULL, UNIT_NAME},
        {"ENERGY", NULL, UNIT_JOULES},
        {"MEAN POWER", NULL, UNIT_WATTS},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    size_t count = json_array_size(counters);

    for (size_t i = 0; i < min_size(count, MAX_ROWS); i++) {
        const json_t *counter = json_array_get(counters, i);
        double energy_j = json_figure(counter, "energy_j");

        table_add(&table, "%s", json_word(counter, "name"));
        table_add(&table, "%s", json_text(counter, "node") ? json_text(counter, "node") : "-");
        table_add_figure(&table, UNIT_JOULES, energy_j);
        table_add_figure(&table, UNIT_WATTS,
                         energy_j / (json_figure(counter, "last") - json_figure(counter, "first")));
    }
    if (count > 0)
        say_blank_line();
    table_print(&table);
    show_rest(count, MAX_ROWS, "more counter");
}

static void show_messages(const json_t *summary) {
    const json_t *messages = json_member(summary, "messages");
    double arrows = 0, transit_s = 0;
    const char *label;
    json_t *value;

    json_object_foreach (json_member(summary, "arrows"), label, value) {
        arrows += json_figure(value, "count");
        transit_s += json_figure(value, "total");
    }

    if (arrows > 0)
        say("%s, taking %s each on average.", format_count(arrows, "message").text,
            format_figure(UNIT_SECONDS, transit_s / arrows).text);
    else if (figure_or_0(messages, "sent") + figure_or_0(messages, "received") > 0)
        say("%s sent (%s) and %.0f received (%s).",
            format_count(json_figure(messages, "sent"), "message").text,
            format_figure(UNIT_BYTES, json_figure(messages, "bytes_sent")).text,
            json_figure(messages, "received"),
            format_figure(UNIT_BYTES, json_figure(messages, "bytes_received")).text);
    else
        say("No messages.");
}

/* How much longer the busiest rank was in the state than the mean rank. */
static void add_imbalance(struct table *table, const json_t *summary, const struct row *row,
                          const struct extent *extent) {
    json_t *per_rank = json_member(row->state, "per_rank"), *value;
    const char *rank, *busiest = NULL;
    double most_s = 0;

    if (!per_rank)
        per_rank = json_member(json_member(summary, "rank_totals"), row->name);
    json_object_foreach (per_rank, rank, value) {
        double total_s =
            json_is_number(value) ? json_number_value(value) : json_figure(value, "total");

        if (total_s > most_s) {
            most_s = total_s;
            busiest = rank;
        }
    }

    bool shows = busiest && extent->ranks > 1;
    table_add_figure(table, UNIT_SHARE,
                     shows ? fmax(0, most_s * extent->ranks / row->total_s - 1) : UNKNOWN);
    table_add(table, "%s", shows ? busiest : "-");
}

/* The name of a C++ template may fill several lines. Similar names often differ at the end. */
static void add_name(struct table *table, const char *name) {
    size_t length = strlen(name);

    if (length <= MAX_NAME_BYTES)
        table_add(table, "%s", name);
    else
        table_add(table, "%.*s...%s", (int)text_prefix_length(name, NAME_HEAD_BYTES), name,
                  name + text_prefix_length(name, length - NAME_TAIL_BYTES));
}

static void show_states(const json_t *summary, const struct row *rows, size_t count,
                        const struct extent *extent) {
    static const struct column columns[] = {
        {"STATE", NULL, UNIT_NAME},         {"COUNT", NULL, UNIT_COUNT},
        {"TOTAL", NULL, UNIT_SECONDS},      {"SHARE", NULL, UNIT_SHARE},
        {"LONGEST", NULL, UNIT_SECONDS},    {"IMBALANCE", NULL, UNIT_SHARE},
        {"BUSIEST RANK", NULL, UNIT_COUNT}, {"UNMATCHED", NULL, UNIT_COUNT},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);

    for (const struct row *row = rows; row < rows + count; row++) {
        double unmatched =
            figure_or_0(row->state, "unmatched_starts") + figure_or_0(row->state, "unmatched_ends");

        add_name(&table, row->name);
        table_add_figure(&table, UNIT_COUNT,
                         json_figure(row->state, "count") +
                             figure_or_0(json_member(row->state, "pieces"), "begin"));
        table_add_figure(&table, UNIT_SECONDS, row->total_s);
        table_add_figure(&table, UNIT_SHARE, row->total_s / (extent->threads * extent->span_s));
        table_add_figure(&table, UNIT_SECONDS, json_figure(row->state, "max"));
        add_imbalance(&table, summary, row, extent);
        table_add_figure(&table, UNIT_COUNT, unmatched > 0 ? unmatched : UNKNOWN);
    }
    table_print(&table);
}

/* Adds a set's bins to the columns that they overlap. */
static void resample(const json_t *bins, double columns[static PREVIEW_COLUMNS]) {
    size_t count = json_array_size(bins);

    for (size_t slice = 0; slice < count * PREVIEW_COLUMNS; slice++)
        columns[slice / count] +=
            json_number_value(json_array_get(bins, slice / PREVIEW_COLUMNS)) / (double)count;
}

static void add_preview_row(struct table *table, const char *name, const json_t *sets,
                            double threads) {
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const size_t top = ELEMENTS(bars) - 1;
    CLEANUP(buffer_done) struct buffer line = {0};
    double columns[PREVIEW_COLUMNS] = {0};

    for (size_t i = 0; i < json_array_size(sets); i++)
        resample(json_member(json_array_get(sets, i), "bins"), columns);

    /* Any activity at all gets the lowest bar. */
    for (size_t i = 0; i < PREVIEW_COLUMNS; i++) {
        double share = columns[i] / threads;
        buffer_append_string(
            &line,
            bars[share > 1e-9 ? (size_t)clamp(round(share * (double)top), 1, (double)top) : 0]);
    }
    add_name(table, name);
    table_add(table, "|%s|", buffer_string(&line));
}

static void show_preview(const json_t *statistics, const struct row *rows, size_t count,
                         const struct extent *extent) {
    static const struct column pairs[2];
    CLEANUP(table_done) struct table table = TABLE_OF(pairs);
    json_auto_t *by_label = must(json_object());
    json_t *set;
    size_t i;

    json_array_foreach (json_member(statistics, "sets"), i, set) {
        if (!json_member(by_label, json_word(set, "label")))
            json_put(by_label, json_word(set, "label"), json_array());
        json_array_append(json_member(by_label, json_word(set, "label")), set);
    }
    for (const struct row *row = rows; row < rows + count; row++)
        if (row->total_s > 0 && json_member(by_label, row->name))
            add_preview_row(&table, row->name, json_member(by_label, row->name), extent->threads);
    if (table.cells.length == 0)
        return;

    table_add(&table, "%s", "");
    table_add(&table, "0%*s", PREVIEW_COLUMNS + 1,
              format_figure(UNIT_SECONDS,
                            json_figure(statistics, "end") - json_figure(statistics, "start"))
                  .text);
    say_blank_line();
    say("Activity over time; a full bar is every thread.");
    table_print(&table);
}

static void show_solo_events(json_t *events) {
    CLEANUP(buffer_done) struct buffer line = {0};
    const char *name;
    json_t *count;

    json_object_foreach (events, name, count)
        buffer_printf(&line, "%s%s (%.0f)", line.length > 0 ? ", " : "", name,
                      json_number_value(count));
    if (line.length > 0)
        say("Solo events: %s.", buffer_string(&line));
}

static int by_falling_total(const void *a, const void *b) {
    const struct row *first = a, *second = b;

    if (first->total_s != second->total_s)
        return first->total_s > second->total_s ? -1 : 1;
    return strcmp(first->name, second->name);
}

void summary_show(const char *path, const json_t *summary) {
    json_t *states = json_member(summary, "states"), *state;
    CLEANUP(freep) struct row *rows = xcalloc(json_object_size(states) + 1, sizeof *rows);
    struct extent extent = extent_of(summary);
    const char *name;
    size_t count = 0;

    json_object_foreach (states, name, state)
        rows[count++] = (struct row){name, state,
                                     json_figure(state, "total") +
                                         figure_or_0(json_member(state, "pieces"), "total")};
    qsort(rows, count, sizeof *rows, by_falling_total);

    bool is_otf2 = strcmp(json_word(summary, "format"), "otf2") == 0;
    size_t shown = is_otf2 ? min_size(count, MAX_ROWS) : count;

    show_heading(path, summary, &extent);
    show_messages(summary);
    show_solo_events(json_member(summary, "solo_events"));
    if (count > 0)
        say_blank_line();
    show_states(summary, rows, shown, &extent);
    show_rest(count, shown, "shorter state");
    show_preview(json_member(summary, "statistics"), rows, shown, &extent);
    show_energy(json_member(summary, "energy"));
}
