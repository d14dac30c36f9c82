#include "client/profctl/import/shared-ids.h"

#include <stdlib.h>

#include "client/support/submission.h"
#include "common/base/alloc.h"

/* Numbers the different rows that have one id and the same times. */
struct numbering {
    struct intmap counts;  /* by id and times */
    struct intmap numbers; /* from 1, by all of a row's values */
};

static void numbering_done(struct numbering *numbering) {
    intmap_done(&numbering->counts);
    intmap_done(&numbering->numbers);
}

void shared_ids_done(struct shared_ids *ids) {
    backlog_done(&ids->rows);
    intmap_done(&ids->first);
    free(ids->ended_at);
}

static struct hash hash_id(const json_t *record) {
    struct hash hash = HASH_INIT;

    hash_add_string(&hash, json_text(record, "task"));
    hash_add_string(&hash, json_text(record, "id"));
    return hash;
}

static int hold(void *context, const struct row *row, UNUSED struct error *error) {
    struct shared_ids *ids = context;
    uint64_t key = hash_fold(hash_id(row->record)), first = intmap_get(&ids->first, key);
    size_t index = ids->rows.count;

    backlog_add(&ids->rows, row, 0);
    ids->ended_at = xgrow(ids->ended_at, &ids->capacity, index + 1, sizeof *ids->ended_at);
    ids->ended_at[index] = known_or(json_figure(row_id_values(row), "ended_at"), INFINITY);
    if (first == 0 || ids->ended_at[index] < ids->ended_at[first - 1])
        intmap_put(&ids->first, key, index + 1);
    return 0;
}

struct record_sink shared_ids_sink(struct shared_ids *ids) {
    return (struct record_sink){hold, ids};
}

/* A wrapper's record and a scheduler's differ, and are still of one run. As in a row's id, the
 * submission's fields do not count. */
static bool are_different_runs(json_t *record, const json_t *other) {
    const char *name;
    json_t *value;

    if (strcmp(json_word(record, "recorded_by"), json_word(other, "recorded_by")) != 0)
        return false;
    json_object_foreach (record, name, value)
        if (json_member(record, name) && json_member(other, name) && !submission_has_field(name) &&
            !json_equal(value, json_member(other, name)))
            return true;
    return false;
}

/* Other values only number the rows, so that mapping one more column makes no new runs. */
static void give_own_id(struct numbering *numbering, json_t *record) {
    struct hash hash = hash_id(record);
    uint64_t values = hash_fold(row_hash_values(record));
    uint64_t number = intmap_get(&numbering->numbers, values);
    char id[HASH_HEX_SIZE];

    hash_add_number(&hash, known_or(json_figure(record, "duration_s"), -1));
    hash_add_number(&hash, known_or(json_figure(record, "ended_at"), -1));
    if (number == 0) {
        number = intmap_get(&numbering->counts, hash_fold(hash)) + 1;
        intmap_put(&numbering->counts, hash_fold(hash), number);
        intmap_put(&numbering->numbers, values, number);
    }
    hash_add_number(&hash, (double)number);
    hash_to_hex(hash, id);
    json_put_text(record, "id", id);
}

static double time_or_unknown(double time) {
    return isfinite(time) ? time : UNKNOWN;
}

int shared_ids_release(const struct shared_ids *ids, struct record_sink sink, struct error *error) {
    CLEANUP(numbering_done) struct numbering numbering = {0};
    int r = 0;

    for (size_t i = 0; r == 0 && i < ids->rows.count; i++) {
        const struct backlog_entry *entry = &ids->rows.entries[i];
        json_auto_t *record = backlog_record(&ids->rows, i);
        size_t first = intmap_get(&ids->first, hash_fold(hash_id(record))) - 1;
        json_auto_t *first_record = first == i ? NULL : backlog_record(&ids->rows, first);
        struct row row = {RECORD_RUN,
                          record,
                          entry->line,
                          time_or_unknown(entry->decided_at),
                          time_or_unknown(entry->ended_at),
                          .queueing = entry->queueing};

        if (first_record && are_different_runs(record, first_record))
            give_own_id(&numbering, record);
        r = sink.take(sink.context, &row, error);
    }
    return r;
}
