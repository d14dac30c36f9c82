/* What the command line says. All text is borrowed, and what was not given is NULL. */
#pragma once

#include <stdbool.h>

struct settings {
    const char *socket;
    const char *urls; /* with commas between */
    const char *stream;
    bool publish_only, resync;
    const char *node; /* that it publishes for, if and only if it only publishes */

    const char *ca_file, *cert_file, *key_file;
    const char *creds_file, *user, *password_file, *token_file;
};
