/* libotf2 does not notice that a file is cut short, and decodes whatever its buffer held before.
 * So each file's end is checked here first. */
#include "client/profctl/otf2/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/trace/bytes.h"
#include "common/trace/otf2-anchor.h"

/* A file is chunks of one size, but for the last. Each starts with a mark, its byte order, and the
 * numbers of its first and last event. */
#define CHUNK_HEAD_BYTES 18
#define CHUNK_MARK 3
#define BIG_ENDIAN_MARK 0x23
#define LAST_EVENT_OFFSET 10
#define END_OF_FILE "\2\1"

/* An anchor file is a few hundred bytes. */
#define ANCHOR_CPU_US 500000

PRINTF(6, 0)
static OTF2_ErrorCode keep_complaint(void *context, UNUSED const char *source, UNUSED uint64_t line,
                                     UNUSED const char *function, OTF2_ErrorCode code,
                                     const char *format, va_list arguments) {
    struct error *complaint = context;

    if (code > OTF2_SUCCESS && !complaint->message[0] && format)
        vsnprintf(complaint->message, sizeof complaint->message, format, arguments);
    return code;
}

const char *archive_file(const struct archive *archive) {
    return archive->path.data + (basename(archive->stem) - archive->stem);
}

int archive_failed(const struct archive *archive, struct error *error) {
    return error_set(error, -EINVAL, "%s is damaged; libotf2 says: %s", archive_file(archive),
                     archive->complaint.message[0] ? archive->complaint.message : "invalid data");
}

static void turn_to(struct archive *archive, const char *ending) {
    archive->path.length = 0;
    archive->complaint.message[0] = '\0';
    buffer_printf(&archive->path, "%s%s", archive->stem, ending);
    buffer_string(&archive->path);
    archive->on_file(archive_file(archive));
}

struct ending {
    char text[32];
};

static struct ending local_ending(OTF2_LocationRef location, const char *suffix) {
    struct ending ending;

    snprintf(ending.text, sizeof ending.text, "/%" PRIu64 ".%s", location, suffix);
    return ending;
}

static bool is_whole(int fd, uint64_t chunk_bytes, uint64_t *ret_count) {
    uint8_t head[CHUNK_HEAD_BYTES], end[sizeof END_OF_FILE - 1];
    struct stat status;

    if (fstat(fd, &status) < 0 || status.st_size < (off_t)(sizeof head + sizeof end) ||
        pread(fd, end, sizeof end, status.st_size - (off_t)sizeof end) != sizeof end ||
        memcmp(end, END_OF_FILE, sizeof end) != 0)
        return false;
    if (!ret_count)
        return true;

    off_t last_chunk = (status.st_size - 1) / (off_t)chunk_bytes * (off_t)chunk_bytes;
    if (pread(fd, head, sizeof head, last_chunk) != sizeof head || head[0] != CHUNK_MARK)
        return false;
    *ret_count = read_u64(head + LAST_EVENT_OFFSET, head[1] == BIG_ENDIAN_MARK);
    return true;
}

static int check_file(const struct archive *archive, uint64_t *ret_count, struct error *error) {
    if (!archive->has_plain_files)
        return 0;

    int fd = open(archive->path.data, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_set(error, -EINVAL, "cannot read %s, which is part of the archive: %s",
                         archive_file(archive), strerror(errno));

    bool whole = is_whole(fd, archive->event_chunk_bytes, ret_count);
    close(fd);
    return whole ? 0
                 : error_set(error, -EINVAL, "%s is cut short, or its end is damaged",
                             archive_file(archive));
}

/* A damaged count of properties keeps libotf2 busy for a minute. The timer ends the process. */
static OTF2_Reader *open_in_time(const char *anchor) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = ANCHOR_CPU_US}, NULL);
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    return reader;
}

int archive_open(struct archive *archive, const char *anchor, struct error *error) {
    OTF2_FileSubstrate substrate;
    OTF2_Compression compression;
    uint64_t definition_chunk_bytes;

    if (fnmatch("*" OTF2_ANCHOR_SUFFIX, anchor, 0) != 0)
        return error_set(error, -EINVAL,
                         "the name of an OTF2 anchor file must end in " OTF2_ANCHOR_SUFFIX);
    archive->stem = must(strndup(anchor, strlen(anchor) - strlen(OTF2_ANCHOR_SUFFIX)));
    turn_to(archive, OTF2_ANCHOR_SUFFIX);

    OTF2_Error_RegisterCallback(keep_complaint, &archive->complaint);
    OTF2_Reader *reader = archive->reader = open_in_time(anchor);
    if (!reader || OTF2_Reader_SetSerialCollectiveCallbacks(reader) != OTF2_SUCCESS ||
        OTF2_Reader_GetFileSubstrate(reader, &substrate) != OTF2_SUCCESS ||
        OTF2_Reader_GetCompression(reader, &compression) != OTF2_SUCCESS ||
        OTF2_Reader_GetChunkSize(reader, &archive->event_chunk_bytes, &definition_chunk_bytes) !=
            OTF2_SUCCESS ||
        archive->event_chunk_bytes < OTF2_CHUNK_SIZE_MIN ||
        archive->event_chunk_bytes > OTF2_CHUNK_SIZE_MAX)
        return error_set(error, -EINVAL,
                         "the anchor file is damaged, or of a kind that libotf2 " OTF2_VERSION
                         " cannot read%s%s",
                         archive->complaint.message[0] ? ": " : "", archive->complaint.message);

    archive->has_plain_files =
        substrate == OTF2_SUBSTRATE_POSIX && compression == OTF2_COMPRESSION_NONE;
    return 0;
}

int archive_turn_to_definitions(struct archive *archive, struct error *error) {
    turn_to(archive, ".def");
    return check_file(archive, NULL, error);
}

int archive_turn_to_mappings(struct archive *archive, OTF2_LocationRef location,
                             struct error *error) {
    turn_to(archive, local_ending(location, "def").text);
    return check_file(archive, NULL, error);
}

int archive_turn_to_events(struct archive *archive, OTF2_LocationRef location, uint64_t *ret_count,
                           struct error *error) {
    *ret_count = UINT64_MAX;
    turn_to(archive, local_ending(location, "evt").text);
    return check_file(archive, ret_count, error);
}

bool archive_has_file(const struct archive *archive, OTF2_LocationRef location,
                      const char *suffix) {
    CLEANUP(buffer_done) struct buffer path = {0};

    buffer_printf(&path, "%s%s", archive->stem, local_ending(location, suffix).text);
    return !archive->has_plain_files || access(buffer_string(&path), F_OK) == 0;
}
