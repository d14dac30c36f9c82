#include "client/profctl/cli/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

#include "client/support/human/format.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

#define GAP 2
#define NOTHING "-"

void table_done(struct table *table) {
    buffer_done(&table->cells);
}

void table_add(struct table *table, const char *format, ...) {
    CLEANUP(freep) char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    text_escape(&table->cells, must(vasprintf(&text, format, arguments) < 0 ? NULL : text));
    va_end(arguments);
    buffer_append_char(&table->cells, '\0');
}

void table_add_figure(struct table *table, enum unit unit, double value) {
    table_add(table, "%s", format_figure(unit, value).text);
}

static void add_list(struct table *table, const json_t *list) {
    CLEANUP(buffer_done) struct buffer text = {0};
    json_t *item;
    size_t i;

    json_array_foreach (list, i, item)
        if (json_is_string(item))
            buffer_printf(&text, "%s%s", i > 0 ? "," : "", json_string_value(item));
        else
            buffer_printf(&text, "%s%g", i > 0 ? " " : "", json_number_value(item));
    table_add(table, "%s", text.length > 0 ? buffer_string(&text) : NOTHING);
}

void table_add_json(struct table *table, enum unit unit, const json_t *value) {
    if (json_is_string(value))
        table_add(table, "%s", json_string_value(value));
    else if (json_is_number(value))
        table_add_figure(table, unit, json_number_value(value));
    else
        add_list(table, value);
}

static size_t width_of(const char *cell) {
    size_t width = 0;

    while (*cell) {
        uint32_t character;

        cell += text_decode(cell, &character);
        int columns = wcwidth((wchar_t)character);
        width += columns < 0 ? 1 : (size_t)columns;
    }
    return width;
}

static const char *next_cell(const char *cell) {
    return cell + strlen(cell) + 1;
}

/* A width of 0 leaves the column out. */
static void measure(const struct table *table, size_t *widths) {
    const char *cell = table->cells.data, *end = cell + table->cells.length;
    bool has_headings = table->columns[0].heading;

    for (size_t i = 0; cell < end; cell = next_cell(cell), i = (i + 1) % table->n_columns)
        if (!(has_headings && strcmp(cell, NOTHING) == 0) && width_of(cell) > widths[i])
            widths[i] = width_of(cell);

    for (size_t i = 0; has_headings && i < table->n_columns; i++)
        if (widths[i] > 0 && strlen(table->columns[i].heading) > widths[i])
            widths[i] = strlen(table->columns[i].heading);
}

/* Spaces are held back until text follows them, so that no line ends in any. */
static void print_cell(const struct column *column, size_t width, const char *cell,
                       size_t *spaces) {
    if (width == 0)
        return;

    size_t padding = width - width_of(cell);
    bool to_right = column->unit >= UNIT_NUMBER;
    if (*cell) {
        printf("%*s%s", (int)(*spaces + (to_right ? padding : 0)), "", cell);
        *spaces = GAP + (to_right ? 0 : padding);
    } else
        *spaces += GAP + padding;
}

void table_print(const struct table *table) {
    CLEANUP(freep) size_t *widths = xcalloc(table->n_columns, sizeof *widths);
    const char *cell = table->cells.data;

    if (table->cells.length == 0)
        return;

    measure(table, widths);
    if (table->columns[0].heading) {
        for (size_t i = 0, spaces = 0; i < table->n_columns; i++)
            print_cell(&table->columns[i], widths[i], table->columns[i].heading, &spaces);
        putchar('\n');
    }
    while (cell < table->cells.data + table->cells.length) {
        for (size_t i = 0, spaces = 0; i < table->n_columns; i++, cell = next_cell(cell))
            print_cell(&table->columns[i], widths[i], cell, &spaces);
        putchar('\n');
    }
}

void table_print_objects(const struct column *columns, size_t n_columns, const json_t *objects) {
    CLEANUP(table_done) struct table table = {columns, n_columns};
    json_t *object;
    size_t row;

    json_array_foreach (objects, row, object)
        for (size_t i = 0; i < n_columns; i++)
            table_add_json(&table, columns[i].unit, json_member(object, columns[i].key));
    table_print(&table);
}
