/* What `sacct --parsable` prints. */
#include "client/profctl/import/sacct-listing.h"
#include "client/profctl/import/sacct-table.h"

static int take_header(struct sacct_listing *listing, struct sacct_table *table,
                       struct error *error) {
    struct source *source = &listing->import->source;

    sacct_table_take_header(table, source_peek(source, 0)->text);
    source_skip(source, 1);

    const struct line *rule = source_peek(source, 0);
    if (rule && rule->text && strncmp(rule->text, "--", 2) == 0 && *table->delimiter == ' ')
        return sacct_refuse(error, "this is sacct's fixed-width table, which cuts names short");

    int r = sacct_listing_take_columns(listing, error);
    table->needs_comment = sacct_listing_needs_comment(listing);
    return r;
}

/* A 31/01/2026 further down tells how to read a 01/02/2026. */
static void survey_dates(struct import_file *import, struct sacct_table *table) {
    struct sacct_entry entry;
    struct error ignored;

    import->spelling.usual_mark = '.';
    import->spelling.settled |= SPELT_LOCAL_TIME;
    for (size_t ahead = 0; source_is_in_head(&import->source, ahead); ahead += table->lines)
        if (sacct_table_read(table, &import->source, ahead, &ignored) == SACCT_ROW)
            sacct_entry_parse(&table->row, &import->spelling, &entry, &ignored);
    spelling_settle(&import->spelling);
}

static int take_next(struct sacct_listing *listing, struct sacct_table *table, size_t line,
                     struct error *error) {
    struct source *source = &listing->import->source;

    int r = sacct_table_read(table, source, 0, error);
    if (r == SACCT_HEADER)
        return (r = sacct_listing_end_job(listing, error)) < 0 ? r
                                                               : take_header(listing, table, error);

    source_skip(source, table->lines);
    if (r < 0)
        import_reject(listing->import, line, error);
    return r == SACCT_ROW ? sacct_listing_take_row(listing, line, error) : 0;
}

bool sacct_is_header(const char *line) {
    CLEANUP(sacct_table_done) struct sacct_table table = {0};

    return sacct_table_take_header(&table, line);
}

int read_sacct(struct import_file *import, struct error *error) {
    CLEANUP(sacct_table_done) struct sacct_table table = {0};
    CLEANUP(sacct_listing_done) struct sacct_listing listing;

    int r = sacct_listing_init(&listing, import, &table.row, error);
    if (r < 0 || (r = take_header(&listing, &table, error)) < 0)
        return r;

    sacct_listing_warn_of_gaps(&listing);
    survey_dates(import, &table);
    for (const struct line *line; r == 0 && (line = source_peek(&import->source, 0));)
        r = take_next(&listing, &table, line->number, error);

    if (r == 0)
        r = sacct_listing_end_job(&listing, error);
    sacct_listing_warn_of_losses(&listing);
    return r;
}
