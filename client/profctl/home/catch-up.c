#include "client/profctl/home/catch-up.h"

#include <unistd.h>

#include "client/profctl/home/private-daemon.h"
#include "client/profctl/home/segments.h"
#include "client/support/output.h"
#include "common/base/alloc.h"

#define EVENTS_IN_FLIGHT 512
/* As for the commands that send files. */
#define LEAST_TIMEOUT_S 30
/* A listing can miss both what a merge deletes and what it makes, so it is repeated until it stays
 * the same. Only writers that never pause keep it from that. */
#define MOST_LISTINGS 8

struct catching_up {
    const struct home *home;
    struct channel *channel;
    char *store;
    json_t *known;  /* the segments that this store has had, as an object's keys */
    json_t *tried;  /* by this command */
    json_t *listed; /* the latest listing */
    size_t in_flight, events;
    bool was_refused;
};

static void catching_up_done(struct catching_up *state) {
    free(state->store);
    json_decref(state->known);
    json_decref(state->tried);
    json_decref(state->listed);
}

/* Losing this file only costs time, since the daemon passes over events that it has had. */
static void load_known(struct catching_up *state) {
    CLEANUP(freep) char *path = path_join(state->home->cache, "known");
    json_auto_t *file = json_load_file(path, 0, NULL);

    state->known = must(json_object());
    json_object_update(state->known, json_member(file, state->store));
}

static void save_known(const struct catching_up *state) {
    CLEANUP(freep) char *path = path_join(state->home->cache, "known");
    json_auto_t *file = must(json_pack("{sO}", state->store, state->known));

    json_dump_file(file, path, JSON_COMPACT);
}

static int await_replies(struct catching_up *state, size_t most_left, struct error *error) {
    for (; state->in_flight > most_left; state->in_flight--) {
        json_auto_t *result = NULL;

        int r = channel_result(state->channel, &result, error);
        if (r == -ENOTCONN || r == -EIO)
            return r;
        if (r < 0 && !state->was_refused)
            complain("%s: answers lack an event that profd refused: %s", state->home->history,
                     error->message);
        state->was_refused |= r < 0;
    }
    return 0;
}

static int send_event(void *context, json_t *event, struct error *error) {
    struct catching_up *state = context;

    progress_show("events read", ++state->events, UNKNOWN);
    channel_request(state->channel, "events.apply", event);
    state->in_flight++;
    return await_replies(state, EVENTS_IN_FLIGHT - 1, error);
}

/* The daemon writes a segment before it commits, and must have finished with those just listed. */
static int await_commits(struct catching_up *state, struct error *error) {
    json_auto_t *params = must(json_pack("{si}", "limit", 1)), *page = NULL;

    return channel_call(state->channel, "events", params, &page, error);
}

static int send_new_segments(struct catching_up *state, struct error *error) {
    json_auto_t *sent = must(json_object());
    bool has_waited = false;
    json_t *item;
    size_t i;

    json_array_foreach (state->listed, i, item) {
        const char *name = json_string_value(item);

        if (json_member(state->known, name) || json_member(state->tried, name))
            continue;
        json_put(state->tried, name, json_true());

        int r = has_waited ? 0 : await_commits(state, error);
        has_waited = true;
        if (r == 0)
            r = segments_read(state->home->history, name, send_event, state, error);
        if (r == 0)
            json_put(sent, name, json_true());
        else if (r == -EBADMSG)
            complain("%s/%s: %s; answers lack the rest of this file", state->home->history, name,
                     error->message);
        else if (r != -ENOENT)
            return r;
    }

    int r = await_replies(state, 0, error);
    if (r == 0 && !state->was_refused)
        json_object_update(state->known, sent);
    progress_clear();
    return r;
}

static int read_history(struct catching_up *state, struct error *error) {
    for (int listings = 0; listings < MOST_LISTINGS; listings++) {
        json_auto_t *before = TAKE(state->listed);

        int r = segments_list(state->home->history, &state->listed, error);
        if (r < 0 || json_equal(before, state->listed) || (r = send_new_segments(state, error)) < 0)
            return r;
    }
    return 0;
}

static void tidy(struct catching_up *state) {
    json_auto_t *earlier = TAKE(state->known);
    json_t *name;
    size_t i;

    state->known = must(json_object());
    json_array_foreach (state->listed, i, name)
        if (json_member(earlier, json_string_value(name)))
            json_put(state->known, json_string_value(name), json_true());
    segments_merge(state->home->history, state->listed, state->known);
    save_known(state);
}

/* A full quota must not keep questions from being answered. */
static int deliver(const struct pending *pending, struct channel *channel, struct error *error) {
    int r = pending_deliver(pending, channel, &(struct delivery_tally){.is_quiet = true}, error);

    if (r < 0 && r != -ENOTCONN)
        complain("answers lack the runs that wait in the spool: %s", error->message);
    return r == -ENOTCONN ? r : 0;
}

static int catch_up(const struct home *home, const struct pending *pending, struct channel *channel,
                    double timeout_s, struct error *error) {
    CLEANUP(catching_up_done) struct catching_up state = {home, channel};

    int r = private_daemon_reach(home, channel, timeout_s, &state.store, error);
    if (r < 0)
        return r;

    channel->timeout_s = fmax(timeout_s, LEAST_TIMEOUT_S);
    state.tried = must(json_object());
    load_known(&state);

    /* Older runs come first. Then again, for those that another host has just delivered. */
    r = read_history(&state, error);
    if (r == 0 && pending)
        r = deliver(pending, channel, error);
    if (r == 0)
        r = read_history(&state, error);
    if (r == 0 && json_object_size(state.tried) > 0)
        tidy(&state);
    channel->timeout_s = timeout_s;
    return r;
}

int home_connect(const struct home *home, const struct pending *pending, struct channel *channel,
                 double timeout_s, struct error *error) {
    int turn_fd = private_daemon_take_turn(home);

    int r = catch_up(home, pending, channel, timeout_s, error);
    if (turn_fd >= 0)
        close(turn_fd);
    if (r < 0)
        channel_close(channel);
    return r;
}
