#include "client/profctl/import/sacct-table.h"

#include <ctype.h>

#include "client/profctl/import/columns.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

/* More than a name, a comment and a folder can hold. */
#define MAX_ROW_LINES 8192
#define MAX_SURPLUS 256
/* Of a header without a job's id, so that it is refused as sacct's and not as some other table. */
#define TELLING_COLUMNS 3

void sacct_table_done(struct sacct_table *table) {
    buffer_done(&table->text);
    buffer_done(&table->scratch);
    buffer_done(&table->values);
    cells_done(&table->quoted);
}

static bool is_in_heading(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

/* Spaces and quotes beside other characters are what an editor or a spreadsheet has added. */
static bool find_delimiter(const char *line, char *delimiter) {
    size_t length = 0;
    bool has_space = false;

    for (line += strspn(line, " \""); is_in_heading(*line);)
        line++;
    for (; *line && !is_in_heading(*line) && length < MAX_DELIMITER_BYTES; line++)
        if (*line == ' ')
            has_space = true;
        else if (*line != '"')
            delimiter[length++] = *line;
    if (length == 0 && has_space)
        delimiter[length++] = ' ';
    delimiter[length] = '\0';
    return length > 0 && is_in_heading(*line);
}

static bool is_profds_own(const char *heading) {
    struct column_clues clues = {0};

    column_clues_add(&clues, heading);
    return clues.task || clues.duration;
}

bool sacct_table_take_header(struct sacct_table *table, const char *line) {
    struct sacct_table found = {0};
    CLEANUP(freep) char *names = xstrdup(line);
    size_t n_used = 0;

    if (!find_delimiter(line, found.delimiter))
        return false;
    for (char *name = names, *end; name; name = end ? end + strlen(found.delimiter) : NULL) {
        if ((end = strstr(name, found.delimiter)))
            *end = '\0';
        if (!*name && *found.delimiter == ' ' && end)
            continue;
        if (found.n_headings == MAX_SACCT_COLUMNS || is_profds_own(name))
            return false;

        const struct sacct_heading *heading = sacct_heading_find(name);
        if (heading)
            found.headings[found.n_headings] = *heading;
        if (heading && heading->column != SACCT_UNUSED && !found.row.has[heading->column]) {
            found.row.has[heading->column] = true;
            n_used++;
        }
        if (!*name && !end)
            found.headings[found.n_headings].form = FORM_EMPTY;
        found.n_headings++;
    }

    bool has_id = found.row.has[SACCT_ID] || found.row.has[SACCT_ID_RAW];
    if (has_id ? n_used < 2 : !found.row.has[SACCT_NAME] || n_used < TELLING_COLUMNS)
        return false;
    /* sacct writes no underscore in a heading, so this is a table that needs --map. */
    if (!found.row.has[SACCT_NAME] && strchr(line, '_') && !strchr(found.delimiter, '_'))
        return false;
    sacct_table_done(table);
    *table = found;
    return true;
}

static size_t count_pieces(const struct sacct_table *table, const char *text) {
    size_t count = 1;

    for (; (text = strstr(text, table->delimiter)); text += strlen(table->delimiter))
        count++;
    return count;
}

/* What a cell seldom is. A reading that needs fewer of these, or a lower one, comes first. */
enum {
    ODD_BARE_END = 1 << 0,        /* a text that starts or ends with the delimiter */
    ODD_RELATIVE_FOLDER = 1 << 1, /* Slurm's start with a slash */
    ALL_ODDITIES = ODD_BARE_END | ODD_RELATIVE_FOLDER,
};

/* A text cut at every delimiter, and one way to share the pieces out among the columns. */
struct sharing {
    struct sacct_table *table;
    const char *starts[MAX_SACCT_COLUMNS + MAX_SURPLUS + 1]; /* one more than there are pieces */
    size_t surplus;
    unsigned allowed;                     /* a set of oddities */
    size_t before[MAX_SACCT_COLUMNS + 1]; /* how much of the surplus the earlier columns hold */
    bool is_unclear[N_SACCT_COLUMNS];
};

static void append_cell(struct buffer *out, const struct sharing *sharing, size_t first_piece,
                        size_t end_piece) {
    const char *start = sharing->starts[first_piece];
    const char *end = sharing->starts[end_piece] - strlen(sharing->table->delimiter);

    buffer_append(out, start, (size_t)(end - start));
}

static bool is_empty_piece(const struct sharing *sharing, size_t piece) {
    return sharing->starts[piece] + strlen(sharing->table->delimiter) == sharing->starts[piece + 1];
}

static unsigned oddities_of(const struct sharing *sharing, size_t column, size_t from, size_t to) {
    const char *start = sharing->starts[column + from];
    bool starts_bare = is_empty_piece(sharing, column + from);
    unsigned oddities = 0;

    if (to > from && (starts_bare || is_empty_piece(sharing, column + to)))
        oddities |= ODD_BARE_END;
    if (sharing->table->headings[column].column == SACCT_WORK_DIR && (to > from || !starts_bare) &&
        start[strspn(start, " ")] != '/')
        oddities |= ODD_RELATIVE_FOLDER;
    return oddities;
}

/* Whether the column can hold its own piece and the surplus from `from` up to `to`. */
static bool can_hold(const struct sharing *sharing, size_t column, size_t from, size_t to) {
    struct buffer *cell = &sharing->table->scratch;
    enum cell_form form = sharing->table->headings[column].form;

    if (oddities_of(sharing, column, from, to) & ~(form == FORM_TEXT ? sharing->allowed : 0))
        return false;
    if (form == FORM_TEXT)
        return true;
    if (to > from && (form == FORM_WORD || form == FORM_FIGURE))
        return false;
    cell->length = 0;
    append_cell(cell, sharing, column + from, column + to + 1);
    return cell_has_form(text_trim(buffer_string(cell)), form);
}

/* Gives the surplus to the earliest columns that can hold it, or to the latest. */
static bool share_out(struct sharing *sharing, bool early) {
    size_t n_columns = sharing->table->n_headings, width = sharing->surplus + 1;
    /* For a column and the surplus before it: 1 + the surplus before the next, or 0 at a dead end.
     */
    CLEANUP(freep) size_t *next = xcalloc((n_columns + 1) * width, sizeof *next);

    next[n_columns * width + sharing->surplus] = 1;
    for (size_t column = n_columns; column-- > 0;)
        for (size_t from = 0; from < width; from++)
            for (size_t i = 0; from + i < width && !next[column * width + from]; i++) {
                size_t to = early ? sharing->surplus - i : from + i;

                if (next[(column + 1) * width + to] && can_hold(sharing, column, from, to))
                    next[column * width + from] = to + 1;
            }

    for (size_t column = 0; next[0] && column < n_columns; column++)
        sharing->before[column + 1] = next[column * width + sharing->before[column]] - 1;
    return next[0] != 0;
}

static int place_surplus(struct sharing *sharing, struct error *error) {
    const struct sacct_table *table = sharing->table;

    /* Several lines may be several rows, which a folder's slash must not make into one. */
    if (strchr(sharing->starts[0], '\n'))
        sharing->allowed = ODD_RELATIVE_FOLDER;
    while (sharing->allowed < ALL_ODDITIES && !share_out(sharing, true))
        sharing->allowed++;

    struct sharing other = *sharing;
    if (!share_out(sharing, true) || !share_out(&other, false))
        return error_set(error, -EINVAL, "the header has %zu columns, and this row has %zu",
                         table->n_headings, table->n_headings + sharing->surplus);

    for (size_t i = 0; i < table->n_headings; i++) {
        enum sacct_column column = table->headings[i].column;

        if (memcmp(&sharing->before[i], &other.before[i], 2 * sizeof *other.before) == 0)
            continue;
        if (column == SACCT_WORK_DIR || (column == SACCT_COMMENT && !table->needs_comment))
            sharing->is_unclear[column] = true;
        else if (column != SACCT_UNUSED)
            return error_set(error, -ENOTUNIQ,
                             "a cell holds the delimiter, so %s can be read in two ways; give "
                             "sacct --delimiter=$'\\x1f'",
                             table->headings[i].name);
    }
    return 0;
}

/* Points the cells at `values`, which has one string for each heading. */
static int set_cells(struct sacct_table *table, char *values) {
    bool is_empty = true;

    for (size_t i = 0; i < N_SACCT_COLUMNS; i++)
        table->row.cells[i] = "";
    for (size_t i = 0; i < table->n_headings; i++) {
        const struct sacct_heading *heading = &table->headings[i];
        char *cell = values;

        values += strlen(values) + 1;
        is_empty = is_empty && !cell[strspn(cell, " \t\n")];
        /* A task's name depends on where its labels are cut, so their spaces stay. */
        table->row.cells[heading->column] = heading->form == FORM_TEXT ? cell : text_trim(cell);
    }
    return is_empty ? SACCT_NO_ROW : SACCT_ROW;
}

/* Fills `values`. */
static int cut(struct sacct_table *table, const char *text, struct error *error) {
    size_t n_pieces = count_pieces(table, text), step = strlen(table->delimiter);
    struct sharing sharing = {table, {text}, n_pieces - table->n_headings};

    if (n_pieces < table->n_headings || sharing.surplus > MAX_SURPLUS)
        return error_set(error, -EINVAL, "the header has %zu columns, and this row has %zu",
                         table->n_headings, n_pieces);
    for (size_t i = 1; i < n_pieces; i++)
        sharing.starts[i] = strstr(sharing.starts[i - 1], table->delimiter) + step;
    sharing.starts[n_pieces] = text + strlen(text) + step;

    int r = sharing.surplus > 0 ? place_surplus(&sharing, error) : 0;
    if (r < 0)
        return r;

    table->values.length = 0;
    for (size_t i = 0; i < table->n_headings; i++) {
        if (!sharing.is_unclear[table->headings[i].column])
            append_cell(&table->values, &sharing, i + sharing.before[i],
                        i + sharing.before[i + 1] + 1);
        buffer_append_char(&table->values, '\0');
    }
    return 0;
}

static bool has_figure(const struct sacct_table *table, const char *line) {
    while ((line = strstr(line, table->delimiter)) &&
           !isdigit((unsigned char)*(line += strlen(table->delimiter))))
        continue;
    return line != NULL;
}

/* The rest of a row has figures, even if a folder's last line and the job's name are headings. */
static bool is_header(const struct sacct_table *table, const char *line) {
    if (!strcasestr(line, "JobID") || !strstr(line, table->delimiter) || has_figure(table, line))
        return false;

    CLEANUP(sacct_table_done) struct sacct_table other = {0};
    return sacct_table_take_header(&other, line) && strcmp(other.delimiter, table->delimiter) == 0;
}

/* Whether it has all of a row's cells, and a job's id among them. */
static bool is_whole_row(struct sacct_table *table, const char *text) {
    struct error ignored;
    int r = cut(table, text, &ignored);

    if (r < 0 || set_cells(table, table->values.data) == SACCT_NO_ROW)
        return r != -EINVAL;
    return cell_has_form(table->row.cells[table->row.has[SACCT_ID] ? SACCT_ID : SACCT_ID_RAW],
                         FORM_ID);
}

static bool is_well_formed(struct sacct_table *table, const char *text) {
    struct error ignored;
    int r = cut(table, text, &ignored);
    const char *cell = table->values.data;

    for (size_t i = 0; r == 0 && i < table->n_headings; i++, cell += strlen(cell) + 1) {
        table->scratch.length = 0;
        buffer_append_string(&table->scratch, cell);
        if (!cell_has_form(text_trim(buffer_string(&table->scratch)), table->headings[i].form))
            return false;
    }
    return r != -EINVAL;
}

/* Whether its cells, as far as they go, are those of a row up to and with the job's id. */
static bool starts_like_row(struct sacct_table *table, const char *line) {
    for (size_t i = 0; i < table->n_headings; i++) {
        const char *end = strstr(line, table->delimiter);
        enum cell_form form = table->headings[i].form;

        if (!end)
            return false;
        table->scratch.length = 0;
        buffer_append(&table->scratch, line, (size_t)(end - line));
        if (!cell_has_form(text_trim(buffer_string(&table->scratch)), form))
            return false;
        if (form == FORM_ID)
            return true;
        line = end + strlen(table->delimiter);
    }
    return false;
}

/* NULL if there is none, or it cannot be part of the row in `text`. */
static const char *next_line(const struct sacct_table *table, struct source *source, size_t ahead) {
    const struct line *line = source_peek(source, ahead + table->lines);
    struct error ignored;

    return line && table->lines < MAX_ROW_LINES && line_check(line, &ignored) == 0 &&
                   !is_header(table, line->text)
               ? line->text
               : NULL;
}

static void join(struct sacct_table *table, const char *line) {
    buffer_printf(&table->text, "\n%s", line);
    table->lines++;
}

/* A row that lacks cells has a newline in one of them, unless a whole row follows. */
static void join_missing_cells(struct sacct_table *table, struct source *source, size_t ahead) {
    size_t n_pieces = count_pieces(table, buffer_string(&table->text));

    for (const char *line;
         n_pieces < table->n_headings && (line = next_line(table, source, ahead));) {
        bool is_in_first_text = n_pieces == 1 && table->headings[0].form == FORM_TEXT;

        if (!is_in_first_text && is_whole_row(table, line))
            break;
        join(table, line);
        n_pieces += count_pieces(table, line) - 1;
    }
}

/* A row can look whole and still go on: in its last cell, or in a text that has delimiters too. It
 * takes as many of the short lines after it as leave it well formed. */
static void join_short_lines(struct sacct_table *table, struct source *source, size_t ahead) {
    size_t kept_lines = table->lines, kept_length = table->text.length;

    for (const char *line; (line = next_line(table, source, ahead)) &&
                           count_pieces(table, line) < table->n_headings;) {
        if (starts_like_row(table, line) && is_well_formed(table, buffer_string(&table->text)))
            break;
        join(table, line);
        if (is_well_formed(table, buffer_string(&table->text))) {
            kept_lines = table->lines;
            kept_length = table->text.length;
        }
    }
    table->lines = kept_lines;
    table->text.length = kept_length;
}

/* A spreadsheet quotes cells. Between sacct's usual delimiters, a quote is part of a comment. */
static bool read_quoted(struct sacct_table *table, struct source *source, size_t ahead) {
    const char *line = source_peek(source, ahead)->text;
    const char opening[] = {*table->delimiter, '"', '\0'};
    struct error ignored;

    return !table->delimiter[1] &&
           (*line == '"' || (strchr(",;\t", *table->delimiter) && strstr(line, opening))) &&
           cells_read(&table->quoted, source, ahead, *table->delimiter, &ignored) == 0 &&
           table->quoted.count == table->n_headings;
}

int sacct_table_read(struct sacct_table *table, struct source *source, size_t ahead,
                     struct error *error) {
    const struct line *line = source_peek(source, ahead);

    table->lines = 1;
    int r = line_check(line, error);
    if (r < 0)
        return r;
    if (line_is_blank(line))
        return SACCT_NO_ROW;
    if (is_header(table, line->text))
        return SACCT_HEADER;

    if (read_quoted(table, source, ahead)) {
        table->lines = table->quoted.lines;
        return set_cells(table, table->quoted.texts.data);
    }

    table->text.length = 0;
    buffer_append_string(&table->text, source_peek(source, ahead)->text);
    join_missing_cells(table, source, ahead);
    join_short_lines(table, source, ahead);
    r = cut(table, buffer_string(&table->text), error);
    return r < 0 ? r : set_cells(table, table->values.data);
}
