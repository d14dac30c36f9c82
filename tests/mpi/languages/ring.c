/* One program in every language: each rank sends 100 and 50 integers to the next in "exchange", and
 * sums 10 in "reduce". "setup" begins before MPI, and "report" comes after it.
 *
 * This one is C and C++. */
#include <mpi.h>
#include <profd-phase.h>
#include <stdio.h>
#include <unistd.h>

#ifdef LARGE_COUNTS
#define SIZED(name) name##_c
#else
#define SIZED(name) name
#endif

#ifdef SESSIONS
static MPI_Session session;

static MPI_Comm initialise(void) {
    MPI_Group group;
    MPI_Comm all;

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "ring", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
    MPI_Group_free(&group);
    return all;
}

static void finalise(MPI_Comm all) {
    MPI_Comm_free(&all);
    MPI_Session_finalize(&session);
}
#else
static MPI_Comm initialise(void) {
    MPI_Init(NULL, NULL);
    return MPI_COMM_WORLD;
}

static void finalise(MPI_Comm all) {
    (void)all;
    MPI_Finalize();
}
#endif

int main(void) {
    int out[100] = {1}, in[100], rank, ranks;
    MPI_Request request;

    profd_phase_begin("setup");
    usleep(50000);
    MPI_Comm all = initialise();
    MPI_Comm_rank(all, &rank);
    MPI_Comm_size(all, &ranks);
    int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    profd_phase_end("setup");

    profd_phase_begin("exchange");
    SIZED(MPI_Sendrecv)
    (out, 100, MPI_INT, next, 0, in, 100, MPI_INT, previous, 0, all, MPI_STATUS_IGNORE);
    SIZED(MPI_Irecv)(in, 100, MPI_INT, previous, 1, all, &request);
    SIZED(MPI_Send)(out, 50, MPI_INT, next, 1, all);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    profd_phase_end("exchange");

    profd_phase_begin("reduce");
    SIZED(MPI_Allreduce)(MPI_IN_PLACE, out, 10, MPI_INT, MPI_SUM, all);
    profd_phase_end("reduce");
    finalise(all);

    profd_phase_begin("report");
    if (rank == 0)
        printf("%d\n", out[0]);
    profd_phase_end("report");
    return 0;
}
