/* What profctl prints. Names may hold anything, so all that goes to a terminal is escaped here. */
#pragma once

#include "common/base/buffer.h"
#include "common/wire/json.h"

/* One line each, on standard output and on standard error. The newline is added. */
void say(const char *format, ...) PRINTF(1, 2);
void complain(const char *format, ...) PRINTF(1, 2);

void say_blank_line(void);
void say_json(json_t *json);

/* Call it for every item. If standard error is a terminal, a line there shows the count and the
 * share, which may be UNKNOWN, until it is cleared or a line is printed. */
void progress_show(const char *doing, size_t done, double share);
void progress_clear(void);

/* The text as one word for a shell, for commands that the user may paste. Free it. */
char *shell_word(const char *text);
