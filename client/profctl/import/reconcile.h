/* Fits Slurm's view of the nodes to what profd knows, which a probe or a person may know better.
 *
 * Partitions are always Slurm's. A node changes its class only if nobody chose that, and a class
 * gets only the figures that it lacks. */
#pragma once

#include "common/wire/json.h"

/* Edits the node records in the array `described`. `registered` is an array as `node.list` gives.
 */
void reconcile_nodes(json_t *described, const json_t *registered);
