#include "client/profctl/import/mapping.h"

#include <stdlib.h>

#include "client/profctl/cli/options.h"
#include "client/profctl/import/derived.h"
#include "client/support/human/units.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

void mapping_done(struct mapping *mapping) {
    for (size_t i = 0; i < mapping->n_entries; i++) {
        free(mapping->entries[i].text);
        free(mapping->entries[i].column);
    }
    free(mapping->entries);
    for (enum record_kind kind = 0; kind < N_RECORD_KINDS; kind++) {
        json_decref(mapping->constants[kind]);
        json_decref(mapping->omitted[kind]);
    }
}

/* By a column's name for it, or by an option's. */
static int find_fields(const char *name, const struct field *fields[static N_RECORD_KINDS],
                       struct error *error) {
    static const struct field *const short_named[][MAX_OPTION_TABLES] = {
        [RECORD_RUN] = {measure_fields, request_fields},
        [RECORD_NODE] = {spec_fields},
    };

    for (enum record_kind kind = 0; kind < N_RECORD_KINDS; kind++)
        if (!(fields[kind] = column_find(kind, name)))
            fields[kind] = option_find(short_named[kind], name);
    if (fields[RECORD_RUN] || fields[RECORD_NODE])
        return 0;
    return error_set(error, -EINVAL,
                     "names \"%.60s\", which is no field of a run (task, duration_s, node, size, "
                     "...) or of a node (name, cores, mhz, ...)",
                     name);
}

const struct field *mapping_field(const struct mapping_entry *entry) {
    return entry->fields[entry->fields[RECORD_RUN] ? RECORD_RUN : RECORD_NODE];
}

/* node=COLUMN also names the rows of a table of nodes, unless name=COLUMN is there for that. */
static void leave_node_to_runs(struct mapping *mapping) {
    const struct field *name = column_find(RECORD_NODE, "name");
    struct mapping_entry *of_runs = NULL;
    size_t naming = 0;

    for (size_t i = 0; i < mapping->n_entries; i++) {
        struct mapping_entry *entry = &mapping->entries[i];

        naming += entry->fields[RECORD_NODE] == name;
        if (entry->fields[RECORD_NODE] == name && entry->fields[RECORD_RUN])
            of_runs = entry;
    }
    if (of_runs && naming > 1)
        of_runs->fields[RECORD_NODE] = NULL;
}

static int add_column(struct mapping *mapping, char *item, struct error *error) {
    const char *name = strsep(&item, "=");
    struct mapping_entry entry = {{derived_find(name)}};

    if (!item || !*item)
        return error_set(
            error, -EINVAL,
            "needs FIELD=COLUMN, such as task=app, without a heading's commas; got \"%.60s\"",
            name);
    if (!entry.fields[RECORD_RUN] && find_fields(name, entry.fields, error) < 0)
        return -EINVAL;

    const struct field *field = mapping_field(&entry);
    for (size_t i = 0; i < mapping->n_entries; i++)
        if (mapping_field(&mapping->entries[i]) == field)
            return error_set(error, -EINVAL, "names %s twice", field->name);

    entry.text = xstrdup(item);
    /* A heading may have a colon of its own. */
    char *colon = strrchr(entry.column = xstrdup(item), ':');
    if (colon && known(units_scale(field->unit, colon + 1))) {
        *colon = '\0';
        entry.plain_unit = colon + 1;
    }
    mapping->entries =
        xgrow(mapping->entries, &mapping->capacity, mapping->n_entries + 1, sizeof entry);
    mapping->entries[mapping->n_entries++] = entry;
    return 0;
}

int mapping_add_columns(struct mapping *mapping, const char *text, struct error *error) {
    CLEANUP(freep) char *copy = xstrdup(text);
    char *rest = copy;
    int r = 0;

    for (char *item; r == 0 && (item = strsep(&rest, ","));)
        r = add_column(mapping, item, error);
    leave_node_to_runs(mapping);
    return r;
}

static json_t *ensure_object(json_t **object) {
    return *object ? *object : (*object = must(json_object()));
}

int mapping_add_constant(struct mapping *mapping, const char *text, struct error *error) {
    const struct field *fields[N_RECORD_KINDS];
    CLEANUP(freep) char *copy = xstrdup(text);
    char *value = copy;
    const char *name = strsep(&value, "=");

    if (!value || !*value)
        return error_set(error, -EINVAL, "needs FIELD=VALUE, such as node=n01; got \"%.60s\"",
                         text);

    int r = find_fields(name, fields, error);
    if (r == 0 && fields[RECORD_RUN] == column_find(RECORD_RUN, "id"))
        return error_set(error, -EINVAL, "cannot give an id: all rows would be one run");
    if (r == 0 && fields[RECORD_RUN] && fields[RECORD_RUN]->unit < UNIT_NUMBER)
        fields[RECORD_NODE] = NULL; /* the runs' node is no name for nodes that lack one */

    for (enum record_kind kind = 0; r == 0 && kind < N_RECORD_KINDS; kind++)
        if (fields[kind])
            r = column_fill(ensure_object(&mapping->constants[kind]), fields[kind], name, value,
                            &SPELLING_OF_COMMAND_LINE, error);
    return r;
}

int mapping_add_omission(struct mapping *mapping, const char *text, struct error *error) {
    const struct field *fields[N_RECORD_KINDS] = {derived_find(text)};

    int r = fields[RECORD_RUN] ? 0 : find_fields(text, fields, error);
    for (enum record_kind kind = 0; r == 0 && kind < N_RECORD_KINDS; kind++)
        if (fields[kind] && strcmp(fields[kind]->name, "name") != 0)
            json_put(ensure_object(&mapping->omitted[kind]), fields[kind]->name, json_true());
    return r;
}

void mapping_apply(const struct mapping *mapping, enum record_kind kind, json_t *record) {
    const char *name;
    json_t *value;

    json_object_foreach (mapping->omitted[kind], name, value)
        json_object_del(record, name);
    json_object_foreach (mapping->constants[kind], name, value)
        if (!json_member(record, name))
            json_put(record, name, json_incref(value));
}
