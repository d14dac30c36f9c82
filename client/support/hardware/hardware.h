/* What the whole machine is made of, whichever part of it this process may use. */
#pragma once

#include "common/base/error.h"

/* Any figure may be UNKNOWN. */
struct hardware {
    char *cpu_model; /* "" if unknown */
    double chips, cores, memory_bytes, mhz, net_bytes_per_s;
};

/* The clock and the links are read below `root`, which is "" for the machine's own. */
int hardware_detect(const char *root, struct hardware *ret, struct error *error);
void hardware_done(struct hardware *hardware);
