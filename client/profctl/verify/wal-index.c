#include "client/profctl/verify/wal-index.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/base/macros.h"

/* Its lowest bit is set if the checksums read the file as big-endian words. */
#define WAL_MAGIC 0x377f0682U

/* All of these are big-endian. */
struct wal_header {
    uint32_t magic, version, page_bytes, checkpoints, salt[2], sum[2];
};

struct frame {
    uint32_t page, pages_after_commit, salt[2], sum[2];
    uint32_t content[STORE_PAGE_BYTES / sizeof(uint32_t)];
};

struct running_sum {
    bool is_big_endian;
    uint32_t words[2];
};

static void add_to_sum(struct running_sum *sum, const void *bytes, size_t length) {
    uint32_t pair[2];

    for (size_t at = 0; at < length; at += sizeof pair) {
        memcpy(pair, (const char *)bytes + at, sizeof pair);
        sum->words[0] += (sum->is_big_endian ? be32toh(pair[0]) : le32toh(pair[0])) + sum->words[1];
        sum->words[1] += (sum->is_big_endian ? be32toh(pair[1]) : le32toh(pair[1])) + sum->words[0];
    }
}

static bool sum_is(const struct running_sum *sum, const uint32_t stored[static 2]) {
    return sum->words[0] == be32toh(stored[0]) && sum->words[1] == be32toh(stored[1]);
}

static bool header_is_sound(const struct wal_header *header, struct running_sum *sum) {
    *sum = (struct running_sum){be32toh(header->magic) & 1};
    add_to_sum(sum, header, offsetof(struct wal_header, sum));
    return (be32toh(header->magic) & ~1U) == WAL_MAGIC &&
           be32toh(header->page_bytes) == STORE_PAGE_BYTES && sum_is(sum, header->sum);
}

static bool frame_is_sound(const struct frame *frame, const struct wal_header *header,
                           struct running_sum *sum) {
    add_to_sum(sum, frame, offsetof(struct frame, salt));
    add_to_sum(sum, frame->content, sizeof frame->content);
    return memcmp(frame->salt, header->salt, sizeof frame->salt) == 0 && sum_is(sum, frame->sum);
}

/* Each round changes both salts, so one that matches is enough. */
static bool frame_is_of_round(const struct frame *frame, const struct wal_header *header) {
    return frame->salt[0] == header->salt[0] || frame->salt[1] == header->salt[1];
}

static void take_commit(struct wal_index *index, struct intmap *pending, uint32_t pages) {
    uint64_t page, offset;

    intmap_reserve(&index->offsets, index->offsets.count + pending->count);
    for (size_t slot = 0; (offset = intmap_next(pending, &slot, &page));)
        intmap_put(&index->offsets, page, offset);
    intmap_done(pending);
    index->pages = pages;
}

int wal_index_read(struct wal_index *index, int fd, bool reads_on) {
    CLEANUP(intmap_done) struct intmap pending = {0};
    struct running_sum sum;
    struct wal_header header;
    struct frame frame;

    ssize_t n = pread(fd, &header, sizeof header, 0);
    if (n != sizeof header || (!header_is_sound(&header, &sum) && !reads_on))
        return n < 0 ? -errno : 0;

    for (off_t at = sizeof header; (n = pread(fd, &frame, sizeof frame, at)) == sizeof frame;
         at += n) {
        if (reads_on && !frame_is_of_round(&frame, &header))
            continue;
        if (!reads_on && !frame_is_sound(&frame, &header, &sum))
            break;

        intmap_put(&pending, be32toh(frame.page), (uint64_t)at + offsetof(struct frame, content));
        if (frame.pages_after_commit)
            take_commit(index, &pending, be32toh(frame.pages_after_commit));
    }
    return n < 0 ? -errno : 0;
}

void wal_index_done(struct wal_index *index) {
    intmap_done(&index->offsets);
    index->pages = 0;
}
