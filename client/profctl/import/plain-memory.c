#include "client/profctl/import/plain-memory.h"

#include <ctype.h>

#include "client/profctl/import/heading-unit.h"

/* Hardly any process fits in less, and no cluster's node has so little. */
#define LEAST_JOB_BYTES 0x1p20
#define LEAST_NODE_BYTES 0x1p29

static double least_bytes(const struct field *field) {
    if (strcmp(field->name, "memory_bytes") == 0)
        return LEAST_NODE_BYTES;
    if (strcmp(field->name, "peak_memory_bytes") == 0 ||
        strcmp(field->name, "requested_bytes") == 0)
        return LEAST_JOB_BYTES;
    return UNKNOWN;
}

void plain_memory_note(struct plain_memory *memory, const struct layout *layout,
                       const struct cells *row, const json_t *record) {
    for (size_t i = 0; i < layout->n_uses; i++) {
        const struct column_use *use = &layout->uses[i];

        if (use->field->unit != UNIT_BYTES || use->plain_unit)
            continue;

        double bytes = json_figure(record, use->field->name);
        const char *text = bytes > 0 ? cells_at(row, use->columns[0]) : "";
        if (*text && isdigit((unsigned char)text[strlen(text) - 1])) {
            memory->of_use[i].count++;
            memory->of_use[i].too_small += bytes < least_bytes(use->field);
        }
    }
}

int plain_memory_check(const struct plain_memory *memory, const struct layout *layout,
                       struct error *error) {
    for (size_t i = 0; i < layout->n_uses; i++) {
        const struct column_use *use = &layout->uses[i];
        const char *heading = cells_at(layout->header, use->columns[0]);

        if (2 * memory->of_use[i].too_small > memory->of_use[i].count &&
            !heading_names_unit(use->field, heading))
            return error_set(error, -EINVAL,
                             "the numbers in the column \"%.60s\" are too small to be bytes; give "
                             "their unit, as in --map '%s=%.60s:MiB', or :KiB, :GiB or :B",
                             heading, use->field->name, heading);
    }
    return 0;
}
