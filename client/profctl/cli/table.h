/* Text in aligned columns. */
#pragma once

#include "common/wire/field.h"

struct column {
    const char *heading; /* NULL in every column for a table without headings */
    const char *key;     /* for table_print_objects() */
    enum unit unit;      /* figures align to the right */
};

struct table {
    const struct column *columns;
    size_t n_columns;
    struct buffer cells; /* row by row, each with its NUL */
};

#define TABLE_OF(columns) ((struct table){columns, ELEMENTS(columns)})

void table_done(struct table *table);

/* Each fills the next cell. */
void table_add(struct table *table, const char *format, ...) PRINTF(2, 3);
void table_add_figure(struct table *table, enum unit unit, double value);
void table_add_json(struct table *table, enum unit unit, const json_t *value);

/* Under headings, a column in which nothing is known is left out. */
void table_print(const struct table *table);

/* A row for each object of the array. */
void table_print_objects(const struct column *columns, size_t n_columns, const json_t *objects);
