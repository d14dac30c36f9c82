#include "common/store/event-table.h"

#include <inttypes.h>

#include "common/store/checksum.h"

enum column {
    POSITION,
    ORIGIN,
    SEQ,
    AT,
    USER,
    TRUSTED,
    KIND,
    BODY,
    STEP,
    SUM,
    COLUMNS
};

void event_table_done(struct event_table *table) {
    sqlite3_stmt *statements[] = {table->read_head, table->write_head, table->read,
                                  table->write,     table->relink,     table->remove};

    for (size_t i = 0; i < ELEMENTS(statements); i++)
        sqlite3_finalize(statements[i]);
    *table = (struct event_table){0};
}

/* A statement that rests on a row would keep its transaction open. */
static void resetp(sqlite3_stmt **statement) {
    sqlite3_reset(*statement);
}

static uint64_t unsigned_column(sqlite3_stmt *row, int column) {
    return (uint64_t)sqlite3_column_int64(row, column);
}

int event_table_load_head(struct event_table *table, struct error *error) {
    if (table->format < STORE_FORMAT)
        return 0;

    int r =
        database_prepare(table->db, "SELECT log_id, commits, events, last, total, sum FROM head",
                         &table->read_head, error);
    if (r < 0)
        return r;

    CLEANUP(resetp) sqlite3_stmt *row = table->read_head;
    if ((r = database_step(row, error)) < 0)
        return r;

    struct log_head head = {unsigned_column(row, 0), unsigned_column(row, 1),
                            unsigned_column(row, 2), sqlite3_column_int64(row, 3),
                            unsigned_column(row, 4)};
    if (r == 0 || checksum_of_head(&head) != unsigned_column(row, 5))
        return error_set(error, STORE_DAMAGED, "the head of the log has been changed");

    table->head = head;
    table->head_is_unsaved = false;
    return 0;
}

int event_table_save_head(struct event_table *table, struct error *error) {
    struct log_head *head = &table->head;

    if (!table->head_is_unsaved)
        return 0;

    int r = database_prepare(
        table->db,
        "UPDATE head SET log_id = ?, commits = ?, events = ?, last = ?, total = ?, sum = ?",
        &table->write_head, error);
    if (r < 0)
        return r;

    head->commits++;
    table->head_is_unsaved = false;

    const uint64_t values[] = {head->log_id,         head->commits, head->events,
                               (uint64_t)head->last, head->total,   checksum_of_head(head)};
    for (size_t i = 0; i < ELEMENTS(values); i++)
        sqlite3_bind_int64(table->write_head, (int)i + 1, (int64_t)values[i]);
    return database_run(table->write_head, error);
}

/* Reading. */

int event_table_select(const struct event_table *table, sqlite3_stmt **statement,
                       struct error *error) {
#define FROM_POSITION "WHERE position >= ? ORDER BY position"
    return database_prepare(table->db,
                            table->format < STORE_FORMAT ? "SELECT " EVENT_COLUMNS
                                                           " FROM events " FROM_POSITION
                                                         : SELECT_EVENTS FROM_POSITION,
                            statement, error);
}

static const char *text_of(sqlite3_value *value) {
    const unsigned char *text = sqlite3_value_text(value);
    return text ? (const char *)text : "";
}

/* SQL tells a blob from a text with the same bytes, so the types count too. */
bool event_table_decode(sqlite3_stmt *row, struct log_event *ret) {
    static const int types[COLUMNS] = {SQLITE_INTEGER, SQLITE_TEXT,    SQLITE_INTEGER, SQLITE_FLOAT,
                                       SQLITE_TEXT,    SQLITE_INTEGER, SQLITE_TEXT,    SQLITE_TEXT,
                                       SQLITE_INTEGER, SQLITE_INTEGER};
    bool has_sum = sqlite3_column_count(row) == COLUMNS, is_sound = true;
    sqlite3_value *values[COLUMNS];

    for (int i = 0; i < (has_sum ? COLUMNS : STEP); i++) {
        values[i] = sqlite3_column_value(row, i);
        is_sound &= sqlite3_value_type(values[i]) == types[i];
    }

    int64_t trusted = sqlite3_value_int64(values[TRUSTED]);
    *ret = (struct log_event){
        .position = sqlite3_value_int64(values[POSITION]),
        .origin = text_of(values[ORIGIN]),
        .seq = sqlite3_value_int64(values[SEQ]),
        .at = sqlite3_value_double(values[AT]),
        .user = text_of(values[USER]),
        .trusted = trusted,
        .kind = text_of(values[KIND]),
        .body = text_of(values[BODY]),
        .step = has_sum ? sqlite3_value_int64(values[STEP]) : 0,
        .sum = has_sum ? (uint64_t)sqlite3_value_int64(values[SUM]) : 0,
    };
    return is_sound && trusted == ret->trusted && (!has_sum || ret->sum == checksum_of_event(ret));
}

