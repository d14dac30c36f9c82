/* A measured power curve, as `power.get` shows it and as a `power.curve` event holds it. */
#pragma once

#include "common/nodes/clock-power.h"
#include "common/nodes/power-filter.h"
#include "common/wire/field.h"

/* Writes members. */
void measured_curve_encode(struct writer *writer, const struct measured_curve *curve);

struct curve_record {
    const char *class;
    enum power_scope scope;
    struct measured_curve curve;
    struct clock_power clock_power; /* of the class, which the readings have taught too */
};

void curve_record_encode(struct writer *writer, const struct curve_record *record);
int curve_record_decode(json_t *json, struct curve_record *record, struct error *error);
