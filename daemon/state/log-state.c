#include "daemon/state/log-state.h"

#include "common/base/alloc.h"
#include "daemon/state/serialized-names.h"
#include "daemon/store/swap.h"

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
    origins_done(&state->origins);
    for (struct index_entry *entry; (entry = index_pop(&state->accounts));)
        index_entry_free(entry);
    replica_state_done(&state->replica);
    *state = (struct log_state){0};
}

static struct apply_context context_of(struct log_state *state, struct model *model,
                                       const struct log_event *event) {
    return (struct apply_context){model, &state->replica, event,
                                  origins_find(&state->origins, event->origin), state->is_merged};
}

bool log_state_has(struct log_state *state, struct model *model, const struct log_event *event,
                   const struct change *change) {
    struct apply_context context = context_of(state, model, event);

    if (change_is_summary(change))
        return change->kind->is_known(change, &context);
    return origin_has(context.origin, (struct range){event->seq, event->seq});
}

static void apply_summary(struct log_state *state, struct model *model,
                          const struct log_event *event, struct change *change) {
    struct apply_context context = context_of(state, model, event);
    struct origin_name name;

    change_apply(change, &context);
    if (!change_is(change, CHANGE_EVENTS_RETIRED))
        return;

    origin_name_parse(event->origin, &name);
    struct origin *origin = origins_ensure(&state->origins, &name);
    for (size_t i = 0; i < change->seqs.count; i++)
        origins_add_seqs(&state->origins, origin, change->seqs.items[i]);
    if (event->seq > origin->retired_seq)
        origin->retired_seq = event->seq;
}

/* A restart continues the line. Another store breaks it, and so does a copy's other branch. */
static void follow_line(struct log_state *state, const struct origin_name *name, int64_t seq) {
    struct line_end end = state->line_end;

    if (state->is_merged)
        return;
    state->line_end = (struct line_end){order_origin(name->store), name->start, seq};
    state->is_merged = end.seq > 0 && (state->line_end.store != end.store ||
                                       (name->start != end.start && name->first_seq <= end.seq));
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
    state->latest_stamp =
        stamp_later(state->latest_stamp, stamp_later(change->stamp, stamp_of_time(event->at)));
    if (change_is_summary(change)) {
        change->was_taken = true;
        apply_summary(state, model, event, change);
        return;
    }

    struct range seq = {event->seq, event->seq};
    struct origin_name name;

    origin_name_parse(event->origin, &name);
    struct origin *origin = origins_ensure(&state->origins, &name);
    change->was_taken = event->seq == 0 || !origin_has(origin, seq);
    if (!change->was_taken)
        return;

    origins_add_seqs(&state->origins, origin, seq);
    follow_line(state, &name, event->seq);
    if (!event->trusted && *event->user)
        charge(state, event);

    /* A run weighs what it did where it was recorded, or an import would give other answers. */
    model->weight_percent = origin->weight_percent;
    change_apply(change,
                 &(struct apply_context){model, &state->replica, event, origin, state->is_merged});
    if (change_is(change, CHANGE_SETTINGS) && event->seq >= origin->weight_seq) {
        origin->weight_percent = model->weight_percent;
        origin->weight_seq = event->seq;
    }
}

int log_state_decode(const struct log_event *event, struct change **ret, struct error *error) {
    return *event->origin ? change_from_log(event, ret, error) : field_missing(error, "origin");
}

int log_state_replay(struct log_state *state, struct model *model, const struct log_event *event,
                     struct error *error) {
    CLEANUP(change_freep) struct change *change = NULL;

    int r = log_state_decode(event, &change, error);
    if (r == 0)
        log_state_apply(state, model, event, change);
    swap_evict(model);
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

double log_state_bytes_of(const struct log_state *state, const char *user, double now) {
    struct index_entry *entry = index_find(&state->accounts, user);
    if (!entry)
        return 0;

    const struct account *account = CONTAINER_OF(entry, struct account, entry);
    return account->bytes * exp2(fmin(0, account->at - now) / ACCOUNT_HALF_LIFE_S);
}

void serialize_log_state(struct serializer *serializer, struct log_state *state) {
    SERIALIZE_UP_TO(serializer, state->latest_stamp, MAX_STAMP);
    serialize_origins(serializer, &state->origins);
    SERIALIZE_NUMBER(serializer, state->line_end.store);
    SERIALIZE_NUMBER(serializer, state->line_end.start);
    SERIALIZE_UP_TO(serializer, state->line_end.seq, MAX_SEQ);
    SERIALIZE_NUMBER(serializer, state->is_merged);

    for (struct serialized_names names = serialize_names(serializer, &state->accounts);
         serialize_next_name(&names);) {
        struct account *account = INDEX_ENSURE(&state->accounts, names.name, struct account);

        SERIALIZE_FIGURES(serializer, &account->bytes, &account->at);
    }
    serialize_replica_state(serializer, &state->replica);
}
