/* A lane is a chain of chunks with one producer and one consumer. The lock is taken once a chunk.
 */
#include "client/tracer/lanes.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/param.h>

#include "client/tracer/clock.h"

#define CHUNK_EVENTS 1024
#define MAX_CHUNKS (((size_t)LANES_MAX_MIB << 20) / sizeof(struct chunk))
/* Enough to be worth a wake-up, and still in the cache. */
#define CHUNKS_PER_WAKE 16

struct chunk {
    struct chunk *_Atomic next;
    atomic_size_t count;
    struct event events[CHUNK_EVENTS];
};

struct lane {
    struct lane *_Atomic next;
    int32_t thread;
    bool is_taken;
    struct chunk *tail; /* the producer's */

    struct chunk *head; /* the writer's, as is the rest */
    size_t drained;
    double latest_s;
};

atomic_bool lanes_open;

static struct {
    void (*on_close)(void), (*on_own_lane)(void);
    atomic_bool overflowed;
    struct lane *_Atomic first;
    sem_t wake;
    pthread_key_t owner;

    pthread_mutex_t producing; /* makes the shared lane's threads one producer */
    struct lane shared;

    pthread_mutex_t lock;
    struct chunk *spare;
    size_t n_allocated, n_taken;
} lanes = {.producing = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local struct lane *own_lane;

void lanes_close(void) {
    if (atomic_exchange(&lanes_open, false))
        lanes.on_close();
}

void lanes_overflow(void) {
    atomic_store(&lanes.overflowed, true);
    lanes_close();
    lanes_wake();
}

bool lanes_overflowed(void) {
    return atomic_load(&lanes.overflowed);
}

void lanes_wake(void) {
    sem_post(&lanes.wake);
}

void lanes_wait(int64_t until_ns) {
    struct timespec until = clock_timespec(until_ns);

    sem_clockwait(&lanes.wake, CLOCK_MONOTONIC, &until);
    while (sem_trywait(&lanes.wake) == 0)
        continue;
}

/* Needs the lock. The chunk that was used last comes first, so memory grows only with a backlog. */
static struct chunk *take_chunk(void) {
    struct chunk *chunk = lanes.spare;

    if (chunk)
        lanes.spare = chunk->next;
    else if (lanes.n_allocated < MAX_CHUNKS && (chunk = malloc(sizeof *chunk)))
        lanes.n_allocated++;
    else
        return NULL;

    atomic_init(&chunk->next, NULL);
    atomic_init(&chunk->count, 0);
    if (++lanes.n_taken % CHUNKS_PER_WAKE == 0)
        lanes_wake();
    return chunk;
}

static void return_chunk(struct chunk *chunk) {
    pthread_mutex_lock(&lanes.lock);
    chunk->next = lanes.spare;
    lanes.spare = chunk;
    pthread_mutex_unlock(&lanes.lock);
}

/* Needs the lock. A thread takes over from one that has ended, since each lane counts as a core. */
static struct lane *take_lane(void) {
    struct lane *_Atomic *link = &lanes.first;
    struct lane *lane;
    int32_t thread = 0;

    for (; (lane = *link) && lane->is_taken; link = &lane->next)
        thread++;

    if (!lane) {
        if (!(lane = calloc(1, sizeof *lane)) || !(lane->head = lane->tail = take_chunk())) {
            free(lane);
            return NULL;
        }
        lane->thread = thread;
        *link = lane;
    }
    lane->is_taken = true;
    pthread_setspecific(lanes.owner, lane);
    return lane;
}

static void leave_lane(void *lane) {
    /* In a forked child, the lock's holder may be gone. */
    if (!lanes_are_open())
        return;

    pthread_mutex_lock(&lanes.lock);
    ((struct lane *)lane)->is_taken = false;
    own_lane = NULL;
    pthread_mutex_unlock(&lanes.lock);
}

/* Gives the thread a lane whose last chunk has room. */
__attribute__((cold, noinline)) static bool make_room(void) {
    struct chunk *chunk = NULL;

    if (!lanes_are_open())
        return false;

    if (!own_lane) {
        pthread_mutex_lock(&lanes.lock);
        own_lane = take_lane();
        pthread_mutex_unlock(&lanes.lock);
        if (own_lane)
            lanes.on_own_lane();
    }

    pthread_mutex_lock(&lanes.lock);
    if (own_lane)
        chunk = own_lane->tail->count < CHUNK_EVENTS ? own_lane->tail : take_chunk();
    pthread_mutex_unlock(&lanes.lock);

    if (!chunk)
        lanes_overflow();
    else if (chunk != own_lane->tail) {
        own_lane->tail->next = chunk;
        own_lane->tail = chunk;
    }
    return chunk;
}

int lanes_start(void (*on_close)(void), void (*on_own_lane)(void)) {
    int r = pthread_key_create(&lanes.owner, leave_lane);

    if (r != 0)
        return -r;
    lanes.on_close = on_close;
    lanes.on_own_lane = on_own_lane;
    sem_init(&lanes.wake, 0, 0);
    if (!(lanes.shared.head = lanes.shared.tail = take_chunk()))
        return -ENOMEM;
    atomic_store(&lanes_open, true);
    return make_room() ? 0 : -ENOMEM;
}

struct event *lanes_append(int64_t ticks, enum event_kind kind, int32_t id_or_tag, int32_t peer,
                           int32_t bytes) {
    if ((!own_lane || own_lane->tail->count == CHUNK_EVENTS) && !make_room())
        return NULL;

    struct chunk *chunk = own_lane->tail;
    size_t count = atomic_load_explicit(&chunk->count, memory_order_relaxed);

    __builtin_prefetch(&chunk->events[MIN(count + PREFETCH_EVENTS, CHUNK_EVENTS)], 1);
    chunk->events[count] = (struct event){ticks, kind, id_or_tag, peer, bytes};
    atomic_store_explicit(&chunk->count, count + 1, memory_order_release);
    return &chunk->events[count];
}

bool lanes_has_own(void) {
    return own_lane;
}

void lanes_append_shared(int32_t id) {
    struct lane *own = own_lane;

    pthread_mutex_lock(&lanes.producing);
    own_lane = &lanes.shared;
    lanes_append(clock_ticks(), EVENT_MARK, id, 0, 0);
    own_lane = own;
    pthread_mutex_unlock(&lanes.producing);
}

static void leave_head(struct lane *lane) {
    struct chunk *chunk = lane->head;

    lane->head = chunk->next;
    lane->drained = 0;
    return_chunk(chunk);
}

static const struct event *next_shared(void) {
    struct lane *lane = &lanes.shared;

    if (lane->drained == CHUNK_EVENTS && lane->head->next)
        leave_head(lane);
    return lane->drained < lane->head->count ? &lane->head->events[lane->drained] : NULL;
}

/* Hands over the shared events up to that time, each after those of the batch that precede it.
 * Leaves the rest of the batch. */
static void merge_shared(struct batch *batch, int64_t until_ticks,
                         void (*take)(void *context, const struct batch *batch), void *context) {
    for (const struct event *shared; (shared = next_shared()) && shared->ticks <= until_ticks;) {
        size_t earlier = 0;

        while (earlier < batch->count && batch->events[earlier].ticks <= shared->ticks)
            earlier++;
        if (earlier == batch->count && !batch->is_last)
            return;

        if (earlier > 0)
            take(context, &(struct batch){batch->thread, batch->latest_s, batch->events, earlier});
        take(context, &(struct batch){batch->thread, batch->latest_s, shared, 1});
        batch->events += earlier;
        batch->count -= earlier;
        lanes.shared.drained++;
    }
}

void lanes_drain(void (*take)(void *context, const struct batch *batch), void *context) {
    /* A chunk from each in turn, so that a busy thread does not hold up the others. */
    for (bool has_more = true; has_more;) {
        has_more = false;
        for (struct lane *lane = lanes.first; lane; lane = lane->next) {
            /* In this order: a chunk that has a successor has its final count, and whatever is
             * appended later comes after `now_ticks`. */
            int64_t now_ticks = clock_ticks();
            struct chunk *chunk = lane->head, *next = chunk->next;
            size_t count = chunk->count;
            struct batch batch = {lane->thread, &lane->latest_s, chunk->events + lane->drained,
                                  count - lane->drained, !next};

            if (lane->thread == 0)
                merge_shared(&batch, now_ticks, take, context);
            take(context, &batch);
            lane->drained = count;
            if (next) {
                leave_head(lane);
                has_more = true;
            }
        }
    }
}
