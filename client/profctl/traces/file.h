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

/* Feeds a seekable file to a new decoder, from its start to its end. A running or killed job's
 * local file is -EINPROGRESS. */
int trace_file_decode(FILE *file, struct clog *decoder, struct error *error);

/* Returns 1 if the path is an OTF2 archive's anchor file or its directory, with the anchor's path
 * for the caller to free. Returns 0 for any other file, even one that cannot be read. */
int trace_file_find_anchor(const char *path, char **ret, struct error *error);

/* A trace that can be read more than once. All zeros is none. */
struct trace_file {
    char *anchor; /* of an OTF2 archive */
    FILE *stream; /* of any other: seekable */
    int32_t rank; /* from its name */
};

/* "-" is standard input. */
int trace_file_open(struct trace_file *file, const char *path, struct error *error);
void trace_file_done(struct trace_file *file);

/* SLOG-1 cannot be streamed, so the client makes the run. This adds it to the run's other fields.
 */
int trace_file_slog1_run(FILE *file, json_t *record, struct error *error);
