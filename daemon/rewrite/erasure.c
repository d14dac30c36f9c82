#include "daemon/rewrite/erasure.h"

#include "daemon/state/change.h"

static int64_t stamp_of(const struct log_event *event, const json_t *body) {
    double given = json_figure(body, "stamp");

    return given >= 1 && given <= MAX_STAMP ? (int64_t)given : stamp_of_time(event->at);
}

/* As "/home/ann/runs" does, whoever ran the job. */
static bool names_erased_user(const struct index *erased, const char *text, int64_t stamp) {
    for (const char *part = text; part; part = strchr(part, '/'))
        if (stamp < cutoff_of_name(erased, part += *part == '/'))
            return true;
    return false;
}

enum erasure_effect erasure_clear_event(const struct index *erased, struct log_event *event,
                                        json_t *body) {
    const char *user = json_text(body, "user");
    int64_t stamp = stamp_of(event, body);
    size_t had = json_object_size(body);

    if (stamp < cutoff_of_owner(erased, json_text(body, "task"))) {
        event->user = "";
        event->trusted = true;
        event->kind = CHANGE_VOID;
        json_object_clear(body);
        return ERASURE_VOIDED;
    }

    /* A run that names no user is taken to be its reporter's. */
    bool has_erased_reporter = stamp < cutoff_of_user(erased, event->user);
    bool is_of_erased = user ? stamp < cutoff_of_user(erased, user) : has_erased_reporter;

    for (const char *const *field = personal_fields; *field; field++)
        if (is_of_erased || names_erased_user(erased, json_text(body, *field), stamp))
            json_object_del(body, *field);
    if (is_of_erased)
        json_object_del(body, "user");
    if (has_erased_reporter)
        event->user = "";
    return has_erased_reporter || json_object_size(body) < had ? ERASURE_CLEARED : ERASURE_NONE;
}

struct rewriting {
    struct store *store;
    const struct index *erased;
    struct erasure_result result;
};

static int rewrite_event(void *context, const struct log_event *stored, struct error *error) {
    CLEANUP(buffer_done) struct buffer text = {0};
    struct rewriting *rewriting = context;
    struct log_event event = *stored;
    json_auto_t *body = NULL;

    int r = json_parse(event.body, strlen(event.body), &body, error);
    if (r < 0)
        return r;

    int64_t stamp = stamp_of(&event, body);
    enum erasure_effect effect = erasure_clear_event(rewriting->erased, &event, body);
    if (effect == ERASURE_NONE)
        return 0;

    rewriting->result.events++;
    rewriting->result.newest_stamp = stamp_later(rewriting->result.newest_stamp, stamp);
    /* A summary has no number to keep. */
    if (effect == ERASURE_VOIDED && event.seq == 0)
        return store_delete_event(rewriting->store, event.position, error);

    writer_json(&(struct writer){&text}, NULL, body);
    event.body = buffer_string(&text);
    return store_update_event(rewriting->store, &event, error);
}

int erasure_rewrite_store(struct store *store, const struct index *erased,
                          struct erasure_result *ret, struct error *error) {
    struct rewriting rewriting = {store, erased};

    int r = store_replay(store, STORE_START, rewrite_event, &rewriting, error);
    if (r == 0)
        *ret = rewriting.result;
    return r;
}
