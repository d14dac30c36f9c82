#include "client/tracer/busy-threads.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "client/tracer/clock.h"

/* A thread is busy if it ran for this share of the busiest one's time, and for this long. The
 * comparison holds on a node that has fewer cores than threads, and leaves out MPI's helpers. */
#define BUSY_DIVISOR 3
#define LEAST_BUSY_NS (10 * MILLISECOND_NS)
/* Pools of threads spin for a moment when they start, even if they never get work. */
#define HELD_DIVISOR 10

static int64_t read_ns(clockid_t clock) {
    struct timespec time = {0};

    clock_gettime(clock, &time);
    return time.tv_sec * SECOND_NS + time.tv_nsec;
}

/* What pthread_getcpuclockid() gives, which takes no thread id. The form is the kernel's ABI. */
static clockid_t clock_of_thread(pid_t id) {
    return (clockid_t)(~(unsigned)id << 3 | 6);
}

/* Returns how many threads there are, and what each has used since the last time. */
static int read_threads(struct busy_threads *busy, int64_t used_ns[static MAX_BUSY_THREADS]) {
    DIR *threads = opendir("/proc/self/task");
    struct intmap now = {0};
    int count = 0;

    for (const struct dirent *item;
         threads && count < MAX_BUSY_THREADS && (item = readdir(threads));) {
        pid_t id = (pid_t)strtol(item->d_name, NULL, 10);
        int64_t cpu_ns = id > 0 && id != gettid() ? read_ns(clock_of_thread(id)) : 0;

        if (cpu_ns > 0) {
            used_ns[count++] = cpu_ns - (int64_t)intmap_get(&busy->cpu_ns, (uint64_t)id);
            intmap_put(&now, (uint64_t)id, (uint64_t)cpu_ns);
        }
    }
    if (threads)
        closedir(threads);
    intmap_done(&busy->cpu_ns);
    busy->cpu_ns = now;
    return count;
}

static int count_living(struct busy_threads *busy) {
    int64_t used_ns[MAX_BUSY_THREADS], most_ns = 0;
    int threads = read_threads(busy, used_ns), count = 0;

    for (int i = 0; i < threads; i++)
        most_ns = MAX(most_ns, used_ns[i]);
    for (int i = 0; i < threads; i++)
        count += used_ns[i] >= MAX(most_ns / BUSY_DIVISOR, LEAST_BUSY_NS);
    return count;
}

int busy_threads_count(struct busy_threads *busy) {
    int64_t count = count_living(busy), now_ns = clock_now_ns(), held_ns = 0;
    int64_t cpu_ns = read_ns(CLOCK_PROCESS_CPUTIME_ID) - read_ns(CLOCK_THREAD_CPUTIME_ID);
    int64_t span_ns = MAX(now_ns - busy->counted_ns, LEAST_BUSY_NS);

    /* Threads that have ended meanwhile show only in the time of the process. */
    count = MAX(count, (cpu_ns - busy->process_cpu_ns + span_ns / 2) / span_ns);
    if (busy->began_ns == 0)
        busy->began_ns = now_ns;
    else
        busy->held_ns[MIN(count, MAX_BUSY_THREADS)] += span_ns;
    busy->counted_ns = now_ns;
    busy->process_cpu_ns = cpu_ns;

    for (int threads = MAX_BUSY_THREADS; threads > 1; threads--)
        if ((held_ns += busy->held_ns[threads]) > (now_ns - busy->began_ns) / HELD_DIVISOR)
            return threads;
    return 1;
}
