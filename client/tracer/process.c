#include "client/tracer/process.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/support/params-file.h"
#include "client/tracer/complaint.h"
#include "client/tracer/library.h"
#include "common/base/hash.h"
#include "common/base/limits.h"
#include "common/base/system.h"

#define JSON_SPACE " \t"

/* A copy, since the program may change its environment. */
static char *setting(const char *name) {
    const char *value = getenv(name);

    return value && *value ? strdup(value) : NULL;
}

/* The program may change its directory before the writer gets there. */
static char *path_setting(const char *name) {
    const char *path = getenv(name);
    char here[PATH_MAX], *absolute;

    if (!path || !*path || *path == '/' || !getcwd(here, sizeof here))
        return setting(name);
    return asprintf(&absolute, "%s/%s", here, path) < 0 ? NULL : absolute;
}

/* A JSON library would be loaded into every process, and its symbols could displace another's. */
static bool has_member(const char *params, const char *quoted_key, char value_start) {
    for (const char *next = params; next && (next = strstr(next, quoted_key));) {
        next += strlen(quoted_key);
        next += strspn(next, JSON_SPACE);
        if (*next == ':')
            return next[1 + strspn(next + 1, JSON_SPACE)] == value_start;
    }
    return false;
}

void process_trace_path(const struct process *process, char path[static PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/clog2_%s" PARAMS_FILE_RANK_MARK "%06d", process->directory,
             process->job, process->rank);
}

static void set_job_name(struct process *process, struct hash hash) {
    snprintf(process->job, sizeof process->job, "%016" PRIx64, hash_fold(hash));
}

/* The programs of a wrapped command share its id. Each rank has left a file for every earlier one
 * of this size, so all arrive at the same free name without a message between them. One program
 * over the limit is traced, so that the daemon sees that there were too many. */
static void name_next_program(struct process *process, struct hash hash) {
    char path[PATH_MAX];

    for (int earlier = 0; earlier <= LIMIT_PROGRAMS; earlier++) {
        hash_add_number(&hash, process->ranks);
        set_job_name(process, hash);
        process_trace_path(process, path);
        if (access(path, F_OK) < 0)
            return;
    }
}

/* A broadcast hangs the job if some rank runs without the tracer, so it is the last resort. */
static bool name_job(struct process *process, bool has_world) {
    struct hash hash = HASH_INIT;

    if (has_member(process->params, "\"id\"", '"'))
        hash_add_string(&hash, process->params);
    else if (!has_world) {
        complain_once(process->rank, "a program of MPI sessions needs an id in PROFD_TRACE_PARAMS");
        return false;
    } else {
        hash_add_number(&hash, system_time());
        hash_add_number(&hash, system_uptime_s());
        hash_add_number(&hash, getpid());
        mpi.Bcast(&hash, sizeof hash, mpi.byte, 0, mpi.world);
    }
    if (!process->socket && has_member(process->params, "\"wrapped\"", 't'))
        name_next_program(process, hash);
    else
        set_job_name(process, hash);
    return true;
}

/* A spawned world inherits the id, and its ranks would pass for its parent's. */
static bool find_place_in_world(struct process *process) {
    MPI_Comm parent;

    mpi.Comm_get_parent(&parent);
    mpi.Comm_rank(mpi.world, &process->rank);
    mpi.Comm_size(mpi.world, &process->ranks);
    return parent == mpi.no_communicator;
}

static bool find_place_in_session(struct process *process, const session_handle *session) {
    MPI_Group world;

    if (!mpi.Group_from_session_pset ||
        mpi.Group_from_session_pset(*session, "mpi://WORLD", &world) != MPI_SUCCESS) {
        complain_once(-1, "its MPI session has no process set mpi://WORLD");
        return false;
    }
    mpi.Group_rank(world, &process->rank);
    mpi.Group_size(world, &process->ranks);
    mpi.Group_free(&world);
    return true;
}

bool process_describe(struct process *process, const void *session) {
    const char *regions = getenv("PROFD_TRACE_REGIONS");

    process->socket = path_setting("PROFD_TRACE_SOCKET");
    process->directory = path_setting("PROFD_TRACE_DIR");
    process->has_regions = regions && strcmp(regions, "1") == 0;
    process->params = setting("PROFD_TRACE_PARAMS");
    for (char *c = process->params; c && (c = strpbrk(c, "\r\n"));)
        *c = ' ';

    return (process->socket || process->directory) &&
           (session ? find_place_in_session(process, session) : find_place_in_world(process)) &&
           name_job(process, !session);
}
