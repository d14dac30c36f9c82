#include "client/profctl/verify/orphans.h"

#include <stdlib.h>

#include "common/base/alloc.h"

void gaps_note(struct gaps *gaps, const struct damage *damage) {
    if (damage->kind != DAMAGE_MISSING)
        return;

    gaps->items = xgrow(gaps->items, &gaps->capacity, gaps->count + 1, sizeof *gaps->items);
    gaps->items[gaps->count++] = (struct gap){damage->first, damage->last};
}

void gaps_done(struct gaps *gaps) {
    free(gaps->items);
}

static int compare_with_gap(const void *key, const void *item) {
    int64_t position = *(const int64_t *)key;
    const struct gap *gap = item;

    return (position > gap->last) - (position < gap->first);
}

static bool gaps_have(const struct gaps *gaps, int64_t position) {
    return bsearch(&position, gaps->items, gaps->count, sizeof *gaps->items, compare_with_gap);
}

/* 0 if the schema does not say. */
static int64_t find_root(sqlite3 *db) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;
    struct error ignored;

    if (database_prepare(db, "SELECT rootpage FROM sqlite_schema WHERE name = 'events'", &row,
                         &ignored) < 0 ||
        database_step(row, &ignored) <= 0)
        return 0;
    return sqlite3_column_int64(row, 0);
}

int orphans_visit(struct stopped_store *store, const struct gaps *gaps, store_visitor visit,
                  void *context, struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;
    int64_t root = find_root(store->table.db), pages = frozen_database_pages(store->database);
    struct error ignored;
    int r = 0;

    if (gaps->count == 0 || root == 0 ||
        database_prepare(store->table.db, SELECT_EVENTS "NOT INDEXED", &row, &ignored) < 0)
        return 0;

    for (int64_t page = 1; r == 0 && page <= pages; page++) {
        if (!frozen_database_graft(store->database, root, page))
            continue;
        for (struct log_event event; r == 0 && database_step(row, &ignored) > 0;)
            if (event_table_decode(row, &event) && gaps_have(gaps, event.position))
                r = visit(context, &event, error);
        sqlite3_reset(row);
    }
    return r;
}
