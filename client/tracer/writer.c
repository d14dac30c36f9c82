#include "client/tracer/writer.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "client/phase/run-socket.h"
#include "client/tracer/busy-threads.h"
#include "client/tracer/calls.h"
#include "client/tracer/complaint.h"
#include "client/tracer/encoder.h"
#include "client/tracer/outlet.h"
#include "client/tracer/regions.h"
#include "client/tracer/thread-phases.h"

#define FLUSH_INTERVAL_NS (500 * MILLISECOND_NS)
/* Shows the reader that time passes in a long computation or a long wait. */
#define HEARTBEAT_SILENCE_S 0.25
#define HEARTBEAT_ID 5000
/* How long the end of the job waits for a reader that takes nothing, and for one that is slow. */
#define STALL_PATIENCE_NS SECOND_NS
#define TOTAL_PATIENCE_NS (5 * SECOND_NS)

static struct {
    const struct process *process;
    struct clock_reading origin;
    bool is_running;
    atomic_bool is_finishing, has_written_all;
    _Atomic int64_t blocked_since_ns; /* 0 unless it is waiting for the outlet */
    sem_t done;

    struct outlet outlet;
    struct encoder encoder;
    size_t n_regions_defined;

    bool has_wrapper;
    struct busy_threads busy;
    int64_t counted_at_ns;
    int threads;
} writer;

static void output(const void *bytes, size_t length) {
    if (lanes_overflowed())
        return;

    writer.blocked_since_ns = clock_now_ns();
    outlet_write(&writer.outlet, bytes, length);
    writer.blocked_since_ns = 0;
    if (*writer.outlet.fault)
        lanes_close();
}

static void take_batch(void *wants_heartbeat, const struct batch *batch) {
    /* A region is added before its first event, so its definition precedes that here too. */
    for (const struct region *region; (region = regions_at(writer.n_regions_defined));) {
        encoder_define_state(&writer.encoder, region->start_id, region->name);
        writer.n_regions_defined++;
    }

    encoder_add(&writer.encoder, batch);
    if (batch->thread == 0 && batch->is_last && *(bool *)wants_heartbeat)
        encoder_break_silence(&writer.encoder, batch, HEARTBEAT_ID, HEARTBEAT_SILENCE_S);
}

static void begin_trace(void) {
    writer.blocked_since_ns = clock_now_ns();
    outlet_open(&writer.outlet, writer.process);

    encoder_begin(&writer.encoder, writer.process, writer.origin, output);
    encoder_define_event(&writer.encoder, HEARTBEAT_ID, "heartbeat");
    for (enum call call = 0; call < N_CALLS; call++)
        encoder_define_state(&writer.encoder, calls[call].start_id, calls[call].name);
    encoder_flush(&writer.encoder);
}

static bool introduce_rank(void) {
    return run_socket_send(RUN_RANK " %d %d", writer.process->ranks, writer.threads);
}

static void count_threads(bool is_last) {
    if (!writer.has_wrapper ||
        (!is_last && clock_now_ns() - writer.counted_at_ns < FLUSH_INTERVAL_NS))
        return;

    int before = writer.threads;
    writer.counted_at_ns = clock_now_ns();
    writer.threads = busy_threads_count(&writer.busy);
    if (writer.threads != before)
        introduce_rank();
}

static bool is_whole(void) {
    return !*writer.outlet.fault && !lanes_overflowed();
}

static void *write_trace(void *unused) {
    bool is_last = false;

    count_threads(false);
    begin_trace();
    while (is_whole() && !is_last) {
        lanes_wait(clock_now_ns() + FLUSH_INTERVAL_NS);
        is_last = writer.is_finishing;
        count_threads(is_last);
        lanes_drain(take_batch, &(bool){!is_last});
        encoder_flush(&writer.encoder);
    }
    if (is_whole())
        encoder_end(&writer.encoder);

    writer.has_written_all = is_whole();
    lanes_close();
    writer.blocked_since_ns = clock_now_ns();
    outlet_close(&writer.outlet);

    if (lanes_overflowed())
        complain_alone(writer.process->rank, "its events outran the reader by %d MiB",
                       LANES_MAX_MIB);
    else if (*writer.outlet.fault)
        complain_once(writer.process->rank, "%s", writer.outlet.fault);
    sem_post(&writer.done);
    return unused;
}

/* A child has no writer, and its copy of the socket would keep a dead job among the running. */
static void disown_in_child(void) {
    int fd = atomic_exchange(&writer.outlet.fd, -1);

    lanes_close();
    writer.is_running = false;
    if (fd >= 0)
        close(fd);
}

/* With all signals blocked, so that the program's own threads get them. */
static int start_thread(void) {
    sigset_t all, before;
    pthread_t thread;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int r = pthread_create(&thread, NULL, write_trace, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (r == 0) {
        pthread_setname_np(thread, "profd-tracer");
        pthread_detach(thread);
    }
    return -r;
}

void writer_start(const struct process *process, struct clock_reading origin,
                  void (*on_close)(void)) {
    writer.process = process;
    writer.origin = origin;
    writer.threads = 1;
    writer.has_wrapper = introduce_rank();
    writer.outlet.fd = -1;
    sem_init(&writer.done, 0, 0);

    int r = -pthread_atfork(NULL, NULL, disown_in_child);
    if (r < 0 || (r = lanes_start(on_close, thread_phases_move)) < 0 || (r = start_thread()) < 0) {
        lanes_close();
        complain_alone(process->rank, "%s", strerror(-r));
    }
    writer.is_running = r == 0;
}

/* A writer that is left behind goes on for as long as the process does. */
static bool await_writer(void) {
    int64_t last_chance_ns = clock_now_ns() + TOTAL_PATIENCE_NS;

    for (;;) {
        int64_t now_ns = clock_now_ns(), blocked_ns = writer.blocked_since_ns;
        int64_t until_ns =
            MIN((blocked_ns ? blocked_ns : now_ns) + STALL_PATIENCE_NS, last_chance_ns);
        struct timespec until = clock_timespec(until_ns);

        if (sem_clockwait(&writer.done, CLOCK_MONOTONIC, &until) == 0)
            return true;
        if (until_ns <= now_ns)
            return false;
    }
}

void writer_finish(void) {
    if (!writer.is_running)
        return;
    writer.is_running = false;
    lanes_close();
    writer.is_finishing = true;
    lanes_wake();

    if (!await_writer() && !writer.has_written_all)
        complain_once(writer.process->rank, "the reader did not take the end of its trace in time");
    run_socket_send(RUN_FINALIZED);
}
