/* A push decoder for the traces of the MPE logging libraries: CLOG-1 and CLOG-2, merged or local.
 *
 * A file is blocks of one size. A block holds whole records up to a terminator, and junk after it.
 * The decoder keeps at most one unfinished record, so neither the block size nor the way the bytes
 * are cut matters. */
#pragma once

#include "common/base/limits.h"
#include "common/trace/clog2-preamble.h"
#include "common/trace/communicators.h"
#include "common/trace/event.h"

/* Enough to tell whose file it is: CLOG-2's preamble and first two records. */
#define CLOG_HEAD_BYTES (CLOG2_PREAMBLE_BYTES + 104)
#define CLOG_RECORD_TYPES 12

/* The errno for a file that is in another format altogether. */
#define CLOG_OTHER_FORMAT (-EMEDIUMTYPE)

struct clog {
    struct trace_sink sink;
    const struct clog_dialect *dialect;
    bool
        is_anonymous; /* the owner may set it, to save hashing a trace that does not name its job */

    /* Known once it has begun. */
    struct trace_header header;
    char version[16]; /* of CLOG-2 */
    bool big_endian;
    uint32_t block_bytes; /* 0 during the first block of CLOG-1, which does not state it */
    uint64_t records[CLOG_RECORD_TYPES];

    enum {
        CLOG_AT_START,
        CLOG_IN_BLOCK,
        CLOG_IN_JUNK,
        CLOG_IN_LAST_JUNK,
        CLOG_ENDED,
    } stage;
    uint64_t received;
    uint64_t offset; /* of the first byte that has not been decoded */
    uint64_t block_end;
    uint32_t gap_bytes; /* of junk before each block */
    uint8_t held[CLOG_HEAD_BYTES];
    size_t n_held;

    /* CLOG-2 only. */
    bool has_threads; /* and communicators: versions from 02.30 */
    double shift_s;
    struct communicators communicators;
    char long_name[LIMIT_NAME_BYTES + 1]; /* of the next definition; see CONSTANT_NAME_PIECE */
};

/* `rank` is for a CLOG-1 local file, which has it only in its name. It may be NO_RANK. */
void clog_init(struct clog *clog, struct trace_sink sink, int32_t rank);
void clog_done(struct clog *clog);

/* An error names the offset, and is final. Bytes after the last block are ignored. */
int clog_feed(struct clog *clog, const void *bytes, size_t length, struct error *error);

/* At the end of the input: fails if the trace broke off. */
int clog_finish(struct clog *clog, struct error *error);

/* Whether it is a local file that stops between two blocks, as that of a running or killed job. */
bool clog_is_unfinished(const struct clog *clog);

const char *clog_record_name(const struct clog *clog, size_t type);

/* A sink that drops everything, for callers that only want the header and the end. */
extern const struct trace_sink trace_null_sink;
