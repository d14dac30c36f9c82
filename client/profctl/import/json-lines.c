/* JSON Lines: a run or a node on each line, as the protocol has them or with figures as text. */
#include "client/profctl/import/derived.h"
#include "client/profctl/import/import-file.h"
#include "client/support/submission.h"
#include "common/base/alloc.h"

static enum record_kind kind_of(json_t *object) {
    struct column_clues clues = {0};
    const char *key;
    json_t *value;

    json_object_foreach (object, key, value)
        column_clues_add(&clues, key);
    return column_clues_show_nodes(&clues) ? RECORD_NODE : RECORD_RUN;
}

/* The first key for a field counts, and a bad value does not cost its line. */
static void fill_submission(struct import_file *import, size_t line, const char *key, json_t *value,
                            json_t *record) {
    const struct field *synonym = column_find_synonym(key);
    const struct field *field = synonym ? synonym : column_find(RECORD_RUN, key);
    struct error error;

    if (!json_member(record, field->name) &&
        (column_fill_json(record, field, value, &import->spelling, &error) < 0 ||
         (synonym && column_check_synonym(record, field, key, &error) < 0)))
        import_note_dropped(import, line, &error);
}

/* Returns the kind of record. */
static int parse_line(struct import_file *import, const struct line *line, json_t *record,
                      struct error *error) {
    json_auto_t *object = NULL;
    const char *key;
    json_t *value;

    int r = line_check(line, error);
    if (r == 0)
        r = json_parse(line->text, line->length, &object, error);
    if (r < 0)
        return r;
    if (!json_is_object(object))
        return error_set(error, -EINVAL, "expected an object, got %s", json_describe(object));

    if (snakemake_recognise_json(object))
        return snakemake_fill_from_json(import, object, record, error) < 0 ? -EINVAL : RECORD_RUN;

    enum record_kind kind = kind_of(object);
    json_object_foreach (object, key, value) {
        bool is_cpus = kind == RECORD_RUN && column_is_named(key, cpus_field.name);
        const struct field *field = is_cpus ? &cpus_field : column_find(kind, key);

        if (field && submission_has_field(field->name))
            fill_submission(import, line->number, key, value, record);
        else if (field)
            r = column_fill_json(record, field, value, &import->spelling, error);
        else if (kind != RECORD_RUN || !column_find_synonym(key))
            import_ignore_column(import, kind, key);
        if (r < 0)
            return r;
    }
    json_object_foreach (object, key, value)
        if (kind == RECORD_RUN && column_find_synonym(key))
            fill_submission(import, line->number, key, value, record);
    return (int)kind;
}

int read_json_lines(struct import_file *import, struct error *error) {
    struct source *source = &import->source;
    int r = 0;

    import->spelling.usual_mark = '.';
    import->spelling.settled |= SPELT_UNIX_TIME;

    for (const struct line *line; r == 0 && (line = source_peek(source, 0));
         source_skip(source, 1)) {
        json_auto_t *record = must(json_object());
        json_auto_t *id_values = must(json_object());

        if (line_is_blank(line))
            continue;

        int kind = parse_line(import, line, record, error);
        if (kind < 0) {
            import_reject(import, line->number, error);
            continue;
        }

        struct row row = ROW((enum record_kind)kind, record, line->number);
        row.id_values = id_values;
        derived_take_cpus(&row, json_member(record, "cpu_s"));
        r = import_emit(import, &row, error);
    }
    return r;
}
