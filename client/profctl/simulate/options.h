/* The options that say what to simulate. */
#pragma once

#include "client/profctl/simulate/simulation.h"

extern const struct field simulation_options[];

/* Moves those that were given into the object `given`, from which the settings then borrow. */
int simulation_take_options(struct invocation *invocation, struct simulation_settings *settings,
                            json_t *given);
