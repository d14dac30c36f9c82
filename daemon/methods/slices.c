#include "daemon/methods/slices.h"

#include "common/base/alloc.h"
#include "common/base/system.h"
#include "daemon/methods/method.h"

void *request_begin_work(struct request *request, size_t size, void (*done)(struct sliced_work *)) {
    request->work = xcalloc(1, size);
    request->work->done = done;
    return request->work;
}

bool request_turn_is_over(const struct request *request) {
    return system_uptime_s() > request->turn_ends_s;
}

void sliced_work_free(struct sliced_work *work) {
    if (work && work->done)
        work->done(work);
    free(work);
}
