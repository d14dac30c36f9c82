/* The states that a program names as phases, or through MPI_Pcontrol.
 *
 * Ids hold for a whole job, yet ranks meet their regions in any order. So an id is a hash of the
 * name, and they agree on it without a word. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define REGION_NAME_SIZE 32

struct region {
    int32_t start_id; /* its end is the next */
    char name[REGION_NAME_SIZE];
};

/* For a pointer that may hold anything. */
bool regions_can_read(const char *address);

/* Adds it if it is new. NULL if `name` is not text, or there are too many. */
const struct region *regions_find(const char *name);

/* In order of appearance. NULL past the last. */
const struct region *regions_at(size_t position);
