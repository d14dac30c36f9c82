#include "common/predictor/nth-largest.h"

#include <string.h>

/* It compares every pair. At these sizes that beats quickselect, whose branches cannot be foreseen.
 */
VECTOR_FUNCTION(float, nth_largest, (const float *values, size_t count, size_t n),
                (values, count, n)) {
    vfloat nth = vfloat_of(-INFINITY);

    for (size_t first = 0; first < count; first += LANES) {
        vint place = {0};
        vfloat own;

        memcpy(&own, values + first, sizeof own);
#pragma GCC unroll 4
        for (size_t other = 0; other < count; other++)
            place -= values[other] >= own;
        nth = vfloat_choose(place >= (int32_t)n, vfloat_max(nth, own), nth);
    }
    return vfloat_most(nth);
}
