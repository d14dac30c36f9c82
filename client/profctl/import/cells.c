#include "client/profctl/import/cells.h"

#include <csv.h>
#include <errno.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/limits.h"

/* A quote that is still open after this many lines is taken for a mistake. */
#define MAX_ROW_LINES 100

struct cutting {
    struct cells *cells;
    bool ended;
};

void cells_done(struct cells *cells) {
    buffer_done(&cells->texts);
    free(cells->starts);
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

void cells_add(struct cells *cells, const char *text, size_t length) {
    for (; length > 0 && is_blank(*text); length--)
        text++;
    while (length > 0 && is_blank(text[length - 1]))
        length--;

    cells->starts = xgrow(cells->starts, &cells->capacity, cells->count + 1, sizeof(size_t));
    cells->starts[cells->count] = cells->texts.length;
    buffer_append(&cells->texts, text, length);
    buffer_append_char(&cells->texts, '\0');
    cells->count++;
    if (length > 0)
        cells->filled = cells->count;
}

void cells_truncate(struct cells *cells, size_t count) {
    if (count < cells->count)
        cells->texts.length = cells->starts[count];
    cells->count = cells->filled = count;
    while (cells->filled > 0 && !*cells_at(cells, cells->filled - 1))
        cells->filled--;
}

bool cells_equal(const struct cells *a, const struct cells *b) {
    return a->texts.length == b->texts.length &&
           (a->texts.length == 0 || memcmp(a->texts.data, b->texts.data, a->texts.length) == 0);
}

static void on_cell(void *bytes, size_t length, void *context) {
    cells_add(((struct cutting *)context)->cells, bytes, length);
}

static void on_row(UNUSED int terminator, void *context) {
    ((struct cutting *)context)->ended = true;
}

static bool feed(struct csv_parser *parser, const struct line *line, struct cutting *cutting) {
    struct error ignored;

    if (!line || line_check(line, &ignored) < 0 ||
        cutting->cells->texts.length + parser->entry_pos > LIMIT_LINE_BYTES)
        return false;

    csv_set_blk_size(parser, line->length + 2);
    return csv_parse(parser, line->text, line->length, on_cell, on_row, cutting) == line->length &&
           csv_parse(parser, "\n", 1, on_cell, on_row, cutting) == 1;
}

int cells_read(struct cells *cells, struct source *source, size_t ahead, char separator,
               struct error *error) {
    CLEANUP(csv_free) struct csv_parser parser;
    struct cutting cutting = {cells};
    size_t lines = 0;

    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);
    cells_truncate(cells, 0);
    cells->lines = 1;

    int r = line_check(source_peek(source, ahead), error);
    if (r < 0)
        return r;

    /* Later lines are read strictly, so that a stray quote cannot swallow good rows. */
    while (!cutting.ended) {
        if (lines == MAX_ROW_LINES ||
            !feed(&parser, source_peek(source, ahead + lines++), &cutting))
            return error_set(error, -EINVAL, "a quote is not closed");
        csv_set_opts(&parser, CSV_REPALL_NL | CSV_STRICT);
    }
    cells->lines = lines;
    return 0;
}
