#include "client/relay/relay.h"

#include <errno.h>
#include <systemd/sd-daemon.h>

#include "client/relay/applier.h"
#include "client/relay/link.h"
#include "client/relay/publisher.h"
#include "client/relay/report.h"
#include "common/base/system.h"

#define LONGEST_PAUSE_S 1
#define WATCHDOG_GAP_S 10

/* What outlasts a daemon. */
struct relay {
    const struct settings *settings;
    int stop_fd;
    bool must_resync;
    struct rejections counts;
    double watchdog_due_s;
    struct retry retry;
    struct throttle throttle;
};

/* What is known of one daemon. */
struct session {
    struct relay *relay;
    struct store store;
    struct link link;
    struct publisher publisher;
    struct applier applier;
    struct gap_repair repair;
    struct reporter reporter;
};

static void detach(struct session *session) {
    publisher_detach(&session->publisher);
    applier_detach(&session->applier);
    gap_repair_detach(&session->repair);
    link_close(&session->link);
}

static void session_done(struct session *session) {
    detach(session);
    publisher_done(&session->publisher);
    gap_repair_done(&session->repair);
    reporter_done(&session->reporter);
    store_close(&session->store);
}

static void attach(struct session *session) {
    const struct broker *broker = &session->link.broker;
    struct error error;

    int r = publisher_attach(&session->publisher, broker, &error);
    if (r == 0 && !session->relay->settings->publish_only)
        r = gap_repair_attach(&session->repair, broker, &error);
    if (r < 0) {
        link_fail(&session->link, &error);
        detach(session);
    }
}

static void repeat_lost_events(struct session *session) {
    log_throttled(&session->relay->throttle,
                  "the stream has lost messages, so this daemon's events are published again");
    publisher_repeat_all(&session->publisher, link_rate_limit(&session->link));
}

static void compare_with_stream(struct session *session) {
    struct position *position = &session->store.position;
    const struct link *link = &session->link;

    if (!stream_is(&link->stream, position->stream)) {
        if (position->stream.created_ns != 0)
            log_throttled(&session->relay->throttle,
                          "the stream is a new one, so this daemon's events are published again");
        *position = (struct position){.published_seq = position->published_seq};
        publisher_repeat_all(&session->publisher, link_rate_limit(link));
        applier_detach(&session->applier);
    } else if (link->stream.last_seq < position->stored_as)
        repeat_lost_events(session);

    position->stream = link->stream.identity;
    consumer_expect(&session->applier.consumer, link->changed_since_s);
}

static void tend_link(struct session *session, struct poll_set *polled) {
    switch (link_work(&session->link, polled)) {
    case LINK_CONNECTED:
        attach(session);
        break;
    case LINK_INSPECTED:
        compare_with_stream(session);
        break;
    case LINK_BROKEN:
        detach(session);
        break;
    case LINK_NO_NEWS:
        break;
    }
}

/* That is no reason to leave the daemon. */
static int absorb_broker_trouble(struct session *session, int r, struct poll_set *polled) {
    if (r != -ECOMM && r != -ESTALE)
        return r;
    if (r == -ESTALE)
        repeat_lost_events(session);
    link_doubt(&session->link);
    poll_set_add_time(polled, 0);
    return 0;
}

static int carry_events(struct session *session, struct poll_set *polled, struct error *error) {
    struct relay *relay = session->relay;
    struct link *link = &session->link;

    int r = publisher_work(&session->publisher, link_rate_limit(link), polled, error);
    r = absorb_broker_trouble(session, r, polled);
    if (relay->must_resync && !publisher_is_resyncing(&session->publisher)) {
        log_line("the daemon's history has been published again");
        relay->must_resync = false;
    }
    if (r < 0 || relay->settings->publish_only)
        return r;

    r = applier_work(&session->applier, &link->broker, polled, error);
    r = absorb_broker_trouble(session, r, polled);
    if (r < 0)
        return r;
    return gap_repair_work(&session->repair, applier_is_caught_up(&session->applier), polled,
                           error);
}

static struct health health_of(const struct session *session) {
    bool publish_only = session->relay->settings->publish_only;

    /* A replica that cannot read does not know how far behind it is. */
    return (struct health){session->relay->settings->node,
                           session->link.is_up &&
                               (publish_only || consumer_is_open(&session->applier.consumer)),
                           applier_behind(&session->applier), session->relay->counts};
}

/* Returns whether to go on. */
static bool wait_for(struct relay *relay, struct poll_set *polled) {
    if (poll_set_is_due(polled, relay->watchdog_due_s)) {
        sd_notify(false, "WATCHDOG=1");
        relay->watchdog_due_s = system_uptime_s() + WATCHDOG_GAP_S;
    }
    poll_set_add_input(polled, relay->stop_fd);
    poll_set_wait(polled);
    return !input_is_ready(relay->stop_fd);
}

static int take_turn(struct session *session, struct poll_set *polled, struct error *error) {
    int r = store_check_connection(&session->store, error);
    if (r < 0)
        return r;
    poll_set_add_input(polled, session->store.channel.fd);

    tend_link(session, polled);
    if (session->link.is_up)
        r = carry_events(session, polled, error);
    return r < 0 ? r : reporter_work(&session->reporter, health_of(session), polled, error);
}

static void note_daemon(struct relay *relay, const struct store *store) {
    CLEANUP(buffer_done) struct buffer news = {0};

    buffer_printf(&news, "serving profd at %s, whose origin is %s", store->channel.path,
                  lineage_last(&store->lineage)->name);
    retry_succeed(&relay->retry, buffer_string(&news));
}

/* Returns 0 when told to stop. */
static int serve_daemon(struct relay *relay, struct error *error) {
    const struct settings *settings = relay->settings;
    CLEANUP(session_done)
    struct session session = {
        .relay = relay,
        .store = STORE_CLOSED,
        .link = {settings, .retry = RETRY_UNPROVEN},
        .applier = {&session.store, &session.repair, &relay->counts},
        .repair = {&session.store},
        .reporter = {&session.store},
    };
    struct poll_set polled;

    int r = store_open(&session.store, settings->socket, error);
    if (r < 0)
        return r;
    publisher_init(&session.publisher, &session.store, settings->publish_only);
    if (relay->must_resync)
        publisher_resync(&session.publisher);

    r = reporter_tell(&session.reporter, health_of(&session), error);
    if (r < 0)
        return r;
    note_daemon(relay, &session.store);

    do {
        polled = POLL_SET_EMPTY;
        r = take_turn(&session, &polled, error);
    } while (r == 0 && wait_for(relay, &polled));

    if (r == 0) {
        session.link.is_up = false;
        reporter_tell(&session.reporter, health_of(&session), error);
    }
    return r;
}

void relay_run(const struct settings *settings, int stop_fd) {
    struct relay relay = {settings, stop_fd, settings->resync, .retry = RETRY_UNPROVEN};
    struct error error;

    while (serve_daemon(&relay, &error) < 0) {
        retry_fail(&relay.retry, LONGEST_PAUSE_S, &error);
        sd_notify(false, "STATUS=Waiting for profd");
        if (!wait_for(&relay, &(struct poll_set){.due_s = relay.retry.due_s}))
            return;
    }
}
