#include "daemon/service/clock-check.h"

#include <sys/stat.h>

#include "common/base/system.h"
#include "daemon/service/maintenance.h"
#include "daemon/service/service.h"

/* A clock that has lost its battery shows a time before this program was built. */
static bool is_plausible(double now) {
    struct stat program = {0};

    (void)stat("/proc/self/exe", &program);
    return now >= (double)program.st_mtime;
}

void clock_check_log(struct service *service) {
    struct clock_check *check = &service->clock_check;
    int64_t latest = service->log_state.latest_stamp;
    double now = system_time();

    if (latest <= stamp_of_time(fmax(now, time_of_stamp(check->accepted)) + CLOCK_SLACK_S) ||
        check->is_under_way || !service->committer || !is_plausible(now))
        return;

    check->accepted = latest;
    check->is_under_way = true;
    maintenance_start(service, maintenance_retime());
}

bool clock_event_is_ahead(const struct log_event *event, const json_t *body, double published_at) {
    double now = system_time();
    int64_t last_sane = stamp_of_time(fmax(now, published_at) + CLOCK_SLACK_S);
    double stamp = json_figure(body, "stamp");

    /* One that no clock can give is for the decoder to refuse. */
    return (stamp_of_time(event->at) > last_sane || stamp > (double)last_sane) &&
           !(stamp > MAX_STAMP) && is_plausible(now);
}

/* The broker's time is the same for every replica, whenever that reads the event. */
void clock_bring_event_back(struct clock_check *check, struct log_event *event, json_t *body,
                            double published_at) {
    double at = fmin(system_time(), published_at);

    check->last_given = stamp_later(stamp_of_time(at), check->last_given + 1);
    event->at = fmin(event->at, at);
    json_put(body, "stamp", json_integer(check->last_given));
}
