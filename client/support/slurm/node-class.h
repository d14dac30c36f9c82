/* A class that the nodes share which Slurm describes alike, such as "slurm-epyc-2x64c-512g-4xa100".
 *
 * These names are in users' stores. Without GPUs they have the form of a probed class's, so a
 * probe, which knows the CPU's model, replaces them. With GPUs, which it cannot see, it keeps them.
 */
#pragma once

#include <stdbool.h>

struct slurm_node {
    const char *name, *features, *gres;
    double cpus, sockets, memory_bytes; /* the last two may be UNKNOWN */
};

/* Free it. */
char *slurm_class_of(const struct slurm_node *node);

/* The end of such a name, which leaves out the features. NULL for any other class. */
const char *slurm_class_hardware(const char *class);
