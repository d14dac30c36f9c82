/* Gives the daemon's own changes their stamps. Each comes after all that the daemon has taken and
 * that bears on it, on disk yet or not, so its own changes take effect whatever its clock does. */
#pragma once

#include "daemon/service/service.h"

/* 0 if the event's time will do. */
int64_t stamping_choose(const struct service *service, const struct change *change,
                        const struct log_event *event);
