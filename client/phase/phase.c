#include "client/phase/profd-phase.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <time.h>

#include "client/phase/run-socket.h"
#include "client/phase/tracer-hook.h"
#include "common/base/limits.h"

#define EXPORTED __attribute__((visibility("default")))

enum measuring {
    MEASURING_UNKNOWN,
    MEASURING_OFF,
    MEASURING_ON,
};

static _Atomic enum measuring measuring;
static __typeof__(profd_tracer_phase) *_Atomic tracer;

static void tell_wrapper(const char *name, bool begins) {
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    /* One byte more than fits shows whether the cut is inside a character. */
    run_socket_send("%s %" PRId64 " %.*s", begins ? RUN_BEGIN : RUN_END,
                    now.tv_sec * INT64_C(1000000000) + now.tv_nsec, LIMIT_NAME_BYTES + 1, name);
}

__attribute__((noinline)) static void tell(const char *name, bool begins) {
    int programs_errno = errno;

    if (measuring == MEASURING_UNKNOWN) {
        tracer = dlsym(RTLD_DEFAULT, "profd_tracer_phase");
        dlerror();
        measuring = tracer || run_socket_name() ? MEASURING_ON : MEASURING_OFF;
    }
    if (name && !(tracer && tracer(name, begins)))
        tell_wrapper(name, begins);
    errno = programs_errno;
}

EXPORTED void profd_phase_begin(const char *name) {
    if (atomic_load_explicit(&measuring, memory_order_relaxed) != MEASURING_OFF)
        tell(name, true);
}

EXPORTED void profd_phase_end(const char *name) {
    if (atomic_load_explicit(&measuring, memory_order_relaxed) != MEASURING_OFF)
        tell(name, false);
}
