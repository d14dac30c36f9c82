#include "client/profctl/home/segments.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/profctl/home/place.h"
#include "client/support/sysfs.h"
#include "common/base/alloc.h"
#include "common/base/intmap.h"
#include "common/base/system.h"
#include "common/base/text.h"
#include "common/wire/segment.h"
#include "common/wire/writer.h"

#define LEAST_TO_MERGE 32
#define ALWAYS_MERGED_BYTES ((size_t)16 << 10)
/* Every other host reads the result again. */
#define MOST_MERGED_BYTES ((size_t)4 << 20)
/* No write takes this long, so its host has crashed. */
#define DRAFT_KEPT_S (7 * 86400.0)

static int is_segment(const struct dirent *entry) {
    return fnmatch("[0-9]*" SEGMENT_SUFFIX, entry->d_name, 0) == 0 && text_is_utf8(entry->d_name);
}

int segments_list(const char *history, json_t **ret, struct error *error) {
    struct dirent **entries;

    int count = scandir(history, &entries, is_segment, alphasort);
    if (count < 0)
        return error_set(error, -EIO, "cannot read %s: %s", history, strerror(errno));

    *ret = must(json_array());
    for (int i = 0; i < count; i++) {
        json_push(*ret, json_string(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return 0;
}

struct reader {
    FILE *file;
    char *line;
    size_t capacity, lines;
    struct export export;
};

static void reader_done(struct reader *reader) {
    if (reader->file)
        fclose(reader->file);
    free(reader->line);
}

/* On NFS, a file that another host deletes is gone even for those who have it open. */
static int cannot_read(struct error *error) {
    return error_set(error, errno == ENOENT || errno == ESTALE ? -ENOENT : -EBADMSG, "%s",
                     strerror(errno));
}

static int read_line(struct reader *reader, json_t **ret, struct error *error) {
    ssize_t length = getline(&reader->line, &reader->capacity, reader->file);

    reader->lines++;
    if (ferror(reader->file))
        return cannot_read(error);
    if (length < 0)
        return error_set(error, -EBADMSG, "it is cut short");
    if (json_parse(reader->line, (size_t)length, ret, error) < 0)
        return error_prefix(error, -EBADMSG, "line %zu is damaged: ", reader->lines);
    return 0;
}

static int read_heading(struct reader *reader, struct error *error) {
    json_auto_t *heading = NULL;

    int r = read_line(reader, &heading, error);
    if (r == 0 && strcmp(json_word(heading, "format"), EXPORT_FORMAT) != 0)
        return error_set(error, -EBADMSG, "it is not profd's");
    if (r == 0 && !(json_figure(heading, "version") <= EXPORT_VERSION))
        return error_set(error, -EBADMSG, "it is from a newer release; upgrade profd");
    return r;
}

int segments_read(const char *history, const char *name,
                  int (*take)(void *context, json_t *event, struct error *error), void *context,
                  struct error *error) {
    CLEANUP(freep) char *path = path_join(history, name);
    CLEANUP(reader_done) struct reader reader = {fopen(path, "re"), .export = EXPORT_INIT};

    int r = reader.file ? read_heading(&reader, error) : cannot_read(error);
    while (r == 0) {
        json_auto_t *event = NULL;

        if ((r = read_line(&reader, &event, error)) < 0)
            break;
        if ((r = export_check_line(&reader.export, event, error)) < 0)
            return error_prefix(error, -EBADMSG, "line %zu: ", reader.lines);
        if (r == 0)
            r = take(context, event, error);
    }
    return r < 0 ? r : 0;
}

struct merger {
    struct segment segment;
    struct intmap taken; /* a set, by a hash of the event */
};

static void merger_done(struct merger *merger) {
    segment_done(&merger->segment);
    intmap_done(&merger->taken);
}

/* Hosts that merge the same segments at once each leave a copy of their events. */
static int take_once(void *context, json_t *event, UNUSED struct error *error) {
    CLEANUP(buffer_done) struct buffer text = {0};
    struct merger *merger = context;

    writer_json(&(struct writer){&text}, NULL, event);
    uint64_t key = hash_of_string(buffer_string(&text));
    if (!intmap_get(&merger->taken, key))
        segment_add(&merger->segment, event);
    intmap_put(&merger->taken, key, true);
    return 0;
}

static void delete_old_drafts(const char *history) {
    CLEANUP(globfree) glob_t drafts = sysfs_find(history, "/.[0-9]*" SEGMENT_SUFFIX);
    struct stat status;

    for (size_t i = 0; i < drafts.gl_pathc; i++)
        if (lstat(drafts.gl_pathv[i], &status) == 0 &&
            system_time() - (double)status.st_mtime > DRAFT_KEPT_S)
            unlink(drafts.gl_pathv[i]);
}

/* A segment is deleted only once all its events are on disk in another. A failure changes nothing,
 * and a later command tries again. */
static void merge_group(const char *history, const json_t *group, json_t *known) {
    CLEANUP(merger_done) struct merger merger = {0};
    size_t count = json_array_size(group);
    struct error error;

    if (count < LEAST_TO_MERGE)
        return;

    const char *oldest = json_string_value(json_array_get(group, count - 1));
    for (size_t i = count; i-- > 0;)
        if (segments_read(history, json_string_value(json_array_get(group, i)), take_once, &merger,
                          &error) < 0)
            return;
    if (merger.segment.export.events == 0 ||
        segment_write(&merger.segment, history, segment_time(oldest), &error) < 0)
        return;

    json_put(known, merger.segment.name, json_true());
    for (size_t i = 0; i < count; i++) {
        CLEANUP(freep) char *path = path_join(history, json_string_value(json_array_get(group, i)));

        unlink(path);
    }
    delete_old_drafts(history);
}

/* A segment joins only newer ones of at least half its size, so an event is rewritten few times. */
static bool joins(size_t bytes, size_t group_bytes) {
    return (bytes <= ALWAYS_MERGED_BYTES || bytes <= 2 * group_bytes) &&
           group_bytes + bytes <= MOST_MERGED_BYTES;
}

void segments_merge(const char *history, const json_t *names, json_t *known) {
    json_auto_t *group = must(json_array()); /* the newest first */
    size_t group_bytes = 0;

    if (json_array_size(names) < LEAST_TO_MERGE)
        return;

    for (size_t i = json_array_size(names); i-- > 0;) {
        json_t *name = json_array_get(names, i);
        CLEANUP(freep) char *path = path_join(history, json_string_value(name));
        struct stat status;

        if (!json_member(known, json_string_value(name)) || stat(path, &status) < 0)
            continue;
        if (!joins((size_t)status.st_size, group_bytes)) {
            merge_group(history, group, known);
            json_array_clear(group);
            group_bytes = 0;
        }
        json_push(group, json_incref(name));
        group_bytes += (size_t)status.st_size;
    }
    merge_group(history, group, known);
}
