/* Tables whose columns are the fields of runs or of nodes, by their own names or through --map. */
#include "client/profctl/import/derived.h"
#include "client/profctl/import/tables.h"
#include "client/support/output.h"
#include "client/support/submission.h"

static struct column_clues gather_clues(const struct cells *header, const struct mapping *mapping) {
    struct column_clues clues = {0};
    bool maps_node = false, maps_run = false;

    for (size_t i = 0; i < header->filled; i++)
        column_clues_add(&clues, cells_at(header, i));

    for (size_t i = 0; i < mapping->n_entries; i++) {
        const struct mapping_entry *entry = &mapping->entries[i];

        maps_run |= !entry->fields[RECORD_NODE];
        if (header_has_mapped(header, entry)) {
            column_clues_add(&clues, mapping_field(entry)->name);
            maps_node |= !entry->fields[RECORD_RUN];
        }
    }

    /* To map a field that only nodes have is a clear sign, whatever other columns there are. */
    if (maps_node && (!maps_run || clues.not_of_run))
        clues.foreign = false;
    return clues;
}

/* A mapped field takes no other column, and a mapped column gives no other field. */
static int add_own_columns(struct layout *layout, struct error *error) {
    const struct column_use *first_own = layout->uses + layout->n_uses;

    for (size_t i = 0; i < layout->header->filled; i++) {
        const struct field *field = column_find(layout->kind, cells_at(layout->header, i));
        if (!field || submission_has_field(field->name) || layout_has_taken(layout, i))
            continue;

        const struct column_use *use = layout_find(layout, field->name);
        if (!use)
            layout_add(layout, field, i, NULL);
        else if (use >= first_own)
            return error_set(error, -EINVAL, "two columns are %s", field->name);
    }
    return 0;
}

/* Whether the column is free to give a field of a run that has none yet, and is not left out. */
static bool may_add(const struct layout *layout, const struct mapping *mapping,
                    const struct field *field, size_t column) {
    return field && !layout_has_taken(layout, column) && !layout_find(layout, field->name) &&
           !json_member(mapping->omitted[RECORD_RUN], field->name);
}

static void add_derived_columns(struct layout *layout, const struct mapping *mapping) {
    for (size_t i = 0; i < layout->header->filled; i++) {
        const char *heading = cells_at(layout->header, i);
        const struct field *field = derived_find(heading);

        if (column_is_named(heading, cpus_field.name) && may_add(layout, mapping, &cpus_field, i))
            layout_add(layout, &cpus_field, i, NULL);
        if (!may_add(layout, mapping, field, i))
            continue;
        if (field->unit == UNIT_TEXT)
            layout_add_optional(layout, field, i);
        else
            layout_add_implied(layout, field, i, NULL);
    }
}

static void add_submission_columns(struct layout *layout, const struct mapping *mapping) {
    for (struct column_use *use = layout->uses; use < layout->uses + layout->n_uses; use++)
        use->spares_row = submission_has_field(use->field->name);

    for (size_t i = 0; i < layout->header->filled; i++) {
        const struct field *field = column_find(RECORD_RUN, cells_at(layout->header, i));

        if (may_add(layout, mapping, field, i) && submission_has_field(field->name))
            layout_add_optional(layout, field, i);
    }
    for (size_t i = 0; i < layout->header->filled; i++) {
        const struct field *field = column_find_synonym(cells_at(layout->header, i));

        if (may_add(layout, mapping, field, i))
            layout_add_optional(layout, field, i);
    }
}

int field_table_add_columns(struct layout *layout, const struct mapping *mapping,
                            struct error *error) {
    struct error later;

    int mapped = layout_add_mapped(layout, mapping, NULL, error);
    int own = add_own_columns(layout, mapped < 0 ? &later : error);
    if (layout->kind == RECORD_RUN) {
        add_derived_columns(layout, mapping);
        add_submission_columns(layout, mapping);
    }
    return mapped < 0 || own < 0 ? -EINVAL : 0;
}

static bool gives(const struct layout *layout, const struct mapping *mapping, const char *name) {
    return layout_find(layout, name) || json_member(mapping->constants[RECORD_RUN], name);
}

