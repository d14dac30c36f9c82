/* The symbols of the program's MPI, found at run time.
 *
 * This library links with no MPI. That would load one into every shell that it is preloaded into,
 * and a second one into a program that brings another. */
#pragma once

#include "client/tracer/tracer.h"

/* What the program would get without this library, or NULL. */
any_function symbols_find_function(const char *name);
void *symbols_find_variable(const char *name);

/* Whether the object that holds the address also defines that symbol. The object stays loaded. */
bool symbols_is_beside(void *address, const char *name);

/* The two names of every call. */
enum interface {
    INTERFACE_MPI,
    INTERFACE_PMPI,
    N_INTERFACES,
};

extern _Atomic any_function symbols_of_calls[N_INTERFACES][N_CALLS];
any_function symbols_find_call(enum interface interface, enum call call);

/* Never NULL: a call that nothing else defines returns an error. */
static inline any_function symbols_next(enum interface interface, enum call call) {
    any_function next =
        atomic_load_explicit(&symbols_of_calls[interface][call], memory_order_relaxed);

    return next ? next : symbols_find_call(interface, call);
}
