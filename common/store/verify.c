#include "common/store/verify.h"

#include <inttypes.h>

#include "common/store/schema.h"
#include "common/wire/json.h"

/* The search beyond a broken page lengthens its stride by this share at each try. It can pass over
 * sound pages only where they lie between broken ones and are few beside those. */
#define STRIDE_GROWTH 64

struct walk {
    struct event_table *table;
    struct verification *verification;
    sqlite3_stmt *row;
    int64_t last_sound; /* a position */
    int64_t accounted;  /* up to here, each event is sound or has been reported */
    uint64_t total;
    bool is_astray; /* among events that are out of order */
};

void verification_report(struct verification *verification, struct damage damage) {
    verification->findings++;
    verification->report(verification->context, &damage);
}

static void report_file(struct verification *verification, const struct error *error) {
    verification_report(verification, damage_described(DAMAGE_FILE, error));
}

static void follow_link(struct walk *walk, int64_t previous) {
    if (previous > walk->accounted)
        verification_report(walk->verification, damage_missing(walk->accounted, previous));
    else if (previous < walk->last_sound)
        verification_report(walk->verification, damage_misplaced(walk->last_sound));
}

/* All that can be told of an event without a checksum. */
static bool is_plausible(const struct log_event *event) {
    json_auto_t *body = NULL;

    return *event->origin && *event->kind &&
           json_parse(event->body, strlen(event->body), &body, &(struct error){0}) == 0 &&
           json_is_object(body);
}

/* The position may be what was changed, so it counts only where it fits. */
static void note_changed(struct walk *walk, const struct log_event *event) {
    verification_report(walk->verification, damage_changed(event));
    if (event->position > walk->accounted &&
        (event->position - 1 == walk->accounted || event_previous(event) == walk->accounted))
        walk->accounted = event->position;
}

static int take_row(struct walk *walk, struct error *error) {
    struct verification *verification = walk->verification;
    bool has_sums = walk->table->format == STORE_FORMAT;
    struct log_event event;

    if (!event_table_decode(walk->row, &event) || (!has_sums && !is_plausible(&event))) {
        note_changed(walk, &event);
        return 0;
    }

    if (event.position > walk->last_sound) {
        if (has_sums)
            follow_link(walk, event_previous(&event));
        walk->last_sound = walk->accounted = event.position;
        walk->total += event.sum;
        walk->is_astray = false;
        verification->sound_events++;
    } else if (!walk->is_astray) {
        verification_report(verification, damage_misplaced(event.position));
        walk->is_astray = true;
    }
    return verification->keep ? verification->keep(verification->context, &event, error) : 0;
}

static int seek(struct walk *walk, int64_t position, struct error *error) {
    sqlite3_reset(walk->row);
    sqlite3_bind_int64(walk->row, 1, position);
    return database_step(walk->row, error);
}

static bool can_seek(struct walk *walk, int64_t position) {
    return seek(walk, position, &(struct error){0}) >= 0;
}

/* A seek goes down from the root, and so around the broken page that stopped a scan. Moves the
 * position to the first that can be sought after it, if there is one. */
static bool pass_broken_pages(struct walk *walk, int64_t *position) {
    int64_t broken = *position, readable;

    for (int64_t stride = 1;; stride += 1 + stride / STRIDE_GROWTH) {
        if (__builtin_add_overflow(broken, stride, &readable))
            return false;
        /* Most logs begin at 1, which a stride from STORE_START would leave far behind. */
        if (broken < 0 && readable > 0)
            readable = stride = 0;
        if (can_seek(walk, readable))
            break;
        broken = readable;
    }
    while (readable - broken > 1) {
        int64_t middle = broken + (readable - broken) / 2;

        *(can_seek(walk, middle) ? &readable : &broken) = middle;
    }
    *position = readable;
    return true;
}

static void note_broken_page(const struct walk *walk, struct error cause) {
    if (walk->accounted == STORE_START)
        error_prepend(&cause, "the first page of events cannot be read: ");
    else
        error_prepend(&cause, "the page after event %" PRId64 " cannot be read: ", walk->accounted);
    report_file(walk->verification, &cause);
}

static int walk_events(struct walk *walk, struct error *error) {
    int64_t from = STORE_START, reported = INT64_MAX;
    struct error cause;

    do {
        int step = seek(walk, from, &cause);
        for (; step > 0; step = database_step(walk->row, &cause)) {
            int r = take_row(walk, error);
            if (r < 0)
                return r;
        }
        if (step == 0)
            break;

        if (reported != walk->accounted)
            note_broken_page(walk, cause);
        reported = walk->accounted;
        if (walk->accounted > from)
            from = walk->accounted;
    } while (pass_broken_pages(walk, &from));
    return 0;
}

/* Indexes and free pages hold no event, but damage there would cost some later. */
static int check_structure(sqlite3 *db, struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;

    int r = database_prepare(db, "PRAGMA main.integrity_check(1)", &row, error);
    if (r == 0)
        r = database_step(row, error);
    if (r < 0 || strcmp(sql_text(row, 0), "ok") == 0)
        return r;

    const char *last_line = strrchr(sql_text(row, 0), '\n');
    return error_set(error, STORE_DAMAGED, "SQLite finds the file malformed: %s",
                     last_line ? last_line + 1 : sql_text(row, 0));
}

int verify_tables(struct event_table *table, struct verification *verification,
                  struct error *error) {
    struct walk walk = {table, verification, NULL, STORE_START, STORE_START};
    struct error cause;

    if (schema_check(table, &cause) < 0)
        report_file(verification, &cause);

    bool has_head = table->format == STORE_FORMAT;
    if (event_table_load_head(table, &cause) < 0) {
        report_file(verification, &cause);
        has_head = false;
    }

    if (event_table_select(table, &walk.row, &cause) < 0) {
        error_prepend(&cause, "no event can be read: ");
        report_file(verification, &cause);
        return 0;
    }
    int r = walk_events(&walk, error);
    sqlite3_finalize(walk.row);
    if (r < 0)
        return r;

    if (has_head)
        follow_link(&walk, table->head.last);

    /* These name nothing, and whatever has been found would fail them too. */
    if (verification->findings == 0 &&
        ((has_head &&
          event_table_check_total(table, verification->sound_events, walk.total, &cause) < 0) ||
         check_structure(table->db, &cause) < 0))
        report_file(verification, &cause);
    return 0;
}

void verification_write(struct writer *writer, const struct verification *verification, int format,
                        const struct damage_list *listed) {
    writer_number(writer, "store_format", format > 0 ? format : UNKNOWN);
    writer_number(writer, "sound_events", (double)verification->sound_events);
    writer_number(writer, "findings", (double)verification->findings);
    writer_begin_array(writer, "damage");
    buffer_append(writer->out, listed->items.data, listed->items.length);
    writer_end_array(writer);
}
