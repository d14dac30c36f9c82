#include "daemon/service/service.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/base/system.h"
#include "daemon/service/maintenance.h"
#include "daemon/service/stamping.h"
#include "daemon/service/startup.h"
#include "daemon/system/log.h"

int service_open(struct service *service, const char *directory, const char *config_path,
                 struct error *error) {
    TAILQ_INIT(&service->pending_edits);
    TAILQ_INIT(&service->pending_records);
    pager_init(&service->pager);

    int r = long_polls_init(&service->long_polls, error);
    if (r < 0)
        return r;

    /* Random per process rather than per store, since stores get copied and restored. */
    if (getrandom(&service->id_prefix, sizeof service->id_prefix, 0) < 0)
        return error_set(error, -EIO, "cannot get random bytes: %s", strerror(errno));

    service->directory = directory;
    service->config_path = config_path;

    r = config_load(&service->config, config_path, error);
    if (r == 0)
        r = workers_new(&service->workers, error);
    return r < 0 ? r : store_open(directory, &service->store, error);
}

static void track_store(struct service *service, int result, const struct error *error) {
    if (result < 0 && !service->store_fails)
        log_message(LOG_ERR, "%s; refusing writes until that passes", error->message);
    if (result == 0 && service->store_fails)
        log_message(LOG_NOTICE, "writes are being stored again");

    service->store_fails = result < 0;
    if (result < 0)
        service->store_error = *error;
}

static struct writes *pending_like(struct service *service, const struct write *write) {
    return change_is_edit(write->change) ? &service->pending_edits : &service->pending_records;
}

static uint64_t key_of(const struct log_event *event) {
    return checksum_add((uint64_t)event->seq, event->origin, strlen(event->origin));
}

bool service_may_be_storing(const struct service *service, const struct log_event *foreign) {
    return intmap_get(&service->pending_foreign, key_of(foreign));
}

bool service_may_be_storing_job(const struct service *service, const struct run *run) {
    return intmap_get(&service->pending_jobs, id_key_in_task(run->task, id_key(run->id)));
}

static void count_pending_job(struct service *service, const struct change *change, int step) {
    if (!change_is(change, CHANGE_OBSERVE) || change->run.recorder == RECORDER_UNSTATED)
        return;

    uint64_t key = id_key_in_task(change->run.task, id_key(change->run.id));
    uint64_t count = intmap_get(&service->pending_jobs, key) + (uint64_t)step;
    if (count > 0)
        intmap_put(&service->pending_jobs, key, count);
    else
        intmap_remove(&service->pending_jobs, key);
}

void service_announce(struct service *service, const struct log_event *event) {
    bool is_own = strcmp(event->origin, store_origin(service->store)) == 0;

    relay_note_event(&service->relay, event->at, is_own);
    if (is_own)
        long_polls_end(&service->long_polls, INFINITY);
}

static void on_commit(void *context, struct log_event *event, int result,
                      const struct error *error) {
    struct service *service = context;

    if (event->background) {
        struct background_task *background = event->background;

        service->erasures_pending -= background->erases;
        background_task_finish(background, service);
        return;
    }

    struct write *write = CONTAINER_OF(event, struct write, event);
    TAILQ_REMOVE(pending_like(service, write), write, link);
    count_pending_job(service, write->change, -1);
    if (write->change->envelope)
        intmap_remove(&service->pending_foreign, key_of(event));
    track_store(service, result, error);
    if (result == 0) {
        log_state_apply(&service->log_state, &service->model, event, write->change);
        service_announce(service, event);
        latencies_add(&service->metrics.storing, system_uptime_s() - write->began_s);
    } else {
        service->metrics.writes_not_stored++;
        if (strcmp(event->kind, CHANGE_JOB_PART) == 0)
            live_take_back_parts(&service->live, write->change->body);
    }
    write->finished(write, result, error);
    clock_check_log(service);
    pager_keep_ceiling(service);
}

int service_load(struct service *service, bool (*keep_going)(void), struct error *error) {
    int r = startup_load(service, keep_going, error);
    if (r == 0)
        r = store_approve(service->store, error);
    if (r == 0 && service->home)
        r = store_use_home(service->store, service->home, error);
    if (r == 0)
        r = relay_load(&service->relay, service->store, error);
    if (r < 0)
        return r;

    /* Each origin starts with the default. */
    service->weight_in_log = DEFAULT_WEIGHT_PERCENT;

    r = committer_new(service->store, on_commit, service, &service->committer, error);
    if (r < 0)
        return r;

    pager_keep_ceiling(service);
    clock_check_log(service);
    service_retire_old_events(service);
    return 0;
}

struct reload {
    struct background_task background;
    const char *path;
    struct config config;
};

static int read_config(struct background_task *background, UNUSED struct store *store) {
    struct reload *reload = (struct reload *)background;

    int r = config_load(&reload->config, reload->path, &background->error);
    if (r < 0) {
        error_prepend(&background->error, "the old settings stay: ");
        log_message(LOG_ERR, "%s", background->error.message);
    }
    return r;
}

static void adopt_config(struct background_task *background, struct service *service) {
    struct config *config = &((struct reload *)background)->config, old = service->config;

    service->config = *config;
    *config = old;
    log_message(LOG_INFO, "reloaded the settings");
    service->model.paging.ceiling_bytes = config_memory_bytes(&service->config);
    pager_keep_ceiling(service);
    if (service->committer)
        service_retire_old_events(service);
}

static void reload_done(struct background_task *background) {
    config_done(&((struct reload *)background)->config);
}

