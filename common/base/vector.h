/* Several floats at once, in the compiler's portable vectors.
 *
 * On x86-64, a file among meson's `vector_sources` is compiled twice: for the baseline with four
 * lanes, and for AVX2 with eight. Each function that it exports is a VECTOR_FUNCTION, which calls
 * the one that the processor can run. Both do the same arithmetic in the same order, so they give
 * the same bits, and replicas on unlike machines agree. That rules out fused multiply-add. */
#pragma once

#include <stdint.h>

#include "common/base/macros.h"

#ifdef __AVX2__
#define LANES 8
#else
#define LANES 4
#endif

/* Arrays are padded to a multiple of this, so that both paths see the same items. */
#define MOST_LANES 8

/* Structs that other files see must hold these only as FLOATS(). They align as malloc() does. */
typedef float vfloat __attribute__((vector_size(LANES * sizeof(float)), aligned(16)));
typedef int32_t vint __attribute__((vector_size(LANES * sizeof(float)), aligned(16)));

/* An array that can also be taken a vector at a time. The count must be padded. */
#define FLOATS(count)                                                                              \
    union {                                                                                        \
        float at[count];                                                                           \
        vfloat v[(count) / LANES];                                                                 \
    }

static inline size_t padded(size_t count) {
    return (count + MOST_LANES - 1) / MOST_LANES * MOST_LANES;
}

#if defined(VECTOR_PATH_AVX2)
#define VECTOR_FUNCTION(type, name, parameters, arguments)                                         \
    type name##_avx2 parameters;                                                                   \
    type name##_avx2 parameters
#elif defined(__x86_64__)
/* GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 forces the portable path. */
#include <sys/platform/x86.h>

#define VECTOR_FUNCTION(type, name, parameters, arguments)                                         \
    type name##_avx2 parameters;                                                                   \
    static type name##_portable parameters;                                                        \
    type name parameters {                                                                         \
        return CPU_FEATURE_ACTIVE(AVX2) ? name##_avx2 arguments : name##_portable arguments;       \
    }                                                                                              \
    static type name##_portable parameters
#else
#define VECTOR_FUNCTION(type, name, parameters, arguments) type name parameters
#endif

#define VECTOR_INLINE static inline ALWAYS_INLINE

VECTOR_INLINE vfloat vfloat_of(float x) {
    return x - (vfloat){0};
}

/* A sum of many vectors. It has four lanes on every path, which fixes the order of the additions.
 */
typedef float vsum __attribute__((vector_size(4 * sizeof(float))));

VECTOR_INLINE void vsum_add(vsum *sum, vfloat x) {
    *sum += (vsum){x[0], x[1], x[2], x[3]};
#if LANES == 8
    *sum += (vsum){x[4], x[5], x[6], x[7]};
#endif
}

VECTOR_INLINE float vsum_total(vsum sum) {
    return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

/* The mask of the lanes that are in use in the ith vector of an array with `count` items. */
VECTOR_INLINE vint vector_in_use(size_t i, size_t count) {
    static const union {
        int32_t at[MOST_LANES];
        vint v;
    } lanes = {{0, 1, 2, 3, 4, 5, 6, 7}};

    return lanes.v + (int32_t)(LANES * i) < (int32_t)count;
}

/* A mask is the result of a comparison. */
VECTOR_INLINE bool vector_any(vint mask) {
#ifdef __AVX2__
    return __builtin_ia32_movmskps256((vfloat)mask);
#else
    return (mask[0] | mask[1]) | (mask[2] | mask[3]);
#endif
}

VECTOR_INLINE vfloat vfloat_if(vint mask, vfloat x) {
    return (vfloat)(mask & (vint)x);
}

VECTOR_INLINE vfloat vfloat_choose(vint mask, vfloat yes, vfloat no) {
    return (vfloat)((mask & (vint)yes) | (~mask & (vint)no));
}

/* GCC does not find the instruction for these by itself. */
VECTOR_INLINE vfloat vfloat_min(vfloat a, vfloat b) {
#ifdef __AVX2__
    return __builtin_ia32_minps256(a, b);
#else
    return vfloat_choose(a < b, a, b);
#endif
}

VECTOR_INLINE vfloat vfloat_max(vfloat a, vfloat b) {
#ifdef __AVX2__
    return __builtin_ia32_maxps256(a, b);
#else
    return vfloat_choose(a > b, a, b);
#endif
}

/* Of the lanes. */
VECTOR_INLINE float vfloat_most(vfloat x) {
    float most = x[0];

    for (int lane = 1; lane < LANES; lane++)
        most = x[lane] > most ? x[lane] : most;
    return most;
}

/* NaN gives the least. */
VECTOR_INLINE vfloat vfloat_clamp(vfloat x, float least, float most) {
    return vfloat_min(vfloat_max(x, vfloat_of(least)), vfloat_of(most));
}

VECTOR_INLINE vfloat vfloat_abs(vfloat x) {
    return (vfloat)((vint)x & INT32_MAX);
}

/* Within 1e-5 of the result. The argument is held to 30 either way, so that products of a few
 * results stay clear of the slow subnormal numbers. */
VECTOR_INLINE vfloat vfloat_exp(vfloat x) {
    const float rounder = 0x1.8p23F;
    vfloat twos = vfloat_clamp(x, -30, 30) * (float)M_LOG2E, shifted = twos + rounder;
    vfloat rest = (twos - (shifted - rounder)) * (float)M_LN2, squared = rest * rest;
    vfloat series = (1 + rest) + squared * ((0.5F + rest * (1.0F / 6)) +
                                            squared * (1.0F / 24 + rest * (1.0F / 120)));

    return (vfloat)((vint)series + ((vint)shifted - (vint)vfloat_of(rounder)) * (1 << 23));
}

/* Within 1e-5, for a normal number above 0. */
VECTOR_INLINE vfloat vfloat_log(vfloat x) {
    vint twos = ((vint)x - (vint)vfloat_of((float)M_SQRT1_2)) >> 23;
    vfloat near_one = (vfloat)((vint)x - twos * (1 << 23));
    vfloat t = (near_one - 1) / (near_one + 1), squared = t * t;

    return __builtin_convertvector(twos, vfloat) * (float)M_LN2 +
           t * (2 + squared * (2.0F / 3 + squared * (2.0F / 5)));
}

VECTOR_INLINE vfloat vfloat_sigmoid(vfloat x) {
    return 1 / (1 + vfloat_exp(-x));
}
