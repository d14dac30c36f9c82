/* Changes which function the loaded objects call under a name that they import from MPI. */
#pragma once

#include <stddef.h>

#include "client/tracer/forward.h"

struct redirection {
    const char *name;
    any_function to;
};

/* Writes their tables of addresses, as the dynamic linker did. */
void imports_redirect(const struct redirection *redirections, size_t count);
