#include "client/profctl/import/layout.h"

#include <assert.h>

#include "client/profctl/import/heading-unit.h"
#include "common/base/alloc.h"

size_t header_find(const struct cells *header, const char *name) {
    size_t alike = NO_COLUMN;

    for (size_t i = 0; i < header->filled; i++) {
        const char *heading = cells_at(header, i);

        if (strcmp(heading, name) == 0)
            return i;
        if (alike == NO_COLUMN && *heading && column_is_named(heading, name))
            alike = i;
    }
    return alike;
}

/* Returns how many columns the entry names, or 0 unless they are all there. */
static size_t find_columns(const struct cells *header, const struct mapping_entry *entry,
                           size_t columns[static MAX_JOINED_COLUMNS]) {
    CLEANUP(freep) char *copy = xstrdup(entry->column);
    char *rest = copy;
    size_t count = 0;

    if ((columns[0] = header_find(header, entry->column)) != NO_COLUMN)
        return 1;
    if (entry->plain_unit)
        return (columns[0] = header_find(header, entry->text)) != NO_COLUMN;
    if (mapping_field(entry)->unit != UNIT_NAME)
        return 0;

    for (char *name; (name = strsep(&rest, "+"));)
        if (count == MAX_JOINED_COLUMNS ||
            (columns[count++] = header_find(header, name)) == NO_COLUMN)
            return 0;
    return count;
}

bool header_has_mapped(const struct cells *header, const struct mapping_entry *entry) {
    size_t columns[MAX_JOINED_COLUMNS];

    return find_columns(header, entry, columns) > 0;
}

const struct column_use *layout_find(const struct layout *layout, const char *name) {
    for (size_t i = 0; i < layout->n_uses; i++)
        if (strcmp(layout->uses[i].field->name, name) == 0)
            return &layout->uses[i];
    return NULL;
}

bool layout_has_taken(const struct layout *layout, size_t column) {
    for (size_t i = 0; i < layout->n_uses; i++)
        if (layout->uses[i].n_columns == 1 && layout->uses[i].columns[0] == column)
            return true;
    return false;
}

void layout_add(struct layout *layout, const struct field *field, size_t column,
                const char *plain_unit) {
    const char *heading = cells_at(layout->header, column);
    const char *label = column_find(layout->kind, heading) == field ? field->name : heading;

    if (strcmp(field->name, "cpu_percent") == 0)
        plain_unit = "%";
    assert(layout->n_uses < MAX_COLUMN_USES);
    layout->uses[layout->n_uses++] = (struct column_use){field, label, plain_unit, 1, {column}};
}

void layout_add_implied(struct layout *layout, const struct field *field, size_t column,
                        const char *plain_unit) {
    layout_add(layout, field, column, plain_unit);
    layout->uses[layout->n_uses - 1].is_implied = true;
}

void layout_add_optional(struct layout *layout, const struct field *field, size_t column) {
    layout_add(layout, field, column, NULL);
    layout->uses[layout->n_uses - 1].is_optional = true;
    layout->uses[layout->n_uses - 1].spares_row = true;
}

int layout_list_headings(const struct layout *layout, struct error *error) {
    CLEANUP(buffer_done) struct buffer text = {0};
    const struct cells *header = layout->header;
    size_t i = 0;

    for (; i < header->filled && text.length < MAX_LISTED_BYTES; i++)
        buffer_printf(&text, "%s%.40s", i > 0 ? ", " : "", cells_at(header, i));

    struct error start = *error;
    return error_set(error, -EINVAL, "%s; its columns are %s%s", start.message,
                     buffer_string(&text), i < header->filled ? ", ..." : "");
}

json_t *layout_headings(const struct layout *layout) {
    json_t *headings = must(json_object());

    for (const struct column_use *use = layout->uses; use < layout->uses + layout->n_uses; use++)
        if (use->n_columns == 1 && strcmp(use->label, use->field->name) != 0)
            json_put(headings, use->field->name, json_string_nocheck(use->label));
    return headings;
}

static int check_unique(const struct cells *header, size_t column, struct error *error) {
    for (size_t i = column + 1; i < header->filled; i++)
        if (strcmp(cells_at(header, i), cells_at(header, column)) == 0)
            return error_set(error, -EINVAL, "two columns are named \"%.60s\"",
                             cells_at(header, i));
    return 0;
}

static bool has_own_column(const struct layout *layout, const struct field *field) {
    for (size_t i = 0; i < layout->header->filled; i++)
        if (column_find(layout->kind, cells_at(layout->header, i)) == field)
            return true;
    return false;
}

static int refuse_missing(const struct layout *layout, const struct mapping_entry *entry,
                          struct error *error) {
    const struct field *field = mapping_field(entry);
    const char *colon = field->unit >= UNIT_NUMBER ? strrchr(entry->column, ':') : NULL;
    CLEANUP(freep)
    char *before = colon ? must(strndup(entry->column, (size_t)(colon - entry->column))) : NULL;

    if (before && header_find(layout->header, before) != NO_COLUMN)
        return error_set(error, -EINVAL, "--map gives %s the unit \"%.20s\", which it cannot have",
                         field->name, colon + 1);
    error_format(error, "the header has no column \"%.60s\", which --map names for %s",
                 colon ? entry->text : entry->column, field->name);
    return layout_list_headings(layout, error);
}

