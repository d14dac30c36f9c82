/* The busy share of a node's physical cores, from /proc/stat. */
#pragma once

#include "common/base/error.h"

struct cpu_ticks {
    size_t cpu;
    size_t core; /* the lowest CPU among the core's hardware threads */
    double busy, rest;
};

/* All zeros is a sample of no CPUs. */
struct load_sample {
    struct cpu_ticks *cpus;
    size_t n_cpus, capacity;
};

void load_sample_done(struct load_sample *sample);

/* Replaces the sample by what the text says, with every CPU as a core of its own. */
int load_sample_parse(struct load_sample *sample, const char *text);
int load_sample_read(struct load_sample *sample, const char *root, struct error *error);

/* UNKNOWN if CPUs came or went, or if their counters went back or stood still. */
double load_between(const struct load_sample *before, const struct load_sample *after);
