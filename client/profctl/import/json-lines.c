/* JSON Lines: a run or a node on each line, as the protocol has them or with figures as text. */
#include "client/profctl/import/import-file.h"
#include "common/base/alloc.h"

static enum record_kind kind_of(json_t *object) {
    struct column_clues clues = {0};
    const char *key;
    json_t *value;

    json_object_foreach (object, key, value)
        column_clues_add(&clues, key);
    return column_clues_show_nodes(&clues) ? RECORD_NODE : RECORD_RUN;
}

/* Returns the kind of record. */
static int parse_line(struct reading *reading, const struct line *line, json_t *record,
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
        return snakemake_fill_from_json(reading, object, record, error) < 0 ? -EINVAL : RECORD_RUN;

    enum record_kind kind = kind_of(object);
    json_object_foreach (object, key, value) {
        const struct field *field = column_find(kind, key);

        if (!field)
            reading_ignore_column(reading, kind, key);
        else if ((r = column_fill_json(record, field, value, &reading->spelling, error)) < 0)
            return r;
    }
    return (int)kind;
}

int read_json_lines(struct reading *reading, struct error *error) {
    struct source *source = &reading->source;
    int r = 0;

    reading->spelling.usual_mark = '.';
    reading->spelling.settled |= SPELT_UNIX_TIME;

    for (const struct line *line; r == 0 && (line = source_peek(source, 0));
         source_skip(source, 1)) {
        json_auto_t *record = must(json_object());

        if (line_is_blank(line))
            continue;

        int kind = parse_line(reading, line, record, error);
        if (kind < 0)
            reading_reject(reading, line->number, error);
        else
            r = reading_emit(reading, &ROW((enum record_kind)kind, record, line->number), error);
    }
    return r;
}
