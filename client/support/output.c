#include "client/support/output.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/wire/writer.h"

/* Often enough to move several times a second, and never for work that is over at once. */
#define PROGRESS_STEP 5000

/* The terminal is the process's, so this is too. */
static bool progress_is_shown;

void progress_clear(void) {
    if (progress_is_shown)
        fputs("\r\033[K", stderr);
    progress_is_shown = false;
}

void progress_show(const char *doing, size_t done, double share) {
    if (done == 0 || done % PROGRESS_STEP != 0 || !isatty(STDERR_FILENO))
        return;

    progress_clear();
    fprintf(stderr, "%s: %zu", doing, done);
    if (known(share))
        fprintf(stderr, " (%.0f%%)", floor(100 * clamp(share, 0, 1)));
    progress_is_shown = true;
}

static void print_line(FILE *stream, const char *prefix, const char *format, va_list arguments)
    PRINTF(3, 0);

static void print_line(FILE *stream, const char *prefix, const char *format, va_list arguments) {
    CLEANUP(buffer_done) struct buffer line = {0};
    CLEANUP(freep) char *text = NULL;

    text_escape(&line, must(vasprintf(&text, format, arguments) < 0 ? NULL : text));
    progress_clear();
    fprintf(stream, "%s%s\n", prefix, buffer_string(&line));
}

void say(const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    print_line(stdout, "", format, arguments);
    va_end(arguments);
}

void complain(const char *format, ...) {
    va_list arguments;

    /* Keeps the order where both streams go to one file. */
    fflush(stdout);
    va_start(arguments, format);
    print_line(stderr, "profctl: ", format, arguments);
    va_end(arguments);
}

void say_blank_line(void) {
    putchar('\n');
}

void say_json(json_t *json) {
    CLEANUP(buffer_done) struct buffer line = {0};

    writer_json(&(struct writer){&line}, NULL, json);
    puts(buffer_string(&line));
}

char *shell_word(const char *text) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+./:@%,";
    struct buffer word = {0};

    if (*text && !text[strspn(text, plain)])
        return xstrdup(text);

    buffer_append_char(&word, '\'');
    for (; *text; text++)
        if (*text == '\'')
            buffer_append_string(&word, "'\\''");
        else
            buffer_append_char(&word, *text);
    buffer_append_char(&word, '\'');
    return buffer_string(&word);
}
