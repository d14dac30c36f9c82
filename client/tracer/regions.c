#include "client/tracer/regions.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "common/base/text-prefix.h"

/* "mpi" and "other" are phases too. */
#define MAX_REGIONS (LIMIT_PHASES - 2)
/* Above all ids that mean something by convention. */
#define FIRST_ID (1 << 30)
#define REMEMBERED_ADDRESSES 61

static struct region regions[MAX_REGIONS];
static atomic_size_t n_regions;
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

/* A bare MPI_Pcontrol(1), which is all that Fortran has, leaves any value in the name's place. The
 * kernel can try an address without a crash, and is asked once for each. */
static bool can_read(const char *address) {
    static const char *_Atomic readable[REMEMBERED_ADDRESSES];
    const char *_Atomic *slot = &readable[(uintptr_t)address % REMEMBERED_ADDRESSES];
    char byte;

    if (*slot == address)
        return address;
    if (!address || (process_vm_readv(getpid(), &(struct iovec){&byte, 1}, 1,
                                      &(struct iovec){(void *)address, 1}, 1, 0) < 0 &&
                     errno == EFAULT))
        return false;
    *slot = address;
    return true;
}

static bool has_no_controls(const char *name) {
    for (size_t i = 0; i < LIMIT_NAME_BYTES && name[i]; i++)
        if ((unsigned char)name[i] < ' ')
            return false;
    return true;
}

static const struct region *with_id(int32_t id) {
    for (size_t i = 0, count = n_regions; i < count; i++)
        if (regions[i].start_id == id)
            return &regions[i];
    return NULL;
}

static const struct region *find_or_add(const char *name) {
    size_t length = text_prefix_length(name, LIMIT_NAME_BYTES);
    struct hash hash = HASH_INIT;

    if (length == 0)
        return NULL;
    hash_add(&hash, name, length);

    int32_t id = FIRST_ID + 2 * (int32_t)(hash_mix(hash_fold(hash)) % (FIRST_ID / 2));
    const struct region *region = with_id(id);
    if (region)
        return region;

    pthread_mutex_lock(&adding);
    if (!with_id(id) && n_regions < MAX_REGIONS) {
        regions[n_regions].start_id = id;
        memcpy(regions[n_regions].name, name, length);
        n_regions++;
    }
    pthread_mutex_unlock(&adding);
    return with_id(id);
}

/* A name mostly comes from the same address, which then saves the hash and the search. */
static const struct region *find(const char *name, bool must_be_text) {
    static const struct region *_Atomic latest[REMEMBERED_ADDRESSES];
    const struct region *_Atomic *slot = &latest[(uintptr_t)name % REMEMBERED_ADDRESSES];
    const struct region *region = *slot;

    if (!region || strcmp(name, region->name) != 0) {
        region = !must_be_text || has_no_controls(name) ? find_or_add(name) : NULL;
        atomic_store_explicit(slot, region, memory_order_release);
    }
    return region;
}

const struct region *regions_find(const char *name) {
    return find(name, false);
}

const struct region *regions_find_if_text(const char *address) {
    return can_read(address) ? find(address, true) : NULL;
}

const struct region *regions_at(size_t position) {
    return position < n_regions ? &regions[position] : NULL;
}
