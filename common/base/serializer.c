#include "common/base/serializer.h"

#include <endian.h>

/* Most figures are unknown or whole. A whole one is its own form, above these. */
enum {
    FIGURE_UNKNOWN,
    FIGURE_BITS,
    FIGURE_ZERO,
};

#define MOST_WHOLE 0x1p48
#define MORE 0x80U

static const char *take(struct serializer *serializer, size_t length) {
    static const char zeros[sizeof(uint64_t)];

    serializer->failed |= (size_t)(serializer->end - serializer->next) < length;
    if (serializer->failed)
        return zeros;
    serializer->next += length;
    return serializer->next - length;
}

/* Seven bits a byte, lowest first. */
uint64_t serialize_number(struct serializer *serializer, uint64_t value, uint64_t most) {
    if (!serializer_reads(serializer)) {
        uint64_t rest = value;

        for (; rest >= MORE; rest >>= 7)
            buffer_append_char(serializer->out, (char)(rest | MORE));
        buffer_append_char(serializer->out, (char)rest);
        return value;
    }

    unsigned byte = MORE;
    value = 0;
    for (unsigned shift = 0; (byte & MORE) && shift < 64; shift += 7) {
        byte = (unsigned char)*take(serializer, 1);
        value |= (uint64_t)(byte & ~MORE) << shift;
    }
    serializer->failed |= value > most;
    return serializer->failed ? 0 : value;
}

size_t serialize_count(struct serializer *serializer, size_t count, size_t most) {
    return (size_t)serialize_number(serializer, count,
                                    min_size(most, (size_t)(serializer->end - serializer->next)));
}

const char *serialize_text(struct serializer *serializer, const char *text) {
    if (!serializer_reads(serializer)) {
        buffer_append(serializer->out, text, strlen(text) + 1);
        return text;
    }
    return take(serializer,
                strnlen(serializer->next, (size_t)(serializer->end - serializer->next)) + 1);
}

static void write_figure(struct serializer *serializer, double figure) {
    uint64_t bits;

    if (!known(figure))
        buffer_append_char(serializer->out, FIGURE_UNKNOWN);
    else if (!signbit(figure) && figure <= MOST_WHOLE && (double)(uint64_t)figure == figure)
        serialize_number(serializer, FIGURE_ZERO + (uint64_t)figure, UINT64_MAX);
    else {
        memcpy(&bits, &figure, sizeof bits);
        buffer_append_char(serializer->out, FIGURE_BITS);
        buffer_append(serializer->out, &(uint64_t){htole64(bits)}, sizeof bits);
    }
}

static double read_figure(struct serializer *serializer) {
    uint64_t form = serialize_number(serializer, 0, UINT64_MAX), bits;
    double figure;

    if (form != FIGURE_BITS)
        return form == FIGURE_UNKNOWN ? UNKNOWN : (double)(form - FIGURE_ZERO);
    memcpy(&bits, take(serializer, sizeof bits), sizeof bits);
    memcpy(&figure, &(uint64_t){le64toh(bits)}, sizeof figure);
    return figure;
}

static inline void serialize_figure(struct serializer *serializer, double *figure) {
    if (serializer_reads(serializer))
        *figure = read_figure(serializer);
    else
        write_figure(serializer, *figure);
}

void serialize_figures(struct serializer *serializer, double *figures, size_t count) {
    for (size_t i = 0; i < count; i++)
        serialize_figure(serializer, &figures[i]);
}

void serialize_places(struct serializer *serializer, double *const *places, size_t count) {
    for (size_t i = 0; i < count; i++)
        serialize_figure(serializer, places[i]);
}
