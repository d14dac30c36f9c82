#include "daemon/state/log-state.h"

#include "common/base/alloc.h"
#include "common/model/snapshot.h"
#include "daemon/state/serialized-names.h"

#define ACCOUNT_HALF_LIFE_S (90 * 86400.0)

/* The bytes that an ordinary user had stored at some time. */
struct account {
    struct index_entry entry;
    double bytes, at;
};

static struct origin *find_origin(const struct log_state *log_state, const char *name) {
    struct index_entry *entry = index_find(&log_state->origins, name);
    return entry ? CONTAINER_OF(entry, struct origin, entry) : NULL;
}

static void origin_free(struct origin *origin) {
    seqs_done(&origin->seqs);
    index_entry_free(&origin->entry);
}

static struct account *find_account(const struct log_state *log_state, const char *user) {
    struct index_entry *entry = index_find(&log_state->accounts, user);
    return entry ? CONTAINER_OF(entry, struct account, entry) : NULL;
}

/* All that serialize_log_state() holds of it. */
static void clear_state(struct log_state *log_state) {
    for (struct index_entry *entry; (entry = index_pop(&log_state->origins));)
        origin_free(CONTAINER_OF(entry, struct origin, entry));
    for (struct index_entry *entry; (entry = index_pop(&log_state->accounts));)
        index_entry_free(entry);
    log_state->events_missing = 0;
    replica_state_done(&log_state->replica);
}

void log_state_done(struct log_state *log_state) {
    clear_state(log_state);
    buffer_done(&log_state->checkpoint);
    *log_state = (struct log_state){0};
}

static uint64_t sum_up_text(uint64_t sum, const char *text) {
    return checksum_add(sum, text, strlen(text) + 1);
}

void fingerprint_add(struct fingerprint *fingerprint, const struct log_event *event) {
    const double figures[] = {(double)event->seq, event->at, event->trusted};
    uint64_t sum = checksum_add(fingerprint->sum, figures, sizeof figures);

    sum = sum_up_text(sum, event->origin);
    sum = sum_up_text(sum, event->user);
    sum = sum_up_text(sum, event->kind);
    fingerprint->sum = sum_up_text(sum, event->body);
    fingerprint->events++;
}

bool fingerprints_match(const struct fingerprint *a, const struct fingerprint *b) {
    return a->events == b->events && a->sum == b->sum;
}

/* Origins and accounts once were one kind of record, and each still has room for the other's. */
static void serialize_origins(struct serializer *serializer, struct log_state *log_state) {
    for (struct serialized_names names = serialize_names(serializer, &log_state->origins);
         serialize_next_name(&names);) {
        struct origin *origin = INDEX_ENSURE(&log_state->origins, names.name, struct origin);
        double latest = (double)origin->seqs.latest, spare = 0;

        /* An origin that the log had before an imported checkpoint starts afresh. */
        if (serializer_reads(serializer)) {
            log_state->events_missing -= (double)origin->seqs.events_missing;
            origin->seqs.n_missing = 0;
            origin->seqs.events_missing = 0;
        }
        SERIALIZE_FIGURES(serializer, &latest, &spare);
        SERIALIZE_UP_TO(serializer, origin->weight_percent, 100);
        serializer->failed |= !(latest >= 0 && latest <= MAX_SEQ);
        origin->seqs.latest = serializer->failed ? 0 : (int64_t)latest;
        serialize_missing_seqs(serializer, &origin->seqs);
        SERIALIZE_UP_TO(serializer, origin->weight_seq, MAX_SEQ);
        if (serializer_reads(serializer))
            log_state->events_missing += (double)origin->seqs.events_missing;
    }
}

static void serialize_accounts(struct serializer *serializer, struct log_state *log_state) {
    for (struct serialized_names names = serialize_names(serializer, &log_state->accounts);
         serialize_next_name(&names);) {
        struct account *account = INDEX_ENSURE(&log_state->accounts, names.name, struct account);

        SERIALIZE_FIGURES(serializer, &account->bytes, &account->at);
        serialize_number(serializer, 0, 0);
    }
}

void serialize_log_state(struct serializer *serializer, struct log_state *log_state) {
    serialize_origins(serializer, log_state);
    serialize_accounts(serializer, log_state);
    serialize_replica_state(serializer, &log_state->replica);
}

static void serialize_state(struct serializer *serializer, struct log_state *log_state,
                            struct model *model) {
    uint64_t layout = serialize_number(serializer, 3, 3);

    serializer->failed |= layout < 3;
    serialize_model(serializer, model);
    serialize_log_state(serializer, log_state);
}

void log_state_make_checkpoint(struct log_state *log_state, struct model *model,
                               struct checkpoint *checkpoint) {
    serialize_state(&(struct serializer){&checkpoint->state}, log_state, model);
    checkpoint->covers = must(json_object());
    INDEX_FOREACH (entry, &log_state->origins)
        json_object_set_new_nocheck(
            checkpoint->covers, entry->name,
            json_integer(CONTAINER_OF(entry, struct origin, entry)->seqs.latest));
}

