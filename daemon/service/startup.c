#include "daemon/service/startup.h"

#include <inttypes.h>
#include <pthread.h>

#include "daemon/service/read-ahead.h"
#include "daemon/state/snapshot.h"
#include "daemon/system/log.h"

#define EVENTS_BETWEEN_CHECKS 16384
#define HAS_CHECKPOINT (-ESTALE)
/* systemd starts the daemon again every second, and each start logs these. */
#define FINDINGS_LOGGED 20

struct replay {
    struct service *service;
    bool (*keep_going)(void);

    /* Of the events that the snapshot stands for. */
    uint64_t to_pass, checked;
    struct fingerprint passed;
    int64_t position;
    int result;
    struct error error;
};

static int check_for_stop(const struct replay *replay, uint64_t events, struct error *error) {
    if (events % EVENTS_BETWEEN_CHECKS == 0 && !replay->keep_going())
        return error_set(error, -ECANCELED, "stopped");
    return 0;
}

/* This goes on past the snapshot's events, since only a whole scan checks the log's total. */
static int pass_event(void *context, const struct log_event *event, struct error *error) {
    struct replay *replay = context;

    if (replay->to_pass == 0)
        return STORE_STOP;
    if (replay->passed.events < replay->to_pass) {
        fingerprint_add(&replay->passed, event);
        replay->position = event->position;
    }
    return check_for_stop(replay, ++replay->checked, error);
}

static int decode_event(const struct log_event *event, struct change **ret, struct error *error) {
    if (strcmp(event->kind, CHECKPOINT_KIND) == 0)
        return error_set(error, HAS_CHECKPOINT, "it is a checkpoint");
    return log_state_decode(event, ret, error);
}

static int apply_event(void *context, const struct log_event *event, struct change *change,
                       struct error *error) {
    const struct replay *replay = context;
    struct service *service = replay->service;

    log_state_apply(&service->log_state, &service->model, event, change);
    swap_evict(&service->model);
    return check_for_stop(replay, service->log_state.log.events, error);
}

static int replay_events(struct replay *replay, struct error *error) {
    return read_ahead(replay->service->store, replay->position,
                      (struct read_ahead_visitor){decode_event, apply_event, replay}, error);
}

static void *pass_events(void *context) {
    struct replay *replay = context;

    replay->result =
        store_replay(replay->service->store, STORE_START, pass_event, replay, &replay->error);
    return NULL;
}

static void start_afresh(struct service *service) {
    log_state_done(&service->log_state);
    model_done(&service->model);
    swap_attach(&service->model,
                (struct swap_settings){service->directory, config_memory_bytes(&service->config)});
}

static int derive_model(struct service *service, bool (*keep_going)(void), struct error *error) {
    int directory_fd = store_directory_fd(service->store);
    struct replay replay = {service, keep_going, snapshot_count_events(directory_fd),
                            .position = STORE_START};
    pthread_t thread;

    /* Checking the log against the snapshot takes half as long as loading that, so they overlap. */
    int r = pthread_create(&thread, NULL, pass_events, &replay);
    if (r != 0)
        return error_set(error, -EIO, "cannot start a thread: %s", strerror(r));
    start_afresh(service);
    bool has_snapshot = snapshot_load(directory_fd, &service->log_state, &service->model);
    pthread_join(thread, NULL);
    if (replay.result < 0)
        return error_set(error, replay.result, "%s", replay.error.message);

    if (has_snapshot && fingerprints_match(&replay.passed, &service->log_state.log))
        service->snapshot = replay.passed;
    else {
        start_afresh(service);
        replay.position = STORE_START;
    }
    return replay_events(&replay, error);
}

/* The store changes only if all of it can be read. */
static int migrate_checkpoint(struct service *service, bool (*keep_going)(void),
                              struct error *error) {
    start_afresh(service);

    int r = store_begin(service->store, error);
    if (r == 0)
        r = store_upgrade(service->store, keep_going, error);
    if (r == 0)
        r = checkpoint_migrate_store(service->store, keep_going, error);
    if (r == 0)
        r = replay_events(&(struct replay){service, keep_going, .position = STORE_START}, error);
    r = store_conclude(service->store, r, error);
    if (r < 0)
        return r;

    log_message(LOG_NOTICE, "the store's checkpoint became ordinary events");
    (void)store_vacuum(service->store, &(struct error){0});
    return 0;
}

static int upgrade(struct store *store, bool (*keep_going)(void), struct error *error) {
    int r = store_begin(store, error);
    if (r == 0)
        r = store_upgrade(store, keep_going, error);
    r = store_conclude(store, r, error);
    if (r < 0)
        return error_prefix(error, r,
                            "the store stays in format %d, since its upgrade failed, which needs "
                            "free space of 1.3 times its size: ",
                            store_format(store));

    log_message(LOG_NOTICE, "the store now has format %d, with checksums", store_format(store));
    return 0;
}

struct survey {
    struct verification verification;
    struct replay replay;
};

static void log_damage(void *context, const struct damage *damage) {
    const struct survey *survey = context;

    if (survey->verification.findings <= FINDINGS_LOGGED)
        log_message(LOG_ERR, "%s", damage->error.message);
}

static int count_event(void *context, UNUSED const struct log_event *event, struct error *error) {
    struct survey *survey = context;

    return check_for_stop(&survey->replay, ++survey->replay.checked, error);
}

/* The replay stopped at the first damage, and there may be more. */
static void log_all_damage(struct service *service, bool (*keep_going)(void)) {
    struct survey survey = {{log_damage, count_event, &survey}, {service, keep_going}};

    (void)store_verify(service->store, &survey.verification, &(struct error){0});
    if (survey.verification.findings > FINDINGS_LOGGED)
        log_message(LOG_ERR, "and %" PRIu64 " more",
                    survey.verification.findings - FINDINGS_LOGGED);
}

int startup_load(struct service *service, bool (*keep_going)(void), struct error *error) {
    int r = derive_model(service, keep_going, error);
    if (r == HAS_CHECKPOINT)
        r = migrate_checkpoint(service, keep_going, error);
    else if (r == 0 && store_format(service->store) < STORE_FORMAT)
        r = upgrade(service->store, keep_going, error);

    if (r < 0 && store_is_damaged(service->store)) {
        log_all_damage(service, keep_going);
        store_add_advice(error);
    }
    return r;
}
