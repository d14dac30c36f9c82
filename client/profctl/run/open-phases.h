/* The phases that the command's programs have begun and not ended. All zeros is none.
 *
 * As on a trace's timeline, the one that began last counts, whichever process or thread began it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* A program that never ends its phases loses the oldest, which no longer count anyway. */
#define MAX_OPEN_PHASES 1024

struct open_phases {
    struct open_phase {
        pid_t process;
        size_t position; /* in the account */
    } all[MAX_OPEN_PHASES];
    size_t count;
};

void open_phases_begin(struct open_phases *open, struct open_phase phase);
/* Ends the latest that is the same, if there is one. */
void open_phases_end(struct open_phases *open, struct open_phase phase);
void open_phases_end_all_of(struct open_phases *open, pid_t process);
/* Returns whether another one counts now. */
bool open_phases_end_those_of_the_dead(struct open_phases *open);

/* The position of the one that counts, or `otherwise`. */
size_t open_phases_current(const struct open_phases *open, size_t otherwise);
