/* The record made from the trace of a command that a wrapper has measured too. The wrapper's record
 * has the same task and id, and decides the duration. */
#pragma once

#include "common/model/model.h"
#include "common/wire/json.h"

bool wrapped_trace_has_run(const struct model *model, const json_t *params);

/* UNKNOWN if the model does not keep the run. */
double wrapped_trace_run_duration_s(const struct model *model, const json_t *params);

/* Gives the time before MPI_Init and after MPI_Finalize to the phase "other", so that it does not
 * stretch the rest. */
void wrapped_trace_pad(json_t *trace, double duration_s);

/* The same, to the duration of the wrapper's run. False if there is none yet. */
bool wrapped_trace_pad_to_run(const struct model *model, json_t *trace);
