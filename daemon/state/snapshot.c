/* The file has a head, the log state, the model, the tasks of the swap, and a checksum. A task that
 * the model has in memory may be among those too, as it once was. */
#include "daemon/state/snapshot.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/model/snapshot.h"
#include "daemon/store/swap.h"
#include "daemon/system/log.h"

#define FILE_NAME "snapshot"
#define NEW_FILE_NAME "snapshot.new"

#define HEAD_BYTES 32
#define GATHERED_BYTES ((size_t)1 << 17)
/* Of the mapped file, no more than about this counts as the daemon's memory. */
#define RESIDENT_BYTES ((size_t)4 << 20)

struct snapshot {
    int directory_fd, fd;
    struct model_walk *walk; /* NULL once all of that has been gathered */
    struct swap *swap;       /* the same */
    struct buffer last_swapped;
    struct serializer serializer;
    struct buffer unwritten;
    uint64_t sum;
};

/* Another build may have other mathematics, whatever its version says. */
static uint64_t program_stamp(void) {
    struct stat program = {0};

    (void)stat("/proc/self/exe", &program);
    return hash_mix((uint64_t)program.st_size) ^
           ((uint64_t)program.st_mtim.tv_sec << 30 | (uint64_t)program.st_mtim.tv_nsec);
}

static void serialize_head(struct serializer *serializer, struct fingerprint *log) {
    serializer->failed |=
        serialize_number(serializer, program_stamp(), UINT64_MAX) != program_stamp();
    SERIALIZE_NUMBER(serializer, log->events);
    SERIALIZE_NUMBER(serializer, log->sum);
}

uint64_t snapshot_count_events(int directory_fd) {
    int fd = openat(directory_fd, FILE_NAME, O_RDONLY | O_CLOEXEC);
    struct fingerprint log = {0};
    char head[HEAD_BYTES];

    if (fd < 0)
        return 0;
    if (read(fd, head, sizeof head) == sizeof head)
        serialize_head(&(struct serializer){.next = head, .end = head + sizeof head}, &log);
    close(fd);
    return log.events;
}

static bool is_whole(char *mapped, size_t length) {
    uint64_t sum = 0;

    for (size_t at = 0; at < length; at += RESIDENT_BYTES) {
        size_t piece = min_size(RESIDENT_BYTES, length - at);

        sum = checksum_add(sum, mapped + at, piece);
        madvise(mapped + at, piece, MADV_DONTNEED);
    }
    return memcmp(&sum, mapped + length, sizeof sum) == 0;
}

struct mapping {
    struct serializer serializer;
    char *resident;
};

static void release_read_pages(struct mapping *mapping) {
    for (; (size_t)(mapping->serializer.next - mapping->resident) > 2 * RESIDENT_BYTES;
         mapping->resident += RESIDENT_BYTES)
        madvise(mapping->resident, RESIDENT_BYTES, MADV_DONTNEED);
}

static bool read_swapped_tasks(struct mapping *mapping, struct model *model) {
    CLEANUP(buffer_done) struct buffer list = {0};

    for (bool has_more = true; has_more; list.length = 0) {
        struct packed_task packed;

        while (list.length < RESIDENT_BYTES / 4 &&
               (has_more = packed_tasks_next(&mapping->serializer, &packed))) {
            packed_tasks_add(&list, packed);
            model_note_swapped(model, packed.name);
        }
        if (!swap_write(swap_of(model), &list, SWAP_KEEP))
            return false;
        release_read_pages(mapping);
    }
    return true;
}

static bool read_bytes(char *mapped, size_t size, struct log_state *log_state,
                       struct model *model) {
    struct mapping mapping = {{.next = mapped, .end = mapped + size - sizeof(uint64_t)}, mapped};
    struct serializer *serializer = &mapping.serializer;

    /* Another program's may have another kind of sum, and is not damaged for that. */
    serialize_head(serializer, &log_state->log);
    if (serializer->failed)
        return false;
    if (!is_whole(mapped, size - sizeof(uint64_t))) {
        log_message(LOG_WARNING, "the snapshot is damaged; rebuilding from the event log");
        return false;
    }

    serialize_log_state(serializer, log_state);

    struct model_walk *walk = model_walk_new(serializer, model);
    while (model_walk_step(walk)) {
        swap_evict(model);
        release_read_pages(&mapping);
    }
    model_walk_free(walk);
    return !serializer->failed && read_swapped_tasks(&mapping, model) && !serializer->failed;
}

