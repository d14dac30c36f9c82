#include "daemon/service/read-ahead.h"

#include <pthread.h>

#include "common/base/alloc.h"

/* Large enough that the threads seldom wake each other, and small enough to stay in the cache. */
#define BATCH_EVENTS 256
#define BATCH_BYTES ((size_t)1 << 18)

struct batch {
    size_t count, bytes;
    struct decoded_event {
        struct log_event event;
        char *texts; /* that the event points to */
        struct change *change;
    } items[BATCH_EVENTS];
};

struct reading {
    struct store *store;
    int64_t after;
    struct read_ahead_visitor visitor;

    /* The reader's, until it has ended. */
    struct batch *filling;
    int result;
    struct error error;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t has_changed;
    struct batch *ready;
    bool has_ended, is_cancelled;
};

/* Returns false if no more is wanted. */
static bool hand_over(struct reading *reading, bool is_last) {
    pthread_mutex_lock(&reading->mutex);
    while (reading->ready)
        pthread_cond_wait(&reading->has_changed, &reading->mutex);
    reading->ready = TAKE(reading->filling);
    reading->has_ended = is_last;

    bool is_cancelled = reading->is_cancelled;
    pthread_mutex_unlock(&reading->mutex);
    pthread_cond_signal(&reading->has_changed);
    return !is_cancelled;
}

/* NULL after the last. */
static struct batch *take_over(struct reading *reading, bool cancels) {
    pthread_mutex_lock(&reading->mutex);
    reading->is_cancelled = cancels;
    while (!reading->ready && !reading->has_ended)
        pthread_cond_wait(&reading->has_changed, &reading->mutex);

    struct batch *batch = TAKE(reading->ready);
    pthread_mutex_unlock(&reading->mutex);
    pthread_cond_signal(&reading->has_changed);
    return batch;
}

/* The store's own last only until its next event. Returns their size. */
static size_t copy_texts(struct decoded_event *item) {
    struct log_event *event = &item->event;
    const char **texts[] = {&event->origin, &event->user, &event->kind, &event->body};
    size_t bytes = 0;

    for (size_t i = 0; i < ELEMENTS(texts); i++)
        bytes += strlen(*texts[i]) + 1;

    char *next = item->texts = must(malloc(bytes));
    for (size_t i = 0; i < ELEMENTS(texts); i++) {
        const char *text = *texts[i];

        *texts[i] = next;
        next = stpcpy(next, text) + 1;
    }
    return bytes;
}

static int add_event(void *context, const struct log_event *event, struct error *error) {
    struct reading *reading = context;
    struct decoded_event item = {*event};

    int r = reading->visitor.decode(event, &item.change, error);
    if (r < 0)
        return r;
    if (!reading->filling)
        reading->filling = xcalloc(1, sizeof *reading->filling);

    struct batch *batch = reading->filling;
    change_shed_body(item.change);
    batch->bytes += copy_texts(&item);
    batch->items[batch->count++] = item;
    if (batch->count < BATCH_EVENTS && batch->bytes < BATCH_BYTES)
        return 0;
    return hand_over(reading, false) ? 0 : STORE_STOP;
}

static void *read_events(void *context) {
    struct reading *reading = context;

    reading->result =
        store_replay(reading->store, reading->after, add_event, reading, &reading->error);
    hand_over(reading, true);
    return NULL;
}

int read_ahead(struct store *store, int64_t after, struct read_ahead_visitor visitor,
               struct error *error) {
    struct reading reading = {store, after, visitor, .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .has_changed = PTHREAD_COND_INITIALIZER};
    pthread_t reader;

    int r = pthread_create(&reader, NULL, read_events, &reading);
    if (r != 0)
        return error_set(error, -EIO, "cannot start a thread: %s", strerror(r));

    for (struct batch *batch; (batch = take_over(&reading, r < 0)); free(batch))
        for (struct decoded_event *item = batch->items; item < batch->items + batch->count;
             item++) {
            if (r == 0)
                r = visitor.apply(visitor.context, &item->event, item->change, error);
            change_free(item->change);
            free(item->texts);
        }

    pthread_join(reader, NULL);
    if (r == 0 && reading.result < 0)
        return error_set(error, reading.result, "%s", reading.error.message);
    return r;
}
