/* The segments of a home history: listing them, reading them, and keeping them few. */
#pragma once

#include "common/wire/json.h"

/* An array of their names, oldest first. */
int segments_list(const char *history, json_t **ret, struct error *error);

/* Gives each event to `take`, whose failure ends the reading. Fails with -ENOENT if the segment has
 * been merged meanwhile, and with -EBADMSG if it cannot be read to its end. */
int segments_read(const char *history, const char *name,
                  int (*take)(void *context, json_t *event, struct error *error), void *context,
                  struct error *error);

/* Replaces each long row of small segments among `names` by one. Only the members of the object
 * `known` are taken, and the new ones join them. Any number of hosts may do this at once. */
void segments_merge(const char *history, const json_t *names, json_t *known);
