#include "daemon/system/ini.h"

#include <ctype.h>
#include <errno.h>

#include "common/base/buffer.h"
#include "common/base/text.h"

#define MAX_BYTES ((size_t)1 << 20)

/* An editor may show a new line after these, and the text there would be taken for a comment. */
static const struct {
    const char *bytes, *name;
} line_breaks[] = {
    {"\r", "a carriage return (CR)"},
    {"\v", "a vertical tab"},
    {"\f", "a form feed"},
    {"\xc2\x85", "the character U+0085"},
    {"\xe2\x80\xa8", "the character U+2028"},
    {"\xe2\x80\xa9", "the character U+2029"},
};

static int check_line_breaks(const char *line, struct error *error) {
    for (size_t i = 0; i < ELEMENTS(line_breaks); i++)
        if (strstr(line, line_breaks[i].bytes))
            return error_set(error, -EINVAL,
                             "the line has %s in it; save the file with LF or CRLF line endings",
                             line_breaks[i].name);
    return 0;
}

/* A ; counts only after white space, so that "ada;bob" is not silently cut to "ada". */
static char *without_comment(char *line) {
    for (char *c = line; *c; c++)
        if (*c == '#' || (*c == ';' && (c == line || c[-1] == ']' || isblank((uint8_t)c[-1])))) {
            *c = '\0';
            break;
        }
    return text_trim(line);
}

static int take_heading(char *line, const char **section, const struct ini_handler *handler,
                        struct error *error) {
    char *end = strchr(line, ']');

    if (!end)
        return error_set(error, -EINVAL, "expected [section] or key = value");
    if (end[1])
        return error_set(error, -EINVAL, "\"%.60s\" follows the heading; give it a line of its own",
                         text_trim(end + 1));

    *end = '\0';
    *section = text_trim(line + 1);
    return handler->on_section(handler->context, *section, error);
}

static int take_line(char *line, const char **section, const struct ini_handler *handler,
                     struct error *error) {
    line = text_trim(line);

    int r = check_line_breaks(line, error);
    if (r < 0 || !*(line = without_comment(line)))
        return r;
    if (*line == '[')
        return take_heading(line, section, handler, error);

    char *key = strsep(&line, "=:");
    if (!line)
        return error_set(error, -EINVAL, "expected [section] or key = value");
    return handler->on_setting(handler->context, *section, text_trim(key), text_trim(line), error);
}

static int read_text(FILE *file, const char *path, struct buffer *text, struct error *error) {
    text->length = fread(buffer_reserve(text, MAX_BYTES + 1), 1, MAX_BYTES + 1, file);
    if (ferror(file))
        return error_set(error, -EINVAL, "cannot read %s: %s", path, strerror(errno));
    if (text->length > MAX_BYTES)
        return error_set(error, -EINVAL, "%s: the file is larger than 1 MiB", path);

    const char *nul = memchr(text->data, '\0', text->length);
    if (!nul)
        return 0;

    int line = 1;
    for (const char *c = text->data; c < nul; c++)
        line += *c == '\n';
    return error_set(error, -EINVAL,
                     "%s:%d: the line has a NUL byte, so the file is damaged or is UTF-16; save "
                     "it as UTF-8",
                     path, line);
}

int ini_read(FILE *file, const char *path, const struct ini_handler *handler, struct error *error) {
    CLEANUP(buffer_done) struct buffer text = {0};
    const char *section = "";

    int r = read_text(file, path, &text, error);
    if (r < 0)
        return r;

    char *rest = buffer_string(&text);
    rest += text_bom_length(rest);
    for (int number = 1; rest; number++)
        if ((r = take_line(strsep(&rest, "\n"), &section, handler, error)) < 0)
            return error_prefix(error, r, "%s:%d: ", path, number);
    return 0;
}
