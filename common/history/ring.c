#include "common/history/ring.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

void ring_done(struct ring *ring) {
    for (size_t i = 0; i < ring->count; i++)
        sample_unref(ring->samples[i]);
    free(ring->samples);
    *ring = (struct ring){0};
}

size_t ring_bytes(const struct ring *ring) {
    size_t bytes = heap_bytes(ring->count * sizeof(struct sample *));

    for (size_t i = 0; i < ring->count; i++)
        bytes += sample_bytes(ring->samples[i]);
    return bytes;
}

double ring_mean_of_newest(const struct ring *ring, enum quantity quantity, size_t limit) {
    double sum = 0;
    size_t count = 0;

    for (size_t i = ring->count; count < limit && i-- > 0;)
        if (known(ring->samples[i]->value[quantity])) {
            sum += sample_measurement(ring->samples[i], quantity);
            count++;
        }
    return count > 0 ? sum / (double)count : UNKNOWN;
}

struct sample *ring_find(const struct ring *ring, uint64_t id_key) {
    for (size_t i = 0; i < ring->count; i++)
        if (ring->samples[i]->id_key == id_key)
            return ring->samples[i];
    return NULL;
}

bool ring_insert(struct ring *ring, struct sample *sample, size_t limit) {
    if (ring->count == limit) {
        if (sample->at < ring->samples[0]->at)
            return false;
        sample_unref(ring->samples[0]);
        memmove(ring->samples, ring->samples + 1, --ring->count * sizeof(struct sample *));
    }
    ring->samples = xgrow(ring->samples, &ring->capacity, ring->count + 1, sizeof(struct sample *));

    size_t i = ring->count++;
    for (; i > 0 && ring->samples[i - 1]->at > sample->at; i--)
        ring->samples[i] = ring->samples[i - 1];
    ring->samples[i] = sample_ref(sample);
    return true;
}

void ring_drop(struct ring *ring, uint64_t task_key, const uint64_t *id_key) {
    size_t kept = 0;

    for (size_t i = 0; i < ring->count; i++)
        if (ring->samples[i]->task_key == task_key &&
            (!id_key || ring->samples[i]->id_key == *id_key))
            sample_unref(ring->samples[i]);
        else
            ring->samples[kept++] = ring->samples[i];
    ring->count = kept;
}
