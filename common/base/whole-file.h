/* Files that other processes, on any host, see whole or not at all. No lock is needed. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

/* Makes a private file, which is on disk on return. Nobody else may be using its name. Until it is
 * whole, the name has a dot before it. Fails with -EIO. */
int whole_file_write(const char *directory, const char *name, const struct buffer *content,
                     struct error *error);
