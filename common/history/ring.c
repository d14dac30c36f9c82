#include "common/history/ring.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

#define KEPT_OF_A_KIND 4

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

static size_t count_kind(const struct ring *ring, uint32_t kind) {
    size_t count = 0;

    for (size_t i = 0; i < ring->count; i++)
        count += ring->samples[i]->kind == kind;
    return count;
}

static size_t place_of_leaver(const struct ring *ring, uint32_t kind) {
    size_t place = 0;

    if (ring->samples[0]->kind == kind || count_kind(ring, kind) < ring->count / 2)
        return 0;

    /* Runs of one kind mostly lie together, and need to be counted only once. */
    while (ring->samples[place]->kind != kind &&
           ((place > 0 && ring->samples[place]->kind == ring->samples[place - 1]->kind) ||
            count_kind(ring, ring->samples[place]->kind) <= KEPT_OF_A_KIND))
        place++;
    return place;
}

struct sample *ring_choose_leaver(const struct ring *ring, struct sample *sample) {
    struct sample *leaver = ring->samples[place_of_leaver(ring, sample->kind)];

    return sample->at < leaver->at ? sample : leaver;
}

bool ring_insert(struct ring *ring, struct sample *sample, size_t limit) {
    if (ring->count == limit) {
        size_t place = place_of_leaver(ring, sample->kind);

        if (sample->at < ring->samples[place]->at)
            return false;
        sample_unref(ring->samples[place]);
        memmove(ring->samples + place, ring->samples + place + 1,
                (--ring->count - place) * sizeof(struct sample *));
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
        if (ring->samples[i]->name->key == task_key &&
            (!id_key || ring->samples[i]->id_key == *id_key))
            sample_unref(ring->samples[i]);
        else
            ring->samples[kept++] = ring->samples[i];
    ring->count = kept;
}
