#include "client/profctl/import/backlog.h"

#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/wire/records.h"

/* Some 20,000 runs, so that most imports never touch the disk. */
#define SPILL_BYTES ((size_t)4 << 20)

void backlog_done(struct backlog *backlog) {
    if (backlog->spilled > 0)
        close(backlog->fd);
    buffer_done(&backlog->texts);
    free(backlog->entries);
}

static int open_nameless(void) {
    const char *directory = getenv("TMPDIR");
    CLEANUP(buffer_done) struct buffer path = {0};

    buffer_printf(&path, "%s/profctl-XXXXXX", directory && *directory ? directory : P_tmpdir);
    int fd = mkostemp(buffer_string(&path), O_CLOEXEC);
    if (fd >= 0)
        unlink(path.data);
    return fd;
}

static void spill(struct backlog *backlog) {
    struct buffer *texts = &backlog->texts;

    if (backlog->spilled == 0)
        backlog->fd = open_nameless();
    backlog->cannot_spill =
        backlog->fd < 0 || write(backlog->fd, texts->data, texts->length) != (ssize_t)texts->length;

    if (!backlog->cannot_spill) {
        backlog->spilled += texts->length;
        texts->length = 0;
    } else if (backlog->spilled == 0 && backlog->fd >= 0)
        close(backlog->fd);
}

static void store(struct backlog *backlog, struct backlog_entry *entry, json_t *record) {
    size_t before = backlog->texts.length;

    writer_json(&(struct writer){&backlog->texts}, NULL, record);
    entry->start = backlog->spilled + before;
    entry->length = (uint32_t)(backlog->texts.length - before);
    if (backlog->texts.length >= SPILL_BYTES && !backlog->cannot_spill)
        spill(backlog);
}

static void set_times(struct backlog_entry *entry, const struct row *row) {
    entry->decided_at = known_or(row->decided_at, INFINITY);
    entry->ended_at = known_or(row->ended_at, INFINITY);
}

void backlog_add(struct backlog *backlog, const struct row *row, uint32_t origin) {
    struct backlog_entry entry = {.line = row->line, .origin = origin, .queueing = row->queueing};

    backlog->machine_cores = fmax(backlog->machine_cores, row->machine_cores);
    set_times(&entry, row);
    store(backlog, &entry, row->record);
    backlog->entries =
        xgrow(backlog->entries, &backlog->capacity, backlog->count + 1, sizeof entry);
    backlog->entries[backlog->count++] = entry;
}

void backlog_amend(struct backlog *backlog, size_t index, const struct row *row) {
    struct backlog_entry *entry = &backlog->entries[index];
    json_auto_t *record = backlog_record(backlog, index);
    json_auto_t *joined = run_records_join(record, row->record);

    if (!json_equal(joined, record))
        store(backlog, entry, joined);
    if (isinf(entry->ended_at))
        set_times(entry, row);
}

json_t *backlog_record(const struct backlog *backlog, size_t index) {
    const struct backlog_entry *entry = &backlog->entries[index];
    CLEANUP(freep) char *copy = NULL;
    const char *text;

    if (entry->start < backlog->spilled) {
        text = copy = xcalloc(entry->length, 1);
        /* This is memory that happens to be on a disk, and losing it is as final. */
        if (pread(backlog->fd, copy, entry->length, (off_t)entry->start) != entry->length) {
            perror("profctl: cannot read back a temporary file");
            abort();
        }
    } else
        text = backlog->texts.data + (entry->start - backlog->spilled);
    return must(json_loadb(text, entry->length, JSON_DECODE_INT_AS_REAL, NULL));
}

json_t *backlog_run(const struct backlog *backlog, size_t index, struct run *run) {
    json_t *record = backlog_record(backlog, index);
    struct error ignored;

    UNUSED int r = run_decode(record, run, &ignored);
    assert(r == 0);
    return record;
}

struct sorting {
    const struct backlog_entry *entries;
    const size_t *ties;
    bool by_ending;
};

static size_t index_at(const struct sorting *sorting, size_t place) {
    return sorting->ties ? sorting->ties[place] : place;
}

static double time_at(const struct sorting *sorting, size_t place) {
    const struct backlog_entry *entry = &sorting->entries[index_at(sorting, place)];

    return sorting->by_ending ? entry->ended_at : entry->decided_at;
}

static int compare_places(const void *first, const void *second, void *sorting) {
    size_t a = *(const size_t *)first, b = *(const size_t *)second;
    double time = time_at(sorting, a), other_time = time_at(sorting, b);

    if (time != other_time)
        return time < other_time ? -1 : 1;
    return (a > b) - (a < b);
}

static size_t *sort(struct sorting sorting, size_t count) {
    size_t *order = xcalloc(count + 1, sizeof *order);

    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_places, &sorting);
    for (size_t i = 0; i < count; i++)
        order[i] = index_at(&sorting, order[i]);
    return order;
}

size_t *backlog_order_of_decision(const struct backlog *backlog) {
    return sort((struct sorting){backlog->entries, NULL, false}, backlog->count);
}

size_t *backlog_order_of_ending(const struct backlog *backlog, const size_t *ties) {
    return sort((struct sorting){backlog->entries, ties, true}, backlog->count);
}