static void drop_parts(struct log_state *log_state) {
    buffer_done(&log_state->checkpoint);
    log_state->parts_gathered = 0;
}

static bool restore(struct log_state *log_state, struct model *model) {
    const struct buffer *bytes = &log_state->checkpoint;
    struct serializer serializer = {.next = bytes->data, .end = bytes->data + bytes->length};

    model_done(model);
    replica_state_done(&log_state->replica);
    serialize_state(&serializer, log_state, model);
    if (serializer.failed) {
        model_done(model);
        clear_state(log_state);
    }
    return !serializer.failed;
}

/* A checkpoint replaces everything, so it is only ever taken into an empty model. */
static bool gather_checkpoint(struct log_state *log_state, struct model *model,
                              const struct checkpoint_part *part) {
    if (part->number == 1)
        drop_parts(log_state);
    if (part->number != log_state->parts_gathered + 1 || !model_is_empty(model))
        return false;

    buffer_append(&log_state->checkpoint, part->bytes.data, part->bytes.length);
    if (++log_state->parts_gathered < part->parts)
        return true;

    bool restored = restore(log_state, model);
    drop_parts(log_state);
    return restored;
}

void log_state_apply(struct log_state *log_state, struct model *model,
                     const struct log_event *event, struct change *change) {
    fingerprint_add(&log_state->log, event);
    if (strcmp(event->kind, CHANGE_CHECKPOINT) == 0) {
        change->was_taken = gather_checkpoint(log_state, model, &change->part);
        return;
    }
    if (log_state_has_event(log_state, event->origin, event->seq))
        return;

    struct origin *origin = INDEX_ENSURE(&log_state->origins, event->origin, struct origin);
    int64_t was_missing = origin->seqs.events_missing;

    seqs_add(&origin->seqs, event->seq);
    log_state->events_missing += (double)(origin->seqs.events_missing - was_missing);
    drop_parts(log_state);
    if (!event->trusted && *event->user) {
        double before = log_state_bytes_of(log_state, event->user, event->at);
        struct account *account = INDEX_ENSURE(&log_state->accounts, event->user, struct account);

        account->bytes = before + (double)strlen(event->body);
        account->at = event->at;
    }
    change->was_taken = true;

    /* A run weighs what it did where it was recorded, or an import would give other answers. */
    model->weight_percent = origin->weight_percent;
    change_apply(change, &(struct apply_context){model, &log_state->replica, event,
                                                 log_state->origins.count});
    if (strcmp(event->kind, CHANGE_SETTINGS) == 0 && event->seq >= origin->weight_seq) {
        origin->weight_percent = model->weight_percent;
        origin->weight_seq = event->seq;
    }
}

int log_state_replay(struct log_state *log_state, struct model *model, const struct store *store,
                     const struct log_event *event, struct error *error) {
    CLEANUP(change_freep) struct change *change = NULL;

    if (!*event->origin)
        return field_missing(error, "origin");

    int r = change_from_log(event, &change, error);
    if (r < 0)
        return r;

    log_state_apply(log_state, model, event, change);
    if (!change->was_taken && strcmp(event->kind, CHANGE_CHECKPOINT) == 0 &&
        strcmp(event->origin, store_origin(store)) == 0)
        return error_set(error, -EINVAL, "the checkpoint cannot be read");
    return 0;
}

int64_t log_state_latest_seq(const struct log_state *log_state, const char *name) {
    const struct origin *origin = find_origin(log_state, name);

    return origin ? origin->seqs.latest : 0;
}

bool log_state_has_event(const struct log_state *log_state, const char *name, int64_t seq) {
    const struct origin *origin = find_origin(log_state, name);

    return origin && seqs_has(&origin->seqs, seq);
}

bool log_state_has_events(const struct log_state *log_state, json_t *covers) {
    const char *name;
    json_t *seq;

    json_object_foreach (covers, name, seq) {
        const struct origin *origin = find_origin(log_state, name);

        if (!origin || (double)origin->seqs.latest < json_number_value(seq))
            return false;
    }
    return true;
}

uint8_t log_state_weight_of(const struct log_state *log_state, const char *name) {
    const struct origin *origin = find_origin(log_state, name);

    return origin && origin->weight_percent > 0 ? origin->weight_percent : DEFAULT_WEIGHT_PERCENT;
}

double log_state_bytes_of(const struct log_state *log_state, const char *user, double now) {
    const struct account *account = find_account(log_state, user);

    return account ? account->bytes * exp2(fmin(0, account->at - now) / ACCOUNT_HALF_LIFE_S) : 0;
}

void log_state_erase_user(struct log_state *log_state, struct model *model, const char *digest) {
    replica_state_erase_user(&log_state->replica, model, digest);
    INDEX_FOREACH (entry, &log_state->accounts)
        if (user_has_digest(entry->name, digest)) {
            index_remove(&log_state->accounts, entry);
            index_entry_free(entry);
            return;
        }
}
