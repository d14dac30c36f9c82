/* What the user says of a file's fields: which columns hold them, and which to add or leave out.
 * All zeros says nothing. */
#pragma once

#include "client/profctl/import/columns.h"

struct mapping_entry {
    const struct field *fields[N_RECORD_KINDS]; /* NULL for a kind that has no such field */
    char *text;                                 /* all that follows the equals sign */
    char *column;                               /* the same without a unit */
    const char *plain_unit;                     /* may be NULL; it lies behind `column` */
};

struct mapping {
    struct mapping_entry *entries;
    size_t n_entries, capacity;
    json_t *constants[N_RECORD_KINDS], *omitted[N_RECORD_KINDS]; /* by field; may be NULL */
    bool serves_many_files; /* so an entry that does not suit one may be meant for another */
};

void mapping_done(struct mapping *mapping);

/* These take "FIELD=COLUMN[:UNIT],...", "FIELD=VALUE" and "FIELD". */
int mapping_add_columns(struct mapping *mapping, const char *text, struct error *error);
int mapping_add_constant(struct mapping *mapping, const char *text, struct error *error);
int mapping_add_omission(struct mapping *mapping, const char *text, struct error *error);

/* The entry's field in a run, or else in a node. */
const struct field *mapping_field(const struct mapping_entry *entry);

/* Takes the omitted fields out of a record, and then gives it the constants that it lacks. */
void mapping_apply(const struct mapping *mapping, enum record_kind kind, json_t *record);
