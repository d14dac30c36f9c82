#include "client/tracer/preload/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/phase/tracer-hook.h"
#include "client/tracer/complaint.h"
#include "client/tracer/preload/symbols.h"
#include "client/tracer/regions.h"
#include "common/base/macros.h"

/* Later starts of phases are dropped, which leaves room for the ends of all that are open. */
#define MAX_EARLY_PHASES 32768
#define MAX_EARLY_BEGINS (MAX_EARLY_PHASES / 2)

/* Each binary interface, with a symbol that its mpi.h names and so all its libraries export. */
static const struct kind {
    const char *symbol, *name, *tracer;
} kinds[] = {
    {"ompi_mpi_comm_world", "Open MPI", "libprofd-mpi-openmpi.so"},
    {"MPIR_Dup_fn", "MPICH", "libprofd-mpi-mpich.so"},
};

_Atomic any_function loader_routes[N_CALLS];
const struct tracer *_Atomic loader_tracer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_chosen;
static struct early_phase *early_phases;
static size_t n_early_phases;

static bool is_set(const char *variable) {
    const char *value = getenv(variable);

    return value && *value;
}

static bool is_wanted(void) {
    return is_set("PROFD_TRACE_SOCKET") || is_set("PROFD_TRACE_DIR");
}

static const struct kind *find_kind(void) {
    void *library = (void *)symbols_next(INTERFACE_PMPI, CALL_Init);

    for (size_t i = 0; i < ELEMENTS(kinds); i++)
        if (symbols_is_beside(library, kinds[i].symbol))
            return &kinds[i];
    complain_once(-1, "its MPI has neither MPICH's binary interface nor Open MPI's");
    return NULL;
}

/* From this library's directory, as that was named before the program could change its own. */
static const struct tracer *load(const struct kind *kind) {
    char directory[PATH_MAX] = "", path[PATH_MAX + NAME_MAX];
    struct dl_find_object self;

    if (_dl_find_object(loader_routes, &self) == 0)
        dlinfo(self.dlfo_link_map, RTLD_DI_ORIGIN, directory);
    snprintf(path, sizeof path, "%s/%s", directory, kind->tracer);

    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct tracer *tracer = handle ? dlsym(handle, "profd_tracer") : NULL;

    if (!tracer)
        complain_once(-1, "the tracer for %s cannot be loaded: %s", kind->name, dlerror());
    else if (strcmp(tracer->release, PROFD_VERSION) != 0)
        complain_once(-1, "%s is not of release " PROFD_VERSION, path);
    else
        return tracer;
    return NULL;
}

static void choose(const void *session) {
    const struct kind *kind = is_wanted() ? find_kind() : NULL;
    const struct tracer *tracer = kind ? load(kind) : NULL;
    struct preload preload = {loader_routes, symbols_find_function, symbols_find_variable,
                              early_phases, n_early_phases};

    if (tracer && tracer->start(&preload, session))
        loader_tracer = tracer;
    free(TAKE(early_phases));
    has_chosen = true;
}

void loader_initialised(const void *session) {
    pthread_mutex_lock(&lock);
    if (!has_chosen)
        choose(session);
    else if (loader_tracer)
        loader_tracer->initialised(session);
    pthread_mutex_unlock(&lock);
}

void loader_bypassed(void) {
    if (is_wanted() && !atomic_exchange(&has_chosen, true))
        complain_once(-1, "another profiling tool takes its MPI calls");
}

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void release_lock(void) {
    pthread_mutex_unlock(&lock);
}

/* Another thread may hold the lock when the program forks. */
static void prepare_early_phases(void) {
    if (is_wanted() && pthread_atfork(take_lock, release_lock, release_lock) == 0) {
        clock_init();
        early_phases = calloc(MAX_EARLY_PHASES, sizeof *early_phases);
    }
}

/* Returns false if it is too late for that. */
static bool keep_early_phase(const char *name, bool begins) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, prepare_early_phases);
    pthread_mutex_lock(&lock);
    bool is_early = !has_chosen;
    if (is_early && early_phases &&
        n_early_phases < (begins ? MAX_EARLY_BEGINS : MAX_EARLY_PHASES)) {
        /* This library's own table of regions keeps one copy of each name. */
        const struct region *region = regions_find(name);

        if (region)
            early_phases[n_early_phases++] =
                (struct early_phase){clock_read(), begins, region->name};
    }
    pthread_mutex_unlock(&lock);
    return is_early;
}

/* Until MPI is initialised, nobody knows whether the process is a rank. So `profctl run` gets those
 * phases too. */
EXPORTED int profd_tracer_phase(const char *name, int begins) {
    if (!has_chosen && keep_early_phase(name, begins))
        return false;

    const struct tracer *tracer = loader_tracer;
    if (tracer)
        tracer->phase(name, begins);
    return tracer != NULL;
}
