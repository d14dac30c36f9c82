/* Reads a file of [section] and key = value lines.
 *
 * Nothing is passed over but comments and white space: what is not understood is an error. */
#pragma once

#include <stdio.h>

#include "common/base/error.h"

struct ini_handler {
    int (*on_section)(void *context, const char *section, struct error *error);
    /* The section is "" before the first heading. */
    int (*on_setting)(void *context, const char *section, const char *key, const char *value,
                      struct error *error);
    void *context;
};

/* Stops at the first error, whose message then begins with the path and the line. */
int ini_read(FILE *file, const char *path, const struct ini_handler *handler, struct error *error);
