/* Which field a column or a key stands for. Letter case, spaces and punctuation do not matter. */
#pragma once

#include "client/support/human/spelling.h"
#include "common/wire/field.h"

enum record_kind {
    RECORD_RUN,
    RECORD_NODE,
    N_RECORD_KINDS,
};

bool column_is_named(const char *heading, const char *name);

/* NULL if that kind of record has no such field. */
const struct field *column_find(enum record_kind kind, const char *heading);

/* The submission's field that schedulers' exports keep under this other heading, or NULL. */
const struct field *column_find_synonym(const char *heading);

/* Under a synonym, a small number is a flag or a time on some other clock. Takes such a time of
 * submission out of the record again, and then fails. */
int column_check_synonym(json_t *record, const struct field *field, const char *heading,
                         struct error *error);

/* What a header's columns, or an object's keys, show of the kind of record. Start with zeros. */
struct column_clues {
    bool task, duration;
    bool name, node;           /* either can name a node */
    bool hardware, not_of_run; /* a node's field; one that no run has */
    bool foreign;              /* no field of a node */
};

/* A history under other headings also has columns such as node and cores, and taking it for nodes
 * would overwrite their figures. So beside a foreign column it takes clear signs. */
static inline bool column_clues_show_nodes(const struct column_clues *clues) {
    if (clues->task || clues->duration || !clues->hardware)
        return false;
    return clues->foreign ? clues->name && clues->not_of_run : clues->name || clues->node;
}

void column_clues_add(struct column_clues *clues, const char *heading);

/* Whether it is a scheduler's word for a job that is waiting or running. */
bool column_means_unfinished(const char *state);

/* Puts a cell's text in the record, unless it is one of the ways to write "unknown". `label`
 * names the cell in an error. */
int column_fill(json_t *record, const struct field *field, const char *label, const char *text,
                struct spelling *spelling, struct error *error);

/* The same for a member of a JSON object. Figures that are text inside `value` are replaced. */
int column_fill_json(json_t *record, const struct field *field, json_t *value,
                     struct spelling *spelling, struct error *error);