/* Returns 1 with an event, and 0 at the end. */
static int next_event(sqlite3_stmt *row, struct log_event *ret, struct error *error) {
    int r = database_step(row, error);

    return r <= 0 || event_table_decode(row, ret) ? r : damage_refuse(damage_changed(ret), error);
}

/* `previous` is what an event or the head says came before it, and `seen` is what did. */
static int check_link(int64_t previous, int64_t seen, bool may_be_gone, struct error *error) {
    if (previous > seen)
        return damage_refuse(damage_missing(seen, previous), error);
    return previous == seen || may_be_gone ? 0 : damage_refuse(damage_misplaced(seen), error);
}

int event_table_check_total(const struct event_table *table, uint64_t events, uint64_t total,
                            struct error *error) {
    if (events == table->head.events && total == table->head.total)
        return 0;
    return error_set(error, STORE_DAMAGED,
                     "the events do not add up to the head of the log, so some are of another "
                     "version of it");
}

int event_table_scan(struct event_table *table, int64_t after, store_visitor visit, void *context,
                     struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;
    bool has_sums = table->format == STORE_FORMAT;
    uint64_t events = 0, total = 0, edits = table->edits;
    int64_t seen = after;
    struct log_event event;

    int r = event_table_select(table, &row, error);
    if (r < 0)
        return r;

    sqlite3_bind_int64(row, 1, after + 1);
    for (; (r = next_event(row, &event, error)) > 0; seen = event.position) {
        if (event.position <= seen)
            return damage_refuse(damage_misplaced(event.position), error);
        if (!has_sums) {
            event_follow(&event, seen);
            event.sum = checksum_of_event(&event);
        }
        r = check_link(event_previous(&event), seen, events == 0 || table->edits != edits, error);
        if (r < 0)
            return r;

        events++;
        total += event.sum;
        r = visit(context, &event, error);
        if (r < 0)
            return error_prefix(error, r, "event %" PRId64 ": ", event.position);
        if (r == STORE_STOP)
            return 0;
    }
    if (r < 0 || !has_sums)
        return r;

    r = check_link(table->head.last, seen, events == 0 || table->edits != edits, error);
    if (r < 0 || after != STORE_START || table->edits != edits)
        return r;
    return event_table_check_total(table, events, total, error);
}

/* Writing. */

static void account(struct event_table *table, uint64_t old_sum, uint64_t new_sum) {
    table->head.total += new_sum - old_sum;
    table->head_is_unsaved = true;
    table->edits++;
}

/* Binding borrowed values to existing parameters cannot fail. */
void event_bind(sqlite3_stmt *statement, const struct log_event *event) {
    sqlite3_bind_int64(statement, POSITION + 1, event->position);
    sqlite3_bind_text(statement, ORIGIN + 1, event->origin, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, SEQ + 1, event->seq);
    sqlite3_bind_double(statement, AT + 1, event->at);
    sqlite3_bind_text(statement, USER + 1, event->user, -1, SQLITE_STATIC);
    sqlite3_bind_int(statement, TRUSTED + 1, event->trusted);
    sqlite3_bind_text(statement, KIND + 1, event->kind, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, BODY + 1, event->body, -1, SQLITE_STATIC);
}

