#include "client/profctl/follow/job-file.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/profctl/cli/options.h"
#include "client/profctl/import/source.h"
#include "client/support/human/values.h"
#include "client/support/params-file.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

#define MAX_FILE_BYTES 65536

static const struct field own_fields[] = {
    {"task", 0, UNIT_NAME},
    {"node", 0, UNIT_NAME},
    {"id", 0, UNIT_NAME},
    {"ranks", 0, UNIT_COUNT},
    {0},
};

/* Without the spaces around it, or the quotes that a shell script would have. */
static char *bare(char *text) {
    char *end = text + strlen(text);

    while (isblank((unsigned char)*text))
        text++;
    while (end > text && isblank((unsigned char)end[-1]))
        end--;
    if (end - text >= 2 && (*text == '"' || *text == '\'') && end[-1] == *text) {
        text++;
        end--;
    }
    *end = '\0';
    return text;
}

/* As in a shell script, a comment starts at a # that follows a blank and is not in quotes. */
static void drop_comment(char *value) {
    char *text = value + strspn(value, " \t");
    char *closing = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;

    for (char *c = closing ? closing : value; *c; c++)
        if (isblank((unsigned char)c[0]) && c[1] == '#') {
            *c = '\0';
            return;
        }
}

/* An option's name may have underscores for its dashes, as a shell variable must. */
static const struct field *find_field(const char *name) {
    static const struct field *const tables[] = {own_fields, request_fields, submission_fields,
                                                 NULL};
    CLEANUP(freep) char *option = xstrdup(name);

    for (char *underscore = option; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    return option_find(tables, option);
}

static int take_line(char *line, json_t *params, struct error *error) {
    char *name = bare(strsep(&line, "="));
    json_t *value;

    if (*name == '#' || (!*name && !line))
        return 0;
    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c);

    const struct field *field = find_field(name);
    if (!field || !line)
        return error_set(error, -EINVAL,
                         "expected task, node, size or the like, then = and a value; got \"%.60s\"",
                         name);

    drop_comment(line);
    /* As an unset variable leaves it. */
    if (!*(line = bare(line)))
        return 0;

    int r = value_parse(field, name, line, &SPELLING_OF_COMMAND_LINE, &value, error);
    if (r == 0)
        json_put(params, field->name, value);
    return r;
}

static int take_lines(int fd, json_t *params, struct error *error) {
    CLEANUP(source_done) struct source source = {fd};

    for (const struct line *line; (line = source_peek(&source, 0)); source_skip(&source, 1))
        if (line_check(line, error) < 0 || take_line(line->text, params, error) < 0)
            return error_prefix(error, -EINVAL, "line %zu: ", line->number);
    return source.failure ? error_set(error, -EINVAL, "%s", source.failure) : 0;
}

/* The follower may be root, so a file is not asked whose run it is. */
static int take_json(int fd, json_t *params, struct error *error) {
    static const struct field wrapper_fields[] = {
        {"issued_bound_s"}, {"issued_bound_bytes"}, {"confidence"}, {"wrapped"}, {0}};
    static const struct field *const tables[] = {own_fields, request_fields, submission_fields,
                                                 wrapper_fields};
    json_auto_t *given = json_loadfd(fd, JSON_REJECT_DUPLICATES, NULL);

    if (!json_is_object(given))
        return error_set(error, -EINVAL, "it must hold one JSON object");
    for (size_t i = 0; i < ELEMENTS(tables); i++)
        FIELDS_FOREACH (field, tables[i])
            if (json_member(given, field->name))
                json_put(params, field->name, json_incref(json_member(given, field->name)));
    return 0;
}

static int check_file(int fd, uid_t owner, struct error *error) {
    struct stat status;

    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES)
        return error_set(error, -EINVAL, "it must be a regular file of at most %d bytes",
                         MAX_FILE_BYTES);
    if (status.st_uid != owner && status.st_uid != 0)
        return error_set(error, -EINVAL, "it belongs to another user than the trace");
    return 0;
}

static int read_file(int directory_fd, const char *name, uid_t owner,
                     int (*take)(int fd, json_t *params, struct error *error), json_t *params,
                     struct error *error) {
    int fd = openat(directory_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return errno == ENOENT ? 0 : error_set(error, -EINVAL, "%s: %s", name, strerror(errno));

    int r = check_file(fd, owner, error);
    if (r == 0)
        r = take(fd, params, error);
    close(fd);
    return r < 0 ? error_prefix(error, r, "%s: ", name) : 0;
}

int job_file_read(int directory_fd, const char *trace_name, uid_t owner, json_t *params,
                  struct error *error) {
    CLEANUP(buffer_done) struct buffer name = {0};
    const char *mark = strstr(trace_name, PARAMS_FILE_RANK_MARK);

    int r = read_file(directory_fd, JOB_FILE, owner, take_lines, params, error);
    if (r < 0 || !mark)
        return r;

    buffer_printf(&name, ".%.*s" PARAMS_FILE_SUFFIX, (int)(mark - trace_name), trace_name);
    return read_file(directory_fd, buffer_string(&name), owner, take_json, params, error);
}