static int add_entry(struct layout *layout, const struct mapping *mapping,
                     const struct mapping_entry *entry, const char *time_unit,
                     struct error *error) {
    const struct field *field = entry->fields[layout->kind];
    bool is_of_both = entry->fields[RECORD_RUN] && entry->fields[RECORD_NODE];
    const char *unit = entry->plain_unit;
    size_t columns[MAX_JOINED_COLUMNS];

    if (!field && mapping->serves_many_files)
        return 0;
    /* The kind is told by the columns, so one that is missing may be why it is the wrong kind. */
    if (!field && !header_has_mapped(layout->header, entry))
        return refuse_missing(layout, entry, error);
    if (!field)
        return error_set(error, -EINVAL, "--map names %s, which is no field of a %s",
                         mapping_field(entry)->name, layout->kind == RECORD_RUN ? "run" : "node");

    /* cores=cpus may be meant for the runs, beside a table of nodes that has cores. */
    size_t count = find_columns(layout->header, entry, columns);
    if (count == 0 && is_of_both && mapping->serves_many_files && has_own_column(layout, field))
        return 0;
    if (count == 0)
        return refuse_missing(layout, entry, error);
    if (layout_find(layout, field->name))
        return error_set(error, -EINVAL, "--map names %s twice", field->name);

    /* What looked like a unit was the end of a heading, as in h:m:s. */
    if (unit && header_find(layout->header, entry->column) == NO_COLUMN)
        unit = NULL;
    if (!unit && field->unit == UNIT_SECONDS)
        unit = time_unit;
    layout_add(layout, field, columns[0], unit);
    struct column_use *use = &layout->uses[layout->n_uses - 1];
    memcpy(use->columns, columns, count * sizeof *columns);
    use->n_columns = count;

    int r = check_unique(layout->header, columns[0], error);
    return r < 0 || unit ? r
                         : heading_check_unit(field, cells_at(layout->header, columns[0]), error);
}

int layout_add_mapped(struct layout *layout, const struct mapping *mapping, const char *time_unit,
                      struct error *error) {
    struct error later;
    int result = 0;

    for (size_t i = 0; i < mapping->n_entries; i++)
        if (add_entry(layout, mapping, &mapping->entries[i], time_unit, result ? &later : error) <
            0)
            result = -EINVAL;
    return result;
}

static int fill_field(const struct column_use *use, const struct cells *row,
                      struct spelling *spelling, json_t *record, struct error *error) {
    CLEANUP(buffer_done) struct buffer joined = {0};
    const char *text = cells_at(row, use->columns[0]);
    bool has_text = false;

    for (size_t i = 0; use->n_columns > 1 && i < use->n_columns; i++) {
        buffer_printf(&joined, "%s%s", i > 0 ? ":" : "", cells_at(row, use->columns[i]));
        has_text |= *cells_at(row, use->columns[i]) != '\0';
    }

    spelling->plain_unit = use->plain_unit;
    int r = column_fill(record, use->field, use->label, has_text ? buffer_string(&joined) : text,
                        spelling, error);
    spelling->plain_unit = NULL;
    if (r == 0 && use->is_optional && column_find_synonym(use->label))
        r = column_check_synonym(record, use->field, use->label, error);
    return r;
}

/* Goes on after a bad cell, for what the others prove of the spelling. Reports the first that
 * costs the row, or else the first. */
static int fill_fields(const struct layout *layout, bool optional, const struct cells *row,
                       struct spelling *spelling, json_t *record, struct error *error) {
    struct error later;
    int result = 0;

    for (const struct column_use *use = layout->uses; use < layout->uses + layout->n_uses; use++) {
        bool is_reported = use->spares_row ? result == 0 : result >= 0;

        if (use->is_optional == optional &&
            fill_field(use, row, spelling, record, is_reported ? error : &later) < 0 && is_reported)
            result = use->spares_row ? LAYOUT_VALUE_DROPPED : -EINVAL;
    }
    return result;
}

int layout_fill(const struct layout *layout, const struct cells *row, struct spelling *spelling,
                json_t *record, struct error *error) {
    return fill_fields(layout, false, row, spelling, record, error);
}

int layout_fill_optional(const struct layout *layout, const struct cells *row,
                         struct spelling *spelling, json_t *record, struct error *error) {
    return fill_fields(layout, true, row, spelling, record, error);
}

void layout_fill_id_values(const struct layout *layout, const struct cells *row,
                           struct spelling spelling, json_t *values) {
    bool implies = false;
    struct error ignored;

    for (size_t i = 0; i < layout->n_uses; i++)
        implies |= layout->uses[i].is_implied || layout->uses[i].is_unit_implied;
    for (size_t i = 0; implies && i < layout->n_uses; i++) {
        struct column_use use = layout->uses[i];

        if (use.is_unit_implied)
            use.plain_unit = NULL;
        if (!use.is_implied && !use.is_optional)
            fill_field(&use, row, &spelling, values, &ignored);
    }
}
