/* Finds columns of memory that have no unit, and whose numbers are too small to be bytes. */
#pragma once

#include "client/profctl/import/layout.h"

/* All zeros has seen no row. */
struct plain_memory {
    struct plain_numbers {
        size_t count, too_small;
    } of_use[MAX_COLUMN_USES];
};

/* The record is the one that the layout has filled from the row. */
void plain_memory_note(struct plain_memory *memory, const struct layout *layout,
                       const struct cells *row, const json_t *record);

/* Asks for the unit of a column if most of its plain numbers were too small. */
int plain_memory_check(const struct plain_memory *memory, const struct layout *layout,
                       struct error *error);
