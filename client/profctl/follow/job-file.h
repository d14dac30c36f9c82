/* How a job tells the follower about itself: lines of FIELD=VALUE in a file beside its traces. */
#pragma once

#include <sys/types.h>

#include "common/wire/json.h"

#define JOB_FILE "profd.job"

/* Sets the fields that the directory's job file has, and then those of the trace's parameter file,
 * if they exist. Only the trace's owner and root may speak for a trace. */
int job_file_read(int directory_fd, const char *trace_name, uid_t owner, json_t *params,
                  struct error *error);
