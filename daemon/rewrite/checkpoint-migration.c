/* Migrating a store. Its own checkpoint is the beginning of its log. One that was imported can
 * follow other events, and counted only if those had left no task and no node. */
#include <sys/param.h>

#include "daemon/rewrite/checkpoint-conversion.h"

/* Converted events go before all others, at positions that leave room for any number of them. */
#define POSITIONS_PER_CHECKPOINT ((int64_t)1 << 40)

struct migration {
    struct store *store;
    bool (*keep_going)(void);
    struct checkpoint checkpoint;
    int64_t last_part, first_position;

    struct log_state state; /* of the events before the part in hand */
    struct model model;
};

static void migration_done(struct migration *migration) {
    checkpoint_done(&migration->checkpoint);
    log_state_done(&migration->state);
    model_done(&migration->model);
}

static int find_ends(void *context, const struct log_event *event, UNUSED struct error *error) {
    struct migration *migration = context;

    migration->first_position = MIN(migration->first_position, event->position);
    if (strcmp(event->kind, CHECKPOINT_KIND) == 0)
        migration->last_part = event->position;
    return 0;
}

struct overruled {
    struct store *store;
    int64_t before; /* a position */
};

/* The checkpoint replaced all that these had done. A forgetting would now act on its runs. */
static int void_overruled(void *context, const struct log_event *event, struct error *error) {
    const struct overruled *overruled = context;

    if (event->position >= overruled->before)
        return STORE_STOP;
    if (strcmp(event->kind, CHANGE_SETTINGS) == 0)
        return 0;
    return store_void_event(overruled->store, event->position, error);
}

static int replay_converted(void *context, const struct log_event *event, struct error *error) {
    struct migration *migration = context;

    if (event->position >= migration->first_position + POSITIONS_PER_CHECKPOINT)
        return STORE_STOP;
    return log_state_replay(&migration->state, &migration->model, event, error);
}

static int convert_in_store(struct migration *migration, int64_t last_part, struct error *error) {
    int64_t position = migration->first_position -= POSITIONS_PER_CHECKPOINT;
    CLEANUP(conversion_done)
    struct conversion conversion = {.checkpoint = &migration->checkpoint,
                                    .store = migration->store,
                                    .position = &position,
                                    .keep_going = migration->keep_going,
                                    .error = error};

    int r = store_replay(migration->store, STORE_START, void_overruled,
                         &(struct overruled){migration->store, last_part}, error);
    if (r == 0)
        r = conversion_run(&conversion);
    if (r < 0 || last_part == migration->last_part)
        return r;

    /* Whether the next checkpoint counts depends on what this one leaves. */
    migration_done(migration);
    return store_replay(migration->store, STORE_START, replay_converted, migration, error);
}

static int migrate_event(void *context, const struct log_event *event, struct error *error) {
    struct migration *migration = context;
    json_auto_t *body = NULL;

    if (event->position > migration->last_part)
        return STORE_STOP;
    if (strcmp(event->kind, CHECKPOINT_KIND) != 0)
        return log_state_replay(&migration->state, &migration->model, event, error);

    bool is_own = strcmp(event->origin, store_name(migration->store)) == 0;
    int r = json_parse(event->body, strlen(event->body), &body, error);
    if (r == 0)
        r = checkpoint_gather(&migration->checkpoint, event, body, error);
    /* An import may have left some parts, but the store's own checkpoint must be whole. */
    if (r == 0 && is_own && event->position == migration->last_part &&
        !checkpoint_is_whole(&migration->checkpoint))
        return error_set(error, -EINVAL, "the checkpoint lacks its last parts");
    if (r < 0 && (is_own || r != -ESRCH))
        return r;

    r = store_delete_event(migration->store, event->position, error);
    if (r < 0 || !checkpoint_is_whole(&migration->checkpoint))
        return r;

    if (migration->model.tasks.count + migration->model.fleet.nodes.count == 0)
        r = convert_in_store(migration, event->position, error);
    checkpoint_done(&migration->checkpoint);
    return r;
}

int checkpoint_migrate_store(struct store *store, bool (*keep_going)(void), struct error *error) {
    CLEANUP(migration_done) struct migration migration = {store, keep_going};

    int r = store_replay(store, STORE_START, find_ends, &migration, error);
    return r < 0 ? r : store_replay(store, STORE_START, migrate_event, &migration, error);
}
