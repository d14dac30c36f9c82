/* A directory of this user's own, in a place where others may write too. */
#pragma once

#include <stdbool.h>

/* Makes it and its parents if need be. False if that fails, or someone else took the name. */
bool private_directory_make(const char *path);
