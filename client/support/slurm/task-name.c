#include "client/support/slurm/task-name.h"

#include <ctype.h>
#include <errno.h>

#include "common/base/alloc.h"
#include "common/base/limits.h"
#include "common/base/text.h"

#define SEPARATORS "-_.:# "
#define RULE_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"
#define FIELD_STEM N_JOB_LABELS

static const char *const fields[] = {
    [LABEL_USER] = "{user}",       [LABEL_NAME] = "{name}",           [LABEL_COMMENT] = "{comment}",
    [LABEL_ACCOUNT] = "{account}", [LABEL_PARTITION] = "{partition}", [LABEL_RULE] = "{rule}",
    [FIELD_STEM] = "{stem}",
};

static int field_at(const char *text) {
    for (size_t i = 0; i < ELEMENTS(fields); i++)
        if (strncmp(text, fields[i], strlen(fields[i])) == 0)
            return (int)i;
    return -ENOENT;
}

int template_check(const char *pattern, struct error *error) {
    if (!*pattern)
        return error_set(error, -EINVAL, "template is empty");
    for (const char *at = pattern; (at = strchr(at, '{')); at++)
        if (field_at(at) < 0)
            return error_set(
                error, -EINVAL,
                "template has \"%.*s\"; its fields are {user}, {rule}, {name}, {stem}, "
                "{comment}, {account} and {partition}",
                (int)strcspn(at, "}") + 1, at);
    return 0;
}

bool template_uses(const char *pattern, enum job_label label) {
    return strstr(pattern, fields[label]) ||
           (label == LABEL_NAME && strstr(pattern, fields[FIELD_STEM]));
}

static void clean(const char *label, char *out) {
    size_t length = 0;
    bool after_gap = false;

    for (size_t i = 0; i < MAX_LABEL_BYTES && label[i]; i++) {
        bool is_gap = (unsigned char)label[i] <= ' ' || label[i] == '\x7f';

        if (!is_gap && after_gap && length > 0)
            out[length++] = ' ';
        if (!is_gap)
            out[length++] = (char)(label[i] == '"' ? '`' : label[i]);
        after_gap = is_gap;
    }
    out[length] = '\0';
}

static size_t uuid_length(const char *text) {
    static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

    for (size_t i = 0; form[i]; i++)
        if (form[i] == '-' ? text[i] != '-' : !isxdigit((unsigned char)text[i]))
            return 0;
    return strlen(form);
}

static size_t run_number_length(const char *text) {
    size_t digits = strspn(text, "0123456789");

    return isalpha((unsigned char)text[digits]) ? 0 : digits;
}

static void strip_each(char *text, size_t (*length_at)(const char *text)) {
    char *out = text;

    while (*text) {
        size_t separators = strspn(text, SEPARATORS), length = length_at(text + separators);

        if (length > 0)
            text += separators + length;
        else
            *out++ = *text++;
    }
    *out = '\0';
}

static bool has_uuid(const char *text) {
    while (*text && uuid_length(text) == 0)
        text++;
    return *text != '\0';
}

/* Cuts the text at the first `mark`, if it starts with the prefix. Returns whether it does. */
static bool cut_if_prefixed(char *text, const char *prefix, const char *mark) {
    if (strncmp(text, prefix, strlen(prefix)) != 0)
        return false;

    char *end = strstr(text, mark);
    if (end)
        *end = '\0';
    return true;
}

char *job_rule(const char *name, const char *comment) {
    char process[MAX_LABEL_BYTES + 1], rule[MAX_LABEL_BYTES + 1];

    clean(name, process);
    clean(comment, rule);
    if (has_uuid(process) && cut_if_prefixed(rule, "rule_", "_wildcards_") &&
        !rule[strspn(rule, RULE_CHARACTERS)])
        return xstrdup(rule);
    cut_if_prefixed(process, "nf-", "_(");
    return xstrdup(process);
}

static void append_field(struct buffer *task, int field, const char *const *labels) {
    char text[MAX_LABEL_BYTES + 1];
    const char *start = text;

    clean(labels[field == FIELD_STEM ? LABEL_NAME : field], text);
    if (!*text && field == LABEL_COMMENT)
        clean(labels[field = LABEL_NAME], text);
    if (!*text && (field == LABEL_NAME || field == LABEL_RULE || field == FIELD_STEM))
        clean("allocation", text);

    if (field == FIELD_STEM) {
        strip_each(text, uuid_length);
        strip_each(text, run_number_length);
        start += strspn(text, SEPARATORS);
    }
    buffer_append_string(task, *start ? start : "-");
}

char *template_fill(const char *pattern, const char *const labels[static N_JOB_LABELS]) {
    struct buffer task = {0};

    while (*pattern) {
        int field = *pattern == '{' ? field_at(pattern) : -ENOENT;

        if (field < 0)
            buffer_append_char(&task, *pattern++);
        else {
            append_field(&task, field, labels);
            pattern += strlen(fields[field]);
        }
    }

    task.length = min_size(task.length, LIMIT_NAME_BYTES);
    for (char *at = buffer_string(&task); *at;) {
        uint32_t character;
        size_t length = text_decode(at, &character);

        if (length == 0)
            *at = '?';
        at += length;
    }
    return task.data;
}
