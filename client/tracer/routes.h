/* Leads the program's MPI calls into the tracer, and past it again. */
#pragma once

#include "client/tracer/tracer.h"

/* Only calls that the program's MPI has. */
void routes_open(const struct preload *preload, any_function pcontrol);
void routes_close(void);
