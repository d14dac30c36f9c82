/* The exported MPI functions, which pass a call on untouched unless a tracer has a route for it. */
#include <stdarg.h>

#include "client/tracer/preload/fortran.h"
#include "client/tracer/preload/loader.h"
#include "client/tracer/preload/symbols.h"

#define MPI_SUCCESS 0

#define CALLER __builtin_return_address(0)
#define NEXT(interface, name) symbols_next(INTERFACE_##interface, CALL_##name)
#define ROUTE(name) atomic_load_explicit(&loader_routes[CALL_##name], memory_order_acquire)
#define ENTRY(name, ...)                                                                           \
    EXPORTED int name(__VA_ARGS__);                                                                \
    int name(__VA_ARGS__)

/* The rare way is a function of its own, which leaves the usual one a single jump. */
#define ROUTED_ENTRIES(name, n, state)                                                             \
    __attribute__((noinline)) static int pass_on_##name(WORDS(n)) {                                \
        return FORWARD(NEXT(MPI, name), n);                                                        \
    }                                                                                              \
    ENTRY(MPI_##name, WORDS(n)) {                                                                  \
        any_function route = ROUTE(name);                                                          \
        return FORWARD(route ? route : (any_function)pass_on_##name, n);                           \
    }                                                                                              \
    ENTRY(PMPI_##name, WORDS(n)) {                                                                 \
        any_function route = ROUTE(name);                                                          \
        return FORWARD(route && fortran_is_caller(CALLER) ? route : NEXT(PMPI, name), n);          \
    }

TIMED_CALLS(ROUTED_ENTRIES)
INSPECTED_CALLS(ROUTED_ENTRIES)

ENTRY(MPI_Pcontrol, int level, ...) {
    any_function route = ROUTE(Pcontrol);
    va_list arguments;

    /* Passed on for other tools, whether or not the caller gave one. */
    va_start(arguments, level);
    const char *name = va_arg(arguments, const char *);
    va_end(arguments);

    return route ? ((int (*)(int, const char *))route)(level, name)
                 : ((int (*)(int, ...))NEXT(MPI, Pcontrol))(level, name);
}

/* Another tool, or MPI itself, may make one of the calls below from within another. */
static _Thread_local bool is_within_control;

static int after_initialising(int result, bool is_programs, word session) {
    is_within_control = false;
    if (result == MPI_SUCCESS && is_programs)
        loader_initialised((const void *)session); // NOLINT(performance-no-int-to-ptr)
    else if (result == MPI_SUCCESS)
        loader_bypassed();
    return result;
}

#define INITIALISING_ENTRY(interface, name, n, is_programs, session)                               \
    ENTRY(interface##_##name, WORDS(n)) {                                                          \
        if (is_within_control)                                                                     \
            return FORWARD(NEXT(interface, name), n);                                              \
        is_within_control = true;                                                                  \
        return after_initialising(FORWARD(NEXT(interface, name), n), is_programs, session);        \
    }
#define INITIALISING_ENTRIES(name, n, session)                                                     \
    INITIALISING_ENTRY(MPI, name, n, true, session)                                                \
    INITIALISING_ENTRY(PMPI, name, n, fortran_is_caller(CALLER), session)

INITIALISING_ENTRIES(Init, 2, 0)
INITIALISING_ENTRIES(Init_thread, 4, 0)
INITIALISING_ENTRIES(Session_init, 3, c)

static int finalize(enum interface interface, enum call call, word argument) {
    int (*next)(word) = (int (*)(word))symbols_next(interface, call);
    const struct tracer *tracer = loader_tracer;

    if (!tracer || is_within_control)
        return next(argument);

    is_within_control = true;
    int result = tracer->finalize(call, next, argument);
    is_within_control = false;
    return result;
}

ENTRY(MPI_Finalize, void) {
    return finalize(INTERFACE_MPI, CALL_Finalize, 0);
}

ENTRY(PMPI_Finalize, void) {
    return finalize(INTERFACE_PMPI, CALL_Finalize, 0);
}

ENTRY(MPI_Session_finalize, word session) {
    return finalize(INTERFACE_MPI, CALL_Session_finalize, session);
}

ENTRY(PMPI_Session_finalize, word session) {
    return finalize(INTERFACE_PMPI, CALL_Session_finalize, session);
}
