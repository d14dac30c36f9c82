#include "daemon/state/log-state.h"

#include "common/base/alloc.h"
#include "daemon/state/serialized-names.h"

#define ACCOUNT_HALF_LIFE_S (90 * 86400.0)

/* The bytes that an ordinary user had stored at some time. */
struct account {
    struct index_entry entry;
    double bytes, at;
};

void fingerprint_add(struct fingerprint *fingerprint, const struct log_event *event) {
    fingerprint->sum = checksum_add(fingerprint->sum, &event->sum, sizeof event->sum);
    fingerprint->events++;
}

bool fingerprints_match(const struct fingerprint *a, const struct fingerprint *b) {
    return a->events == b->events && a->sum == b->sum;
}

void log_state_done(struct log_state *state) {
    for (struct index_entry *entry; (entry = index_pop(&state->origins));) {
        ranges_done(&CONTAINER_OF(entry, struct origin, entry)->seqs);
        index_entry_free(entry);
    }
    for (struct index_entry *entry; (entry = index_pop(&state->accounts));)
        index_entry_free(entry);
    replica_state_done(&state->replica);
    *state = (struct log_state){0};
}

const struct origin *log_state_origin(const struct log_state *state, const char *name) {
    static const struct origin none;
    struct index_entry *entry = index_find(&state->origins, name);

    return entry ? CONTAINER_OF(entry, struct origin, entry) : &none;
}

int64_t origin_latest_seq(const struct origin *origin) {
    return origin->seqs.count > 0 ? origin->seqs.items[origin->seqs.count - 1].to : 0;
}

static double count_missing(const struct origin *origin) {
    return (double)(origin_latest_seq(origin) - (int64_t)origin->seqs.size);
}

static void add_seqs(struct log_state *state, struct origin *origin, struct range seqs) {
    state->events_missing -= count_missing(origin);
    ranges_add(&origin->seqs, seqs);
    state->events_missing += count_missing(origin);
}

static struct apply_context context_of(struct log_state *state, struct model *model,
                                       const struct log_event *event) {
    return (struct apply_context){model, &state->replica, event, state->origins.count,
                                  &log_state_origin(state, event->origin)->seqs};
}

bool log_state_has(struct log_state *state, struct model *model, const struct log_event *event,
                   const struct change *change) {
    struct apply_context context = context_of(state, model, event);

    if (change_is_summary(change))
        return change->kind->is_known(change, &context);
    return event->seq == 0 ? index_find(&state->origins, event->origin) != NULL
                           : ranges_has(context.seqs, event->seq);
}

static void apply_summary(struct log_state *state, struct model *model,
                          const struct log_event *event, struct change *change) {
    struct apply_context context = context_of(state, model, event);

    change_apply(change, &context);
    if (!change_is(change, CHANGE_EVENTS_RETIRED))
        return;

    struct origin *origin = INDEX_ENSURE(&state->origins, event->origin, struct origin);
    for (size_t i = 0; i < change->seqs.count; i++)
        add_seqs(state, origin, change->seqs.items[i]);
    if (event->seq > origin->retired_seq)
        origin->retired_seq = event->seq;
}

static void charge(struct log_state *state, const struct log_event *event) {
    double before = log_state_bytes_of(state, event->user, event->at);
    struct account *account = INDEX_ENSURE(&state->accounts, event->user, struct account);

    account->bytes = before + (double)strlen(event->body);
    account->at = event->at;
}

void log_state_apply(struct log_state *state, struct model *model, const struct log_event *event,
                     struct change *change) {
    fingerprint_add(&state->log, event);
    if (change_is_summary(change)) {
        change->was_taken = true;
        apply_summary(state, model, event, change);
        return;
    }

    struct origin *origin = INDEX_ENSURE(&state->origins, event->origin, struct origin);
    change->was_taken = !ranges_has(&origin->seqs, event->seq);
    if (!change->was_taken)
        return;

    if (event->seq > 0)
        add_seqs(state, origin, (struct range){event->seq, event->seq});
    if (!event->trusted && *event->user)
        charge(state, event);

    /* A run weighs what it did where it was recorded, or an import would give other answers. */
    model->weight_percent = origin->weight_percent;
    change_apply(change, &(struct apply_context){model, &state->replica, event,
                                                 state->origins.count, &origin->seqs});
    if (change_is(change, CHANGE_SETTINGS) && event->seq >= origin->weight_seq) {
        origin->weight_percent = model->weight_percent;
        origin->weight_seq = event->seq;
    }
}

int log_state_replay(struct log_state *state, struct model *model, const struct log_event *event,
                     struct error *error) {
    CLEANUP(change_freep) struct change *change = NULL;

    int r =
        *event->origin ? change_from_log(event, &change, error) : field_missing(error, "origin");
    if (r == 0)
        log_state_apply(state, model, event, change);
    return r;
}

struct derivation {
    struct log_state *state;
    struct model *model;
};

static int replay_event(void *context, const struct log_event *event, struct error *error) {
    struct derivation *derivation = context;

    return log_state_replay(derivation->state, derivation->model, event, error);
}

int log_state_derive(struct log_state *state, struct model *model, struct store *store,
                     struct error *error) {
    return store_replay(store, STORE_START, replay_event, &(struct derivation){state, model},
                        error);
}

uint8_t log_state_weight_of(const struct log_state *state, const char *name) {
    uint8_t weight = log_state_origin(state, name)->weight_percent;

    return weight > 0 ? weight : DEFAULT_WEIGHT_PERCENT;
}

double log_state_bytes_of(const struct log_state *state, const char *user, double now) {
    struct index_entry *entry = index_find(&state->accounts, user);
    if (!entry)
        return 0;

    const struct account *account = CONTAINER_OF(entry, struct account, entry);
    return account->bytes * exp2(fmin(0, account->at - now) / ACCOUNT_HALF_LIFE_S);
}

static void serialize_origin(struct serializer *serializer, struct log_state *state,
                             struct origin *origin) {
    size_t count = serialize_count(serializer, origin->seqs.count, SIZE_MAX);

    for (size_t i = 0; i < count; i++) {
        struct range seqs =
            serializer_reads(serializer) ? (struct range){0} : origin->seqs.items[i];

        SERIALIZE_UP_TO(serializer, seqs.from, MAX_SEQ);
        SERIALIZE_UP_TO(serializer, seqs.to, MAX_SEQ);
        if (serializer_reads(serializer))
            add_seqs(state, origin, seqs);
    }
    SERIALIZE_UP_TO(serializer, origin->retired_seq, MAX_SEQ);
    SERIALIZE_UP_TO(serializer, origin->weight_percent, 100);
    SERIALIZE_UP_TO(serializer, origin->weight_seq, MAX_SEQ);
}

void serialize_log_state(struct serializer *serializer, struct log_state *state) {
    for (struct serialized_names names = serialize_names(serializer, &state->origins);
         serialize_next_name(&names);)
        serialize_origin(serializer, state,
                         INDEX_ENSURE(&state->origins, names.name, struct origin));

    for (struct serialized_names names = serialize_names(serializer, &state->accounts);
         serialize_next_name(&names);) {
        struct account *account = INDEX_ENSURE(&state->accounts, names.name, struct account);

        SERIALIZE_FIGURES(serializer, &account->bytes, &account->at);
    }
    serialize_replica_state(serializer, &state->replica);
}
