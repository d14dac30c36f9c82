/* The states that a program names as phases, or through MPI_Pcontrol.
 *
 * Ids hold for a whole job, yet ranks meet their regions in any order. So an id is a hash of the
 * name, and they agree on it without a word. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/limits.h"

struct region {
    int32_t start_id; /* its end is the next */
    char name[LIMIT_NAME_BYTES + 1];
};

/* Adds it if it is new. NULL if `name` is empty, or there are too many. */
const struct region *regions_find(const char *name);

/* The same for a pointer that may hold anything. NULL unless it points to text. */
const struct region *regions_find_if_text(const char *address);

/* In order of appearance. NULL past the last. */
const struct region *regions_at(size_t position);
