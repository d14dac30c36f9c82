#include "client/tracer/thread-phases.h"

#include <string.h>

#include "client/tracer/span.h"

/* Few, since a library that is loaded late gets little thread-local memory. */
#define MAX_OPEN 16

/* The innermost phases that this thread has open on the shared lane. */
static _Thread_local struct {
    int32_t start_ids[MAX_OPEN];
    size_t count;
} open;

static void forget_at(size_t i) {
    memmove(open.start_ids + i, open.start_ids + i + 1, (--open.count - i) * sizeof(int32_t));
}

static void remember(int32_t start_id) {
    if (open.count == MAX_OPEN)
        forget_at(0);
    open.start_ids[open.count++] = start_id;
}

static void forget(int32_t start_id) {
    for (size_t i = open.count; i-- > 0;)
        if (open.start_ids[i] == start_id) {
            forget_at(i);
            return;
        }
}

void thread_phases_mark(int32_t start_id, bool begins) {
    if (lanes_has_own()) {
        span_mark(start_id + !begins, clock_ticks());
        return;
    }

    lanes_append_shared(start_id + !begins);
    if (begins)
        remember(start_id);
    else
        forget(start_id);
}

void thread_phases_move(void) {
    for (size_t i = open.count; i-- > 0;)
        lanes_append_shared(open.start_ids[i] + 1);
    for (size_t i = 0; i < open.count; i++)
        lanes_append(clock_ticks(), EVENT_MARK, open.start_ids[i], 0, 0);
    open.count = 0;
}
