/* Whether a file that ends without a line break was caught in mid-write, or was saved so. */
#pragma once

#include <stdbool.h>

/* For a descriptor that has been read to its end. False for a pipe, which gives no sign. */
bool file_is_being_written(int fd);
