#include "client/support/human/dates.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "client/support/human/numeral.h"
#include "client/support/human/units.h"

/* The years 2000 to 2099 in days since 1899. As Unix times they would be on 1 January 1970. */
#define FIRST_DAY_NUMBER 36526
#define LAST_DAY_NUMBER 73050
/* Thirteen digits: the years 2001 to 2286 in milliseconds. */
#define FIRST_MILLISECOND 1e12
#define LAST_MILLISECOND 1e13

static const char *const plain_formats[] = {
    "%Y-%m-%d", "%Y/%m/%d",  "%Y.%m.%d", "%d.%m.%Y",     "%d.%m.%y",    "%d %b %Y", "%d-%b-%Y",
    "%d-%b-%y", "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%a %d %b %Y", NULL,
};
static const char *const compact_formats[] = {"%Y%m%d", NULL};
static const char *const day_first_formats[] = {"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", NULL};
static const char *const month_first_formats[] = {"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", NULL};

/* These move past what they read, and give the seconds that it adds. */

static double scan_fraction(const char **text) {
    double fraction = 0, scale = 1;

    if ((**text != '.' && **text != ',') || !isdigit((unsigned char)(*text)[1]))
        return 0;
    for ((*text)++; isdigit((unsigned char)**text); (*text)++)
        if (scale < 1e9) {
            fraction = fraction * 10 + (**text - '0');
            scale *= 10;
        }
    return fraction / scale;
}

static double scan_time_of_day(const char **text) {
    const char *start = *text + (**text == 'T' || **text == 't' || **text == ','), *end;
    struct tm time = {0};

    if (!(end = strptime(start, " %H:%M:%S", &time)) && !(end = strptime(start, " %H:%M", &time)))
        return 0;

    double fraction = scan_fraction(&end);
    end = numeral_skip_space(end);
    bool afternoon = strncasecmp(end, "pm", 2) == 0;
    if ((afternoon || strncasecmp(end, "am", 2) == 0) && time.tm_hour <= 12) {
        time.tm_hour = time.tm_hour % 12 + (afternoon ? 12 : 0);
        end += 2;
    }
    *text = end;
    return time.tm_hour * 3600 + time.tm_min * 60 + time.tm_sec + fraction;
}

static double scan_zone(const char **text) {
    struct tm zone = {0};

    *text = numeral_skip_space(*text);
    if (strncasecmp(*text, "UTC", 3) == 0 || strncasecmp(*text, "GMT", 3) == 0)
        *text += 3;
    else if (**text == 'z')
        (*text)++;

    const char *end = strptime(*text, "%z", &zone);
    *text = end ? end : *text;
    return end ? (double)-zone.tm_gmtoff : 0;
}

double dates_as_local(double as_utc) {
    if (!(fabs(as_utc) < LAST_MILLISECOND))
        return as_utc;

    time_t whole = (time_t)as_utc;
    struct tm parts;

    if (!gmtime_r(&whole, &parts))
        return as_utc;
    parts.tm_isdst = -1;
    return as_utc + (double)(mktime(&parts) - whole);
}

static double without_zone(double as_utc, struct spelling *spelling) {
    spelling->proved |= SPELT_WITHOUT_ZONE;
    return spelling->settled & SPELT_LOCAL_TIME ? dates_as_local(as_utc) : as_utc;
}

/* UNKNOWN if no format fits. */
static double parse_as(const char *text, const char *const *formats, struct spelling *spelling) {
    for (; *formats; formats++) {
        struct tm date = {0};
        const char *rest = strptime(text, *formats, &date);
        int day = date.tm_mday;

        /* %Y also takes a day or a short year, and timegm() turns 30 February into March. */
        if (!rest || date.tm_year < 70 || isdigit((unsigned char)*rest))
            continue;
        double time = (double)timegm(&date);
        if (date.tm_mday != day)
            continue;

        time += scan_time_of_day(&rest);
        if (!*numeral_skip_space(rest))
            return without_zone(time, spelling);
        time += scan_zone(&rest);
        if (!*numeral_skip_space(rest))
            return time;
    }
    return UNKNOWN;
}

/* The forms that parse_as() cannot take: those of ctime() and date, and compact ISO 8601. */
static double parse_whole(const char *text, struct spelling *spelling) {
    static const char *const formats[] = {
        "%a %b %d %T %Y", "%a %b %d %T UTC %Y", "%a %b %d %T GMT %Y",
        "%Y%m%dT%H%M%SZ", "%Y%m%dT%H%M%S",
    };

    for (size_t i = 0; i < ELEMENTS(formats); i++) {
        struct tm date = {0};
        const char *rest = strptime(text, formats[i], &date);
        int day = date.tm_mday;

        /* strptime() would also take 2024131T1000, by guessing where the digits part. */
        if (!rest || *rest || date.tm_year < 70 ||
            (isdigit((unsigned char)*text) &&
             strlen(text) - (rest[-1] == 'Z') != strlen("YYYYMMDDThhmmss")))
            continue;
        double time = (double)timegm(&date);
        bool has_zone = strpbrk(formats[i], "UGZ");
        if (date.tm_mday == day)
            return has_zone ? time : without_zone(time, spelling);
    }
    return UNKNOWN;
}

/* A spreadsheet saves a long number as it shows it, such as 1.7193E+12: hours off, for a time. */
static bool is_rounded(const char *text) {
    const char *exponent = strstr(text, "E+12");

    return exponent && exponent - text <= (ptrdiff_t)strlen("1.71930");
}

static int parse_number(const char *text, struct spelling *spelling, double *ret) {
    if (units_parse(UNIT_UNIX_TIME, text, spelling, ret) < 0)
        return -EINVAL;
    if (is_rounded(text))
        return -ENODATA;
    if (spelling->plain_unit)
        return 0;

    bool may_be_date =
        strlen(text) == strlen("YYYYMMDD") && known(parse_as(text, compact_formats, spelling));
    if (may_be_date || (*ret >= FIRST_DAY_NUMBER && *ret <= LAST_DAY_NUMBER))
        return spelling->settled & SPELT_UNIX_TIME ? 0 : -EDOM;

    /* Any kind of number has 0 for an empty date. */
    spelling->proved |= *ret > 0 ? SPELT_UNIX_TIME : 0;
    if (*ret >= FIRST_MILLISECOND && *ret < LAST_MILLISECOND)
        *ret /= 1000;
    return 0;
}

int dates_parse(const char *text, struct spelling *spelling, double *ret) {
    /* Trying every format costs more than all the rest of a row. */
    if (!text[strspn(text, "0123456789")])
        return parse_number(text, spelling, ret);
    if (known(*ret = parse_as(text, plain_formats, spelling)) ||
        known(*ret = parse_whole(text, spelling)))
        return 0;

    double day_first = parse_as(text, day_first_formats, spelling);
    double month_first = parse_as(text, month_first_formats, spelling);
    if (!known(day_first) && !known(month_first))
        return parse_number(text, spelling, ret);

    unsigned order = spelling->settled & SPELT_DATES;
    if (known(day_first) != known(month_first)) {
        order = known(day_first) ? SPELT_DAY_FIRST : SPELT_MONTH_FIRST;
        spelling->proved |= order;
    } else if (day_first != month_first && (order == 0 || order == SPELT_DATES))
        return -ENOTUNIQ;

    *ret = order == SPELT_MONTH_FIRST ? month_first : day_first;
    return 0;
}
