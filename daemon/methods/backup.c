/* A copy of the store, through the socket: `backup` makes it, and `backup.read` fetches it. */
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/hex.h"
#include "daemon/methods/method.h"
#include "daemon/service/service.h"

#define CHUNK_BYTES ((size_t)1 << 17)

/* The background task owns the copy while it runs, since the connection may end meanwhile. */
struct fetch {
    struct background_task background;
    struct workers *workers;
    int fd;
    int64_t bytes;
    struct buffer hex;
};

static void fetch_done(struct background_task *background) {
    struct fetch *fetch = (struct fetch *)background;

    if (fetch->fd >= 0)
        workers_close(fetch->workers, fetch->fd);
    buffer_done(&fetch->hex);
}

static int make_copy(struct background_task *background, struct store *store) {
    struct fetch *fetch = (struct fetch *)background;

    return store_copy(store, &fetch->fd, &fetch->bytes, &background->error);
}

static int read_chunk(struct background_task *background, UNUSED struct store *store) {
    struct fetch *fetch = (struct fetch *)background;
    CLEANUP(freep) char *chunk = xcalloc(1, CHUNK_BYTES);

    fetch->bytes = read(fetch->fd, chunk, CHUNK_BYTES);
    if (fetch->bytes < 0)
        return error_set(&background->error, -EIO, "cannot read the copy: %s", strerror(errno));
    hex_encode(&fetch->hex, chunk, (size_t)fetch->bytes);
    return 0;
}

static int begin(struct request *request, int (*work)(struct background_task *, struct store *)) {
    int r = fields_decode(request->params, NULL, 0, &request->error);
    if (r < 0)
        return r;

    struct fetch *fetch = xcalloc(1, sizeof *fetch);
    *fetch =
        (struct fetch){{work, .done = fetch_done}, request->service->workers, *request->backup_fd};
    *request->backup_fd = -1;
    service_give_turn(request->service, &fetch->background);
    return request_await(request, &fetch->background);
}

static void keep_copy(struct request *request, struct fetch *fetch) {
    *request->backup_fd = fetch->fd;
    fetch->fd = -1;
}

int method_backup(struct request *request) {
    struct fetch *finished = (struct fetch *)request->background;

    if (*request->backup_fd >= 0)
        return error_set(&request->error, -EINVAL, "this connection is still reading a backup");
    if (!finished)
        return begin(request, make_copy);

    keep_copy(request, finished);
    writer_number(&request->result, "bytes", (double)finished->bytes);
    return 0;
}

int method_backup_read(struct request *request) {
    struct fetch *finished = (struct fetch *)request->background;

    if (!finished && *request->backup_fd < 0)
        return error_set(&request->error, -EINVAL, "call backup first, on the same connection");
    if (!finished)
        return begin(request, read_chunk);

    if (finished->bytes > 0)
        keep_copy(request, finished);
    writer_string(&request->result, "hex", buffer_string(&finished->hex));
    return 0;
}
