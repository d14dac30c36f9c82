#include "client/profctl/import/nextflow-rows.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/alloc.h"
#include "common/base/limits.h"

/* Bounds the search for the end of a row that has none. */
#define MAX_ROW_LINES 10000

enum content {
    CONTENT_ANY, /* on one line, and without a separator */
    CONTENT_FREE_TEXT,
    CONTENT_FIGURE, /* a number, an amount or a date */
    CONTENT_HASH,
    CONTENT_STATUS,
};

struct row_format {
    const struct cells *header;
    char separator;
    enum content *contents; /* of each column */
};

/* Each word of the list ends in a space. */
static bool is_among(const char *text, size_t length, const char *words) {
    for (; *words; words = strchr(words, ' ') + 1)
        if (strcspn(words, " ") == length && strncasecmp(words, text, length) == 0)
            return true;
    return false;
}

static enum content content_under(const char *heading) {
    static const char figures[] =
        "task_id exit attempt submit start complete duration realtime cpus time memory disk %cpu "
        "%mem rss vmem peak_rss peak_vmem rchar wchar syscr syscw read_bytes write_bytes vol_ctxt "
        "inv_ctxt input_size ";
    size_t length = strlen(heading);

    if (is_among(heading, length, "script env "))
        return CONTENT_FREE_TEXT;
    if (is_among(heading, length, figures))
        return CONTENT_FIGURE;
    if (strcasecmp(heading, "hash") == 0)
        return CONTENT_HASH;
    return strcasecmp(heading, "status") == 0 ? CONTENT_STATUS : CONTENT_ANY;
}

bool nextflow_has_free_text(const struct cells *header) {
    for (size_t i = 0; i < header->filled; i++)
        if (content_under(cells_at(header, i)) == CONTENT_FREE_TEXT)
            return true;
    return false;
}

static size_t cell_length(const struct row_format *format, const char *text) {
    return strcspn(text, (char[]){format->separator, '\n', '\0'});
}

static bool cell_fits(enum content content, const char *text, size_t length) {
    /* Nextflow leaves no cell empty. */
    if (content == CONTENT_ANY || (length == 1 && *text == '-'))
        return length > 0;
    if (content == CONTENT_FIGURE)
        return isdigit((unsigned char)*text);
    if (content == CONTENT_HASH)
        return length > 3 && text[2] == '/';
    return is_among(text, length, "new submitted running completed failed aborted cached ");
}

/* Whether any of the columns before the free text can tell a row's first line from a script's. */
static bool has_telling_start(const struct row_format *format) {
    const enum content *content = format->contents;

    while (*content == CONTENT_ANY)
        content++;
    return *content != CONTENT_FREE_TEXT;
}

/* Most cells are enough, so that a damaged row is not taken into the script before it. */
static bool starts_row(const struct row_format *format, const char *text) {
    int balance = 0;

    for (size_t i = 0; format->contents[i] != CONTENT_FREE_TEXT; i++) {
        size_t length = cell_length(format, text);
        const char *heading = cells_at(format->header, i);
        bool is_heading = strlen(heading) == length && memcmp(text, heading, length) == 0;

        if (text[length] != format->separator)
            return false;
        if (format->contents[i] != CONTENT_ANY)
            balance += is_heading || cell_fits(format->contents[i], text, length) ? 1 : -1;
        text += length + 1;
    }
    return balance > 0;
}

/* Joins the lines that the row may have, and returns how many. */
static size_t gather(const struct row_format *format, struct source *source, size_t ahead,
                     struct buffer *text) {
    const struct line *line;
    struct error ignored;
    size_t count = 0;

    while (count < MAX_ROW_LINES && text->length < LIMIT_LINE_BYTES &&
           (line = source_peek(source, ahead + count)) && line_check(line, &ignored) == 0 &&
           (count == 0 || !starts_row(format, line->text))) {
        buffer_printf(text, "%s%s", count++ > 0 ? "\n" : "", line->text);
    }
    while (text->length > 0 && text->data[text->length - 1] == '\n')
        text->length--;
    return count;
}

