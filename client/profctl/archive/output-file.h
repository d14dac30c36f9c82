/* A private file that appears under its name whole and synced, or not at all. */
#pragma once

#include <stdio.h>

#include "common/base/buffer.h"
#include "common/base/error.h"

struct output_file {
    FILE *stream;
    char *path;          /* NULL for standard output */
    bool is_stream;      /* a pipe or a device, which gets the bytes as they come */
    struct buffer draft; /* its name until it is whole */
};

/* "-" is standard output. The file must be zeroed; output_file_done() is due whatever the result.
 */
int output_file_open(struct output_file *file, const char *path, struct error *error);
int output_file_write(struct output_file *file, const struct buffer *bytes, struct error *error);
int output_file_finish(struct output_file *file, struct error *error);

/* Removes a file that was not finished. */
void output_file_done(struct output_file *file);
