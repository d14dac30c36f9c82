/* The store's own origins. Each start of the daemon has a new one, so whatever was copied or rolled
 * back, two events never share an identity.
 *
 * `meta` has a row "start.FIRST_SEQ" for each. The row also ends the origin before, of which more
 * events may arrive from elsewhere. So it is written with the start's first event, own or not. */
#include "common/base/hash.h"
#include "daemon/store/store-sql.h"

static int load_lineage(struct store *store, struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;

    int r = sql_prepare(
        store, "SELECT value FROM meta WHERE key GLOB 'start.*' ORDER BY substr(key, 7) + 0", &row,
        error);
    if (r < 0)
        return r;

    /* The origin of what release 0.1.0 wrote. */
    lineage_add(&store->lineage, store->name);
    for (int step; (step = sqlite3_step(row)) != SQLITE_DONE;) {
        if (step != SQLITE_ROW)
            return sql_failure(store, error);
        lineage_add(&store->lineage, sql_text(row, 0));
    }
    return 0;
}

/* Release 0.1.0 deleted erased events, and kept the last number as `least_seq`. */
int store_load_last_seq(struct store *store, struct error *error) {
    const struct own_origin *origin = lineage_last(&store->lineage);

    return sql_run(store,
                   "SELECT max(?2, ifnull((SELECT max(seq) FROM events WHERE origin = ?1), 0), "
                   "ifnull((SELECT value + 0 FROM meta WHERE key = 'least_seq'), 0))",
                   origin->name, origin->seqs.from - 1, &store->last_seq, error);
}

int store_take_origin(struct store *store, struct error *error) {
    char name[ORIGIN_NAME_SIZE];

    int r = load_lineage(store, error);
    if (r == 0)
        r = store_load_last_seq(store, error);
    if (r < 0)
        return r;

    origin_name_format(store->name, hash_random().low | 1, store->last_seq + 1, name);
    lineage_add(&store->lineage, name);
    return 0;
}

int store_record_origin(struct store *store, struct error *error) {
    const struct own_origin *origin = lineage_last(&store->lineage);

    if (store->origin_is_recorded)
        return 0;
    store->origin_is_recorded = true;
    return sql_run(store, "REPLACE INTO meta VALUES ('start.' || ?2, ?1)", origin->name,
                   origin->seqs.from, NULL, error);
}

const struct lineage *store_lineage(const struct store *store) {
    return &store->lineage;
}

const char *store_origin(const struct store *store) {
    return lineage_last(&store->lineage)->name;
}

bool store_wrote(const struct store *store, const struct log_event *event) {
    return lineage_has(&store->lineage, event->origin, (struct range){event->seq, event->seq});
}
