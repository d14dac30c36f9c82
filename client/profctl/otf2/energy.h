/* Adds up the metrics that are plainly energy or power. All zeros has seen none. */
#pragma once

#include "client/profctl/otf2/definitions.h"
#include "common/wire/json.h"

struct energy {
    struct counter *counters; /* of the location that is being read */
    size_t count, capacity;
    struct intmap by_metric; /* to the position of its first member's counter + 1 */
};

/* Takes the values of one metric event. */
void energy_add(struct energy *energy, const struct definitions *definitions,
                const struct location *location, double time_s, OTF2_MetricRef reference,
                uint8_t count, const OTF2_Type *types, const OTF2_MetricValue *values);

/* After a location's last event: appends its counters to the array, and forgets them. */
void energy_finish_location(struct energy *energy, json_t *array);
