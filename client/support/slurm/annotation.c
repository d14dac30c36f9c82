#include "client/support/slurm/annotation.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/macros.h"

#define MARK "profd:"
#define MAX_FIGURE 1e18
#define MAX_GPUS 1e8

/* It runs up to the next comma, and is empty if the word lacks the key. */
static const char *value_in(const char *word, const char *key) {
    size_t length = strlen(key);

    for (const char *at = word; at; at = strchr(at, ',')) {
        at += *at == ',';
        if (strncmp(at, key, length) == 0 && at[length] == '=')
            return at + length + 1;
    }
    return "";
}

static double figure_in(const char *word, const char *key) {
    char *end;
    double value = strtod(value_in(word, key), &end);

    return (!*end || *end == ',') && value > 1 / MAX_FIGURE && value < MAX_FIGURE ? value : UNKNOWN;
}

struct annotation annotation_parse(const char *admin_comment) {
    CLEANUP(freep) char *words = xstrdup(admin_comment);
    const char *latest = "";

    for (char *rest = words, *word; (word = strsep(&rest, " \t\n"));)
        if (strncmp(word, MARK, strlen(MARK)) == 0)
            latest = word + strlen(MARK);

    double confidence = figure_in(latest, "conf"), gpus = figure_in(latest, "gpus");
    struct annotation annotation = {
        .time_s = figure_in(latest, "time"),
        .bound_s = figure_in(latest, "bound"),
        .bound_bytes = figure_in(latest, "mem"),
        .confidence = confidence >= 0.5 && confidence < 1 ? confidence : UNKNOWN,
        .requested_s = figure_in(latest, "req"),
        .gpus = gpus == floor(gpus) && gpus <= MAX_GPUS ? gpus : UNKNOWN,
    };

    const char *hash = value_in(latest, "script");
    size_t length = strcspn(hash, ",");
    if (length <= MAX_SCRIPT_HASH_DIGITS && strspn(hash, "0123456789abcdefABCDEF") == length)
        memcpy(annotation.script_hash, hash, length);

    const char *rule = value_in(latest, "rule");
    memcpy(annotation.rule, rule, min_size(strcspn(rule, ","), MAX_LABEL_BYTES));
    return annotation;
}
