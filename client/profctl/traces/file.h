/* Trace files, as a client meets them. */
#pragma once

#include <stdio.h>

#include "common/trace/clog.h"
#include "common/wire/json.h"

#define TRACE_CHUNK_BYTES 65536

static inline void filep(FILE **file) {
    if (*file)
        fclose(*file);
}

/* A seekable stream over what the descriptor has. A pipe is copied to a temporary file, behind the
 * `head` that was taken from it. The descriptor stays the caller's. */
int trace_file_seekable(int fd, const void *head, size_t head_length, FILE **ret,
                        struct error *error);

/* The rank in a name such as clog_taskID=0003_AbCdEf, or NO_RANK. */
int32_t trace_file_rank(const char *path);

/* What the start of a regular file shows. Returns 0 if it is too short to tell, 1 with the header,
 * or an error. An SLOG-1 file gives only its format. */
int trace_file_probe(int fd, const char *path, struct trace_header *ret, struct error *error);

/* SLOG-1 cannot be streamed, so the client makes the run. This adds it to the run's other fields.
 */
int trace_file_slog1_run(FILE *file, json_t *record, struct error *error);
