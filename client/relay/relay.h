/* The relay's loop. Its one thread gives each part a turn, and then waits for all of them:
 *
 *     store ─ packer ─ publisher ─ sender ──→ ┌────────┐
 *       │                  ↑ repeat           │ stream │ ← link
 *       ├──────────────  audit                │        │
 *       └─ batch ─ applier ─ consumer ←────── └────────┘
 *
 * It keeps nothing but in the daemon, so it may be killed at any point. */
#pragma once

#include "client/relay/settings.h"

/* Outlasts any daemon and any broker, and returns when the descriptor becomes readable. */
void relay_run(const struct settings *settings, int stop_fd);