bool snapshot_load(int directory_fd, struct log_state *log_state, struct model *model) {
    int fd = openat(directory_fd, FILE_NAME, O_RDONLY | O_CLOEXEC);
    bool is_loaded = false;
    struct stat file;

    if (fd < 0)
        return false;
    if (fstat(fd, &file) == 0 && (size_t)file.st_size > sizeof(uint64_t)) {
        char *bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

        if (bytes != MAP_FAILED) {
            is_loaded = read_bytes(bytes, (size_t)file.st_size, log_state, model);
            munmap(bytes, (size_t)file.st_size);
        }
    }
    close(fd);
    return is_loaded;
}

struct snapshot *snapshot_new(int directory_fd, struct log_state *log_state, struct model *model) {
    struct snapshot *snapshot = xcalloc(1, sizeof *snapshot);

    *snapshot = (struct snapshot){directory_fd, -1, .swap = swap_ref(swap_of(model)),
                                  .serializer = {&snapshot->unwritten}};
    snapshot->walk = model_walk_new(&snapshot->serializer, model);
    serialize_head(&snapshot->serializer, &log_state->log);
    serialize_log_state(&snapshot->serializer, log_state);
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot) {
    if (!snapshot)
        return;

    model_walk_free(snapshot->walk);
    swap_unref(snapshot->swap);
    buffer_done(&snapshot->last_swapped);
    buffer_done(&snapshot->unwritten);
    free(snapshot);
}

void snapshot_gather(struct snapshot *snapshot) {
    while (snapshot->walk && snapshot->unwritten.length < GATHERED_BYTES)
        if (!model_walk_step(snapshot->walk))
            model_walk_free(TAKE(snapshot->walk));
}

/* These come last, so that a task which leaves memory meanwhile is in one part or the other. */
static void gather_swapped_tasks(struct snapshot *snapshot) {
    struct swap_range range = {buffer_string(&snapshot->last_swapped), NULL, SIZE_MAX,
                               GATHERED_BYTES};
    CLEANUP(buffer_done) struct buffer list = {0};

    if (!swap_scan(snapshot->swap, range, &list))
        swap_unref(TAKE(snapshot->swap));
    buffer_append(&snapshot->unwritten, list.data, list.length);

    struct serializer rest = packed_tasks_in(&list);
    for (struct packed_task packed; packed_tasks_next(&rest, &packed);) {
        snapshot->last_swapped.length = 0;
        buffer_append_string(&snapshot->last_swapped, packed.name);
    }
}

static bool write_gathered(struct snapshot *snapshot) {
    struct buffer *bytes = &snapshot->unwritten;
    size_t length = bytes->length - (snapshot->swap ? bytes->length % sizeof snapshot->sum : 0);
    size_t written = 0;

    snapshot->sum = checksum_add(snapshot->sum, bytes->data, length);
    if (!snapshot->swap) {
        buffer_append(bytes, &snapshot->sum, sizeof snapshot->sum);
        length = bytes->length;
    }
    for (ssize_t n; written < length &&
                    (n = write(snapshot->fd, bytes->data + written, length - written)) > 0;)
        written += (size_t)n;
    buffer_drop_front(bytes, written);
    return written == length;
}

/* No sync: the sum shows a file that a crash has cut short. */
bool snapshot_write(struct snapshot *snapshot) {
    int directory_fd = snapshot->directory_fd;

    if (snapshot->fd < 0)
        snapshot->fd =
            openat(directory_fd, NEW_FILE_NAME, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    if (!snapshot->walk)
        gather_swapped_tasks(snapshot);

    bool written = snapshot->fd >= 0 && write_gathered(snapshot);
    if (written && snapshot->swap)
        return true;

    if (snapshot->fd < 0 || close(snapshot->fd) < 0 || !written ||
        renameat(directory_fd, NEW_FILE_NAME, directory_fd, FILE_NAME) < 0) {
        log_message(LOG_WARNING, "cannot write a snapshot: %s; the next start is slower",
                    strerror(errno));
        unlinkat(directory_fd, NEW_FILE_NAME, 0);
    }
    return false;
}

void snapshot_remove(int directory_fd) {
    unlinkat(directory_fd, FILE_NAME, 0);
    unlinkat(directory_fd, NEW_FILE_NAME, 0);
}
