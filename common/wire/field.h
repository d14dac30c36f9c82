/* Tables that say what a record's fields are called, what they hold and where they go in C.
 *
 * The daemon checks requests against them, and profctl derives its options and columns from them.
 */
#pragma once

#include <errno.h>

#include "common/wire/json.h"
#include "common/wire/writer.h"

enum unit {
    UNIT_NAME,   /* const char *, of limited length */
    UNIT_WORD,   /* the same, one of a few in lower case */
    UNIT_TEXT,   /* const char *, of at most `most` bytes if that is above 0 */
    UNIT_FLAG,   /* bool */
    UNIT_JSON,   /* json_t *, for the record's own decoder to look into */
    UNIT_NAMES,  /* json_t *, an array of names */
    UNIT_CURVE,  /* double[POWER_KNOTS], in watts */
    UNIT_NUMBER, /* double, like all that follow */
    UNIT_COUNT,
    UNIT_SECONDS,
    UNIT_BYTES,
    UNIT_BYTES_PER_S,
    UNIT_MHZ,
    UNIT_WATTS,
    UNIT_JOULES,
    UNIT_SHARE,
    UNIT_UNIX_TIME,
};

/* Smaller figures than this are refused unless they are 0: their ratios would overflow. */
#define TINY 1e-18

struct field {
    const char *name; /* NULL ends a table */
    size_t offset;
    enum unit unit;
    double least, most;
};

#define FIELDS_FOREACH(field, table)                                                               \
    for (const struct field *(field) = (table); (field)->name; (field)++)

/* A table, and the struct that its offsets refer to. */
struct binding {
    const struct field *table;
    void *target;
};

const struct field *field_find(const struct field *table, const char *name);

/* Where a figure or a curve lies in the struct that its table describes. */
static inline const double *field_figures(const struct field *field, const void *source) {
    return (const void *)((const char *)source + field->offset);
}

/* Stores one value where `target` points, unless it is null. */
int field_decode(const struct field *field, json_t *json, void *target, struct error *error);

/* Stores each member of the object, which may be NULL, and refuses one that no table has. Absent
 * and null members leave their targets alone. Strings and JSON are borrowed from the object. */
int fields_decode(json_t *object, const struct binding *bindings, size_t n_bindings,
                  struct error *error);

/* The same for an array that has the table's fields in their order. It may end early. */
int fields_decode_row(json_t *row, struct binding binding, struct error *error);

#define FIELDS_DECODE(object, error, ...)                                                          \
    fields_decode(object, (struct binding[]){__VA_ARGS__},                                         \
                  ELEMENTS(((struct binding[]){__VA_ARGS__})), error)

#define field_missing(error, name) error_set(error, -EINVAL, "%s is required", name)
#define field_unknown(error, name) error_set(error, -EINVAL, "unknown parameter \"%.100s\"", name)

/* Finds `word` among the choices, of which any may be NULL, and returns its position. */
int field_choose(const char *name, const char *word, const char *const *choices, size_t n_choices,
                 struct error *error);

/* Writes a table of figures and curves as members. Unknown ones are null. */
void fields_encode(struct writer *writer, const struct field *table, const void *source);

/* Gives an object each known figure of the table that it lacks. */
void fields_fill_json(json_t *object, const struct field *table, const void *source);
