/* A store's tables: making them, telling their format, and upgrading them. */
#pragma once

#include "common/store/event-table.h"

#define STORE_NAME "events.db"

/* The key in `meta` of a store that a relay has reported to. */
#define META_HAS_RELAY "has_relay"

/* The released format that said so by its number. */
#define STORE_FORMAT_RELAYED 2

/* Returns the format that the file's header states, or 0 if the file has no tables yet. Another
 * program's file is -EPROTO, and a later release's is -EPROTONOSUPPORT. */
int schema_read_format(sqlite3 *db, struct error *error);

/* Returns the format that the columns of `events` show. It cannot tell 1 from 2. */
int schema_infer_format(sqlite3 *db, struct error *error);

/* Whether the tables are those of the format, and `meta` is as it was stored. */
int schema_check(const struct event_table *table, struct error *error);

/* Makes the tables of the first format, which schema_upgrade() completes. Both need a transaction,
 * and the caller saves the head. `keep_going` may be NULL; if it says no, the result is -ECANCELED.
 */
int schema_create(struct event_table *table, struct error *error);
int schema_upgrade(struct event_table *table, bool (*keep_going)(void), struct error *error);

/* From here on, any statement of this connection that changes `meta` keeps its checksum right. */
int schema_track_meta(sqlite3 *db, struct error *error);