/* Adds the cells from a column up to the next free text or the row's end. Returns where they stop,
 * or NULL if the text does not fit. */
static const char *take_plain_cells(const struct row_format *format, const char *text,
                                    struct cells *row) {
    size_t columns = format->header->filled;

    while (format->contents[row->count] != CONTENT_FREE_TEXT) {
        size_t length = cell_length(format, text);
        bool is_last = row->count + 1 == columns;

        if (!cell_fits(format->contents[row->count], text, length) ||
            (text[length] == format->separator) == is_last)
            return NULL;
        cells_add(row, text, length);
        if (is_last)
            return text + length;
        text += length + 1;
    }
    return text;
}

/* Adds a free text and the plain cells after it. It ends on the first line where those fit, and as
 * late in that line as they do, since a script has separators and numbers of its own. */
static const char *take_free_text(const struct row_format *format, const char *text,
                                  bool needs_all_text, struct cells *row) {
    size_t column = row->count, columns = format->header->filled;
    const char *best = NULL;

    /* No field is made of it. */
    cells_add(row, "-", 1);
    if (column + 1 == columns)
        return strchrnul(text, needs_all_text ? '\0' : '\n');

    for (; *text && !(best && *text == '\n'); text++) {
        if (*text != format->separator)
            continue;

        const char *rest = take_plain_cells(format, text + 1, row);
        if (rest && !(needs_all_text && row->count == columns && *rest))
            best = text + 1;
        cells_truncate(row, column + 1);
        if (best && format->contents[column + 1] == CONTENT_FREE_TEXT)
            break;
    }
    return best ? take_plain_cells(format, best, row) : NULL;
}

/* Returns the end of the row, or NULL. */
static const char *cut(const struct row_format *format, const char *text, bool needs_all_text,
                       struct cells *row) {
    cells_truncate(row, 0);
    text = take_plain_cells(format, text, row);
    while (text && row->count < format->header->filled)
        text = take_free_text(format, text, needs_all_text, row);
    return text;
}

static bool quotes_a_cell(const char *text, char separator) {
    return *text == '"' || strstr(text, (char[]){separator, '"', '\0'});
}

int nextflow_read_row(struct cells *row, const struct cells *header, struct source *source,
                      size_t ahead, char separator, struct error *error) {
    CLEANUP(freep) enum content *contents = xcalloc(header->filled, sizeof *contents);
    struct row_format format = {header, separator, contents};
    CLEANUP(buffer_done) struct buffer joined = {0};
    struct error ignored;

    for (size_t i = 0; i < header->filled; i++)
        contents[i] = content_under(cells_at(header, i));

    /* Another program may have saved the trace again, with quotes. */
    int r = cells_read(row, source, ahead, separator, error);
    const struct line *line = source_peek(source, ahead);
    bool is_whole = r == 0 && row->count >= header->filled && row->filled <= header->count;
    bool is_telling = has_telling_start(&format);
    if (line_check(line, &ignored) < 0 || line_is_blank(line) || cells_equal(row, header) ||
        (is_whole && quotes_a_cell(line->text, separator)) ||
        (is_telling && !starts_row(&format, line->text)))
        return r;

    size_t lines = gather(&format, source, ahead, &joined);
    const char *text = buffer_string(&joined);
    const char *end = is_telling ? cut(&format, text, true, row) : NULL;
    if (!end)
        end = cut(&format, text, false, row);
    if (!end && is_whole)
        return cells_read(row, source, ahead, separator, error);
    if (!end) {
        row->lines = is_telling ? lines : 1;
        return error_set(error, -EINVAL,
                         "the cells around its script or env do not fit the header");
    }

    for (row->lines = 1; text < end; text++)
        row->lines += *text == '\n';
    return 0;
}
