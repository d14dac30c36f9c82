/* Chooses which regions of an OTF2 archive are phases, and gives each instant to one of them.
 *
 * A region that is left out is as if it had never been logged: its time goes to the phase around
 * it. docs/design/traces.md states the rule. */
#pragma once

#include "common/trace/phases.h"
#include "common/wire/json.h"

/* All zeros is before the first reading. */
struct otf2_phases {
    struct otf2_state *states;
    size_t n_states, states_capacity;
    struct timelines timelines;
    struct ledger ledger;
    size_t timeline;     /* that is being read */
    size_t open_regions; /* on it */
    json_t *facts;       /* from otf2_play() */
};

void otf2_phases_done(struct otf2_phases *phases);

/* Reads the archive, once if all its regions can be phases and else up to three times. Sets the
 * run's phases, which borrow their names, and its measures. */
int otf2_phases_find(struct otf2_phases *phases, const char *anchor, struct run *run,
                     struct error *error);
