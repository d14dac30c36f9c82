/* Runs that are held back to be put in order of time. All zeros is empty.
 *
 * They are kept as JSON text. All but the last few megabytes of it go to a nameless file in
 * $TMPDIR, and stay in memory only if that cannot be written. */
#pragma once

#include "client/profctl/import/import-file.h"
#include "common/records/run.h"

struct backlog_entry {
    double decided_at, ended_at; /* INFINITY if unknown, so that it comes last */
    size_t line;
    size_t start; /* in all the text, of which the first `spilled` bytes are in the file */
    uint32_t length;
    uint32_t origin; /* the caller's number for the file that the row is from */
    struct queueing queueing;
};

struct backlog {
    struct buffer texts;
    size_t spilled;
    int fd; /* open only if `spilled` is not 0 */
    bool cannot_spill;
    struct backlog_entry *entries;
    size_t count, capacity;
    double machine_cores; /* the most that a row has given, or 0 */
};

void backlog_done(struct backlog *backlog);
void backlog_add(struct backlog *backlog, const struct row *row, uint32_t origin);

/* Joins an entry with another record of its run. */
void backlog_amend(struct backlog *backlog, size_t index, const struct row *row);

/* The caller owns it. */
json_t *backlog_record(const struct backlog *backlog, size_t index);

/* The same, and decodes it. The run borrows from what is returned. */
json_t *backlog_run(const struct backlog *backlog, size_t index, struct run *run);

/* Indexes of the entries, to be freed. Equal times keep the order of adding. */
size_t *backlog_order_of_decision(const struct backlog *backlog);

/* The same, but equal times keep the order of `ties` if that is not NULL. */
size_t *backlog_order_of_ending(const struct backlog *backlog, const size_t *ties);
