#include "client/relay/link.h"

#include <errno.h>
#include <inttypes.h>
#include <systemd/sd-daemon.h>

#include "common/base/buffer.h"
#include "common/base/system.h"

/* Longer than an election. After that, this server may be cut off from the others. */
#define SERVER_PATIENCE_S 15
#define WIDENING_PAUSE_S 30

struct rate_limit link_rate_limit(const struct link *link) {
    return rate_limit_among(link->most_publishers);
}

void link_close(struct link *link) {
    broker_close(&link->broker);
    link->is_up = false;
}

void link_doubt(struct link *link) {
    link->inspection_due_s = 0;
}

void link_fail(struct link *link, const struct error *cause) {
    link->is_up = false;
    retry_fail(&link->retry, link_rate_limit(link).longest_pause_s, cause);
    sd_notifyf(false, "STATUS=Waiting for NATS");
}

static enum link_news connect_to_broker(struct link *link) {
    struct error error;

    if (broker_connect(&link->broker, link->settings, &error) < 0) {
        link_fail(link, &error);
        return LINK_BROKEN;
    }
    link->connected_s = system_uptime_s();
    link->inspection_due_s = 0;
    return LINK_CONNECTED;
}

static int find_stream(const struct link *link, struct stream *ret, struct error *error) {
    int r = stream_inspect(&link->broker, ret, error);
    if (r != -ENOENT)
        return r;

    r = stream_create(&link->broker, error);
    return r < 0 ? r : stream_inspect(&link->broker, ret, error);
}

/* Left to the replicas, which are few. */
static void widen_stream(struct link *link) {
    struct error error;

    if (!link->stream.can_widen || link->settings->publish_only ||
        system_uptime_s() < link->widening.due_s)
        return;
    if (stream_widen(&link->broker, &error) < 0)
        retry_fail(&link->widening, WIDENING_PAUSE_S, &error);
    else
        retry_succeed(&link->widening, "added a replica to the stream");
}

static void come_up(struct link *link) {
    CLEANUP(buffer_done) struct buffer news = {0};

    buffer_printf(&news, "%s stream %s at %s, which has %" PRId64 " replica%s",
                  link->settings->publish_only ? "publishing to" : "relaying",
                  link->settings->stream, broker_server(&link->broker).text, link->stream.replicas,
                  link->stream.replicas == 1 ? "" : "s");
    retry_succeed(&link->retry, buffer_string(&news));
    sd_notify(false, "STATUS=Relaying");
    link->is_up = true;
}

static enum link_news inspect(struct link *link) {
    double began_s = system_uptime_s();
    struct stream stream;
    struct error error;

    if (find_stream(link, &stream, &error) < 0) {
        link_fail(link, &error);
        return began_s > fmax(link->connected_s, link->retry.failing_since_s) + SERVER_PATIENCE_S
                   ? LINK_BROKEN
                   : LINK_NO_NEWS;
    }

    link->changed_since_s = stream.last_seq != link->stream.last_seq ? link->inspected_s : 0;
    link->stream = stream;
    if (stream.publishers > link->most_publishers)
        link->most_publishers = stream.publishers;
    link->inspected_s = began_s;
    link->inspection_due_s = system_uptime_s() + jittered_s(link_rate_limit(link).period_s);

    if (!link->is_up)
        come_up(link);
    widen_stream(link);
    return LINK_INSPECTED;
}

enum link_news link_work(struct link *link, struct poll_set *polled) {
    struct error error;

    if (link->broker.connection && broker_check_connection(&link->broker, &error) < 0) {
        link_fail(link, &error);
        poll_set_add_time(polled, 0);
        return LINK_BROKEN;
    }
    if (!poll_set_is_due(polled, link->is_up ? link->inspection_due_s : link->retry.due_s))
        return LINK_NO_NEWS;

    poll_set_add_time(polled, 0);
    return link->broker.connection ? inspect(link) : connect_to_broker(link);
}
