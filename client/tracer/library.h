/* The program's own MPI library, found at run time.
 *
 * The tracer links with no MPI, so it serves every library that has the binary interface of the one
 * whose header it was compiled with. */
#pragma once

#include <mpi.h>

#include "client/tracer/tracer.h"

// clang-format off
#define LIBRARY_HELPERS(X) \
    X(Bcast) X(Comm_get_parent) X(Comm_rank) X(Comm_remote_size) X(Comm_size) X(Comm_test_inter) \
    X(Get_count) X(Get_elements_x) X(Group_free) X(Group_rank) X(Group_size) X(Query_thread) \
    X(Test_cancelled) X(Type_size_x)
// clang-format on

#define LIBRARY_MEMBER(name) __typeof__(PMPI_##name) *(name);

/* The library may be newer than the header, and have sessions. All handles are of one size. */
typedef MPI_Comm session_handle;

/* Valid once library_bind() has succeeded. */
extern struct library {
    /* What the program would have called without the tracer: MPI, or another tool in front of it.
     * NULL where the library has no such call. */
    any_function next[N_CALLS], next_large[N_CALLS];

    /* What the tracer itself uses. */
    LIBRARY_HELPERS(LIBRARY_MEMBER)
    int (*Group_from_session_pset)(session_handle, const char *, MPI_Group *); /* may be NULL */
    MPI_Comm world, no_communicator;
    MPI_Datatype byte;
} mpi;

/* Returns NULL, or the name of something that the library lacks. */
const char *library_bind(const struct preload *preload);
