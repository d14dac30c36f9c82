#include "client/profctl/run/open-phases.h"

#include <string.h>

#include "client/profctl/run/process.h"

static void remove_at(struct open_phases *open, size_t i) {
    open->count--;
    memmove(open->all + i, open->all + i + 1, (open->count - i) * sizeof *open->all);
}

void open_phases_begin(struct open_phases *open, struct open_phase phase) {
    if (open->count == MAX_OPEN_PHASES)
        remove_at(open, 0);
    open->all[open->count++] = phase;
}

void open_phases_end(struct open_phases *open, struct open_phase phase) {
    for (size_t i = open->count; i-- > 0;)
        if (open->all[i].process == phase.process && open->all[i].position == phase.position) {
            remove_at(open, i);
            return;
        }
}

void open_phases_end_all_of(struct open_phases *open, pid_t process) {
    for (size_t i = open->count; i-- > 0;)
        if (open->all[i].process == process)
            remove_at(open, i);
}

/* Only the last counts, so the others can wait for their turn. */
bool open_phases_end_those_of_the_dead(struct open_phases *open) {
    size_t before = open->count;

    while (open->count > 0 && !process_exists(open->all[open->count - 1].process))
        open_phases_end_all_of(open, open->all[open->count - 1].process);
    return open->count < before;
}

size_t open_phases_current(const struct open_phases *open, size_t otherwise) {
    return open->count > 0 ? open->all[open->count - 1].position : otherwise;
}
