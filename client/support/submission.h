/* The submission's fields in a record that is made from what was found in a file or around a
 * command. A run is worth keeping without them, so a bad value costs only itself. */
#pragma once

#include "common/wire/json.h"

bool submission_has_field(const char *name);

/* Gives the record a text that it lacks, unless that is NULL or empty. The text may be any bytes,
 * so submission_drop_invalid() is due. */
void submission_offer_text(json_t *record, const char *name, const char *text);

/* Removes the values that the daemon would refuse, and reports the first. The error does not quote
 * a text, since that is private. */
int submission_drop_invalid(json_t *record, struct error *error);
