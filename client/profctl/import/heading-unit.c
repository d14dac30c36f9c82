#include "client/profctl/import/heading-unit.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "client/support/human/units.h"

/* More than any unit's name takes. */
#define WORD_SIZE 16

static bool is_in_word(enum unit unit, char c) {
    return isalpha((unsigned char)c) || (c == '/' && unit == UNIT_BYTES_PER_S);
}

/* As in runtimeMs or memMB. A single letter, as in userID, is too often something else. */
static bool starts_hump(enum unit unit, const char *at) {
    return isupper((unsigned char)at[0]) && isalpha((unsigned char)at[1]) &&
           (islower((unsigned char)at[-1]) || unit == UNIT_BYTES);
}

static bool has_letters(const char *text) {
    while (*text && !isalpha((unsigned char)*text))
        text++;
    return *text;
}

/* Gives the first word, or end of a word, that is a unit. One letter counts only as the last. */
static double find_unit(enum unit unit, const char *heading, char word[static WORD_SIZE]) {
    for (const char *at = heading; *at; at++) {
        size_t length = 0;

        if (at > heading && is_in_word(unit, at[-1]) && !starts_hump(unit, at))
            continue;
        while (length < WORD_SIZE && is_in_word(unit, at[length]))
            length++;
        if (length == 0 || length == WORD_SIZE || (length == 1 && has_letters(at + 1)))
            continue;

        snprintf(word, WORD_SIZE, "%.*s", (int)length, at);
        if (known(units_scale(unit, word)))
            return units_scale(unit, word);
    }
    return UNKNOWN;
}

bool heading_names_unit(const struct field *field, const char *heading) {
    char word[WORD_SIZE];

    return known(find_unit(field->unit, heading, word)) || strcasestr(heading, "byte");
}

int heading_check_unit(const struct field *field, const char *heading, struct error *error) {
    char word[WORD_SIZE] = "", binary[WORD_SIZE] = "";

    /* A size may be in any unit, and a time shows its own by its number of digits. */
    if (field->unit == UNIT_NUMBER || field->unit == UNIT_UNIX_TIME)
        return 0;

    double scale = find_unit(field->unit, heading, word);
    if (!known(scale) || scale == 1)
        return 0;
    if (field->unit == UNIT_BYTES && fmod(scale, 1000) == 0)
        snprintf(binary, sizeof binary, ", or :%ciB", toupper((unsigned char)word[0]));
    return error_set(error, -EINVAL,
                     "the column \"%.60s\" seems to be in %s; give its unit, as in --map "
                     "'%s=%.60s:%s'%s%s",
                     heading, word, field->name, heading, word, binary,
                     *binary ? " if it counts in 1,024s" : "");
}
