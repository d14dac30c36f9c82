/* Keeps a clock that is far ahead, here or on another machine, from having a lasting effect. */
#pragma once

#include "daemon/state/change.h"

struct service;

struct clock_check {
    bool is_under_way;
    int64_t accepted;   /* the log's latest stamp, when a check last left it as it was */
    int64_t last_given; /* to another store's event that came from the future */
};

/* Due after the log has grown. If it has events from the future, this starts mending them. */
void clock_check_log(struct service *service);

/* Whether another store's event is from the future. `published_at` may be UNKNOWN. */
bool clock_event_is_ahead(const struct log_event *event, const json_t *body, double published_at);

/* Gives such an event the time at which it was published, or else the present. */
void clock_bring_event_back(struct clock_check *check, struct log_event *event, json_t *body,
                            double published_at);
