/* A run that waits in a file for the daemon. It has an id, so sending it twice does no harm. */
#pragma once

#include "common/wire/json.h"

#define RECORD_FILE_SUFFIX ".run"

/* Appears whole or not at all, and is on disk on return. Its name starts with `prefix`. */
int record_file_write(const char *directory, const char *prefix, json_t *record,
                      struct error *error);

/* Gives the parameters of `job.end`. The descriptor stays the caller's. */
int record_file_read(int fd, json_t **ret, struct error *error);

bool record_file_has_name(const char *name);
