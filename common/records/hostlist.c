#include "common/records/hostlist.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define SEPARATORS ", \t\r\n"

struct expansion {
    host_visitor visit;
    void *context;
    size_t count;
    struct error *error;
    const char *term_end;
    char name[LIMIT_NAME_BYTES + HOSTLIST_MAX_DIGITS + 1];
};

struct range {
    unsigned long long first, last;
    int width; /* the first number's leading zeros apply to all */
};

static bool read_number(const char **cursor, unsigned long long *ret) {
    size_t digits = strspn(*cursor, "0123456789");

    if (digits == 0 || digits > HOSTLIST_MAX_DIGITS)
        return false;
    *ret = strtoull(*cursor, NULL, 10);
    *cursor += digits;
    return true;
}

/* Leaves the cursor on the comma or bracket that ends the range. */
static bool read_range(const char **cursor, struct range *range) {
    const char *start = *cursor;

    if (!read_number(cursor, &range->first))
        return false;
    range->width = (int)(*cursor - start);
    range->last = range->first;
    if (**cursor == '-' && (++*cursor, !read_number(cursor, &range->last)))
        return false;
    return range->last >= range->first && (**cursor == ',' || **cursor == ']');
}

static int name_too_long(struct error *error) {
    return error_set(error, -E2BIG, "has a name longer than %d bytes", LIMIT_NAME_BYTES);
}

static int check_next(size_t count, size_t length, struct error *error) {
    if (length == 0)
        return error_set(error, -EINVAL, "has an empty name");
    if (length > LIMIT_NAME_BYTES)
        return name_too_long(error);
    if (count == LIMIT_HOSTLIST)
        return error_set(error, -E2BIG, "has more than %d names", LIMIT_HOSTLIST);
    return 0;
}

int hostlist_add(struct hostlist *list, const char *name, size_t length, struct error *error) {
    int r = check_next(list->count, length, error);
    if (r < 0)
        return r;

    buffer_append(&list->names, name, length);
    buffer_append_char(&list->names, '\0');
    list->count++;
    return 0;
}

/* Expands `rest` behind the `length` bytes of name so far. Each level adds a digit at least, so the
 * limit on names bounds the depth. */
// NOLINTNEXTLINE(misc-no-recursion)
static int expand(struct expansion *expansion, const char *rest, size_t length) {
    size_t literal = strcspn(rest, "[]" SEPARATORS);

    if (length + literal > LIMIT_NAME_BYTES)
        return name_too_long(expansion->error);
    memcpy(expansion->name + length, rest, literal);
    length += literal;
    rest += literal;

    if (*rest != '[' && *rest != ']') {
        expansion->term_end = rest;
        expansion->name[length] = '\0';

        int r = check_next(expansion->count++, length, expansion->error);
        return r < 0 ? r : expansion->visit(expansion->context, expansion->name, expansion->error);
    }

    const char *close = strchr(rest, ']');
    if (*rest == ']' || !close)
        return error_set(expansion->error, -EINVAL, "has an unmatched bracket");

    while (rest != close) {
        const char *start = ++rest;
        struct range range;

        if (!read_range(&rest, &range))
            return error_set(expansion->error, -EINVAL,
                             "has a bad range at \"%.20s\"; write it like n[01-16,20]", start);
        for (unsigned long long number = range.first; number <= range.last; number++) {
            int digits = snprintf(expansion->name + length, HOSTLIST_MAX_DIGITS + 1, "%0*llu",
                                  range.width, number);
            int r = expand(expansion, close + 1, length + (size_t)digits);
            if (r < 0)
                return r;
        }
    }
    return 0;
}

int hostlist_walk(const char *text, host_visitor visit, void *context, struct error *error) {
    struct expansion expansion = {visit, context, .error = error, .term_end = text};

    text += strspn(text, SEPARATORS);
    do {
        int r = expand(&expansion, text, 0);
        if (r < 0)
            return r;
        text = expansion.term_end + strspn(expansion.term_end, SEPARATORS);
    } while (*text != '\0');
    return 0;
}

static int add_name(void *list, const char *name, struct error *error) {
    return hostlist_add(list, name, strlen(name), error);
}

int hostlist_expand(struct hostlist *list, const char *text, struct error *error) {
    return hostlist_walk(text, add_name, list, error);
}

void hostlist_done(struct hostlist *list) {
    buffer_done(&list->names);
    list->count = 0;
}
