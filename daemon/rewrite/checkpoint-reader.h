/* Reads a checkpoint's bytes. After a failure everything reads as zero or empty. */
#pragma once

#include <endian.h>

#include "common/base/intmap.h"
#include "common/wire/writer.h"

#define CHECKPOINT_LAYOUT 2
#define CURVE_KNOTS 11
#define SCALAR_SPECS 11

struct reader {
    const char *next, *end;
    bool failed;
};

static inline const char *take(struct reader *in, size_t length) {
    static const char zeros[sizeof(uint64_t)];

    in->failed |= (size_t)(in->end - in->next) < length;
    if (in->failed)
        return zeros;
    in->next += length;
    return in->next - length;
}

/* Seven bits a byte, lowest first. */
static inline uint64_t read_up_to(struct reader *in, uint64_t most) {
    uint64_t value = 0, byte = 0x80;

    for (unsigned shift = 0; (byte & 0x80) && shift < 64; shift += 7) {
        byte = (unsigned char)*take(in, 1);
        value |= (byte & 0x7f) << shift;
    }
    in->failed |= value > most;
    return in->failed ? 0 : value;
}

static inline uint64_t read_number(struct reader *in) {
    return read_up_to(in, UINT64_MAX);
}

/* Of items that follow, and take a byte or more each. */
static inline size_t read_count(struct reader *in) {
    return (size_t)read_up_to(in, (uint64_t)(in->end - in->next));
}

static inline const char *read_text(struct reader *in) {
    return take(in, strnlen(in->next, (size_t)(in->end - in->next)) + 1);
}

/* A byte says whether it is unknown, zero, or the eight bytes that follow. */
static inline double read_figure(struct reader *in) {
    uint64_t form = read_up_to(in, 2), bits;
    double figure;

    if (form < 2)
        return form == 0 ? UNKNOWN : 0;
    memcpy(&bits, take(in, sizeof bits), sizeof bits);
    memcpy(&figure, &(uint64_t){le64toh(bits)}, sizeof figure);
    return figure;
}

static inline void read_figures(struct reader *in, double *figures, size_t count) {
    for (size_t i = 0; i < count; i++)
        figures[i] = read_figure(in);
}

/* Passes over that many numbers, and then that many figures. */
static inline void skip(struct reader *in, size_t numbers, size_t figures) {
    while (numbers-- > 0)
        read_number(in);
    while (figures-- > 0)
        read_figure(in);
}

/* The known ones, as members. */
static inline void copy_named_figures(struct reader *in, struct writer *out,
                                      const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double figure = read_figure(in);

        if (known(figure))
            writer_number(out, names[i], figure);
    }
}

static inline void copy_figures(struct reader *in, struct writer *out, const char *key,
                                size_t count) {
    writer_begin_array(out, key);
    while (count-- > 0)
        writer_number(out, NULL, read_figure(in));
    writer_end_array(out);
}

static inline void read_map(struct reader *in, struct intmap *map) {
    size_t count = read_count(in);

    intmap_reserve(map, count);
    while (count-- > 0) {
        uint64_t key = read_number(in), value = read_number(in);

        if (value != 0)
            intmap_put(map, key, value);
    }
}
