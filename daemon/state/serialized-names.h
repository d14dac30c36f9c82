/* The names of an index in a serializer, each followed by whatever is kept under it. */
#pragma once

#include "common/base/index.h"
#include "common/base/serializer.h"

struct serialized_names {
    struct serializer *serializer;
    const struct index *index;
    const char *name;
    size_t left;
};

static inline struct serialized_names serialize_names(struct serializer *serializer,
                                                      const struct index *index) {
    return (struct serialized_names){serializer, index, "",
                                     serialize_count(serializer, index->count, SIZE_MAX)};
}

/* False after the last, or once the serializer has failed. */
static inline bool serialize_next_name(struct serialized_names *names) {
    struct serializer *serializer = names->serializer;
    const char *previous = names->name;

    if (names->left-- == 0)
        return false;
    names->name = serialize_text(
        serializer, serializer_reads(serializer) ? NULL : index_next(names->index, previous)->name);
    serializer->failed |= strcmp(previous, names->name) >= 0;
    return !serializer->failed;
}
