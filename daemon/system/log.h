/* Messages for the operator: to the journal under systemd, else to standard error.
 *
 * Logging can block, so nothing logs once per request. Users' text is escaped. */
#pragma once

#include <syslog.h>

#include "common/base/macros.h"

void log_message(int priority, const char *format, ...) PRINTF(2, 3);
