/* The syntax is that of slurm.conf(5): keys ignore case, and the last value of a key counts. */
#include "daemon/system/slurm-user.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "daemon/system/log.h"

#define BLANKS " \t"
/* Ends a loop of Include lines. */
#define MAX_FILES 256

/* Slurm's own default is chosen when it is built, so every one of these counts. */
static const char *const usual_paths[] = {
    "/etc/slurm/slurm.conf",      /* packages */
    "/etc/slurm-llnl/slurm.conf", /* older Debian packages */
    "/usr/local/etc/slurm.conf",  /* a build from source */
    "/opt/slurm/etc/slurm.conf",  /* the same, with a prefix of its own */
    "/run/slurm/conf/slurm.conf", /* the copy on a configless node */
};

struct reading {
    const char *main_path;
    char *user, *cluster;
    int files;
};

static void read_file(struct reading *reading, const char *path);

/* Without its comment, and joined to the next line if it ends in a backslash. */
static bool read_line(FILE *file, struct buffer *line) {
    CLEANUP(freep) char *part = NULL;
    size_t capacity = 0;
    bool has_read = false;

    line->length = 0;
    while (getline(&part, &capacity, file) >= 0) {
        has_read = true;
        part[strcspn(part, "#")] = '\0';
        text_trim(part);
        buffer_append_string(line, part);
        if (line->length == 0 || line->data[line->length - 1] != '\\')
            break;
        line->length--;
    }
    return has_read;
}

static void take_value(const char *line, const char *key, char **value) {
    if (strncasecmp(line, key, strlen(key)) != 0)
        return;

    line += strlen(key);
    line += strspn(line, BLANKS);
    if (*line++ != '=')
        return;

    line += strspn(line, BLANKS "\"");
    free(*value);
    *value = must(strndup(line, strcspn(line, BLANKS "\"")));
}

/* %c stands for the cluster's name in lower case. */
static char *included_path(const struct reading *reading, const char *name, const char *beside) {
    const char *slash = strrchr(beside, '/');
    struct buffer path = {0};

    if (*name != '/' && slash)
        buffer_append(&path, beside, (size_t)(slash + 1 - beside));
    for (; *name && !isblank((uint8_t)*name); name++)
        if (strncmp(name, "%c", 2) == 0 && reading->cluster) {
            for (const char *c = reading->cluster; *c; c++)
                buffer_append_char(&path, (char)tolower((uint8_t)*c));
            name++;
        } else
            buffer_append_char(&path, *name);
    return buffer_string(&path);
}

/* A relative name is looked for beside the file that has the line, and then beside slurm.conf. */
// NOLINTNEXTLINE(misc-no-recursion)
static void include(struct reading *reading, const char *name, const char *from) {
    CLEANUP(freep) char *near = included_path(reading, name, from);
    CLEANUP(freep) char *at_top = included_path(reading, name, reading->main_path);

    read_file(reading, access(near, F_OK) == 0 ? near : at_top);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void read_file(struct reading *reading, const char *path) {
    CLEANUP(buffer_done) struct buffer text = {0};
    size_t keyword = strlen("include");

    if (++reading->files > MAX_FILES)
        return;

    FILE *file = fopen(path, "re");
    if (!file) {
        log_message(LOG_WARNING,
                    "cannot look for SlurmUser in %s: %s; unless that user is slurm or root, name "
                    "it in schedulers",
                    path, strerror(errno));
        return;
    }

    while (read_line(file, &text)) {
        const char *line = text_trim(buffer_string(&text));

        take_value(line, "SlurmUser", &reading->user);
        take_value(line, "ClusterName", &reading->cluster);
        if (strncasecmp(line, "include", keyword) == 0 && isblank((uint8_t)line[keyword]))
            include(reading, line + keyword + strspn(line + keyword, BLANKS), path);
    }
    (void)fclose(file);
}

static void find_in(const char *path, void (*take)(void *, const char *), void *context) {
    struct reading reading = {path};

    read_file(&reading, path);
    if (reading.user && *reading.user)
        take(context, reading.user);
    free(reading.user);
    free(reading.cluster);
}

void slurm_user_find(void (*take)(void *context, const char *name), void *context) {
    const char *chosen = getenv("SLURM_CONF");

    if (chosen && *chosen) {
        find_in(chosen, take, context);
        return;
    }
    for (size_t i = 0; i < ELEMENTS(usual_paths); i++)
        if (access(usual_paths[i], F_OK) == 0 || errno != ENOENT)
            find_in(usual_paths[i], take, context);
}
