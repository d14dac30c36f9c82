/* Small conveniences that every file may use. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#define ELEMENTS(array) (sizeof(array) / sizeof((array)[0]))
#define ALWAYS_INLINE __attribute__((always_inline))
#define COLD __attribute__((cold))
#define FLATTEN __attribute__((flatten))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define PRINTF(string, first) __attribute__((format(printf, string, first)))
#define UNUSED __attribute__((unused))
#define CONTAINER_OF(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Hands a pointer over, so that its variable's cleanup finds nothing to release. */
#define TAKE(pointer)                                                                              \
    __extension__({                                                                                \
        __typeof__(pointer) taken_ = (pointer);                                                    \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })

/* An absent or unknown figure is NaN in C and null on the wire. Whatever is computed from it is
 * then unknown too, except by fmin() and fmax(), which give the figure that is known. */
#define UNKNOWN ((double)NAN)

static inline bool known(double value) {
    return !isnan(value);
}

static inline double known_or(double value, double fallback) {
    return known(value) ? value : fallback;
}

/* Unknown equals only unknown. */
static inline bool same_figure(double a, double b) {
    return a == b || (!known(a) && !known(b));
}

/* As fmin() and fmax(), which on x86-64 are calls that an inner loop cannot afford. */
static inline double lesser(double a, double b) {
    return a < b || !known(b) ? a : b;
}

static inline double greater(double a, double b) {
    return a > b || !known(b) ? a : b;
}

static inline double square(double value) {
    return value * value;
}

static inline double clamp(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

#define MIB 1048576.0

#define CACHE_LINE_BYTES 64

/* Has the processor fetch all of an object at once, and not wait for each part in turn. */
static inline ALWAYS_INLINE void prefetch(const void *object, size_t size) {
    for (size_t offset = 0; offset < size; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)object + offset);
    __builtin_prefetch((const char *)object + size - 1);
}
