/* Waiting that SIGTERM and SIGINT cut short. */
#pragma once

#include <stdbool.h>

/* Blocks those two and SIGCHLD. Call it before the others. */
void stop_block_signals(void);

/* Once true, it stays so. */
bool stop_is_requested(void);

/* Sleeps until then by system_uptime_s(). Returns true if it woke early for another reason than a
 * stop, such as the end of a child. */
bool stop_sleep_until(double deadline_s);
