#include "client/profctl/run/tracing.h"

#include <libgen.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/support/params-file.h"
#include "client/support/record-file.h"
#include "client/support/sysfs.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"
#include "common/wire/rpc.h"

#define TRACER "libprofd-mpi.so"

/* In the build tree, in an install that may have been moved, or where it was configured to be. */
static char *find_tracer(void) {
    static const char *const directories[] = {"tracer", TRACER_DIR_FROM_BINDIR, TRACER_DIR};
    CLEANUP(freep) char *program = realpath("/proc/self/exe", NULL);
    const char *beside = program ? dirname(program) : "", *chosen = getenv("PROFD_TRACER");
    char *found = NULL;

    if (chosen && *chosen)
        return realpath(chosen, NULL);

    for (size_t i = 0; !found && i < ELEMENTS(directories); i++) {
        CLEANUP(buffer_done) struct buffer path = {0};

        buffer_printf(&path, "%s/%s/" TRACER, *directories[i] == '/' ? "" : beside, directories[i]);
        found = realpath(buffer_string(&path), NULL);
    }
    return found;
}

static void put_in_list(const char *variable, const char *item, bool goes_first) {
    CLEANUP(buffer_done) struct buffer list = {0};
    const char *others = getenv(variable);

    if (others && *others)
        buffer_printf(&list, "%s:%s", goes_first ? item : others, goes_first ? others : item);
    else
        buffer_append_string(&list, item);
    setenv(variable, buffer_string(&list), true);
}

static int preload_tracer(struct error *error) {
    CLEANUP(freep) char *tracer = find_tracer();

    if (!tracer)
        return error_set(error, -ENOENT, "cannot find " TRACER "; PROFD_TRACER can name it");
    if (strpbrk(tracer, ": "))
        return error_set(error, -EINVAL, "LD_PRELOAD cannot hold the path \"%s\"", tracer);

    put_in_list("LD_PRELOAD", tracer, false);
    /* AddressSanitizer ends a program if any library comes before its own, since that might replace
     * malloc(). The tracer does not. */
    put_in_list("ASAN_OPTIONS", "verify_asan_link_order=0", true);
    return 0;
}

/* Never waits, and so cannot tell whether the daemon hangs. */
static bool is_listening(const char *path) {
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr_un address;
    struct error ignored;

    if (fd < 0)
        return false;

    bool listens = rpc_address(path, &address, &ignored) == 0 &&
                   connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    close(fd);
    return listens;
}

static json_t *stream_params(json_t *record) {
    static const char *const names[] = {"task", "id", "node", "user"};
    json_t *params = must(json_pack("{sb}", "wrapped", true));

    for (size_t i = 0; i < ELEMENTS(names); i++)
        json_object_set(params, names[i], json_member(record, names[i]));
    FIELDS_FOREACH (field, request_fields)
        json_object_set(params, field->name, json_member(record, field->name));
    FIELDS_FOREACH (field, submission_fields)
        json_object_set(params, field->name, json_member(record, field->name));
    return params;
}

static char *make_job_directory(const struct pending *pending) {
    CLEANUP(freep) char *spool = pending_followed_directory(pending);
    CLEANUP(buffer_done) struct buffer path = {0};

    if (!spool)
        return NULL;

    buffer_printf(&path, "%s/trace-XXXXXX", spool);
    return mkdtemp(buffer_string(&path)) ? realpath(path.data, NULL) : NULL;
}

int tracing_prepare(json_t *record, bool regions, const struct pending *pending,
                    char **ret_directory, struct error *error) {
    CLEANUP(buffer_done) struct buffer line = {0};
    json_auto_t *params = stream_params(record);
    char *directory = NULL;

    int r = preload_tracer(error);
    if (r < 0)
        return r;

    /* Ranks on other nodes cannot reach this node's socket. */
    if (json_figure(record, "node_count") > 1 || !is_listening(pending->socket))
        directory = make_job_directory(pending);

    writer_json(&(struct writer){&line}, NULL, params);
    setenv("PROFD_TRACE_PARAMS", buffer_string(&line), true);
    unsetenv("PROFD_TRACE_SOCKET");
    unsetenv("PROFD_TRACE_DIR");
    unsetenv("PROFD_TRACE_REGIONS");
    setenv(directory ? "PROFD_TRACE_DIR" : "PROFD_TRACE_SOCKET",
           directory ? directory : pending->socket, true);
    if (regions)
        setenv("PROFD_TRACE_REGIONS", "1", true);
    *ret_directory = directory;
    return 0;
}

size_t tracing_conclude(const char *directory, json_t *record) {
    CLEANUP(globfree) glob_t traces = sysfs_find(directory, "/*" PARAMS_FILE_RANK_MARK "*");
    struct error ignored;

    if (rmdir(directory) < 0 && record)
        record_file_write(directory, "", record, &ignored);
    return traces.gl_pathc;
}
