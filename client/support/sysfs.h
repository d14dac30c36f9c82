/* The kernel's small text files in /sys and /proc. */
#pragma once

#include <glob.h>

#include "common/base/buffer.h"
#include "common/base/error.h"

/* These replace the content, and drop a last newline. They return the system's errno. */
int sysfs_read(const char *directory, const char *name, struct buffer *content,
               struct error *error);
int sysfs_read_descriptor(int fd, struct buffer *content);

/* The whole or decimal number that the file starts with. `name` may be NULL. */
int sysfs_read_figure(const char *directory, const char *name, double *ret, struct error *error);

/* The same, but UNKNOWN on any failure. */
double sysfs_figure(const char *directory, const char *name);

/* Whether the file can be read and matches a shell pattern. */
bool sysfs_matches(const char *directory, const char *name, const char *pattern);

/* The sorted paths that start with `prefix`, taken literally, and go on as the pattern does. */
glob_t sysfs_find(const char *prefix, const char *pattern);
