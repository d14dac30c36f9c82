#include "client/relay/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/base/system.h"
#include "common/base/text.h"

#define LINES_PER_MINUTE 10

PRINTF(2, 0) static void write_line(unsigned held_back, const char *format, va_list arguments) {
    CLEANUP(buffer_done) struct buffer line = {0};
    char message[1024];

    vsnprintf(message, sizeof message, format, arguments);
    text_escape(&line, message);
    if (held_back > 0)
        buffer_printf(&line, " (after %u similar lines that were left out)", held_back);
    fprintf(stderr, "profd-relay: %s\n", buffer_string(&line));
}

void log_line(const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    write_line(0, format, arguments);
    va_end(arguments);
}

bool log_throttled(struct throttle *throttle, const char *format, ...) {
    double now_s = system_uptime_s();
    va_list arguments;

    if (now_s >= throttle->minute_ends_s) {
        throttle->minute_ends_s = now_s + 60;
        throttle->written = 0;
    }
    if (throttle->written == LINES_PER_MINUTE) {
        throttle->held_back++;
        return false;
    }

    va_start(arguments, format);
    write_line(throttle->held_back, format, arguments);
    va_end(arguments);
    throttle->written++;
    throttle->held_back = 0;
    return true;
}
