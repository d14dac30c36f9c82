#include "client/support/human/values.h"

#include <ctype.h>
#include <stdlib.h>

#include "client/support/human/dates.h"
#include "client/support/human/units.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

static int parse_figure(enum unit unit, const char *text, struct spelling *spelling, json_t **ret,
                        struct error *error) {
    bool is_time = unit == UNIT_UNIX_TIME;
    double value;

    switch (is_time ? dates_parse(text, spelling, &value)
                    : units_parse(unit, text, spelling, &value)) {
    case 0:
        *ret = must(json_real(value));
        return 0;
    case -ERANGE:
        return error_set(error, -EINVAL, "is too large");
    case -EDOM:
        return error_set(error, -EINVAL,
                         "may be a date without dashes or a spreadsheet's day number; write it as "
                         "YYYY-MM-DD, or import with --dates unix if it is Unix time");
    case -ENODATA:
        return error_set(error, -EINVAL,
                         "has lost digits in a spreadsheet; save the column as whole numbers");
    case -ENOTUNIQ:
        if (is_time)
            return error_set(error, -EINVAL,
                             "may have the day or the month first; write it as YYYY-MM-DD, or "
                             "import with --dates dmy or --dates mdy");
        return error_set(error, -EINVAL,
                         "may have decimals or thousands; import with --decimal point or "
                         "--decimal comma");
    default:
        return error_set(error, -EINVAL, "is not %s", units_describe(unit));
    }
}

/* Items may be in brackets and quotes, so that JSON and Python lists read too. */
static int parse_list(enum unit unit, const char *text, struct spelling *spelling, json_t **ret,
                      struct error *error) {
    const char *separators = strpbrk(text, ";|") ? ";|[]\"'" : ",[]\"'";
    CLEANUP(freep) char *copy = xstrdup(text);
    json_auto_t *list = must(json_array());
    char *rest = copy;

    for (char *item; (item = strsep(&rest, separators));)
        for (char *word; (word = strsep(&item, " \t"));) {
            json_t *value = NULL;

            if (!*word)
                continue;
            if (unit == UNIT_CURVE && parse_figure(UNIT_WATTS, word, spelling, &value, error) < 0)
                return error_prefix(error, -EINVAL, "has \"%.20s\", which ", word);
            json_push(list, value ? value : json_string(word));
        }
    *ret = TAKE(list);
    return 0;
}

static json_t *lower_case(const char *text) {
    CLEANUP(freep) char *copy = xstrdup(text);

    for (char *c = copy; *c; c++)
        if (isascii(*c))
            *c = (char)tolower(*c);
    return must(json_string(copy));
}

static int parse(const struct field *field, const char *text, struct spelling *spelling,
                 json_t **ret, struct error *error) {
    if (!text_is_utf8(text))
        return error_set(error, -EINVAL, "is not UTF-8");
    if (field->unit >= UNIT_NUMBER)
        return parse_figure(field->unit, text, spelling, ret, error);
    if (field->unit == UNIT_NAMES || field->unit == UNIT_CURVE)
        return parse_list(field->unit, text, spelling, ret, error);
    if (field->unit == UNIT_JSON && (*text == '{' || *text == '[')) {
        int r = json_parse(text, strlen(text), ret, error);
        return r < 0 ? error_prefix(error, r, "is ") : 0;
    }

    *ret = field->unit == UNIT_WORD ? lower_case(text) : must(json_string(text));
    return 0;
}

int value_parse(const struct field *field, const char *label, const char *text,
                struct spelling *spelling, json_t **ret, struct error *error) {
    int r = parse(field, text, spelling, ret, error);
    return r < 0 ? error_prefix(error, r, "%s \"%.60s\" ", label, text) : 0;
}
