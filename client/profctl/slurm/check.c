#include "client/profctl/slurm/check.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

void check_find(struct check *check, enum verdict verdict, const char *format, ...) {
    static const char *const words[] = {"ok", "note", "missing", "unsafe"};
    CLEANUP(buffer_done) struct buffer message = {0};
    CLEANUP(freep) char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    text_escape(&message, must(vasprintf(&text, format, arguments) < 0 ? NULL : text));
    va_end(arguments);

    json_push(check->findings, must(json_pack("{ssssss}", "verdict", words[verdict], "subject",
                                              check->subject, "message", buffer_string(&message))));
    check->failed |= verdict >= VERDICT_MISSING;
}
