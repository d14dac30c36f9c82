/* A log shows each job like this, and indents it further if it is in a group:
 *
 *     rule align:
 *         input: liver.fq
 *         benchmark: benchmarks/liver.tsv
 */
#include "client/profctl/import/snakemake-logs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/profctl/import/source.h"
#include "client/support/sysfs.h"
#include "common/base/alloc.h"
#include "common/wire/json.h"

static const char *after(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

/* The rule's name if the line heads a job, and otherwise NULL. */
static json_t *parse_heading(const char *text) {
    const char *kind = after(text, "local") ? after(text, "local") : text;
    const char *name = after(kind, "rule ") ? after(kind, "rule ") : after(kind, "checkpoint ");
    size_t length = name ? strcspn(name, " :") : 0;

    return length > 0 && strcmp(name + length, ":") == 0 ? json_stringn(name, length) : NULL;
}

static void read_log(const char *path, json_t *rules) {
    CLEANUP(source_done) struct source source = {.fd = open(path, O_RDONLY | O_CLOEXEC)};
    json_auto_t *rule = NULL;
    size_t rule_indent = 0;

    if (source.fd < 0)
        return;

    for (const struct line *line; (line = source_peek(&source, 0)); source_skip(&source, 1)) {
        /* The line of a job's inputs may be too long to be read. */
        if (!line->text)
            continue;

        size_t indent = strspn(line->text, " ");
        const char *benchmark = after(line->text + indent, "benchmark: ");

        if (!rule || indent <= rule_indent) {
            json_decref(rule);
            rule = parse_heading(line->text + indent);
            rule_indent = indent;
        } else if (benchmark)
            json_object_set_nocheck(rules, benchmark, rule);
    }
    close(source.fd);
}

/* By the paths of their benchmarks. The logs' names sort by time, so the latest prevails. */
static const json_t *rules_logged_in(json_t *known, const char *directory) {
    json_t *rules = json_object_get(known, directory);
    if (rules)
        return rules;

    CLEANUP(globfree) glob_t logs = sysfs_find(directory, "/.snakemake/log/*.snakemake.log");
    rules = must(json_object());
    for (size_t i = 0; i < logs.gl_pathc; i++)
        read_log(logs.gl_pathv[i], rules);
    json_object_set_new_nocheck(known, directory, rules);
    return rules;
}

/* A logged path may be relative to a workdir: of the Snakefile, so any tail of `path` counts. */
static const char *find_by_tail(const json_t *rules, const char *path) {
    const char *rule = json_text(rules, path);

    for (const char *slash = path; !rule && (slash = strchr(slash, '/')); slash++)
        rule = json_text(rules, slash + 1);
    return rule;
}

/* Links are not resolved, as results often lie on another filesystem than their workflow. */
static void append_normalised(struct buffer *path, const char *more) {
    CLEANUP(freep) char *copy = xstrdup(more);

    for (char *rest = copy, *part; (part = strsep(&rest, "/"));) {
        const char *last_slash = strrchr(buffer_string(path), '/');

        if (strcmp(part, "..") == 0)
            path->length = last_slash ? (size_t)(last_slash - path->data) : 0;
        else if (*part && strcmp(part, ".") != 0)
            buffer_printf(path, "/%s", part);
    }
}

const char *snakemake_logs_find_rule(json_t *known, const char *benchmark) {
    CLEANUP(freep) char *here = *benchmark == '/' ? NULL : get_current_dir_name();
    CLEANUP(buffer_done) struct buffer path = {0};
    const char *rule = NULL;

    append_normalised(&path, here ? here : "");
    append_normalised(&path, benchmark);

    CLEANUP(freep) char *directory = xstrdup(buffer_string(&path));
    for (char *slash; !rule && (slash = strrchr(directory, '/'));) {
        *slash = '\0';
        rule = find_by_tail(rules_logged_in(known, directory), path.data);
    }
    return rule;
}
