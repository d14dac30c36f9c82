/* Turns a line into a request or a batch, within the protocol's limits. Parsing a long line can
 * take tens of milliseconds, so it can be done off the loop. */
#pragma once

#include "common/base/lines.h"
#include "common/wire/json.h"
#include "daemon/system/background-task.h"

/* A line that is shorter takes about a millisecond at most. */
#define LONG_LINE_BYTES 16384

/* All zeros is none. */
struct parsed_line {
    json_t *json;
    size_t bytes; /* that it takes in memory, roughly */
};

/* Whether the start of a line says that it is an `events.apply`, which may be longer than others.
 */
bool line_announces_event(struct span start);

/* A line that `may_be_event` is held to that method's limits, if it is one. */
int line_parse(struct span text, bool may_be_event, struct parsed_line *ret, struct error *error);

void parsed_line_done(struct parsed_line *line);

struct line_parsing {
    struct background_task background;
    struct buffer text;
    struct parsed_line line; /* for the waiter to take */
};

/* Copies the text. */
struct line_parsing *line_parse_in_background(struct span text, struct workers *workers);
