#include "daemon/service/twins.h"

#include "common/base/alloc.h"

/* Far less than a restart takes, and more than any rounding. */
#define SAME_TIME_S 0.001

struct lookup {
    struct background_task background;
    char origin[ORIGIN_NAME_SIZE];
    int64_t seq;
    double at;
};

static int look_up(struct background_task *background, struct store *store) {
    struct lookup *lookup = (struct lookup *)background;

    return store_time_of_event(store, lookup->origin, lookup->seq, &lookup->at, &background->error);
}

static bool name_twin(const struct log_event *event, char ret[static ORIGIN_NAME_SIZE]) {
    struct hash hash = HASH_INIT;

    hash_add_number(&hash, event->at);
    return origin_name_format(event->origin, hash_fold(hash) | 1, event->seq, ret);
}

/* A checkpoint's settings have lost their time. */
static bool may_have_twin(const struct change *change) {
    struct origin_name name;

    origin_name_parse(change->foreign.origin, &name);
    return name.start == 0 && change->foreign.seq > 0 && !change_is_summary(change) &&
           !change->was_ahead && !change_is(change, CHANGE_SETTINGS) &&
           name_twin(&change->foreign, name.store);
}

static bool has_had(const struct service *service, const char *origin, int64_t seq) {
    return origin_has(origins_find(&service->log_state.origins, origin), (struct range){seq, seq});
}

enum twins_verdict twins_compare(struct service *service, const struct change *change,
                                 const struct background_task *done,
                                 struct background_task **ret_lookup) {
    const struct log_event *event = &change->foreign;

    if (!may_have_twin(change))
        return TWINS_NONE;

    struct lookup wanted = {{look_up}, .seq = event->seq};
    bool is_taken = has_had(service, event->origin, event->seq);

    memcpy(wanted.origin, event->origin,
           is_taken ? strlen(event->origin) : origin_length_as_sent(event->origin));
    if (!is_taken && !has_had(service, wanted.origin, event->seq))
        return TWINS_NONE;

    const struct lookup *found = done && done->work == look_up ? (const struct lookup *)done : NULL;
    if (!found || strcmp(found->origin, wanted.origin) != 0) {
        struct lookup *lookup = xcalloc(1, sizeof *lookup);

        *lookup = wanted;
        *ret_lookup = &lookup->background;
        service_give_turn(service, *ret_lookup);
        return TWINS_UNDECIDED;
    }

    /* An event that retention has deleted has no time, and is taken to be the same. */
    if (fabs(found->at - event->at) > SAME_TIME_S)
        return is_taken ? TWINS_DIFFERENT : TWINS_NONE;
    return is_taken ? TWINS_NONE : TWINS_SAME_AS_UNMARKED;
}

void twins_rename(struct change *change) {
    char name[ORIGIN_NAME_SIZE];

    name_twin(&change->foreign, name);
    change->foreign.origin = change->new_origin = xstrdup(name);
}
