/* Directories that the daemon needs. */
#pragma once

#include <sys/types.h>

#include "common/base/error.h"

/* Like `mkdir -p`, and what it creates survives a power cut. `mode` is for the last level only. */
int directory_ensure(const char *path, mode_t mode, struct error *error);
