/* Selection among a few dozen numbers. */
#pragma once

#include "common/base/vector.h"

/* `n` is from 1 to the count. The values must be padded with -INFINITY. */
float nth_largest(const float *values, size_t count, size_t n);
