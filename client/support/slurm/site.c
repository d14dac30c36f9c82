#include "client/support/slurm/site.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/support/slurm/task-name.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

/* Passing over a misspelt template would store history under names that nobody asks about. */
static bool is_setting(const char *key) {
    static const char *const keys[] = {
        "template",      "socket", "confidence", "timeout_ms", "pause_s",
        "cpus_per_core", "advise", "oversize",   "act",        "head_start",
    };

    for (size_t i = 0; i < ELEMENTS(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return false;
}

static int take_line(json_t *settings, char *line, struct error *error) {
    line[strcspn(line, "#")] = '\0';

    const char *key = text_trim(strsep(&line, "="));
    if (!line)
        return *key ? error_set(error, -EINVAL, "expected key = value") : 0;
    if (!is_setting(key))
        return error_set(error, -EINVAL, "there is no setting \"%.60s\"", key);

    const char *value = text_trim(line);
    json_put(settings, key, json_string_nocheck(value));
    return strcmp(key, "template") == 0 ? template_check(value, error) : 0;
}

/* A line ends with LF, CRLF or CR. */
static int read_line(FILE *file, struct buffer *line) {
    int c;

    line->length = 0;
    while ((c = getc(file)) != EOF && c != '\n' && c != '\r')
        buffer_append_char(line, (char)c);
    if (c == '\r' && (c = getc(file)) != '\n' && c != EOF)
        (void)ungetc(c, file);
    return ferror(file) ? -errno : 0;
}

static int take_lines(json_t *settings, FILE *file, const char *path, struct error *error) {
    CLEANUP(buffer_done) struct buffer line = {0};

    for (size_t number = 1; !feof(file); number++) {
        int r = read_line(file, &line);
        if (r < 0)
            return error_set(error, -EINVAL, "%s: %s", path, strerror(-r));

        char *text = buffer_string(&line);
        if (take_line(settings, text + (number == 1 ? text_bom_length(text) : 0), error) < 0)
            return error_prefix(error, -EINVAL, "%s, line %zu: ", path, number);
    }
    return 0;
}

int site_settings(json_t **ret, struct error *error) {
    const char *named = getenv("PROFD_SLURM_CONF");
    const char *path = named && *named ? named : DEFAULT_SITE_FILE;
    json_auto_t *settings = must(json_object());
    FILE *file = fopen(path, "re");
    int r = 0;

    if (file) {
        r = take_lines(settings, file, path, error);
        fclose(file);
    } else if (errno != ENOENT || path == named)
        r = error_set(error, -EINVAL, "%s: %s", path, strerror(errno));
    if (r == 0)
        *ret = TAKE(settings);
    return r;
}

int site_template(const char *chosen, char **ret, struct error *error) {
    json_auto_t *settings = NULL;

    if (chosen && template_check(chosen, error) < 0)
        return error_prefix(error, -EINVAL, "--");
    if (!chosen && site_settings(&settings, error) < 0)
        return -EINVAL;

    const char *pattern = chosen ? chosen : json_text(settings, "template");
    *ret = xstrdup(pattern ? pattern : DEFAULT_TEMPLATE);
    return 0;
}
