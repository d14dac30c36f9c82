/* Energy that a scheduler has measured on a job's nodes, which is the job's only if no other job
 * could run on them. */
#pragma once

#include "client/profctl/import/import-file.h"

/* Gives the record `energy_j` if its `cores` are all the CPUs of the nodes in the hostlist. Fails
 * only if the reading has to stop. */
int node_energy_offer(struct import_file *import, json_t *record, const char *hostlist,
                      double joules, struct error *error);

/* Due at the end of a file: tells of the jobs whose nodes were of unknown size. */
void node_energy_warn(const struct import_file *import);
