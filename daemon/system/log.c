#include "daemon/system/log.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

#include "common/base/text.h"

/* The variable is inherited by whatever a service starts, so it must match the descriptor. */
static bool stderr_is_journal(void) {
    const char *stream = getenv("JOURNAL_STREAM");
    char identity[48];
    struct stat status;

    if (!stream || fstat(STDERR_FILENO, &status) < 0)
        return false;
    snprintf(identity, sizeof identity, "%ju:%ju", (uintmax_t)status.st_dev,
             (uintmax_t)status.st_ino);
    return strcmp(stream, identity) == 0;
}

void log_message(int priority, const char *format, ...) {
    CLEANUP(buffer_done) struct buffer line = {0};
    char message[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_escape(&line, message);

    if (stderr_is_journal())
        sd_journal_print(priority, "%s", buffer_string(&line));
    else
        fprintf(stderr, "profd: %s\n", buffer_string(&line));
}
