/* The line between the preloaded library and the tracer that it loads.
 *
 * The preloaded library (in preload/) is compiled with no MPI's header, and only passes calls on.
 * When the program has initialised its MPI, it loads the tracer that was compiled for that kind. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "client/tracer/calls.h"
#include "client/tracer/clock.h"
#include "client/tracer/forward.h"

#define EXPORTED __attribute__((visibility("default")))

/* The start or end of a phase before MPI was initialised. */
struct early_phase {
    struct clock_reading time;
    bool begins;
    const char *name;
};

/* What the preloaded library lends to the tracer. */
struct preload {
    /* Where each call goes, or NULL if straight to MPI. The tracer sets and clears them. */
    _Atomic any_function *routes;
    /* What the program would get without the tracer, or NULL. */
    any_function (*find_function)(const char *name);
    void *(*find_variable)(const char *name);

    const struct early_phase *early_phases; /* only while `start` runs */
    size_t n_early_phases;
};

/* `session` points to the handle of the session that was initialised, or is NULL for the world. */
struct tracer {
    const char *release; /* first, since the rest may differ between releases */
    /* After the first initialisation. If it returns false, the process is not traced. */
    bool (*start)(const struct preload *preload, const void *session);
    /* After each later one. */
    void (*initialised)(const void *session);
    /* Makes the call, which is MPI_Finalize or MPI_Session_finalize, through `next`. */
    int (*finalize)(enum call call, int (*next)(word), word argument);
    void (*phase)(const char *name, bool begins);
};

EXPORTED extern const struct tracer profd_tracer;
