#include "client/profctl/run/tree.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/macros.h"
#include "common/base/system.h"

/* Walking page tables may take this share of the time, */
#define WALK_SHARE 0.002
/* and more if a new process seems to raise the peak by this factor: it may be a mere fork. */
#define SUSPECT_RISE 1.1

void tree_done(struct tree *tree) {
    free(tree->members);
    intmap_done(&tree->strangers);
    intmap_done(&tree->shared_bytes);
}

/* Reads every process that is not known to be a stranger. Not all kernels list a process's
 * children, and a stranger never becomes a descendant. A pid that is reused has another inode. */
static void read_candidates(struct tree *tree, pid_t left_out, struct intmap *inodes) {
    DIR *proc = opendir("/proc");

    tree->count = 0;
    for (const struct dirent *item; proc && (item = readdir(proc));) {
        pid_t pid = (pid_t)strtol(item->d_name, NULL, 10);

        if (pid <= 0 || pid == left_out)
            continue;
        intmap_put(inodes, (uint64_t)pid, item->d_ino);
        if (intmap_get(&tree->strangers, (uint64_t)pid) == item->d_ino)
            continue;

        tree->members =
            xgrow(tree->members, &tree->capacity, tree->count + 1, sizeof *tree->members);
        if (process_read(pid, &tree->members[tree->count]))
            tree->count++;
    }
    if (proc)
        closedir(proc);
}

/* Moves the descendants to the front, and returns how many they are. */
static size_t gather_family(struct tree *tree, struct intmap *family) {
    size_t found = 0, before;

    intmap_put(family, (uint64_t)getpid(), true);
    do {
        before = found;
        for (size_t i = found; i < tree->count; i++) {
            struct process process = tree->members[i];

            if (!intmap_get(family, (uint64_t)process.parent))
                continue;
            intmap_put(family, (uint64_t)process.pid, true);
            tree->members[i] = tree->members[found];
            tree->members[found++] = process;
        }
    } while (found > before);
    return found;
}

static void find_members(struct tree *tree, pid_t left_out) {
    CLEANUP(intmap_done) struct intmap inodes = {0}, family = {0};

    read_candidates(tree, left_out, &inodes);

    size_t found = gather_family(tree, &family);
    for (size_t i = 0; i < tree->count; i++) {
        const struct process *process = &tree->members[i];

        /* One whose parent ended during the reading may be ours by the next. */
        if (i < found || (process->parent > 0 && !process_exists(process->parent)))
            intmap_remove(&inodes, (uint64_t)process->pid);
    }
    tree->count = found;
    intmap_done(&tree->strangers);
    tree->strangers = inodes;
    inodes = (struct intmap){0};
}

static void walk_page_tables(struct tree *tree) {
    double began_s = system_uptime_s();

    intmap_done(&tree->shared_bytes);
    for (const struct process *member = tree->members; member < tree->members + tree->count;
         member++)
        intmap_put(&tree->shared_bytes, (uint64_t)member->pid,
                   (uint64_t)process_shared_bytes(member) + 1);
    tree->next_walk_at_s = began_s + (system_uptime_s() - began_s) / WALK_SHARE;
}

/* Pages that several processes map count once, as they do against a memory limit. */
static double memory_bytes(struct tree *tree, double peak_bytes) {
    double resident = 0, largest = 0, shared = 0;
    bool has_new = false;

    for (size_t i = 0; i < tree->count; i++) {
        uint64_t earlier = intmap_get(&tree->shared_bytes, (uint64_t)tree->members[i].pid);

        resident += tree->members[i].resident_bytes;
        largest = fmax(largest, tree->members[i].resident_bytes);
        shared += fmin((double)earlier, tree->members[i].resident_bytes);
        has_new |= earlier == 0;
    }

    if (tree->count > 1 && resident > peak_bytes &&
        (system_uptime_s() >= tree->next_walk_at_s ||
         (has_new && resident - shared > SUSPECT_RISE * peak_bytes))) {
        walk_page_tables(tree);
        shared = 0;
        for (size_t i = 0; i < tree->count; i++)
            shared += (double)intmap_get(&tree->shared_bytes, (uint64_t)tree->members[i].pid);
    }
    return fmax(largest, resident - shared);
}

struct tree_usage tree_measure(struct tree *tree, pid_t left_out, double peak_bytes) {
    struct tree_usage usage = {0};

    find_members(tree, left_out);
    for (const struct process *member = tree->members; member < tree->members + tree->count;
         member++) {
        usage.cpu_s += member->cpu_s;
        usage.runnable_threads += process_runnable_threads(member);
        usage.has_srun |= strcmp(member->name, "srun") == 0;
    }
    usage.memory_bytes = memory_bytes(tree, peak_bytes);
    return usage;
}
