/* Loads the tracer for the program's MPI, and keeps the phases that are named before that. */
#pragma once

#include "client/tracer/tracer.h"

extern _Atomic any_function loader_routes[N_CALLS];
/* NULL unless one has started. */
extern const struct tracer *_Atomic loader_tracer;

/* The program has initialised the session whose handle is at that address, or else the world. */
void loader_initialised(const void *session);

/* Something has initialised MPI through PMPI_, and will make its other calls that way too. */
void loader_bypassed(void);
