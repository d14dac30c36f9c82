/* Slurm's lists of resources: TRES such as "cpu=2,mem=4G", and GRES such as "gpu:a100:4(S:0-1)". */
#pragma once

#include "common/base/buffer.h"

/* These give UNKNOWN if the list does not say. Suffixes are binary. */
double tres_amount(const char *list, const char *name);
double tres_gpus(const char *list);

/* Also appends each kind to `kinds`, unless that is NULL, as in "-4xa100". */
double gres_gpus(const char *list, struct buffer *kinds);
