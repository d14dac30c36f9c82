/* The page's tables of accounts, partitions, users and tasks. */
#include "client/profctl/page/markup.h"
#include "client/profctl/page/sections.h"

/* A column is left out if the total has no such figure. With a `whole`, it is a share of that. */
static const struct figure_column {
    const char *heading, *key, *whole;
    bool is_for_tasks; /* too, whose options need the room */
} columns[] = {
    {"Jobs", "jobs", NULL, true},
    {"Held core‑hours", "held_core_h"},
    {"Idle core‑hours", "idle_core_h", NULL, true},
    {"Cores idle", "idle_core_h", "measured_core_h"},
    {"Unused GB‑hours", "unused_gb_h", NULL, true},
    {"Memory unused", "unused_gb_h", "requested_gb_h"},
    {"Held GPU‑hours", "held_gpu_h"},
    {"Idle GPU‑hours", "idle_gpu_h", NULL, true},
    {"Lost core‑hours", "lost_core_h", NULL, true},
    {"Time limit unused", "unused_core_h", "requested_core_h", true},
};

static const char *const titles[N_GROUPINGS] = {"Task", "User", "Account", "Partition"};

bool tables_have_names(const json_t *report, enum grouping by) {
    json_t *row;
    size_t i;

    json_array_foreach (json_member(report, grouping_plurals[by]), i, row)
        if (json_member(row, grouping_names[by]))
            return true;
    return false;
}

static bool is_shown(const struct figure_column *column, const json_t *report, enum grouping by) {
    return (by != BY_TASK || column->is_for_tasks) &&
           json_member(json_member(report, "total"), column->key);
}

/* Each option stays on one line. */
static void write_options(struct buffer *out, const char *options) {
    buffer_append_string(out, "<td class=\"options\">");
    if (!*options)
        buffer_append_string(out, "no safe value yet");
    for (const char *word = options; *word;) {
        int length = (int)strcspn(word, " ");

        buffer_printf(out, "<code>%.*s</code> ", length, word);
        word += length + (word[length] == ' ');
    }
    buffer_append_string(out, "</td>");
}

static void write_row(struct buffer *out, const json_t *report, const json_t *row,
                      enum grouping by) {
    const char *name = json_text(row, grouping_names[by]);

    buffer_append_string(out, "<tr><td><bdi>");
    markup_text(out, name ? name : "(none)");
    buffer_append_string(out, "</bdi></td>");
    for (const struct figure_column *column = columns; column < columns + ELEMENTS(columns);
         column++) {
        double value = column->whole ? row_share(row, column->key, column->whole)
                                     : json_figure(row, column->key);

        if (is_shown(column, report, by))
            markup_figure_cell(out, value, (column->whole ? spell_share : spell_amount)(value));
    }
    if (by == BY_TASK)
        write_options(out, json_word(row, "options"));
    buffer_append_string(out, "</tr>\n");
}

static void write_table(struct buffer *out, const json_t *report, enum grouping by) {
    const json_t *rows = json_member(report, grouping_plurals[by]);
    double count = json_figure(json_member(report, "counts"), grouping_plurals[by]);
    const char *headings[ELEMENTS(columns) + 3] = {titles[by]}, **next = headings + 1;
    json_t *row;
    size_t i;

    for (i = 0; i < ELEMENTS(columns); i++)
        if (is_shown(&columns[i], report, by))
            *next++ = columns[i].heading;
    if (by == BY_TASK)
        *next = "Ask for";

    buffer_printf(out, "<h3>By %s", grouping_names[by]);
    if (count > (double)json_array_size(rows))
        buffer_printf(out, " <small>the worst %zu of %s</small>", json_array_size(rows),
                      spell_amount(count).text);
    buffer_append_string(out, "</h3>\n");
    markup_begin_table(out, headings);
    json_array_foreach (rows, i, row)
        write_row(out, report, row, by);
    markup_end_table(out);
}

void tables_write_section(struct buffer *out, const json_t *report) {
    static const enum grouping order[] = {BY_ACCOUNT, BY_PARTITION, BY_USER, BY_TASK};

    if (!tables_have_names(report, BY_TASK))
        return;
    buffer_append_string(
        out, "<section>\n<h2>Where to start</h2>\n<p>A task is a series of jobs with one "
             "name. A dash means that no job has the figure.</p>\n");
    for (size_t i = 0; i < ELEMENTS(order); i++)
        if (tables_have_names(report, order[i]))
            write_table(out, report, order[i]);
    buffer_append_string(out, "</section>\n");
}
