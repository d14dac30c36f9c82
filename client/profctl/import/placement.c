#include "client/profctl/import/placement.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/hash.h"

void placement_done(struct placement *placement) {
    intmap_done(&placement->positions);
    free(placement->hosts);
    buffer_done(&placement->first_host);
    *placement = (struct placement){0};
}

static struct allotment *find_or_add(struct placement *placement, const char *host) {
    uint64_t key = hash_of_string(host);
    size_t position = intmap_get(&placement->positions, key);

    if (position > 0)
        return &placement->hosts[position - 1];
    if (placement->count == 0)
        buffer_append_string(&placement->first_host, host);
    placement->hosts = xgrow(placement->hosts, &placement->capacity, placement->count + 1,
                             sizeof *placement->hosts);
    placement->hosts[placement->count++] = (struct allotment){0};
    intmap_put(&placement->positions, key, placement->count);
    return &placement->hosts[placement->count - 1];
}

static struct allotment sum(struct allotment a, struct allotment b) {
    return (struct allotment){a.cores + b.cores, a.bytes + b.bytes, a.gpus + b.gpus};
}

void placement_add(struct placement *placement, const char *host, struct allotment allotment) {
    struct allotment *held = find_or_add(placement, host), *most = &placement->most;

    *held = sum(*held, allotment);
    placement->total = sum(placement->total, allotment);
    *most = (struct allotment){fmax(most->cores, held->cores), fmax(most->bytes, held->bytes),
                               fmax(most->gpus, held->gpus)};
}
