#include "client/tracer/library.h"

struct library mpi;

#ifdef OPEN_MPI
static bool bind_handles(const struct preload *preload) {
    mpi.world = preload->find_variable("ompi_mpi_comm_world");
    mpi.no_communicator = preload->find_variable("ompi_mpi_comm_null");
    mpi.byte = preload->find_variable("ompi_mpi_byte");
    return mpi.world && mpi.no_communicator && mpi.byte;
}
#else
static bool bind_handles(const struct preload *preload) {
    (void)preload;
    mpi.world = MPI_COMM_WORLD;
    mpi.no_communicator = MPI_COMM_NULL;
    mpi.byte = MPI_BYTE;
    return true;
}
#endif

#define FIND(name) (mpi.name = (__typeof__(mpi.name))preload->find_function("PMPI_" #name))
#define REQUIRE(name)                                                                              \
    if (!FIND(name))                                                                               \
        return "PMPI_" #name;
#define FIND_NEXT(name, parameters, state)                                                         \
    mpi.next[CALL_##name] = preload->find_function("MPI_" #name);

const char *library_bind(const struct preload *preload) {
    LIBRARY_HELPERS(REQUIRE)
    FIND(Group_from_session_pset);
    ALL_CALLS(FIND_NEXT)
    return bind_handles(preload) ? NULL : "the predefined handles";
}
