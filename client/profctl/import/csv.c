/* Tables as people and spreadsheets save them. What the columns mean is left to a layout. */
#include "client/profctl/import/plain-memory.h"
#include "client/profctl/import/shared-ids.h"
#include "client/profctl/import/tables.h"
#include "common/base/alloc.h"

/* Titles and notes may come before the header. */
#define MAX_LINES_BEFORE_HEADER 100
#define SEPARATORS ",;\t|"

struct sheet {
    struct import_file *import;
    char separator;
    struct cells header, row;
    struct layout layout;
    struct spelling optional_spelling;
    size_t rows;
    double total_s; /* of the rows so far */
    bool has_run_named_like_summary;
};

static void sheet_done(struct sheet *sheet) {
    cells_done(&sheet->header);
    cells_done(&sheet->row);
}

bool csv_is_of_workflow(struct source *source) {
    CLEANUP(cells_done) struct cells header = {0};
    struct error ignored;

    for (size_t ahead = 0; ahead < TELLING_LINES && source_peek(source, ahead); ahead++)
        for (const char *separator = SEPARATORS; *separator; separator++)
            if (cells_read(&header, source, ahead, *separator, &ignored) == 0 &&
                (snakemake_recognise(&header) || nextflow_recognise(&header)))
                return true;
    return false;
}

static int lay_out(struct sheet *sheet, struct error *error) {
    const struct mapping *mapping = &sheet->import->settings->mapping;

    sheet->layout = (struct layout){&sheet->header};
    if (snakemake_recognise(&sheet->header))
        return snakemake_lay_out(&sheet->layout, sheet->import, error);
    return nextflow_recognise(&sheet->header) ? nextflow_lay_out(&sheet->layout, mapping, error)
                                              : field_table_lay_out(&sheet->layout, mapping, error);
}

/* The header is the first row that, by some separator, has the columns that a record needs. If none
 * has, the error is about the row that came closest. */
static int find_header(struct sheet *sheet, struct error *error) {
    struct source *source = &sheet->import->source;
    size_t most_uses = 0, most_cells = 1;
    struct error lack;

    error_format(error, "found no header: runs need the columns task and duration_s, and nodes "
                        "need name and a field such as cores; --map gives columns those names, "
                        "and a comma, semicolon, tab or | must stand between them");
    for (size_t i = 0; i < MAX_LINES_BEFORE_HEADER && source_peek(source, 0); i++) {
        for (const char *separator = SEPARATORS; *separator; separator++) {
            if (cells_read(&sheet->header, source, 0, *separator, &lack) < 0)
                continue;

            sheet->separator = *separator;
            int r = lay_out(sheet, &lack);
            if (r == 0)
                return 0;

            size_t uses = sheet->layout.n_uses, cells = sheet->header.filled;
            if (r != LAYOUT_NO_HEADER && cells > 1 &&
                (uses > most_uses || (uses == most_uses && cells > most_cells))) {
                error_format(error, "line %zu: %s", source_peek(source, 0)->number, lack.message);
                most_uses = uses;
                most_cells = cells;
            }
        }
        source_skip(source, 1);
    }
    return -EINVAL;
}

static int read_row(struct sheet *sheet, size_t ahead, struct error *error) {
    struct source *source = &sheet->import->source;

    if (sheet->layout.read_row)
        return sheet->layout.read_row(&sheet->row, &sheet->header, source, ahead, sheet->separator,
                                      error);
    return cells_read(&sheet->row, source, ahead, sheet->separator, error);
}

/* With a cell too few or too many, any of the others may be in the wrong column. */
static int check_width(const struct sheet *sheet, struct error *error) {
    const struct cells *row = &sheet->row;

    if (row->count < sheet->header.filled || row->filled > sheet->header.count)
        return error_set(error, -EINVAL, "the header has %zu columns, and this row has %zu",
                         sheet->header.filled,
                         row->count < sheet->header.filled ? row->count : row->filled);
    return 0;
}

static int fill_record(struct sheet *sheet, size_t line, json_t *record, struct error *error) {
    const struct layout *layout = &sheet->layout;

    int r = check_width(sheet, error);
    if (r == 0)
        r = layout_fill(layout, &sheet->row, &sheet->import->spelling, record, error);
    if (r < 0)
        return r;
    if (r == LAYOUT_VALUE_DROPPED)
        import_note_dropped(sheet->import, line, error);

    r = layout_fill_optional(layout, &sheet->row, &sheet->optional_spelling, record, error);
    if (r == LAYOUT_VALUE_DROPPED)
        import_note_dropped(sheet->import, line, error);
    return 0;
}

/* A 12,5 or a 31/01/2024 further down tells how to read a 1,234 or a 01/02/2024, and the numbers of
 * a column together whether they can be bytes. */
static int survey(struct sheet *sheet, struct error *error) {
    struct import_file *import = sheet->import;
    struct plain_memory memory = {0};
    struct error ignored;

    import->spelling.usual_mark = sheet->separator == ';' ? ',' : '.';
    sheet->optional_spelling = import->spelling;
    for (size_t ahead = 0; source_is_in_head(&import->source, ahead); ahead += sheet->row.lines) {
        json_auto_t *record = must(json_object());

        if (read_row(sheet, ahead, &ignored) < 0 || check_width(sheet, &ignored) < 0)
            continue;
        layout_fill(&sheet->layout, &sheet->row, &import->spelling, record, &ignored);
        layout_fill_optional(&sheet->layout, &sheet->row, &sheet->optional_spelling, record,
                             &ignored);
        plain_memory_note(&memory, &sheet->layout, &sheet->row, record);
    }
    spelling_settle(&import->spelling);
    sheet->optional_spelling.settled = import->spelling.settled;
    spelling_settle(&sheet->optional_spelling);
    return plain_memory_check(&memory, &sheet->layout, error);
}