struct background_task *service_reload(struct service *service) {
    struct reload *reload = xcalloc(1, sizeof *reload);

    *reload = (struct reload){{read_config, adopt_config, reload_done}, service->config_path};
    workers_start(service->workers, &reload->background);
    return &reload->background;
}

void service_give_turn(struct service *service, struct background_task *background) {
    service->erasures_pending += background->erases;
    committer_add_background_task(service->committer, background);
    service_flush(service);
}

static int do_nothing(UNUSED struct background_task *background, UNUSED struct store *store) {
    return 0;
}

struct background_task *service_mark_turn(struct service *service,
                                          void (*settle)(struct background_task *,
                                                         struct service *)) {
    struct background_task *marker = xcalloc(1, sizeof *marker);

    *marker = (struct background_task){do_nothing, settle};
    service_give_turn(service, marker);
    return marker;
}

void service_retire_old_events(struct service *service) {
    double retention_s = config_retention_s(&service->config);
    double published_seq =
        service->relay.exists ? known_or(service->relay.report.published_seq, 0) : INFINITY;

    if (retention_s > 0)
        maintenance_start(service, maintenance_compact((struct retention){
                                       system_time() - retention_s, published_seq}));
}

void service_drain(struct service *service) {
    pager_stop(service);
    committer_free(TAKE(service->committer));
}

void service_done(struct service *service) {
    service_drain(service);
    workers_free(TAKE(service->workers), service);
    long_polls_end(&service->long_polls, INFINITY);
    long_polls_done(&service->long_polls);
    intmap_done(&service->pending_jobs);
    intmap_done(&service->pending_foreign);
    relay_done(&service->relay);
    checkpoint_done(&service->checkpoint);
    store_free(TAKE(service->store));
    live_done(&service->live);
    supervised_done(&service->supervised);
    selections_done(&service->selections);
    model_done(&service->model);
    log_state_done(&service->log_state);
    config_done(&service->config);
}

void write_done(struct write *write) {
    change_free(write->change);
    buffer_done(&write->body);
    free(write->user);
}

static void queue_write(struct service *service, struct write *write, const struct caller *caller) {
    write->began_s = system_uptime_s();
    if (write->change->envelope) {
        write->event = write->change->foreign;
        intmap_put(&service->pending_foreign, key_of(&write->event), true);
    } else {
        write->change->refusal = relay_refusal(&service->relay, write->change);
        write->user = xstrdup(caller->user);
        write->event = (struct log_event){system_time(), write->user, caller->trusted};
    }
    if (!write->change->envelope ||
        (write->change->joins_own_history && write->change->kind->ordering != ORDERING_NONE))
        write->change->stamp = stamping_choose(service, write->change, &write->event);
    change_write_body(write->change, &write->body);
    change_shed_body(write->change);
    TAILQ_INSERT_TAIL(pending_like(service, write), write, link);
    count_pending_job(service, write->change, 1);
    write->event.kind = write->change->kind->name;
    write->event.body = buffer_string(&write->body);
    committer_add(service->committer, &write->event);
}

struct settings_write {
    struct write write;
    struct service *service;
};

static void on_settings_stored(struct write *write, int result, UNUSED const struct error *error) {
    struct settings_write *settings = CONTAINER_OF(write, struct settings_write, write);

    if (result < 0)
        settings->service->weight_in_log = 0;
    write_done(write);
    free(settings);
}

/* The model depends on the log alone, so a setting reaches it as an event. */
static void record_settings(struct service *service) {
    json_auto_t *body = must(json_pack("{si}", "weight", (int)service->config.weight));
    struct settings_write *settings = xcalloc(1, sizeof *settings);
    struct error ignored;

    *settings = (struct settings_write){{.finished = on_settings_stored}, service};
    (void)change_new(CHANGE_SETTINGS, body, &settings->write.change, &ignored);
    queue_write(service, &settings->write, &(struct caller){"", true});
    service->weight_in_log = service->config.weight;
}

void service_write(struct service *service, struct write *write, const struct caller *caller) {
    if (!write->change->envelope && service->weight_in_log != service->config.weight)
        record_settings(service);
    queue_write(service, write, caller);
}

static void free_write(struct write *write, UNUSED int result, UNUSED const struct error *error) {
    write_done(write);
    free(write);
}

static void hand_over(void *context, struct change *part, const struct caller *caller) {
    struct write *write = xcalloc(1, sizeof *write);

    *write = (struct write){part, free_write};
    service_write(context, write, caller);
}

void service_hand_over_parts(struct service *service) {
    if (!service->relay.exists || !service->committer || !service->live.has_stranded_parts)
        return;

    live_hand_over_stranded(&service->live, hand_over, service);
    service_flush(service);
}

void service_flush(struct service *service) {
    if (!service->holds_writes)
        committer_flush(service->committer);
}

int64_t service_last_seq(const struct service *service) {
    const struct own_origin *own = lineage_last(store_lineage(service->store));
    const struct origin *origin = origins_find(&service->log_state.origins, own->name);

    return origin ? origin->latest_seq : own->seqs.from - 1;
}

void service_edition(const struct service *service, char edition[static EDITION_SIZE]) {
    (void)snprintf(edition, EDITION_SIZE, "%016" PRIx64 "-%" PRIu64, service->id_prefix,
                   service->rewrites);
}

void service_make_id(struct service *service, char id[static RUN_ID_SIZE]) {
    snprintf(id, RUN_ID_SIZE, "%016" PRIx64 "-%" PRIu64, service->id_prefix, ++service->ids_made);
}
