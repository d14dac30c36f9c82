/* How a model that starts from some networks does on a log. */
#pragma once

#include "tests/train/episodes.h"

/* Prints one line. */
void figures_show(const struct log *log, const union network *networks);
