/* A source of watts. What it covers never changes while it is open. */
#pragma once

#include <errno.h>

#include "common/base/error.h"

/* Firmware that has no figure reports 0, or all ones, which reads as megawatts. */
#define SENSOR_MAX_W 1e5

struct sensor {
    const char *scope; /* as `power.observe` takes it */
    char *description;
    double lag_s; /* how far back the load still shows in a reading */

    /* A gauge gives its present figure. A counter gives the mean since the last call, which may
     * be UNKNOWN. */
    int (*read)(struct sensor *sensor, double now_s, double *ret_w, struct error *error);
    void (*free)(struct sensor *sensor);
};

/* Those that search return -ENODEV if the machine has no such sensor. */
int sensor_find_hwmon(const char *root, struct sensor **ret, struct error *error);
int sensor_find_rapl(const char *root, struct sensor **ret, struct error *error);
int sensor_open_hwmon(const char *path, struct sensor **ret, struct error *error);
int sensor_open_program(const char *command, double timeout_s, struct sensor **ret,
                        struct error *error);

void sensor_freep(struct sensor **sensor);

static inline bool sensor_watts_are_plausible(double watts) {
    return watts > 0 && watts < SENSOR_MAX_W;
}
