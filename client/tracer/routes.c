#include "client/tracer/routes.h"

#include "client/tracer/imports.h"
#include "client/tracer/wrappers.h"

static _Atomic any_function *routes;

/* This does not compile if calls.h has the wrong number of parameters. */
#define ZERO(name) 0
#define CHECK_PARAMETERS(name, n, ...)                                                             \
    _Static_assert(sizeof PMPI_##name(EACH_##n(ZERO)) == sizeof(int), #name);
TIMED_CALLS(CHECK_PARAMETERS)
INSPECTED_CALLS(CHECK_PARAMETERS)

#define TIMED_WRAPPER(wrapper, call, next, n)                                                      \
    static int wrapper(WORDS(n)) {                                                                 \
        struct span span;                                                                          \
                                                                                                   \
        span_begin(&span, call);                                                                   \
        int result = FORWARD(mpi.next[call], n);                                                   \
        span_end(&span);                                                                           \
        return result;                                                                             \
    }

#define TIMED(name, n, state) TIMED_WRAPPER(traced_##name, CALL_##name, next, n)
TIMED_CALLS(TIMED)

#if MPI_VERSION >= 4
/* The preloaded library cannot export the calls with large counts. mpi4py takes them wherever it
 * finds their symbols, and would then fail over an MPI that lacks them. So they are redirected in
 * the objects that are loaded by now, for good. */
#define LARGE_TIMED(name, n) TIMED_WRAPPER(traced_##name##_c, CALL_##name, next_large, n)
LARGE_TIMED_CALLS(LARGE_TIMED)

#define LARGE_CALLS(X) LARGE_TIMED_CALLS(X) LARGE_INSPECTED_CALLS(X)
#define LARGE_ENTRY(name, n)                                                                       \
    CHECK_PARAMETERS(name##_c, n)                                                                  \
    static int enter_##name##_c(WORDS(n)) {                                                        \
        return FORWARD(                                                                            \
            lanes_are_open() ? (any_function)traced_##name##_c : mpi.next_large[CALL_##name], n);  \
    }
LARGE_CALLS(LARGE_ENTRY)

#define LARGE_REDIRECTION(name, n)                                                                 \
    if ((mpi.next_large[CALL_##name] = preload->find_function("MPI_" #name "_c")))                 \
        large[count++] = (struct redirection){"MPI_" #name "_c", (any_function)enter_##name##_c};

static void redirect_large_calls(const struct preload *preload) {
    struct redirection large[N_CALLS];
    size_t count = 0;

    LARGE_CALLS(LARGE_REDIRECTION)
    imports_redirect(large, count);
}
#else
static void redirect_large_calls(const struct preload *preload) {
    (void)preload;
}
#endif

#define WRAPPER_OF(name, n, state) [CALL_##name] = (any_function)traced_##name,

void routes_open(const struct preload *preload, any_function pcontrol) {
    const any_function wrappers[N_CALLS] = {[CALL_Pcontrol] = pcontrol,
                                            TIMED_CALLS(WRAPPER_OF) INSPECTED_CALLS(WRAPPER_OF)};

    routes = preload->routes;
    for (enum call call = 0; call < N_CALLS; call++)
        routes[call] = mpi.next[call] ? wrappers[call] : NULL;
    redirect_large_calls(preload);
}

void routes_close(void) {
    for (enum call call = 0; call < N_CALLS; call++)
        routes[call] = NULL;
}
