#include "client/profctl/import/lsf-reservation.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#define SECTION "rusage["

/* Returns where the unit and the scope end. */
static const char *scan_manner(const char *text, struct lsf_manner *manner) {
    static const char letters[] = "KMGTPE";
    static const char *const scopes[] = {
        [LSF_PER_HOST] = "/host", [LSF_PER_TASK] = "/task", [LSF_PER_JOB] = "/job"};
    const char *letter = *text ? strchr(letters, toupper((unsigned char)*text)) : NULL;

    *manner = (struct lsf_manner){0};
    if (letter) {
        manner->unit_bytes = pow(1024, (double)(letter - letters) + 1);
        text += toupper((unsigned char)text[1]) == 'B' ? 2 : 1;
    }
    for (enum lsf_scope scope = LSF_PER_HOST; scope < ELEMENTS(scopes); scope++)
        if (strncasecmp(text, scopes[scope], strlen(scopes[scope])) == 0) {
            manner->scope = scope;
            return text + strlen(scopes[scope]);
        }
    return text;
}

int lsf_manner_parse(const char *text, struct lsf_manner *ret, struct error *error) {
    if (!*text || *scan_manner(text, ret))
        return error_set(error, -EINVAL,
                         "takes a unit and /host, /task or /job, as in GB/task, not \"%.60s\"",
                         text);
    return 0;
}

/* Where the value starts, if the item is that resource's. */
static const char *value_of(const char *item, const char *resource) {
    size_t stem = strcspn(resource, "*");
    const char *sign = item + strcspn(item, "=,:|] ");

    if (strncmp(item, resource, stem) != 0 || (!resource[stem] && sign != item + stem))
        return NULL;
    sign += strspn(sign, " ");
    return *sign == '=' ? sign + 1 : NULL;
}

struct lsf_amount lsf_reserved(const char *requirement, const char *resource) {
    struct lsf_amount amount = {UNKNOWN};

    for (const char *at = requirement; at && (at = strstr(at, SECTION));)
        for (at += strlen(SECTION); *at && *at != ']'; at += strcspn(at, ",:|]")) {
            const char *value = value_of(at += strspn(at, ",:| "), resource);
            char *end;

            if (value && (amount.number = strtod(value, &end)) > 0) {
                scan_manner(end, &amount.manner);
                return amount;
            }
        }
    return (struct lsf_amount){UNKNOWN};
}

double lsf_amount_in_all(struct lsf_amount amount, const struct placement *slots) {
    if (amount.manner.scope == LSF_PER_JOB)
        return amount.number;
    return amount.number *
           fmax(amount.manner.scope == LSF_PER_TASK ? slots->total.cores : (double)slots->count, 1);
}

double lsf_amount_on_fullest_host(struct lsf_amount amount, const struct placement *slots) {
    if (amount.manner.scope == LSF_PER_JOB || amount.manner.scope == LSF_PER_TASK)
        return lsf_amount_in_all(amount, slots) * placement_fullest_share(slots);
    return amount.number;
}
