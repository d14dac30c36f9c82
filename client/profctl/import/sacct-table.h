/* The header and rows of sacct's parsable output, cut into cells.
 *
 * sacct neither quotes nor escapes, so a name may hold the delimiter and newlines. A row is taken
 * only if the columns that matter can be read in just one way. A folder that can be read in two
 * is left empty, and so is a comment that is not needed. */
#pragma once

#include "client/profctl/import/cells.h"
#include "client/profctl/import/sacct-columns.h"

#define MAX_SACCT_COLUMNS 256
#define MAX_DELIMITER_BYTES 32

/* All zeros has no header yet. */
struct sacct_table {
    char delimiter[MAX_DELIMITER_BYTES + 1];
    struct sacct_heading headings[MAX_SACCT_COLUMNS];
    size_t n_headings;
    bool needs_comment; /* set it after each header */

    struct sacct_row row; /* the latest; `has` is set by the header */
    size_t lines;

    struct buffer text, scratch, values;
    struct cells quoted;
};

void sacct_table_done(struct sacct_table *table);

/* Returns whether the line is a header of sacct's, and only then changes the table. */
bool sacct_table_take_header(struct sacct_table *table, const char *line);

enum {
    SACCT_ROW,
    SACCT_NO_ROW, /* empty cells */
    SACCT_HEADER, /* as where outputs have been joined; it has not been taken */
};

/* Reads what starts that many lines ahead, where there must be a line. Sets `lines` even if it
 * fails. */
int sacct_table_read(struct sacct_table *table, struct source *source, size_t ahead,
                     struct error *error);
