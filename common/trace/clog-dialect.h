/* What CLOG-1 and CLOG-2 each supply to the decoder of blocks. */
#pragma once

#include "common/trace/bytes.h"
#include "common/trace/clog.h"

enum record_role {
    RECORD_IS_DATA,
    RECORD_ENDS_BLOCK,
    RECORD_ENDS_LOG,
};

struct clog_dialect {
    size_t head_bytes; /* that `begin` looks at */
    const char *record_names[CLOG_RECORD_TYPES];

    /* Sets the header and the layout. Returns the offset of the first record. */
    int (*begin)(struct clog *clog, const uint8_t *head, struct error *error);

    /* A record's whole length, from its first clog_lead_bytes(). */
    int (*measure)(const struct clog *clog, const uint8_t *record, struct error *error);

    /* Passes the whole records among the bytes to the sink, up to one that is not data, and moves
     * the offset past them. Returns the role of the last. See clog_decode_each(). */
    int (*decode)(struct clog *clog, const uint8_t *bytes, size_t length, struct error *error);
};

/* The size of a record's header. */
static inline size_t clog_lead_bytes(const struct clog *clog) {
    return clog->header.format == TRACE_CLOG2 && !clog->has_threads ? 16 : 24;
}

static inline bool clog_hashes_records(const struct clog *clog) {
    return !clog->header.has_job_id && !clog->is_anonymous;
}

/* A dialect's `decode`, from its functions for one record. It is inline so that they are too.
 * `skim`, if there is one, is a quicker way through the commonest records. */
static inline ALWAYS_INLINE int
clog_decode_each(struct clog *clog, const uint8_t *bytes, size_t length,
                 int (*measure)(const struct clog *, const uint8_t *, struct error *),
                 int (*decode_one)(struct clog *, const uint8_t *, struct error *),
                 ptrdiff_t (*skim)(struct clog *, const uint8_t *, size_t, struct error *),
                 struct error *error) {
    const uint8_t *end = bytes + length;
    const ptrdiff_t lead = (ptrdiff_t)clog_lead_bytes(clog);
    int role = RECORD_IS_DATA;

    while (role == RECORD_IS_DATA && end - bytes >= lead) {
        int size = measure(clog, bytes, error);
        if (size < 0)
            return size;
        if (size > end - bytes)
            break;

        role = decode_one(clog, bytes, error);
        if (role < 0)
            return role;
        if (role == RECORD_IS_DATA && clog_hashes_records(clog))
            hash_add(&clog->header.job, bytes, (size_t)size);
        bytes += size;
        clog->offset += (size_t)size;

        ptrdiff_t skimmed =
            skim && role == RECORD_IS_DATA ? skim(clog, bytes, (size_t)(end - bytes), error) : 0;
        if (skimmed < 0)
            return (int)skimmed;
        bytes += skimmed;
    }
    return role;
}

/* From this many bytes at the start of a file. */
#define CLOG_TELLING_BYTES 24
bool clog1_recognise(const uint8_t *head);

#define CLOG1_SMALL_BLOCK_BYTES 1024
#define CLOG1_BLOCK_BYTES 65536

extern const struct clog_dialect clog1_dialect, clog2_dialect;
