#include "common/store/mark.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/store/checksum.h"

#define MAGIC 0x70726f666d726b31U /* "profmrk1" */

enum word {
    WORD_MAGIC,
    WORD_LOG_ID,
    WORD_COMMITS,
    WORD_EVENTS,
    WORD_LAST,
    WORD_TOTAL,
    WORD_SUM
};

#define WORDS (WORD_SUM + 1)

struct log_head mark_read(const char *database_path) {
    CLEANUP(buffer_done) struct buffer path = {0};
    uint64_t words[WORDS] = {0};

    buffer_printf(&path, "%s" MARK_SUFFIX, database_path);
    int fd = open(buffer_string(&path), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return (struct log_head){0};

    bool is_whole = read(fd, words, sizeof words) == sizeof words;
    close(fd);
    for (size_t i = 0; i < WORDS; i++)
        words[i] = be64toh(words[i]);

    struct log_head head = {words[WORD_LOG_ID], words[WORD_COMMITS], words[WORD_EVENTS],
                            (int64_t)words[WORD_LAST], words[WORD_TOTAL]};
    return is_whole && words[WORD_MAGIC] == MAGIC && words[WORD_SUM] == checksum_of_head(&head)
               ? head
               : (struct log_head){0};
}

void mark_write(int fd, const struct log_head *head) {
    uint64_t words[WORDS] = {
        MAGIC,       head->log_id,          head->commits, head->events, (uint64_t)head->last,
        head->total, checksum_of_head(head)};

    for (size_t i = 0; i < WORDS; i++)
        words[i] = htobe64(words[i]);
    (void)!pwrite(fd, words, sizeof words, 0);
}

int mark_check(const struct log_head *mark, const struct event_table *table, struct error *error) {
    const struct log_head *head = &table->head;

    if (mark->events == 0)
        return 0;
    if (table->format < STORE_FORMAT || head->log_id != mark->log_id ||
        (head->commits == mark->commits && head->total != mark->total))
        return error_set(error, STORE_DAMAGED,
                         "acknowledged events are lost: it is not the log that was here, which had "
                         "%" PRIu64 " events",
                         mark->events);
    if (head->commits < mark->commits)
        return error_set(error, STORE_DAMAGED,
                         "acknowledged events are lost: it has %" PRIu64 " events after %" PRIu64
                         " commits, and had %" PRIu64 " after %" PRIu64,
                         head->events, head->commits, mark->events, mark->commits);
    return 0;
}

static bool has_content(const char *path, size_t stem_length, const char *ending) {
    CLEANUP(buffer_done) struct buffer name = {0};
    struct stat file;

    buffer_printf(&name, "%.*s%s", (int)stem_length, path, ending);
    return stat(buffer_string(&name), &file) == 0 && file.st_size > 0;
}

int mark_check_absence(const char *database_path, bool has_pages, struct error *error) {
#define ABSENT "acknowledged events are lost: it is missing or empty, "
    const char *slash = strrchr(database_path, '/');
    struct log_head mark = mark_read(database_path);

    if (mark.events > 0)
        return error_set(error, STORE_DAMAGED, ABSENT "and had %" PRIu64 " events", mark.events);
    if (!has_pages && has_content(database_path, strlen(database_path), "-wal"))
        return error_set(error, STORE_DAMAGED, ABSENT "beside its write-ahead log");
    if (has_content(database_path, slash ? (size_t)(slash + 1 - database_path) : 0, "snapshot"))
        return error_set(error, STORE_DAMAGED, ABSENT "beside a snapshot");
    return 0;
}
