#include "client/support/human/numeral.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "common/base/buffer.h"

#define DIGITS "0123456789"
#define GROUP_DIGITS 3

static size_t space_length(const char *text) {
    static const char *const spaces[] = {" ", "\t", "\u00a0", "\u202f"};

    for (size_t i = 0; i < ELEMENTS(spaces); i++)
        if (strncmp(text, spaces[i], strlen(spaces[i])) == 0)
            return strlen(spaces[i]);
    return 0;
}

const char *numeral_skip_space(const char *text) {
    for (size_t length; (length = space_length(text)) > 0;)
        text += length;
    return text;
}

static bool is_mark(char c) {
    return c == '.' || c == ',';
}

static unsigned decimal_is(char mark) {
    return mark == '.' ? SPELT_DECIMAL_POINT : SPELT_DECIMAL_COMMA;
}

static void copy_digits(const char **text, struct buffer *plain) {
    size_t length = strspn(*text, DIGITS);

    buffer_append(plain, *text, length);
    *text += length;
}

/* The length of the separator at `text` if a group of digits follows it, else 0. */
static size_t group_separator(const char *text) {
    size_t length = is_mark(*text) || *text == '\'' ? 1 : space_length(text);

    return length > 0 && strspn(text + length, DIGITS) == GROUP_DIGITS ? length : 0;
}

/* For a mark that has one to three digits before it and three after. Returns whether it groups. */
static int mark_groups(const char *mark, struct spelling *spelling) {
    const char *after = mark + 1 + GROUP_DIGITS;
    unsigned decimal = decimal_is(*mark), settled = spelling->settled & SPELT_DECIMALS;

    if (is_mark(after[0]) && isdigit((unsigned char)after[1])) {
        spelling->proved |= SPELT_DECIMALS & ~decimal;
        return true;
    }
    if ((after[0] == 'e' || after[0] == 'E') && strspn(after + 1, "+-" DIGITS) > 0)
        return false;
    if (settled == SPELT_DECIMALS || (!settled && *mark != spelling->usual_mark))
        return -ENOTUNIQ;
    return settled && settled != decimal;
}

/* Returns 1 if a decimal mark after it would prove nothing. */
static int copy_whole_part(const char **text, struct spelling *spelling, struct buffer *plain) {
    const char *start = *text;

    copy_digits(text, plain);
    const char *first = *text;
    size_t length = group_separator(first);
    if (length == 0 || first == start || first - start > GROUP_DIGITS || *start == '0')
        return 0;

    int groups = is_mark(*first) ? mark_groups(first, spelling) : true;
    if (groups <= 0)
        return groups < 0 ? groups : 1;

    while (group_separator(*text) == length && memcmp(*text, first, length) == 0) {
        *text += length;
        copy_digits(text, plain);
    }
    return **text == *first && is_mark(*first) ? -EINVAL : 0;
}

int numeral_scan(const char **text, struct spelling *spelling, double *ret) {
    CLEANUP(buffer_done) struct buffer plain = {0};
    const char *at = *text;

    if (*at == '-' || *at == '+')
        buffer_append_char(&plain, *at++);
    if (!isdigit((unsigned char)at[*at == '.']))
        return -EINVAL;

    int proves_nothing = copy_whole_part(&at, spelling, &plain);
    if (proves_nothing < 0)
        return proves_nothing;

    if (is_mark(at[0]) && isdigit((unsigned char)at[1])) {
        spelling->proved |= proves_nothing ? 0 : decimal_is(at[0]);
        buffer_append_char(&plain, '.');
        at++;
        copy_digits(&at, &plain);
    } else if (*at == '.')
        at++;

    size_t sign = *at && (at[1] == '-' || at[1] == '+');
    if ((*at == 'e' || *at == 'E') && isdigit((unsigned char)at[1 + sign])) {
        buffer_append(&plain, at, 1 + sign);
        at += 1 + sign;
        copy_digits(&at, &plain);
    }

    *text = at;
    *ret = strtod(buffer_string(&plain), NULL);
    return isfinite(*ret) ? 0 : -ERANGE;
}
