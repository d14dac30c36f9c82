/* What the preloaded tracer adds to an MPI program, in CPU time. tracer.py runs it.
 *
 * Rounds alternate between the preloaded functions and MPI's own, so that both meet the same
 * machine. The time of the tracer's thread is charged to the traced ones. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 201
#define COLUMNS 512
#define ROWS 256
/* On a busy machine, nothing but calls would outrun the daemon. */
#define BREATH_US 2000
#define FLUSH_US 600000

#define CALL(name, ...) (traced ? MPI_##name(__VA_ARGS__) : own.name(__VA_ARGS__))

#define CALLS(X) X(Allreduce) X(Iprobe) X(Irecv) X(Pcontrol) X(Send) X(Sendrecv) X(Wait)
#define OWN_MEMBER(name) __typeof__(MPI_##name) *(name);
#define FIND_OWN(name) own.name = dlsym(library, "MPI_" #name);

struct workload {
    const char *name;
    void (*step)(int traced);
    int steps, calls_per_step;
};

static int rank, ranks;
static struct { CALLS(OWN_MEMBER) } own;

/* The tracer stands in for the PMPI_ names too, so they are looked up in the library itself. */
static void find_own_functions(void) {
    Dl_info found;

    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &found);
    void *library = dlopen(found.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    CALLS(FIND_OWN)
}

static void send_and_receive(int traced) {
    double out = 1, in;
    MPI_Request request;

    CALL(Irecv, &in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);
    CALL(Send, &out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF);
    CALL(Wait, &request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
} // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)

/* The dearest call to trace: four events. */
static void sendrecv(int traced) {
    double out = 1, in;

    CALL(Sendrecv, &out, 1, MPI_DOUBLE, 0, 0, &in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF,
         MPI_STATUS_IGNORE);
}

static void allreduce(int traced) {
    double out = 1, in;

    CALL(Allreduce, &out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
}

static void probe(int traced) {
    int found;

    CALL(Iprobe, 0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
}

static void region(int traced) {
    CALL(Pcontrol, 1, "relaxation");
    CALL(Pcontrol, -1, "relaxation");
}

/* One copy of the code, so that both kinds of round have the same alignment. */
__attribute__((noinline)) static double relax(double (*from)[COLUMNS], double (*to)[COLUMNS]) {
    double change = 0;

    for (int i = 1; i <= ROWS; i++)
        for (int j = 1; j < COLUMNS - 1; j++) {
            to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1] + 1) / 4;
            change += (to[i][j] - from[i][j]) * (to[i][j] - from[i][j]);
        }
    return change;
}

static void jacobi(int traced) {
    static double grids[2][ROWS + 2][COLUMNS];
    static int turn;
    double(*grid)[COLUMNS] = grids[turn ^= 1], all_change;
    int above = (rank + ranks - 1) % ranks, below = (rank + 1) % ranks;

    CALL(Sendrecv, grid[1], COLUMNS, MPI_DOUBLE, above, 0, grid[ROWS + 1], COLUMNS, MPI_DOUBLE,
         below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CALL(Sendrecv, grid[ROWS], COLUMNS, MPI_DOUBLE, below, 1, grid[0], COLUMNS, MPI_DOUBLE, above,
         1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CALL(Pcontrol, 1, "relaxation");
    double change = relax(grid, grids[!turn]);
    CALL(Pcontrol, -1, "relaxation");
    CALL(Allreduce, &change, &all_change, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static double cpu_ns(clockid_t clock) {
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double other_threads_ns(void) {
    return cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns(CLOCK_THREAD_CPUTIME_ID);
}

static double time_round(const struct workload *workload, int traced) {
    double began_ns = cpu_ns(CLOCK_THREAD_CPUTIME_ID);

    for (int i = 0; i < workload->steps; i++)
        workload->step(traced);
    return cpu_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values) {
    qsort(values, ROUNDS, sizeof *values, ascending);
    return values[ROUNDS / 2];
}

static void measure(const struct workload *workload) {
    double plain[ROUNDS], added[ROUNDS], calls = workload->steps * workload->calls_per_step;
    double writer_ns = -other_threads_ns();

    for (int i = 0; i < ROUNDS; i++) {
        double round_ns[2];

        round_ns[i % 2] = time_round(workload, i % 2);
        round_ns[1 - i % 2] = time_round(workload, 1 - i % 2);
        plain[i] = round_ns[0] / calls;
        added[i] = (round_ns[1] - round_ns[0]) / calls;
        usleep(BREATH_US);
    }
    /* The writer finishes its share. */
    usleep(FLUSH_US);
    writer_ns = (writer_ns + other_threads_ns()) / ROUNDS / calls;

    double plain_ns = median(plain), added_ns = median(added);
    if (rank == 0)
        printf("%-18s %5d %11.0f %11.0f %11.0f %8.4f\n", workload->name, ranks, plain_ns, added_ns,
               writer_ns, 1 + (added_ns + writer_ns) / plain_ns);
}

int main(int argc, char **argv) {
    static const struct workload workloads[] = {
        {"Jacobi", jacobi, 10, 5},       {"Irecv, Send, Wait", send_and_receive, 1000, 3},
        {"Sendrecv", sendrecv, 2000, 1}, {"Allreduce", allreduce, 2000, 1},
        {"Iprobe", probe, 2000, 1},      {"Pcontrol", region, 1000, 2},
    };

    find_own_functions();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    /* Single calls are timed on one rank, where nothing is spent on waiting. */
    for (size_t i = 0; i < (ranks > 1 ? 1 : sizeof workloads / sizeof *workloads); i++)
        measure(&workloads[i]);
    return MPI_Finalize();
}
