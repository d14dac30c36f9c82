/* Tells the calls of MPI's Fortran bindings from others.
 *
 * Open MPI's bindings, and MPICH's for mpi_f08, convert their arguments and call the PMPI_
 * functions of C. Those calls are the program's. Other callers of PMPI_ are MPI itself and
 * profiling tools. */
#pragma once

#include <stdbool.h>

/* Whether the code at that address belongs to the bindings. */
bool fortran_is_caller(void *address);
