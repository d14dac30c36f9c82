#include "daemon/rewrite/retiming.h"

#include <stdlib.h>
#include <sys/param.h>

#include "daemon/state/change.h"

struct retiming {
    struct store *store;
    double now;
    int64_t last_sane; /* a later stamp is ahead */

    int64_t least_ahead, most_ahead;
    int64_t previous; /* the latest stamp so far, once it is mended */
    uint64_t changed;
};

/* A stamp is the last member of its body, which spares parsing a long log. */
static int64_t latest_time_of(const struct log_event *event) {
    static const char key[] = "\"stamp\"";
    const char *colon = strrchr(event->body, ':');
    bool has_stamp = colon && (size_t)(colon - event->body) > strlen(key) &&
                     strncmp(colon - strlen(key), key, strlen(key)) == 0;

    return stamp_later(stamp_of_time(event->at), has_stamp ? strtoll(colon + 1, NULL, 10) : 0);
}

static int survey_event(void *context, const struct log_event *event, UNUSED struct error *error) {
    struct retiming *retiming = context;
    int64_t stamp = latest_time_of(event);

    if (stamp <= retiming->last_sane)
        retiming->previous = MIN(retiming->previous, stamp - 1);
    else {
        retiming->least_ahead = MIN(retiming->least_ahead, stamp);
        retiming->most_ahead = MAX(retiming->most_ahead, stamp);
    }
    return 0;
}

/* A clock that was ahead leaves a burst far in the future. One that has fallen behind sees a long
 * history, which begins near its present. */
static bool clock_was_ahead(const struct retiming *retiming) {
    return retiming->most_ahead > 0 && retiming->least_ahead - stamp_of_time(retiming->now) >
                                           retiming->most_ahead - retiming->least_ahead;
}

static void mend_retired_runs(const struct retiming *retiming, struct change *change,
                              struct buffer *body) {
    struct retired_runs *retired = &change->retired;
    struct writer writer = {body};

    for (size_t i = 0; i < retired->count; i++) {
        struct retired_run *run = &retired->runs[i];

        run->stamp = MIN(run->stamp, retiming->previous);
        run->corrected_at = MIN(run->corrected_at, retiming->previous);
    }
    writer_begin_object(&writer, NULL);
    retired_runs_encode(&writer, retired, 0);
    writer_end_object(&writer);
}

static int mend_event(void *context, const struct log_event *stored, struct error *error) {
    CLEANUP(change_freep) struct change *change = NULL;
    CLEANUP(buffer_done) struct buffer body = {0};
    struct retiming *retiming = context;
    struct log_event event = *stored;
    int64_t stamp = latest_time_of(stored);

    if (stamp <= retiming->last_sane) {
        retiming->previous = MAX(retiming->previous, stamp);
        return 0;
    }

    int r = change_from_log(stored, &change, error);
    if (r < 0)
        return r;

    /* With a right time, only its stamp was raised past one from the future. */
    retiming->previous += change_needs_own_stamp(change);
    if (stamp_of_time(event.at) <= retiming->last_sane)
        retiming->previous = MAX(retiming->previous, stamp_of_time(event.at));
    else {
        double ended_at = json_figure(change->body, "ended_at");

        /* A run counts as having ended by the time of its event. */
        event.at =
            fmax(time_of_stamp(retiming->previous), ended_at <= retiming->now ? ended_at : 0);
    }

    change->stamp =
        change->kind->ordering != ORDERING_NONE || change->stamp > 0 ? retiming->previous : 0;
    if (change_is(change, CHANGE_RUN_RETIRED))
        mend_retired_runs(retiming, change, &body);
    else
        change_write_body(change, &body);
    event.body = buffer_string(&body);
    retiming->changed++;
    return store_update_event(retiming->store, &event, error);
}

int retiming_run(struct store *store, double now, uint64_t *ret, struct error *error) {
    struct retiming retiming = {store, now, stamp_of_time(now + CLOCK_SLACK_S), INT64_MAX,
                                .previous = stamp_of_time(now - CLOCK_SLACK_S)};

    int r = store_replay(store, STORE_START, survey_event, &retiming, error);
    retiming.previous = MAX(retiming.previous, 1);
    if (r == 0 && clock_was_ahead(&retiming))
        r = store_replay(store, STORE_START, mend_event, &retiming, error);
    if (r == 0)
        *ret = retiming.changed;
    return r;
}
