/* A compact binary form that is the same on every machine. One function per struct both writes and
 * reads it, so that the two cannot drift apart.
 *
 * Once reading has failed, everything reads as zero or empty. */
#pragma once

#include <stdint.h>

#include "common/base/buffer.h"

struct serializer {
    struct buffer *out; /* NULL when reading */
    const char *next, *end;
    bool failed;
};

static inline bool serializer_reads(const struct serializer *serializer) {
    return !serializer->out;
}

/* Each writes its argument and returns it, or ignores it and returns what it read. */
uint64_t serialize_number(struct serializer *serializer, uint64_t value, uint64_t most);
/* Of items that follow, and take a byte or more each. */
size_t serialize_count(struct serializer *serializer, size_t count, size_t most);
/* What is read is borrowed from the serializer. */
const char *serialize_text(struct serializer *serializer, const char *text);

void serialize_figures(struct serializer *serializer, double *figures, size_t count);

/* For an integer, a bool or an enum. */
#define SERIALIZE_UP_TO(serializer, place, most)                                                   \
    ((place) = (__typeof__(place))serialize_number(serializer, (uint64_t)(place), most))
#define SERIALIZE_NUMBER(serializer, place)                                                        \
    SERIALIZE_UP_TO(serializer, place, (__typeof__(place))UINT64_MAX)

#define SERIALIZE_FIGURES(serializer, ...)                                                         \
    serialize_places(serializer, (double *[]){__VA_ARGS__}, ELEMENTS(((double *[]){__VA_ARGS__})))
void serialize_places(struct serializer *serializer, double *const *places, size_t count);