static int check_run_columns(const struct layout *layout, const struct mapping *mapping,
                             const struct column_clues *clues, struct error *error) {
    bool has_task = gives(layout, mapping, "task");
    bool has_duration = gives(layout, mapping, "duration_s") || layout_find(layout, "phases") ||
                        (layout_find(layout, "started_at") && layout_find(layout, "ended_at"));

    if (has_task && has_duration)
        return 0;
    if (has_task || has_duration || mapping->n_entries > 0) {
        const char *lacking = has_task ? "duration_s" : "task";

        error_format(error, "the header has no column %s, so name one with --map %s=COLUMN",
                     lacking, lacking);
        return layout_list_headings(layout, error);
    }
    if (clues->hardware && (clues->name || clues->node)) {
        error_format(error, "for runs, name two columns task and duration_s, or give --map "
                            "task=COLUMN,duration_s=COLUMN; for nodes, give --map name=COLUMN");
        return layout_list_headings(layout, error);
    }
    return LAYOUT_NO_HEADER;
}

static bool is_used(const struct layout *layout, size_t column) {
    for (const struct column_use *use = layout->uses; use < layout->uses + layout->n_uses; use++)
        for (size_t i = 0; i < use->n_columns; i++)
            if (use->columns[i] == column)
                return true;
    return false;
}

/* Another program's export has many columns of no use here, so one line names them all. */
static void begin(struct import_file *import, const struct layout *layout) {
    CLEANUP(buffer_done) struct buffer unused = {0};
    bool is_mapped = import->settings->mapping.n_entries > 0;

    for (size_t i = 0; i < layout->header->filled; i++) {
        const char *heading = cells_at(layout->header, i);

        if (!*heading || is_used(layout, i) || column_find(layout->kind, heading) ||
            (layout->kind == RECORD_RUN && derived_find(heading)))
            continue;
        if (!is_mapped)
            import_ignore_column(import, layout->kind, heading);
        else if (unused.length < MAX_LISTED_BYTES) {
            buffer_printf(&unused, "%s\"%.40s\"", unused.length > 0 ? ", " : "", heading);
            buffer_append_string(&unused, unused.length < MAX_LISTED_BYTES ? "" : ", ...");
        }
    }
    if (unused.length > 0)
        complain("%s: ignoring %s", import->path, buffer_string(&unused));
}

/* A row that only an implied column makes a run has all its values in its id. */
static void finish_id_values(const struct mapping *mapping, json_t *values) {
    const json_t *constants = mapping->constants[RECORD_RUN];
    struct error ignored;

    derived_apply(&ROW(RECORD_RUN, values, 0), &ignored);
    if (!(json_member(values, "task") || json_member(constants, "task")) ||
        !(json_member(values, "duration_s") || json_member(constants, "duration_s") ||
          json_member(values, "phases")))
        json_object_clear(values);
}

static bool was_cancelled_in_queue(const json_t *record) {
    return strcasecmp(json_word(record, "outcome"), "cancelled") == 0 &&
           !json_member(record, "started_at") && !json_member(record, "duration_s") &&
           !json_member(record, "phases");
}

int field_table_finish(struct import_file *import, struct row *row, struct error *error) {
    if (column_means_unfinished(json_word(row->record, "outcome")))
        return import_pass_over(import, row->line, "the job had not ended");
    if (row->kind != RECORD_RUN)
        return 0;
    if (was_cancelled_in_queue(row->record))
        return import_pass_over(import, row->line, "the job never started");

    bool has_cpu_time = json_member(row->record, "cpu_s");
    finish_id_values(&import->settings->mapping, row->id_values);
    int r = derived_apply(row, error);
    derived_take_cpus(row, has_cpu_time);
    return r;
}

int field_table_lay_out(struct layout *layout, const struct mapping *mapping, struct error *error) {
    struct column_clues clues = gather_clues(layout->header, mapping);

    layout->kind = column_clues_show_nodes(&clues) ? RECORD_NODE : RECORD_RUN;
    layout->begin = begin;
    layout->finish = field_table_finish;

    if (field_table_add_columns(layout, mapping, error) < 0)
        return -EINVAL;
    return layout->kind == RECORD_RUN ? check_run_columns(layout, mapping, &clues, error) : 0;
}
