#include "client/tracer/preload/symbols.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

/* MPI_ERR_OTHER in MPICH, and an error in any MPI. */
#define SOME_ERROR 15

_Atomic any_function symbols_of_calls[N_INTERFACES][N_CALLS];

static struct link_map *object_of(void *address) {
    struct dl_find_object found;

    return _dl_find_object(address, &found) == 0 ? found.dlfo_link_map : NULL;
}

/* Interpreters load MPI with RTLD_LOCAL, which hides it from the usual search. */
static void *find_in_private_libraries(const char *name) {
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        void *handle = *object->l_name ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        void *symbol = handle ? dlsym(handle, name) : NULL;

        /* The handle stays open, so that the address stays good. */
        if (symbol && object_of(symbol) != object_of(symbols_of_calls))
            return symbol;
        if (handle)
            dlclose(handle);
    }
    return NULL;
}

static void *find(void *scope, const char *name) {
    void *symbol = dlsym(scope, name);

    return symbol ? symbol : find_in_private_libraries(name);
}

any_function symbols_find_function(const char *name) {
    return (any_function)find(RTLD_NEXT, name);
}

/* The program may hold the copy that counts. */
void *symbols_find_variable(const char *name) {
    return find(RTLD_DEFAULT, name);
}

bool symbols_is_beside(void *address, const char *name) {
    const struct link_map *object = object_of(address);
    void *handle = object ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *symbol = handle ? dlsym(handle, name) : NULL;

    return symbol && object_of(symbol) == object;
}

/* For a program that looks for a call by its symbol, and finds only this library's. */
static int refuse(void) {
    return SOME_ERROR;
}

any_function symbols_find_call(enum interface interface, enum call call) {
    char name[64];

    snprintf(name, sizeof name, "%s%s", interface == INTERFACE_PMPI ? "P" : "", calls[call].name);

    any_function function = symbols_find_function(name);
    atomic_store_explicit(&symbols_of_calls[interface][call], function, memory_order_relaxed);
    return function ? function : (any_function)refuse;
}
