/* The stand-ins that read a call's arguments. They run only over the tracer's own kind of MPI. */
#pragma once

#include "client/tracer/library.h"
#include "client/tracer/span.h"

#define DECLARE_WRAPPER(name, parameters, state) __typeof__(PMPI_##name) traced_##name;
INSPECTED_CALLS(DECLARE_WRAPPER)

#if MPI_VERSION >= 4
#define DECLARE_LARGE_WRAPPER(name, parameters) __typeof__(PMPI_##name##_c) traced_##name##_c;
LARGE_INSPECTED_CALLS(DECLARE_LARGE_WRAPPER)
#endif

#ifdef LARGE_COUNTS
typedef MPI_Count item_count;
typedef MPI_Aint displacement;
#define TRACED(name) traced_##name##_c
#define NEXT(name) ((__typeof__(PMPI_##name##_c) *)mpi.next_large[CALL_##name])
#else
typedef int item_count;
typedef int displacement;
#define TRACED(name) traced_##name
#define NEXT(name) ((__typeof__(PMPI_##name) *)mpi.next[CALL_##name])
#endif

/* Makes the call and gives its result. `notes` may use `span`, and runs only after a success: MPI
 * could end the job if the tracer asked about a bad handle. */
#define TRACE(name, notes, ...)                                                                    \
    __extension__({                                                                                \
        struct span span;                                                                          \
        span_begin(&span, CALL_##name);                                                            \
        int result_ = NEXT(name)(__VA_ARGS__);                                                     \
                                                                                                   \
        if (result_ == MPI_SUCCESS)                                                                \
            (notes);                                                                               \
        span_end(&span);                                                                           \
        result_;                                                                                   \
    })

/* The type of no items may be a null handle. */
static inline int64_t bytes_of(int64_t count, MPI_Datatype type) {
    MPI_Count size = 0;

    if (count > 0)
        mpi.Type_size_x(type, &size);
    return count * size;
}

void note_receipt(struct span *span, const MPI_Status *status);
