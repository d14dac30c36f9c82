/* The thread that turns the lanes into a trace and sends it. It alone waits for the reader. */
#pragma once

#include "client/tracer/clock.h"
#include "client/tracer/process.h"

/* Opens the lanes, unless it fails. Borrows the process for good. `origin` is the trace's time 0,
 * and `on_close` is called when the lanes close. */
void writer_start(const struct process *process, struct clock_reading origin,
                  void (*on_close)(void));

/* Closes the lanes and ends the log. It waits briefly, and only for a reader that is reading. */
void writer_finish(void);
