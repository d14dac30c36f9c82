#include "daemon/state/origins.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "daemon/state/serialized-names.h"

/* The origins of a store and of its copies, by first number and then by start. */
struct family {
    struct index_entry entry;
    struct origin *origins;
    size_t count, capacity;
};

static struct family *family_of(struct index_entry *entry) {
    return entry ? CONTAINER_OF(entry, struct family, entry) : NULL;
}

static void drop_gaps(struct origin *origin) {
    if (origin->gaps)
        ranges_done(origin->gaps);
    free(TAKE(origin->gaps));
}

void origins_done(struct origins *origins) {
    for (struct family *family; (family = family_of(index_pop(&origins->stores)));) {
        for (size_t i = 0; i < family->count; i++)
            drop_gaps(&family->origins[i]);
        free(family->origins);
        index_entry_free(&family->entry);
    }
    origins->missing = 0;
}

/* Returns whether it is there, and in any case where it belongs. */
static bool locate(const struct family *family, uint64_t start, int64_t first_seq, size_t *ret) {
    size_t low = 0, high = family->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct origin *origin = &family->origins[middle];

        if (origin->first_seq != first_seq ? origin->first_seq < first_seq : origin->start < start)
            low = middle + 1;
        else
            high = middle;
    }
    *ret = low;
    return low < family->count && family->origins[low].first_seq == first_seq &&
           family->origins[low].start == start;
}

const struct origin *origins_find(const struct origins *origins, const char *name) {
    struct origin_name parts;
    size_t i;

    origin_name_parse(name, &parts);

    const struct family *family = family_of(index_find(&origins->stores, parts.store));
    return family && locate(family, parts.start, parts.first_seq, &i) ? &family->origins[i] : NULL;
}

static struct origin *ensure_in(struct family *family, uint64_t start, int64_t first_seq) {
    size_t i;

    if (locate(family, start, first_seq, &i))
        return &family->origins[i];

    family->origins =
        xgrow(family->origins, &family->capacity, family->count + 1, sizeof *family->origins);

    struct origin *origin = &family->origins[i];
    memmove(origin + 1, origin, (family->count++ - i) * sizeof *origin);
    *origin = (struct origin){start, first_seq, first_seq - 1};
    return origin;
}

struct origin *origins_ensure(struct origins *origins, const struct origin_name *name) {
    return ensure_in(INDEX_ENSURE(&origins->stores, name->store, struct family), name->start,
                     name->first_seq);
}

const struct origin *origins_next(const struct origins *origins,
                                  char name[static ORIGIN_NAME_SIZE]) {
    struct origin_name after;
    size_t i = 0;

    origin_name_parse(name, &after);

    const struct family *family = family_of(index_find(&origins->stores, after.store));
    if (family && locate(family, after.start, after.first_seq, &i))
        i++;
    if (!family || i == family->count) {
        family = family_of(index_next(&origins->stores, after.store));
        i = 0;
    }
    if (!family)
        return NULL;

    const struct origin *origin = &family->origins[i];
    origin_name_format(family->entry.name, origin->start, origin->first_seq, name);
    return origin;
}

void origins_add_seqs(struct origins *origins, struct origin *origin, struct range seqs) {
    struct range skipped = {origin->latest_seq + 1, seqs.from - 1};

    if (seqs.to < seqs.from)
        return;
    origin->latest_seq = MAX(origin->latest_seq, seqs.to);
    if (!origin->gaps && skipped.to < skipped.from)
        return;
    if (!origin->gaps)
        origin->gaps = xcalloc(1, sizeof *origin->gaps);

    origins->missing -= (double)origin->gaps->size;
    ranges_add(origin->gaps, skipped);
    ranges_remove(origin->gaps, seqs);
    origins->missing += (double)origin->gaps->size;
    if (origin->gaps->count == 0)
        drop_gaps(origin);
}

bool origin_has(const struct origin *origin, struct range seqs) {
    return seqs.to < seqs.from || (origin && seqs.to <= origin->latest_seq &&
                                   !(origin->gaps && ranges_has_any(origin->gaps, seqs)));
}

int64_t origin_latest_seq(const struct origin *origin) {
    return origin ? origin->latest_seq : 0;
}

struct ranges origin_seqs(const struct origin *origin) {
    struct ranges seqs = {0};

    ranges_add(&seqs, (struct range){origin->first_seq, origin->latest_seq});
    for (size_t i = 0; origin->gaps && i < origin->gaps->count; i++)
        ranges_remove(&seqs, origin->gaps->items[i]);
    return seqs;
}

/* Reading adds it to the family. */
static void serialize_origin(struct serializer *serializer, struct origins *origins,
                             struct family *family, size_t position) {
    struct origin name =
        serializer_reads(serializer) ? (struct origin){0} : family->origins[position];

    SERIALIZE_NUMBER(serializer, name.start);
    SERIALIZE_UP_TO(serializer, name.first_seq, MAX_SEQ);

    struct origin *origin = ensure_in(family, name.start, name.first_seq);
    CLEANUP(ranges_done) struct ranges had = origin_seqs(origin);
    for (size_t i = 0, count = serialize_count(serializer, had.count, SIZE_MAX); i < count; i++) {
        struct range seqs = i < had.count ? had.items[i] : (struct range){0};

        SERIALIZE_UP_TO(serializer, seqs.from, MAX_SEQ);
        SERIALIZE_UP_TO(serializer, seqs.to, MAX_SEQ);
        if (serializer_reads(serializer))
            origins_add_seqs(origins, origin, seqs);
    }
    SERIALIZE_UP_TO(serializer, origin->retired_seq, MAX_SEQ);
    SERIALIZE_UP_TO(serializer, origin->weight_percent, 100);
    SERIALIZE_UP_TO(serializer, origin->weight_seq, MAX_SEQ);
}

void serialize_origins(struct serializer *serializer, struct origins *origins) {
    for (struct serialized_names names = serialize_names(serializer, &origins->stores);
         serialize_next_name(&names);) {
        struct family *family = INDEX_ENSURE(&origins->stores, names.name, struct family);
        size_t count = serialize_count(serializer, family->count, SIZE_MAX);

        serializer->failed |= count == 0;
        for (size_t i = 0; i < count; i++)
            serialize_origin(serializer, origins, family, i);
    }
}
