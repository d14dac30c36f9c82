#include "client/support/slurm/resources.h"

#include "client/support/human/units.h"
#include "common/base/alloc.h"

static double amount_of(const char *text) {
    double amount;

    return units_parse(UNIT_NUMBER, text, &SPELLING_OF_COMMAND_LINE, &amount) == 0 && amount >= 0
               ? amount
               : UNKNOWN;
}

/* Of the items whose name is followed by that character. */
static double tres_sum(const char *list, const char *name, char follower) {
    CLEANUP(freep) char *items = xstrdup(list);
    size_t length = strlen(name);
    double sum = UNKNOWN;

    for (char *rest = items, *item; (item = strsep(&rest, ","));)
        if (strncmp(item, name, length) == 0 && item[length] == follower && strchr(item, '='))
            sum = known_or(sum, 0) + amount_of(strchr(item, '=') + 1);
    return sum;
}

double tres_amount(const char *list, const char *name) {
    return tres_sum(list, name, '=');
}

/* A site may track GPUs in all, by type, or both. */
double tres_gpus(const char *list) {
    return known_or(tres_amount(list, "gres/gpu"), tres_sum(list, "gres/gpu", ':'));
}

double gres_gpus(const char *list, struct buffer *kinds) {
    CLEANUP(freep) char *items = xstrdup(list);
    double sum = UNKNOWN;

    for (char *rest = items, *item; (item = strsep(&rest, ","));) {
        item[strcspn(item, "(")] = '\0';
        if (strcmp(strsep(&item, ":"), "gpu") != 0)
            continue;

        const char *type = "gpu";
        double count = 1;
        for (const char *part; (part = strsep(&item, ":"));)
            if (*part && !part[strspn(part, "0123456789")])
                count = amount_of(part);
            else if (*part && strcmp(part, "no_consume") != 0)
                type = part;
        sum = known_or(sum, 0) + count;
        if (kinds && count > 0)
            buffer_printf(kinds, "-%gx%.40s", count, type);
    }
    return sum;
}
