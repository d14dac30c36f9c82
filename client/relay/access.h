/* Where the broker is and how to get in: the settings as libnats wants them. */
#pragma once

#include <nats/nats.h>

#include "client/relay/settings.h"
#include "common/base/error.h"

int access_check_urls(const char *urls, struct error *error);

/* Reads the files anew, so each connection gets the latest certificates and secrets. */
int access_options(const struct settings *settings, natsOptions **ret, struct error *error);

static inline void natsOptions_Destroyp(natsOptions **options) {
    natsOptions_Destroy(*options);
}

/* Why this thread's last call of libnats failed with that status, without any URL's password. */
struct error access_explain(natsStatus status);

/* Cuts the user and the password out of every URL in a text. */
void access_hide_secrets(char *text);
