/* A name that equal hardware shares, such as "epyc-7763-2x64c-512g".
 *
 * These names are in users' stores: a change here moves every probed node to a new class. */
#pragma once

#include "client/support/hardware/hardware.h"

/* Free it. */
char *class_name_of(const struct hardware *hardware);

/* Whether the name has that form, and so was not chosen by a person. */
bool class_name_is_generated(const char *name);
