#include "client/support/slurm/pairs.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

/* People write the last values, so what looks like a key in them is none. */
json_t *scontrol_parse_pairs(char *text) {
    json_t *pairs = must(json_object());

    for (char *value; (value = strsep(&text, " \t"));) {
        const char *key = strsep(&value, "=");

        if (!value || !text_is_utf8(key) || !text_is_utf8(value) || json_member(pairs, key))
            continue;
        if (strcmp(key, "Reason") == 0 || strcmp(key, "Comment") == 0 || strcmp(key, "Extra") == 0)
            break;
        json_put_text(pairs, key, strcmp(value, "(null)") == 0 ? "" : value);
    }
    return pairs;
}

double scontrol_figure(const json_t *pairs, const char *key) {
    char *end;
    double value = (double)strtoul(json_word(pairs, key), &end, 10);

    return value > 0 && !*end ? value : UNKNOWN;
}
