/* An item of `task.slack`. */
#pragma once

#include "common/scoring/unused-requests.h"
#include "common/wire/writer.h"

/* Writes members, with `users` if any run had one. Sums that no run bears on are null. */
void slack_encode(struct writer *writer, const struct slack *slack);
