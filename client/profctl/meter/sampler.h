/* Reads the load, the time, the clock's cap and the sensor together. */
#pragma once

#include "client/profctl/meter/load.h"
#include "client/profctl/meter/plateau.h"
#include "client/profctl/meter/sensor.h"

/* Set the first two members and leave the others zero. */
struct sampler {
    const char *root;      /* borrowed; "" for the machine's own */
    struct sensor *sensor; /* owned */
    struct load_sample ticks;
    double now_s; /* since boot, as of the last step */
};

void sampler_done(struct sampler *sampler);

/* The step since the last call. The first one's load is UNKNOWN. */
int sampler_step(struct sampler *sampler, struct power_step *ret, struct error *error);
