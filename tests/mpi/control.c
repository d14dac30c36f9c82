/* What programs do besides sending messages. A test steers them through standard input. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/mpi/scenario.h"

/* More than the tracer's memory holds. */
#define FLOOD_CALLS 2000000
#define COMPUTE_NS 200000000

static void await_line(void) {
    if (rank == 0)
        CHECK(getchar() == '\n');
    MPI_Barrier(WORLD);
}

static void pauses(void) {
    REGION ("load")
        await_line();
    REGION ("solve")
        await_line();
}

static void flood(void) {
    for (int i = 0; i < FLOOD_CALLS; i++)
        MPI_Barrier(MPI_COMM_SELF);
}

static void pause_and_flood(void) {
    await_line();
    flood();
}

static void flood_and_pause(void) {
    flood();
    puts("flooded");
    fflush(stdout);
    await_line();
}

static void polls(void) {
    for (int i = 0, found; i < FLOOD_CALLS; i++)
        MPI_Iprobe(0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
}

static void names(void) {
    char name[16];

    /* Each rank meets them in another order, and all come from one buffer. */
    for (int i = 0; i < 2; i++) {
        snprintf(name, sizeof name, "step %d", (rank + i) % 2);
        REGION (name)
            MPI_Bcast(name, 1 + (rank + i) % 2, MPI_CHAR, 0, MPI_COMM_SELF);
    }
    REGION ("a name that is longer than it ägrees with")
        MPI_Barrier(WORLD);

    MPI_Pcontrol(1, NULL);
    MPI_Pcontrol(1, (char *)8);
    MPI_Pcontrol(1, "");
    MPI_Pcontrol(2, "another level");
    MPI_Pcontrol(-1, "never opened");
}

static void many_names(void) {
    char name[16];

    for (int i = 0; i < 1000; i++) {
        snprintf(name, sizeof name, "step %d", i);
        REGION (name)
            MPI_Barrier(WORLD);
    }
}

static void aborts(void) {
    await_line();
    MPI_Abort(WORLD, 7);
}

static void exits(void) {
    exit(EXIT_SUCCESS);
}

static void compute(void) {
    struct timespec began, now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &began);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - began.tv_sec) * 1000000000 + now.tv_nsec - began.tv_nsec < COMPUTE_NS);
}

static void *compute_and_rest(void *barrier) {
    compute();
    pthread_barrier_wait(barrier);
    pause();
    return NULL;
}

/* As with OpenMP, a pool of threads computes and only the first calls MPI. */
static void hybrid(void) {
    static pthread_barrier_t barrier;
    pthread_t thread;

    pthread_barrier_init(&barrier, NULL, 3);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&thread, NULL, compute_and_rest, &barrier) == 0);
    compute();
    pthread_barrier_wait(&barrier);
}

static void forks(void) {
    int status;

    REGION ("parent") {
        pid_t child = fork();

        if (child == 0) {
            MPI_Pcontrol(1, "child");
            _exit(0);
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
}

/* The child lives until standard input is closed. */
static void orphans(void) {
    await_line();
    if (fork() == 0)
        _exit(getchar());
    raise(SIGKILL);
}

const struct scenario scenarios[] = {
    {"pauses", pauses},
    {"pause-and-flood", pause_and_flood},
    {"flood-and-pause", flood_and_pause},
    {"polls", polls},
    {"names", names},
    {"many-names", many_names},
    {"aborts", aborts},
    {"exits", exits},
    {"hybrid", hybrid, MPI_THREAD_FUNNELED},
    {"forks", forks},
    {"orphans", orphans},
    {0},
};
