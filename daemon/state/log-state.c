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

static struct origin *find_origin(const struct registry *registry, const char *name) {
    struct index_entry *entry = index_find(&registry->origins, name);
    return entry ? CONTAINER_OF(entry, struct origin, entry) : NULL;
}

static void origin_free(struct origin *origin) {
    seqs_done(&origin->seqs);
    index_entry_free(&origin->entry);
}

static struct account *find_account(const struct registry *registry, const char *user) {
    struct index_entry *entry = index_find(&registry->accounts, user);
    return entry ? CONTAINER_OF(entry, struct account, entry) : NULL;
}

/* All that tape_registry() holds of it. */
static void clear_state(struct registry *registry) {
    for (struct index_entry *entry; (entry = index_pop(&registry->origins));)
        origin_free(CONTAINER_OF(entry, struct origin, entry));
    for (struct index_entry *entry; (entry = index_pop(&registry->accounts));)
        index_entry_free(entry);
    registry->events_missing = 0;
    accord_done(&registry->accord);
}

void registry_done(struct registry *registry) {
    clear_state(registry);
    buffer_done(&registry->checkpoint);
    *registry = (struct registry){0};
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
static void tape_origins(struct tape *tape, struct registry *registry) {
    for (struct taped_names names = tape_names(tape, &registry->origins); tape_next_name(&names);) {
        struct origin *origin = INDEX_ENSURE(&registry->origins, names.name, struct origin);
        double latest = (double)origin->seqs.latest, spare = 0;

        /* An origin that the log had before an imported checkpoint starts afresh. */
        if (tape_reads(tape)) {
            registry->events_missing -= (double)origin->seqs.events_missing;
            origin->seqs.n_missing = 0;
            origin->seqs.events_missing = 0;
        }
        TAPE_FIGURES(tape, &latest, &spare);
        TAPE_UP_TO(tape, origin->weight_percent, 100);
        tape->failed |= !(latest >= 0 && latest <= MAX_SEQ);
        origin->seqs.latest = tape->failed ? 0 : (int64_t)latest;
        tape_missing_seqs(tape, &origin->seqs);
        TAPE_UP_TO(tape, origin->weight_seq, MAX_SEQ);
        if (tape_reads(tape))
            registry->events_missing += (double)origin->seqs.events_missing;
    }
}

static void tape_accounts(struct tape *tape, struct registry *registry) {
    for (struct taped_names names = tape_names(tape, &registry->accounts);
         tape_next_name(&names);) {
        struct account *account = INDEX_ENSURE(&registry->accounts, names.name, struct account);

        TAPE_FIGURES(tape, &account->bytes, &account->at);
        tape_number(tape, 0, 0);
    }
}

void tape_registry(struct tape *tape, struct registry *registry) {
    tape_origins(tape, registry);
    tape_accounts(tape, registry);
    tape_accord(tape, &registry->accord);
}

static void tape_state(struct tape *tape, struct registry *registry, struct model *model) {
    uint64_t layout = tape_number(tape, STATE_LAYOUT, STATE_LAYOUT);

    tape->failed |= layout < FIRST_RELEASED_LAYOUT;
    tape_model(tape, model, layout);
    tape_registry(tape, registry);
}

void registry_make_checkpoint(struct registry *registry, struct model *model,
                              struct checkpoint *checkpoint) {
    tape_state(&(struct tape){&checkpoint->state}, registry, model);
    checkpoint->covers = must(json_object());
    INDEX_FOREACH (entry, &registry->origins)
        json_object_set_new_nocheck(
            checkpoint->covers, entry->name,
            json_integer(CONTAINER_OF(entry, struct origin, entry)->seqs.latest));
}

static void drop_parts(struct registry *registry) {
    buffer_done(&registry->checkpoint);
    registry->parts_gathered = 0;
}

static bool restore(struct registry *registry, struct model *model) {
    const struct buffer *bytes = &registry->checkpoint;
    struct tape tape = {.next = bytes->data, .end = bytes->data + bytes->length};

    model_done(model);
    accord_done(&registry->accord);
    tape_state(&tape, registry, model);
    if (tape.failed) {
        model_done(model);
        clear_state(registry);
    }
    return !tape.failed;
}

/* A checkpoint replaces everything, so it is only ever taken into an empty model. */
static bool gather_checkpoint(struct registry *registry, struct model *model,
                              const struct checkpoint_part *part) {
    if (part->number == 1)
        drop_parts(registry);
    if (part->number != registry->parts_gathered + 1 || !model_is_empty(model))
        return false;

    buffer_append(&registry->checkpoint, part->bytes.data, part->bytes.length);
    if (++registry->parts_gathered < part->parts)
        return true;

    bool restored = restore(registry, model);
    drop_parts(registry);
    return restored;
}

void registry_apply(struct registry *registry, struct model *model, const struct log_event *event,
                    struct change *change) {
    fingerprint_add(&registry->log, event);
    if (strcmp(event->kind, CHANGE_CHECKPOINT) == 0) {
        change->was_taken = gather_checkpoint(registry, model, &change->part);
        return;
    }
    if (registry_has_event(registry, event->origin, event->seq))
        return;

    struct origin *origin = INDEX_ENSURE(&registry->origins, event->origin, struct origin);
    int64_t was_missing = origin->seqs.events_missing;

    seqs_add(&origin->seqs, event->seq);
    registry->events_missing += (double)(origin->seqs.events_missing - was_missing);
    drop_parts(registry);
    if (!event->trusted && *event->user) {
        double before = registry_bytes_of(registry, event->user, event->at);
        struct account *account = INDEX_ENSURE(&registry->accounts, event->user, struct account);

        account->bytes = before + (double)strlen(event->body);
        account->at = event->at;
    }
    change->was_taken = true;

    /* A run weighs what it did where it was recorded, or an import would give other answers. */
    model->weight_percent = origin->weight_percent;
    change_apply(change, &(struct scene){model, &registry->accord, event, registry->origins.count});
    if (strcmp(event->kind, CHANGE_SETTINGS) == 0 && event->seq >= origin->weight_seq) {
        origin->weight_percent = model->weight_percent;
        origin->weight_seq = event->seq;
    }
}

int registry_replay(struct registry *registry, struct model *model, const struct store *store,
                    const struct log_event *event, struct error *error) {
    CLEANUP(change_freep) struct change *change = NULL;

    if (!*event->origin)
        return field_missing(error, "origin");

    int r = change_from_log(event, &change, error);
    if (r < 0)
        return r;

    registry_apply(registry, model, event, change);
    if (!change->was_taken && strcmp(event->kind, CHANGE_CHECKPOINT) == 0 &&
        strcmp(event->origin, store_origin(store)) == 0)
        return error_set(error, -EINVAL, "the checkpoint cannot be read");
    return 0;
}

int64_t registry_latest_seq(const struct registry *registry, const char *name) {
    const struct origin *origin = find_origin(registry, name);

    return origin ? origin->seqs.latest : 0;
}

bool registry_has_event(const struct registry *registry, const char *name, int64_t seq) {
    const struct origin *origin = find_origin(registry, name);

    return origin && seqs_has(&origin->seqs, seq);
}

bool registry_has_events(const struct registry *registry, json_t *covers) {
    const char *name;
    json_t *seq;

    json_object_foreach (covers, name, seq) {
        const struct origin *origin = find_origin(registry, name);

        if (!origin || (double)origin->seqs.latest < json_number_value(seq))
            return false;
    }
    return true;
}

uint8_t registry_weight_of(const struct registry *registry, const char *name) {
    const struct origin *origin = find_origin(registry, name);

    return origin && origin->weight_percent > 0 ? origin->weight_percent : DEFAULT_WEIGHT_PERCENT;
}

double registry_bytes_of(const struct registry *registry, const char *user, double now) {
    const struct account *account = find_account(registry, user);

    return account ? account->bytes * exp2(fmin(0, account->at - now) / ACCOUNT_HALF_LIFE_S) : 0;
}

void registry_erase_user(struct registry *registry, struct model *model, const char *digest) {
    accord_erase_user(&registry->accord, model, digest);
    INDEX_FOREACH (entry, &registry->accounts)
        if (user_has_digest(entry->name, digest)) {
            index_remove(&registry->accounts, entry);
            index_entry_free(entry);
            return;
        }
}
