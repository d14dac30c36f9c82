#include "client/profctl/run/untraced.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/phase/launcher.h"
#include "client/profctl/run/slurm.h"
#include "client/support/output.h"
#include "common/base/limits.h"

#define NOT_TRACED "the job is not traced: "

/* Such a program names no dynamic linker, which is what preloads. */
static bool is_static_program(int fd) {
    Elf64_Ehdr header;
    Elf64_Phdr segment;

    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_entry == 0 || header.e_phoff > INT32_MAX)
        return false;

    for (size_t i = 0; i < header.e_phnum; i++)
        if (pread(fd, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) !=
                sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
    return true;
}

/* What keeps LD_PRELOAD from working on that file, or NULL. */
static const char *obstacle_of(const char *path) {
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || access(path, X_OK) < 0)
        return NULL;

    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool is_static = fd >= 0 && is_static_program(fd);

    if (fd >= 0)
        close(fd);
    if (is_static)
        return "is statically linked";
    return status.st_mode & (S_ISUID | S_ISGID) ? "is set-user-ID or set-group-ID" : NULL;
}

static void explain_no_ranks(const char *const *words, bool has_failed) {
    for (; *words; words++) {
        const char *obstacle = obstacle_of(*words);

        if (obstacle) {
            complain(NOT_TRACED "%s %s, so the tracer cannot be preloaded", *words, obstacle);
            return;
        }
    }
    if (has_failed)
        complain(NOT_TRACED "it failed before any process initialised MPI under the tracer");
    else
        complain(NOT_TRACED "no process initialised MPI under the tracer; it uses no MPI, has MPI "
                            "linked in statically, or was started without LD_PRELOAD");
}

static void explain_missing_ranks(int seen, int world_size) {
    if (launcher_rank() == 0)
        complain(NOT_TRACED "'profctl run' must be around mpiexec or srun, not under it");
    else if (launcher_rank() < 0)
        complain(NOT_TRACED "only %d of its %d ranks had the tracer here; the others were started "
                            "without LD_PRELOAD, or are on other nodes and need --node-count",
                 seen, world_size);
}

void untraced_explain(const struct watch *watch, const char *const *words, const json_t *record,
                      bool expects_files, size_t n_files) {
    const struct ranks *ranks = &watch->ranks;
    bool hears_all = !(json_figure(record, "node_count") > 1) &&
                     (slurm_is_on_compute_node() || !watch->account.has_seen_srun);
    int seen, world_size;

    if (watch->has_said_untraced)
        return;

    if (ranks->programs == 0 && n_files == 0 && (hears_all || expects_files))
        explain_no_ranks(words, watch->child.status != 0);
    else if (ranks->unfinalized > 0)
        complain(NOT_TRACED "%zu of its ranks ended without finalising MPI, or after that by a "
                            "signal, _exit or exec",
                 ranks->unfinalized);
    else if (hears_all && ranks_find_missing(ranks, &seen, &world_size))
        explain_missing_ranks(seen, world_size);
    else if (expects_files && (world_size = ranks_common_world_size(ranks)) > 0 &&
             (seen = (int)(n_files % (size_t)world_size)) > 0)
        complain(NOT_TRACED
                 "only %d of its %d ranks wrote a trace; the others were started without "
                 "LD_PRELOAD, or do not share the spool",
                 seen, world_size);
    else if (round(ranks->programs) > LIMIT_PROGRAMS)
        complain(NOT_TRACED "it ran over %d MPI programs", LIMIT_PROGRAMS);
    else if (ranks->have_overlapped)
        complain("the job may not be traced in full: its MPI programs ran at the same time; give "
                 "each a 'profctl run'");
}
