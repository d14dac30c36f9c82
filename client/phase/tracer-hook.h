/* What the preloaded tracer offers to the phase libraries of all languages. Programs have those
 * built in, so it never changes. */
#pragma once

/* Returns 0 unless the process is an MPI rank, whose phases go into its trace and nowhere else. */
int profd_tracer_phase(const char *name, int begins);
