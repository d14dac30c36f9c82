/* profctl trace: look into a trace, with no daemon. */
#include <unistd.h>

#include "client/profctl/commands/commands.h"
#include "client/profctl/traces/file.h"
#include "client/profctl/traces/summary.h"
#include "client/support/output.h"

static int summarise(struct invocation *invocation, const char *path, UNUSED void *context) {
    struct error *error = &invocation->error;
    CLEANUP(filep) FILE *file = NULL;
    json_auto_t *summary = NULL;

    int fd = command_open(path, error);
    if (fd < 0)
        return fd;

    int r = trace_file_seekable(fd, "", 0, &file, error);
    close(fd);
    if (r == 0)
        r = summarise_trace(file, trace_file_rank(path), &summary, error);

    if (summary && r < 0 && r != -EINPROGRESS)
        json_put(summary, "error", name_to_json(error->message));
    if (summary && invocation->json) {
        json_put(summary, "file", name_to_json(basename(path)));
        say_json(summary);
    } else if (summary)
        summary_show(path, summary);

    /* Such a file is sound as far as it goes. */
    if (r == -EINPROGRESS)
        complain("%s: %s", path, error->message);
    return r == -EINPROGRESS ? 0 : r == CLOG_OTHER_FORMAT ? -EINVAL : r;
}

static int run(struct invocation *invocation) {
    return command_each_file(invocation, summarise, NULL);
}

const struct command command_trace = {
    "trace",
    "FILE",
    "Summarise a trace, with no daemon",
    "FILE is CLOG-1, CLOG-2 or SLOG-1; - is standard input. A state's TOTAL is summed over all\n"
    "threads and includes the states within it. IMBALANCE is how much longer the busiest rank\n"
    "spent in it than the mean rank. A damaged trace is shown as far as the damage.\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
