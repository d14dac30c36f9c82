/* An item of `task.slack`. */
#pragma once

#include "common/scoring/unused-requests.h"
#include "common/wire/writer.h"

/* Writes the sums as members. Those that no run bears on are null. */
void slack_tally_encode(struct writer *writer, const struct slack_tally *tally);

/* The same with `latest`, and with `users` if any run had one. */
void slack_encode(struct writer *writer, const struct slack *slack);
