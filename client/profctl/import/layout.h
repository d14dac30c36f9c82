/* Which columns of a table fill which fields of its records. */
#pragma once

#include "client/profctl/import/cells.h"
#include "client/profctl/import/import-file.h"

/* More than any kind of record has fields. */
#define MAX_COLUMN_USES 48
#define MAX_JOINED_COLUMNS 4
/* Of the headings that one message lists. */
#define MAX_LISTED_BYTES 300
#define NO_COLUMN SIZE_MAX

struct column_use {
    const struct field *field;
    const char *label;      /* for errors */
    const char *plain_unit; /* may be NULL */
    size_t n_columns;       /* several are joined by colons */
    size_t columns[MAX_JOINED_COLUMNS];
    /* Chosen by the reader and not by the user, so a row's id does not depend on it. */
    bool is_implied, is_unit_implied;
    bool is_optional; /* no cell of it settles how other columns are read */
    bool spares_row;  /* a bad cell costs only itself */
};

/* Set `header`, and zero the rest. */
struct layout {
    const struct cells *header;
    enum record_kind kind;
    struct column_use uses[MAX_COLUMN_USES];
    size_t n_uses;

    /* Stands in for cells_read(), unless it is NULL. */
    int (*read_row)(struct cells *row, const struct cells *header, struct source *source,
                    size_t ahead, char separator, struct error *error);
    /* Called once the header is certain. */
    void (*begin)(struct import_file *import, const struct layout *layout);
    /* Makes a run or a node of a filled record. Returns 0, ROW_PASSED_OVER or an error. */
    int (*finish)(struct import_file *import, struct row *row, struct error *error);
};

/* A heading spelt exactly so comes before one that is only alike. May give NO_COLUMN. */
size_t header_find(const struct cells *header, const char *name);

/* Whether the header has the columns of an entry. */
bool header_has_mapped(const struct cells *header, const struct mapping_entry *entry);

/* The use of the field with that name, or NULL. */
const struct column_use *layout_find(const struct layout *layout, const char *name);

/* Whether the column is the whole of some field. */
bool layout_has_taken(const struct layout *layout, size_t column);

/* The field must be new to the layout. */
void layout_add(struct layout *layout, const struct field *field, size_t column,
                const char *plain_unit);

void layout_add_implied(struct layout *layout, const struct field *field, size_t column,
                        const char *plain_unit);

void layout_add_optional(struct layout *layout, const struct field *field, size_t column);

/* Adds the entries for the layout's kind, as far as their columns are there. Plain durations are
 * in `time_unit`, which may be NULL, unless an entry says otherwise. */
int layout_add_mapped(struct layout *layout, const struct mapping *mapping, const char *time_unit,
                      struct error *error);

/* Ends an error's sentence with the headings, so that the user can pick one. Returns -EINVAL. */
int layout_list_headings(const struct layout *layout, struct error *error);

/* A new object of the headings that are not their field's name, by that name. */
json_t *layout_headings(const struct layout *layout);

#define LAYOUT_VALUE_DROPPED 1

/* The row must have a cell for each heading. The first fills the fields that are not optional.
 * Both return LAYOUT_VALUE_DROPPED, and set `error`, if the only bad cells spare their row. */
int layout_fill(const struct layout *layout, const struct cells *row, struct spelling *spelling,
                json_t *record, struct error *error);
int layout_fill_optional(const struct layout *layout, const struct cells *row,
                         struct spelling *spelling, json_t *record, struct error *error);

/* As layout_fill(), less what is implied. Leaves `values` empty if that gives no other record. */
void layout_fill_id_values(const struct layout *layout, const struct cells *row,
                           struct spelling spelling, json_t *values);
