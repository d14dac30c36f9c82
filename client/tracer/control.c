/* The start, the phases and the end of a trace.
 *
 * The log ends only once MPI is finalised. After MPI_Abort, a crash or a bare exit the trace breaks
 * off, which tells its reader not to learn from it. */
#include "client/tracer/complaint.h"
#include "client/tracer/regions.h"
#include "client/tracer/requests.h"
#include "client/tracer/routes.h"
#include "client/tracer/thread-phases.h"
#include "client/tracer/wrappers.h"
#include "client/tracer/writer.h"

#define OPEN_REGION 1
#define CLOSE_REGION (-1)

static struct process process;
static atomic_int n_initialised; /* the world and sessions, less those that are finalised */
/* More phases or sessions may follow the last finalisation, so the trace goes on until the exit. */
static atomic_bool lasts_until_exit;

static void mark_region(const struct region *region, bool begins, int64_t ticks) {
    if (region)
        span_mark(region->start_id + !begins, ticks);
}

static int traced_Pcontrol(int level, const char *name) {
    if (level == OPEN_REGION || level == CLOSE_REGION)
        mark_region(regions_find_if_text(name), level == OPEN_REGION, clock_ticks());
    return NEXT(Pcontrol)(level, name);
}

static void mark_phase(const char *name, bool begins) {
    const struct region *region = lanes_are_open() ? regions_find(name) : NULL;

    if (!region)
        return;
    if (!lasts_until_exit)
        lasts_until_exit = true;
    thread_phases_mark(region->start_id, begins);
}

/* Each session may have a threading level of its own, so the highest is assumed. */
static void initialised(const void *session) {
    int threading = MPI_THREAD_MULTIPLE;

    if (session)
        lasts_until_exit = true;
    else
        mpi.Query_thread(&threading);
    if (threading == MPI_THREAD_MULTIPLE && !requests_are_shared)
        requests_are_shared = true;
    n_initialised++;
}

static bool start(const struct preload *preload, const void *session) {
    const struct early_phase *early = preload->early_phases;
    const char *missing = library_bind(preload);

    if (missing)
        complain_once(-1, "its MPI lacks %s", missing);
    if (missing || !process_describe(&process, session))
        return false;

    clock_init();
    initialised(session);
    routes_open(preload, process.has_regions ? (any_function)traced_Pcontrol : NULL);
    writer_start(&process, preload->n_early_phases > 0 ? early->time : clock_read(), routes_close);
    for (size_t i = 0; i < preload->n_early_phases; i++) {
        mark_region(regions_find(early[i].name), early[i].begins, early[i].time.ticks);
        lasts_until_exit = true;
    }
    return true;
}

static int finalize(enum call call, int (*next)(word), word argument) {
    struct span span;

    span_begin(&span, call);
    int result = next(argument);
    span_end(&span);

    if (result == MPI_SUCCESS && --n_initialised == 0 && !lasts_until_exit)
        writer_finish();
    return result;
}

/* A destructor that runs after this one may still finalise MPI. */
__attribute__((destructor)) static void at_exit(void) {
    lasts_until_exit = false;
    if (n_initialised == 0)
        writer_finish();
}

const struct tracer profd_tracer = {PROFD_VERSION, start, initialised, finalize, mark_phase};
