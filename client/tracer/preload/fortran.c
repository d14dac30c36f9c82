#include "client/tracer/preload/fortran.h"

#include <dlfcn.h>
#include <pthread.h>

#include "client/tracer/preload/symbols.h"

/* A process has a handful of objects that call PMPI_. */
#define MAX_CALLERS 64

static struct caller {
    uintptr_t start, size;
    bool is_fortran;
} callers[MAX_CALLERS];
static atomic_size_t n_callers;

/* Each is looked at when it first calls, since an interpreter may load the bindings at any time. */
__attribute__((cold, noinline)) static bool add_caller(void *address) {
    static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
    struct dl_find_object object;

    if (_dl_find_object(address, &object) < 0)
        return false;

    uintptr_t start = (uintptr_t)object.dlfo_map_start, end = (uintptr_t)object.dlfo_map_end;
    bool is_fortran =
        symbols_is_beside(address, "pmpi_init_") || symbols_is_beside(address, "pmpi_init_f08_");

    /* A thread that finds the lock taken leaves its caller for the next call. */
    if (pthread_mutex_trylock(&adding) == 0) {
        bool is_known = false;

        for (size_t i = 0; i < n_callers; i++)
            is_known |= callers[i].start == start;
        if (!is_known && n_callers < MAX_CALLERS) {
            callers[n_callers] = (struct caller){start, end - start, is_fortran};
            n_callers++;
        }
        pthread_mutex_unlock(&adding);
    }
    return is_fortran;
}

bool fortran_is_caller(void *address) {
    for (size_t i = 0, count = n_callers; i < count; i++)
        if ((uintptr_t)address - callers[i].start < callers[i].size)
            return callers[i].is_fortran;
    return add_caller(address);
}
