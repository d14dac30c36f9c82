#include "client/tracer/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "client/support/params-file.h"

#define REQUEST_HEAD "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"trace.stream\",\"params\":"
#define REFUSAL_MARK "\"message\":\""

static void fail(struct outlet *outlet, const char *what) {
    if (!*outlet->fault)
        snprintf(outlet->fault, sizeof outlet->fault, "%.300s: %m", what);
}

/* The writer blocks all signals, so neither SIGPIPE nor SIGXFSZ reaches the program. */
void outlet_write(struct outlet *outlet, const void *bytes, size_t length) {
    for (size_t done = 0; done < length && !*outlet->fault;) {
        ssize_t n = write(outlet->fd, (const char *)bytes + done, length - done);

        if (n >= 0)
            done += (size_t)n;
        else if (errno != EINTR)
            fail(outlet, "cannot write the trace");
    }
}

static void write_text(struct outlet *outlet, const char *text) {
    outlet_write(outlet, text, strlen(text));
}

static void open_socket(struct outlet *outlet, const struct process *process) {
    struct sockaddr_un address = {AF_UNIX};

    outlet->is_socket = true;
    outlet->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (!memccpy(address.sun_path, process->socket, '\0', sizeof address.sun_path)) {
        errno = ENAMETOOLONG;
        fail(outlet, process->socket);
    } else if (outlet->fd < 0 ||
               connect(outlet->fd, (struct sockaddr *)&address, sizeof address) < 0)
        fail(outlet, process->socket);

    write_text(outlet, REQUEST_HEAD);
    write_text(outlet, process->params ? process->params : "{}");
    write_text(outlet, "}\n");
}

static void create(struct outlet *outlet, const char *path) {
    if (*outlet->fault)
        return;
    outlet->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (outlet->fd < 0)
        fail(outlet, path);
}

static void close_descriptor(struct outlet *outlet) {
    int fd = atomic_exchange(&outlet->fd, -1);

    if (fd >= 0 && close(fd) < 0)
        fail(outlet, "cannot write the trace");
}

/* Any rank's trace may be the first that the follower sees, so each makes sure that these are
 * there, and whole. */
static void leave_params(struct outlet *outlet, const struct process *process) {
    char path[PATH_MAX], draft[PATH_MAX + 16];

    snprintf(path, sizeof path, "%s/.clog2_%s" PARAMS_FILE_SUFFIX, process->directory,
             process->job);
    if (!process->params || access(path, F_OK) == 0)
        return;

    snprintf(draft, sizeof draft, "%s.%d", path, process->rank);
    create(outlet, draft);
    write_text(outlet, process->params);
    close_descriptor(outlet);
    if (!*outlet->fault && rename(draft, path) < 0)
        fail(outlet, path);
    unlink(draft);
}

static void open_file(struct outlet *outlet, const struct process *process) {
    char path[PATH_MAX];

    if (mkdir(process->directory, ACCESSPERMS) < 0 && errno != EEXIST)
        fail(outlet, process->directory);
    leave_params(outlet, process);
    process_trace_path(process, path);
    create(outlet, path);
}

void outlet_open(struct outlet *outlet, const struct process *process) {
    if (process->socket)
        open_socket(outlet, process);
    else
        open_file(outlet, process);
}

static void await_verdict(struct outlet *outlet) {
    char replies[4096] = {0};

    shutdown(outlet->fd, SHUT_WR);
    if (recv(outlet->fd, replies, sizeof replies - 1, MSG_WAITALL) <= 0)
        return;

    char *refusal = strstr(replies, REFUSAL_MARK), *end = refusal ? strstr(refusal, "\"}") : NULL;
    if (end) {
        *end = '\0';
        snprintf(outlet->fault, sizeof outlet->fault, "the daemon says: %.300s",
                 refusal + strlen(REFUSAL_MARK));
    }
}

void outlet_close(struct outlet *outlet) {
    if (outlet->is_socket && outlet->fd >= 0)
        await_verdict(outlet);
    close_descriptor(outlet);
}
