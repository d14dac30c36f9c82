/* profctl backup: fetch a copy of the store while the daemon runs. */
#include <unistd.h>

#include "client/profctl/archive/output-file.h"
#include "client/profctl/commands/commands.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/hex.h"

static int fetch(struct invocation *invocation, struct output_file *file, double bytes) {
    double fetched = 0;

    for (;;) {
        CLEANUP(buffer_done) struct buffer chunk = {0};
        json_auto_t *result = NULL;

        int r = command_call(invocation, "backup.read", NULL, &result);
        if (r < 0)
            return r;
        if (!hex_decode(&chunk, json_word(result, "hex")) || chunk.length == 0)
            break;

        fetched += (double)chunk.length;
        if ((r = output_file_write(file, &chunk, &invocation->error)) < 0)
            return r;
    }
    return fetched == bytes ? output_file_finish(file, &invocation->error)
                            : error_set(&invocation->error, -EIO, "the copy is not whole");
}

static int run(struct invocation *invocation) {
    CLEANUP(output_file_done) struct output_file file = {0};
    json_auto_t *copy = NULL;

    int r = output_file_open(&file, invocation->operands[0], &invocation->error);
    if (r == 0 && isatty(fileno(file.stream)))
        r = error_set(&invocation->error, COMMAND_MISUSED, "a backup is not for a terminal");
    if (r == 0)
        r = command_call(invocation, "backup", NULL, &copy);
    if (r == 0)
        r = fetch(invocation, &file, json_figure(copy, "bytes"));
    if (r < 0 || file.is_stream)
        return r;

    if (invocation->json)
        say_json(copy);
    else
        say("Wrote %s to %s.", format_figure(UNIT_BYTES, json_figure(copy, "bytes")).text,
            invocation->operands[0]);
    return 0;
}

const struct command command_backup = {
    "backup",
    "FILE",
    "Copy the store while the daemon runs",
    "FILE appears whole or not at all, and only you may read it; - is standard output. To\n"
    "restore it, stop profd, empty its state directory and copy FILE there as events.db,\n"
    "with the same owner as the directory.\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
    .takes_long = true,
};
