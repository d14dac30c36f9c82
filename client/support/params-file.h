/* How profd's own tracer describes a job: the trace NAME_taskID=RANK has the parameters of
 * trace.stream in .NAME.params. Unlike a job file, that lets jobs share a directory. */
#pragma once

#define PARAMS_FILE_RANK_MARK "_taskID="
#define PARAMS_FILE_SUFFIX ".params"
