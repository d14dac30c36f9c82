#include "common/base/serializer.h"

#include <endian.h>

/* Most figures are one of the first two. */
enum {
    FIGURE_UNKNOWN,
    FIGURE_ZERO,
    FIGURE_BITS,
};

#define MORE 0x80U

static const char *take(struct tape *tape, size_t length) {
    static const char zeros[sizeof(uint64_t)];

    tape->failed |= (size_t)(tape->end - tape->next) < length;
    if (tape->failed)
        return zeros;
    tape->next += length;
    return tape->next - length;
}

/* Seven bits a byte, lowest first. */
uint64_t tape_number(struct tape *tape, uint64_t value, uint64_t most) {
    if (!tape_reads(tape)) {
        uint64_t rest = value;

        for (; rest >= MORE; rest >>= 7)
            buffer_append_char(tape->out, (char)(rest | MORE));
        buffer_append_char(tape->out, (char)rest);
        return value;
    }

    unsigned byte = MORE;
    value = 0;
    for (unsigned shift = 0; (byte & MORE) && shift < 64; shift += 7) {
        byte = (unsigned char)*take(tape, 1);
        value |= (uint64_t)(byte & ~MORE) << shift;
    }
    tape->failed |= value > most;
    return tape->failed ? 0 : value;
}

size_t tape_count(struct tape *tape, size_t count, size_t most) {
    return (size_t)tape_number(tape, count, min_size(most, (size_t)(tape->end - tape->next)));
}

const char *tape_text(struct tape *tape, const char *text) {
    if (!tape_reads(tape)) {
        buffer_append(tape->out, text, strlen(text) + 1);
        return text;
    }
    return take(tape, strnlen(tape->next, (size_t)(tape->end - tape->next)) + 1);
}

static void write_figure(struct buffer *out, double figure) {
    uint64_t bits;

    memcpy(&bits, &figure, sizeof bits);

    int form = !known(figure) ? FIGURE_UNKNOWN : bits == 0 ? FIGURE_ZERO : FIGURE_BITS;
    buffer_append_char(out, (char)form);
    if (form == FIGURE_BITS)
        buffer_append(out, &(uint64_t){htole64(bits)}, sizeof bits);
}

static double read_figure(struct tape *tape) {
    char form = *take(tape, 1);
    uint64_t bits;
    double figure;

    if (form != FIGURE_BITS) {
        tape->failed |= form != FIGURE_UNKNOWN && form != FIGURE_ZERO;
        return form == FIGURE_ZERO ? 0 : UNKNOWN;
    }
    memcpy(&bits, take(tape, sizeof bits), sizeof bits);
    memcpy(&figure, &(uint64_t){le64toh(bits)}, sizeof figure);
    return figure;
}

static inline void tape_figure(struct tape *tape, double *figure) {
    if (tape_reads(tape))
        *figure = read_figure(tape);
    else
        write_figure(tape->out, *figure);
}

void tape_figures(struct tape *tape, double *figures, size_t count) {
    for (size_t i = 0; i < count; i++)
        tape_figure(tape, &figures[i]);
}

void tape_places(struct tape *tape, double *const *places, size_t count) {
    for (size_t i = 0; i < count; i++)
        tape_figure(tape, places[i]);
}