static int add_row(struct event_table *table, struct log_event *event, int64_t previous,
                   struct error *error) {
    int r = database_prepare(table->db,
                             "INSERT INTO events (" EVENT_COLUMNS ", step, sum) "
                             "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                             &table->write, error);
    if (r < 0)
        return r;

    event_follow(event, previous);
    event->sum = checksum_of_event(event);
    account(table, 0, event->sum);
    table->head.events++;

    event_bind(table->write, event);
    sqlite3_bind_int64(table->write, STEP + 1, event->step);
    sqlite3_bind_int64(table->write, SUM + 1, (int64_t)event->sum);
    return database_run(table->write, error);
}

static int remove_row(struct event_table *table, const struct log_event *event,
                      struct error *error) {
    int r =
        database_prepare(table->db, "DELETE FROM events WHERE position = ?", &table->remove, error);
    if (r < 0)
        return r;

    account(table, event->sum, 0);
    table->head.events--;
    sqlite3_bind_int64(table->remove, 1, event->position);
    return database_run(table->remove, error);
}

static int store_step_and_sum(struct event_table *table, const struct log_event *event,
                              struct error *error) {
    int r = database_prepare(table->db, "UPDATE events SET step = ?, sum = ? WHERE position = ?",
                             &table->relink, error);
    if (r < 0)
        return r;

    sqlite3_bind_int64(table->relink, 1, event->step);
    sqlite3_bind_int64(table->relink, 2, (int64_t)event->sum);
    sqlite3_bind_int64(table->relink, 3, event->position);
    return database_run(table->relink, error);
}

/* Has an event, or the head if that is NULL, follow another position. */
static int relink(struct event_table *table, struct log_event *event, int64_t previous,
                  struct error *error) {
    if (!event) {
        table->head.last = previous;
        return 0;
    }

    uint64_t old_sum = event->sum;
    event_follow(event, previous);
    event->sum = checksum_of_event(event);
    account(table, old_sum, event->sum);
    return store_step_and_sum(table, event, error);
}

/* The first event at that position or after it. Returns 0 if there is none. */
static int seek(struct event_table *table, int64_t position, struct log_event *ret,
                struct error *error) {
    sqlite3_reset(table->read);
    sqlite3_bind_int64(table->read, 1, position);
    return next_event(table->read, ret, error);
}

static int find(struct event_table *table, int64_t position, struct log_event *ret,
                struct error *error) {
    int r = seek(table, position, ret, error);

    if (r == 0 || (r > 0 && ret->position != position))
        return damage_refuse(damage_missing(position - 1, position), error);
    return r < 0 ? r : 0;
}

int event_table_append(struct event_table *table, struct log_event *event, struct error *error) {
    int64_t previous = table->head.last;

    table->head.last = event->position = previous == STORE_START ? 1 : previous + 1;
    return add_row(table, event, previous, error);
}

int event_table_insert(struct event_table *table, struct log_event event, struct error *error) {
    struct log_event next = {0};

    int r = event_table_select(table, &table->read, error);
    if (r < 0)
        return r;

    CLEANUP(resetp) UNUSED sqlite3_stmt *row = table->read;
    int has_next = seek(table, event.position, &next, error);
    if (has_next < 0)
        return has_next;

    int64_t previous = has_next ? event_previous(&next) : table->head.last;
    r = check_link(previous, event.position - 1, true, error);
    if (r == 0)
        r = relink(table, has_next ? &next : NULL, event.position, error);
    return r < 0 ? r : add_row(table, &event, previous, error);
}

/* `event` is NULL for a void in the old one's place. */
static int rewrite(struct event_table *table, int64_t position, struct log_event *event,
                   struct error *error) {
    struct log_event old = {0};

    int r = event_table_select(table, &table->read, error);
    if (r < 0)
        return r;

    CLEANUP(resetp) UNUSED sqlite3_stmt *row = table->read;
    if ((r = find(table, position, &old, error)) < 0 || (r = remove_row(table, &old, error)) < 0)
        return r;

    struct log_event empty = {old.at, "", true, "void", "{}", old.origin, old.seq, position};
    return add_row(table, event ? event : &empty, event_previous(&old), error);
}

int event_table_replace(struct event_table *table, struct log_event event, struct error *error) {
    return rewrite(table, event.position, &event, error);
}

int event_table_void(struct event_table *table, int64_t position, struct error *error) {
    return rewrite(table, position, NULL, error);
}

int event_table_delete(struct event_table *table, int64_t position, struct error *error) {
    struct log_event old = {0}, next = {0};

    int r = event_table_select(table, &table->read, error);
    if (r < 0)
        return r;

    CLEANUP(resetp) sqlite3_stmt *row = table->read;
    if ((r = find(table, position, &old, error)) < 0)
        return r;

    int has_next = next_event(row, &next, error);
    if (has_next < 0)
        return has_next;

    r = check_link(has_next ? event_previous(&next) : table->head.last, position, false, error);
    if (r == 0)
        r = relink(table, has_next ? &next : NULL, event_previous(&old), error);
    return r < 0 ? r : remove_row(table, &old, error);
}

int event_table_seal(struct event_table *table, const struct log_event *event,
                     struct error *error) {
    account(table, 0, event->sum);
    table->head.events++;
    table->head.last = event->position;
    return store_step_and_sum(table, event, error);
}