/* An id may start with the sign, and so may anything in quotes. */
static bool is_comment(const struct sheet *sheet) {
    const char *text = source_peek(&sheet->import->source, 0)->text;
    const struct column_use *id = layout_find(&sheet->layout, "id");
    bool starts_with_id = id && id->columns[0] == 0;

    return text[0] == '#' && (text[1] == ' ' || sheet->row.filled == 1 || !starts_with_id);
}

/* As under the header of a Markdown table, or of what a database prints. */
static bool is_rule(const struct sheet *sheet) {
    const char *text = source_peek(&sheet->import->source, 0)->text;

    return strstr(text, "---") && !text[strspn(text, "-+: " SEPARATORS)];
}

enum summary {
    SUMMARY_NONE,
    SUMMARY_TOTAL,
    SUMMARY_AVERAGE,
};

static enum summary summary_named(const struct cells *row) {
    static const struct {
        const char *label;
        enum summary summary;
    } labels[] = {
        {"total", SUMMARY_TOTAL}, {"totals", SUMMARY_TOTAL},    {"grand total", SUMMARY_TOTAL},
        {"sum", SUMMARY_TOTAL},   {"average", SUMMARY_AVERAGE}, {"averages", SUMMARY_AVERAGE},
        {"avg", SUMMARY_AVERAGE}, {"mean", SUMMARY_AVERAGE},
    };
    const char *label = row->texts.data;

    if (row->filled == 0)
        return SUMMARY_NONE;
    while (!*label)
        label++;
    for (size_t i = 0; i < ELEMENTS(labels); i++)
        if (column_is_named(label, labels[i].label))
            return labels[i].summary;
    return SUMMARY_NONE;
}

/* A task may be named "total" or "mean", so the figure has to be right as well. Only the sum of
 * several runs is unlikely to be such a task's by chance. */
static bool is_summary(const struct sheet *sheet, enum summary summary, const json_t *record) {
    bool is_sum_of_several = summary == SUMMARY_TOTAL && sheet->rows > 1;
    double duration_s = json_figure(record, "duration_s");

    if (summary == SUMMARY_NONE || sheet->rows == 0 ||
        (sheet->has_run_named_like_summary && !is_sum_of_several))
        return false;

    double expected_s = sheet->total_s / (summary == SUMMARY_TOTAL ? 1 : (double)sheet->rows);
    /* An average may be shown in whole seconds. */
    return !known(duration_s) || fabs(duration_s - expected_s) <= 0.001 * expected_s ||
           (summary == SUMMARY_AVERAGE && duration_s == round(expected_s));
}

static int take_row(struct sheet *sheet, size_t line, struct error *error) {
    struct import_file *import = sheet->import;
    json_auto_t *record = must(json_object());
    json_auto_t *id_values = must(json_object());
    struct row row = ROW(sheet->layout.kind, record, line);

    row.id_values = id_values;
    int r = read_row(sheet, 0, error);
    /* Files that have been joined repeat the header. */
    if (r == 0 &&
        (sheet->row.filled == 0 || is_rule(sheet) || cells_equal(&sheet->row, &sheet->header)))
        return 0;
    if (r == 0 && is_comment(sheet)) {
        /* It may be a row that was meant to count. */
        if (sheet->row.filled > 1)
            import_skip(import, line, "a comment");
        return 0;
    }
    if (r == 0)
        r = fill_record(sheet, line, record, error);
    if (r == 0)
        layout_fill_id_values(&sheet->layout, &sheet->row, import->spelling, id_values);
    if (r == 0 && (r = sheet->layout.finish(import, &row, error)) == ROW_PASSED_OVER)
        return 0;

    enum summary summary = summary_named(&sheet->row);
    if (is_summary(sheet, summary, record))
        import_skip(import, line,
                    summary == SUMMARY_TOTAL ? "a row of totals" : "a row of averages");
    else if (r < 0)
        import_reject(import, line, error);
    else {
        sheet->rows++;
        sheet->has_run_named_like_summary |= summary != SUMMARY_NONE;
        sheet->total_s += known_or(json_figure(record, "duration_s"), 0);
        return import_emit(import, &row, error);
    }
    return 0;
}

static int take_rows(struct sheet *sheet, struct error *error) {
    struct source *source = &sheet->import->source;
    int r = 0;

    for (const struct line *line; r == 0 && (line = source_peek(source, 0));) {
        r = take_row(sheet, line->number, error);
        source_skip(source, sheet->row.lines);
    }
    return r;
}

static int take_rows_with_ids(struct sheet *sheet, struct error *error) {
    CLEANUP(shared_ids_done) struct shared_ids ids = {0};
    struct record_sink sink = sheet->import->sink;

    sheet->import->sink = shared_ids_sink(&ids);
    int r = take_rows(sheet, error);
    sheet->import->sink = sink;
    return r < 0 ? r : shared_ids_release(&ids, sink, error);
}

int read_csv(struct import_file *import, struct error *error) {
    CLEANUP(sheet_done) struct sheet sheet = {import};
    struct source *source = &import->source;

    int r = find_header(&sheet, error);
    if (r < 0)
        return r;

    sheet.layout.begin(import, &sheet.layout);
    import->headings = layout_headings(&sheet.layout);
    source_skip(source, sheet.header.lines);
    if ((r = survey(&sheet, error)) < 0)
        return r;
    return layout_find(&sheet.layout, "id") ? take_rows_with_ids(&sheet, error)
                                            : take_rows(&sheet, error);
}
