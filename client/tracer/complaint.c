#include "client/tracer/complaint.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "client/phase/launcher.h"
#include "client/phase/run-socket.h"

__attribute__((format(printf, 3, 0))) static void say(int rank, bool may_print, const char *format,
                                                      va_list arguments) {
    char who[64], cause[512];

    if (rank < 0)
        snprintf(who, sizeof who, "%s", program_invocation_short_name);
    else
        snprintf(who, sizeof who, "rank %d", rank);
    vsnprintf(cause, sizeof cause, format, arguments);

    if (!run_socket_send(RUN_UNTRACED " %s is not traced: %s", who, cause) && may_print)
        dprintf(STDERR_FILENO, "profd: %s is not traced: %s\n", who, cause);
}

void complain_once(int rank, const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    say(rank, (rank < 0 ? launcher_rank() : rank) <= 0, format, arguments);
    va_end(arguments);
}

void complain_alone(int rank, const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    say(rank, true, format, arguments);
    va_end(arguments);
}
