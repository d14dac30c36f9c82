#include "client/profctl/import/inputs.h"

#include <ctype.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "client/support/output.h"
#include "common/base/alloc.h"

#define MAX_GENERATION_DIGITS 3
#define DATE_DIGITS 8

/* A log and its rotated copies have one stem: lsb.acct, lsb.acct.1, lsb.acct.2.gz, or with
 * logrotate's dates, lsb.acct-20260131.gz. */
struct rotated {
    size_t stem_length;
    long generation; /* higher for an older copy, and -1 for the current log */
};

void inputs_done(struct inputs *inputs) {
    for (size_t i = 0; i < inputs->count; i++)
        free(inputs->paths[i]);
    free(inputs->paths);
}

static void add(struct inputs *inputs, const char *path) {
    inputs->paths = xgrow(inputs->paths, &inputs->capacity, inputs->count + 1, sizeof(char *));
    inputs->paths[inputs->count++] = xstrdup(path);
}

static int compare_names(const FTSENT **a, const FTSENT **b) {
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static void add_directory(struct inputs *inputs, const char *path) {
    CLEANUP(freep) char *root = xstrdup(path);
    FTS *tree = must(fts_open((char *[]){root, NULL}, FTS_LOGICAL, compare_names));
    size_t before = inputs->count;

    for (FTSENT *entry; (entry = fts_read(tree));)
        if (entry->fts_level > 0 && *entry->fts_name == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F || entry->fts_info == FTS_DNR ||
                 entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR)
            add(inputs, entry->fts_path);
    fts_close(tree);
    if (inputs->count == before)
        complain("%s: the directory has no files", path);
}

static struct rotated parse_rotated(const char *path) {
    size_t length = strlen(path);

    if (length > strlen(".gz") && strcmp(path + length - strlen(".gz"), ".gz") == 0)
        length -= strlen(".gz");

    size_t start = length;
    while (start > 0 && isdigit((unsigned char)path[start - 1]))
        start--;

    size_t digits = start > 0 ? length - start : 0;
    long number = strtol(path + start, NULL, 10);
    if (digits == DATE_DIGITS && strchr(".-", path[start - 1]))
        return (struct rotated){start - 1, LONG_MAX - number};
    if (digits > 0 && digits <= MAX_GENERATION_DIGITS && path[start - 1] == '.')
        return (struct rotated){start - 1, number};
    return (struct rotated){length, -1};
}

static bool is_copy_of(const char *path, const char *current) {
    struct rotated copy = parse_rotated(path), log = parse_rotated(current);

    return log.generation < 0 && copy.generation >= 0 && copy.stem_length == log.stem_length &&
           memcmp(path, current, log.stem_length) == 0;
}

static int compare_ages(const void *a, const void *b) {
    long first = parse_rotated(*(char *const *)a).generation;
    long second = parse_rotated(*(char *const *)b).generation;

    return (first < second) - (first > second);
}

/* In a directory or from a shell's pattern, the current log comes first and its copies follow. */
static void put_rotated_in_order(struct inputs *inputs) {
    for (size_t first = 0, end; first < inputs->count; first = end) {
        for (end = first + 1;
             end < inputs->count && is_copy_of(inputs->paths[end], inputs->paths[first]);)
            end++;
        qsort(inputs->paths + first, end - first, sizeof *inputs->paths, compare_ages);
    }
}

void inputs_gather(struct inputs *inputs, const struct invocation *invocation) {
    for (size_t i = 0; i < invocation->n_operands; i++) {
        const char *path = invocation->operands[i];
        struct stat status;

        if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
            add_directory(inputs, path);
        else
            add(inputs, path);
    }
    put_rotated_in_order(inputs);
}

int inputs_each(const struct inputs *inputs, struct invocation *invocation, file_taker *take,
                void *context) {
    return command_each_path(invocation, (const char *const *)inputs->paths, inputs->count, take,
                             context);
}
