#include "common/records/origin-name.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/macros.h"

#define START_DIGITS 16

const char *origin_node(const char *origin) {
    const char *sign = strrchr(origin, '@');

    return sign ? sign + 1 : NULL;
}

size_t origin_length_as_sent(const char *origin) {
    const char *node = origin_node(origin);

    return node ? (size_t)(node - 1 - origin) : strlen(origin);
}

/* Takes "-start-first" only as it is written here, so that no origin has two names. */
static bool parse_start(const char *text, const char *end, struct origin_name *name) {
    if (strspn(text + 1, "0123456789abcdef") != START_DIGITS || text[1 + START_DIGITS] != '-')
        return false;

    const char *first = text + 1 + START_DIGITS + 1;
    if (*first == '0' || first + strspn(first, "0123456789") != end)
        return false;

    name->start = strtoull(text + 1, NULL, 16);
    name->first_seq = strtoll(first, NULL, 10);
    return name->start != 0 && name->first_seq >= 1 && name->first_seq <= MAX_SEQ;
}

void origin_name_parse(const char *text, struct origin_name *ret) {
    const char *end = text + origin_length_as_sent(text);
    const char *dash = memchr(text, '-', (size_t)(end - text));

    if (!dash || dash == text || !parse_start(dash, end, ret)) {
        dash = end;
        ret->start = 0;
        ret->first_seq = 1;
    }

    size_t length = min_size((size_t)(dash - text), ORIGIN_NAME_SIZE - 1);
    size_t node_length = strnlen(end, ORIGIN_NAME_SIZE - 1 - length);
    memcpy(ret->store, text, length);
    memcpy(ret->store + length, end, node_length);
    ret->store[length + node_length] = '\0';
}

bool origin_name_format(const char *store, uint64_t start, int64_t first_seq,
                        char ret[static ORIGIN_NAME_SIZE]) {
    size_t length = origin_length_as_sent(store);

    if (start == 0)
        return snprintf(ret, ORIGIN_NAME_SIZE, "%s", store) < ORIGIN_NAME_SIZE;
    return snprintf(ret, ORIGIN_NAME_SIZE, "%.*s-%016" PRIx64 "-%" PRId64 "%s", (int)length, store,
                    start, first_seq, store + length) < ORIGIN_NAME_SIZE;
}

bool origin_name_at_node(const char *origin, const char *node, char ret[static ORIGIN_NAME_SIZE]) {
    return snprintf(ret, ORIGIN_NAME_SIZE, "%s%s%s", origin, node ? "@" : "", node ? node : "") <
           ORIGIN_NAME_SIZE;
}

bool origin_is_of_store(const char *origin, const char *store) {
    struct origin_name name;

    origin_name_parse(origin, &name);
    return strcmp(name.store, store) == 0;
}
