/* Four floats at once, in the compiler's portable vectors. The functions are plain arithmetic, so
 * they give the same bits on every machine. */
#pragma once

#include <stdint.h>

#include "common/base/vector.h"

typedef float float4 __attribute__((vector_size(16)));
typedef int32_t int4 __attribute__((vector_size(16)));

#define FLOAT4_INLINE static inline ALWAYS_INLINE

FLOAT4_INLINE float4 float4_of(float x) {
    return (float4){x, x, x, x};
}

FLOAT4_INLINE float float4_sum(float4 x) {
    return (x[0] + x[1]) + (x[2] + x[3]);
}

/* `mask` is the result of a comparison. */
FLOAT4_INLINE float4 float4_if(int4 mask, float4 x) {
    return (float4)(mask & (int4)x);
}

FLOAT4_INLINE float4 float4_choose(int4 mask, float4 yes, float4 no) {
    return (float4)((mask & (int4)yes) | (~mask & (int4)no));
}

FLOAT4_INLINE float4 float4_min(float4 a, float4 b) {
    return float4_choose(a < b, a, b);
}

FLOAT4_INLINE float4 float4_max(float4 a, float4 b) {
    return float4_choose(a > b, a, b);
}

FLOAT4_INLINE float4 float4_clamp(float4 x, float least, float most) {
    return float4_min(float4_max(x, float4_of(least)), float4_of(most));
}

FLOAT4_INLINE float4 float4_abs(float4 x) {
    return (float4)((int4)x & INT32_MAX);
}

/* Within 1e-5 of the result. The argument is held to 30 either way, so that products of a few
 * results stay clear of the slow subnormal numbers. */
FLOAT4_INLINE float4 float4_exp(float4 x) {
    const float rounder = 0x1.8p23F;
    float4 twos = float4_clamp(x, -30, 30) * (float)M_LOG2E, shifted = twos + rounder;
    float4 rest = (twos - (shifted - rounder)) * (float)M_LN2;
    float4 series =
        1 +
        rest * (1 + rest * (0.5F + rest * (1.0F / 6 + rest * (1.0F / 24 + rest * (1.0F / 120)))));

    return (float4)((int4)series + ((int4)shifted - (int4)float4_of(rounder)) * (1 << 23));
}

/* Within 1e-5, for a normal number above 0. */
FLOAT4_INLINE float4 float4_log(float4 x) {
    int4 twos = ((int4)x - (int4)float4_of((float)M_SQRT1_2)) >> 23;
    float4 near_one = (float4)((int4)x - twos * (1 << 23));
    float4 t = (near_one - 1) / (near_one + 1), squared = t * t;

    return __builtin_convertvector(twos, float4) * (float)M_LN2 +
           t * (2 + squared * (2.0F / 3 + squared * (2.0F / 5)));
}

FLOAT4_INLINE float4 float4_sigmoid(float4 x) {
    return 1 / (1 + float4_exp(-x));
}
