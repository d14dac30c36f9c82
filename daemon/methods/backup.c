/* A copy of the store, through the socket: `backup` makes it, and `backup.read` fetches it. */
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/hex.h"
#include "daemon/methods/method.h"

#define CHUNK_BYTES ((size_t)1 << 17)

/* The errand owns the copy while it runs, since the connection may end meanwhile. */
struct fetch {
    struct errand errand;
    struct errands *errands;
    int fd;
    int64_t bytes;
    struct buffer hex;
};

static void fetch_done(struct errand *errand) {
    struct fetch *fetch = (struct fetch *)errand;

    if (fetch->fd >= 0)
        errands_close(fetch->errands, fetch->fd);
    buffer_done(&fetch->hex);
}

static int make_copy(struct errand *errand, struct store *store) {
    struct fetch *fetch = (struct fetch *)errand;

    return store_copy(store, &fetch->fd, &fetch->bytes, &errand->error);
}

static int read_chunk(struct errand *errand, UNUSED struct store *store) {
    struct fetch *fetch = (struct fetch *)errand;
    CLEANUP(freep) char *chunk = xcalloc(1, CHUNK_BYTES);

    fetch->bytes = read(fetch->fd, chunk, CHUNK_BYTES);
    if (fetch->bytes < 0)
        return error_set(&errand->error, -EIO, "cannot read the copy: %s", strerror(errno));
    hex_encode(&fetch->hex, chunk, (size_t)fetch->bytes);
    return 0;
}

static int begin(struct request *request, int (*work)(struct errand *, struct store *)) {
    int r = fields_decode(request->params, NULL, 0, &request->error);
    if (r < 0)
        return r;

    struct fetch *fetch = xcalloc(1, sizeof *fetch);
    *fetch =
        (struct fetch){{work, .done = fetch_done}, request->service->errands, *request->backup_fd};
    *request->backup_fd = -1;
    service_give_turn(request->service, &fetch->errand);
    return request_await(request, &fetch->errand);
}

static void keep_copy(struct request *request, struct fetch *fetch) {
    *request->backup_fd = fetch->fd;
    fetch->fd = -1;
}

int method_backup(struct request *request) {
    struct fetch *finished = (struct fetch *)request->errand;

    if (*request->backup_fd >= 0)
        return error_set(&request->error, -EINVAL, "this connection is still reading a backup");
    if (!finished)
        return begin(request, make_copy);

    keep_copy(request, finished);
    writer_number(&request->result, "bytes", (double)finished->bytes);
    return 0;
}

int method_backup_read(struct request *request) {
    struct fetch *finished = (struct fetch *)request->errand;

    if (!finished && *request->backup_fd < 0)
        return error_set(&request->error, -EINVAL, "call backup first, on the same connection");
    if (!finished)
        return begin(request, read_chunk);

    if (finished->bytes > 0)
        keep_copy(request, finished);
    writer_string(&request->result, "hex", buffer_string(&finished->hex));
    return 0;
}
