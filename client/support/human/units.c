#include "client/support/human/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "client/support/human/numeral.h"
#include "common/base/alloc.h"

struct suffix {
    const char *spellings; /* each ends in a space; letter case does not matter */
    double times, over;    /* apart, so that 95% and 250ms are as exact as 0.95 and 0.25 */
};

static const struct suffix time_suffixes[] = {
    {"s sec secs second seconds ", 1, 1},
    {"m min mins minute minutes ", 60, 1},
    {"h hr hrs hour hours ", 3600, 1},
    {"d day days ", 86400, 1},
    {"ms msec msecs millis millisecond milliseconds ", 1, 1e3},
    {"us \u00b5s usec micros microsecond microseconds ", 1, 1e6},
    {"ns nsec nanos nanosecond nanoseconds ", 1, 1e9},
    {0},
};

/* A bare letter is binary, as in Slurm. */
static const struct suffix byte_suffixes[] = {
    {"b byte bytes ", 1, 1},
    {"k ki kib ", 0x1p10, 1},
    {"m mi mib ", 0x1p20, 1},
    {"g gi gib ", 0x1p30, 1},
    {"t ti tib ", 0x1p40, 1},
    {"p pi pib ", 0x1p50, 1},
    {"kb kbytes kilobytes ", 1e3, 1},
    {"mb mbytes megabytes ", 1e6, 1},
    {"gb gbytes gigabytes ", 1e9, 1},
    {"tb tbytes terabytes ", 1e12, 1},
    {"pb ", 1e15, 1},
    {0},
};

static const struct suffix rate_suffixes[] = {
    {"kbit kbit/s kbps ", 1e3, 8},
    {"mbit mbit/s mbps ", 1e6, 8},
    {"gbit gbit/s gbps ", 1e9, 8},
    {"tbit tbit/s tbps ", 1e12, 8},
    {"bit bit/s bps ", 1, 8},
    {"b/s ", 1, 1},
    {"kb/s ", 1e3, 1},
    {"mb/s ", 1e6, 1},
    {"gb/s ", 1e9, 1},
    {"kib/s ", 0x1p10, 1},
    {"mib/s ", 0x1p20, 1},
    {"gib/s ", 0x1p30, 1},
    {0},
};

static const struct suffix clock_suffixes[] = {{"mhz ", 1, 1}, {"ghz ", 1e3, 1}, {0}};
static const struct suffix power_suffixes[] = {{"w ", 1, 1}, {"kw ", 1e3, 1}, {0}};
static const struct suffix share_suffixes[] = {{"% ", 1, 100}, {0}};
static const struct suffix no_suffixes[] = {{0}};
static const struct suffix energy_suffixes[] = {
    {"j ", 1, 1}, {"kj ", 1e3, 1}, {"mj ", 1e6, 1}, {"wh ", 3600, 1}, {"kwh ", 3.6e6, 1}, {0},
};

static const struct {
    const struct suffix *suffixes;
    const char *description;
} units[] = {
    [UNIT_NUMBER] = {byte_suffixes, "a number such as 4194304, 1.5e9 or 4GiB"},
    [UNIT_COUNT] = {no_suffixes, "a whole number"},
    [UNIT_SECONDS] = {time_suffixes, "a duration such as 90s, 1h30m or 01:30:00"},
    [UNIT_BYTES] = {byte_suffixes, "an amount such as 512MiB or 4GB"},
    [UNIT_BYTES_PER_S] = {rate_suffixes, "a rate such as 10Gbit or 1.2GB/s"},
    [UNIT_MHZ] = {clock_suffixes, "a clock rate such as 2400MHz or 2.4GHz"},
    [UNIT_WATTS] = {power_suffixes, "a power such as 300W or 1.2kW"},
    [UNIT_JOULES] = {energy_suffixes, "an energy such as 500kJ or 1.5kWh"},
    [UNIT_SHARE] = {share_suffixes, "a share such as 0.95 or 95%"},
    [UNIT_UNIX_TIME] = {no_suffixes, "a time such as 2026-01-31T14:05:00Z, or Unix time"},
};

const char *units_describe(enum unit unit) {
    return units[unit].description;
}

static const struct suffix *find_suffix(enum unit unit, const char *word, size_t length) {
    for (const struct suffix *suffix = units[unit].suffixes; suffix->spellings; suffix++)
        for (const char *at = suffix->spellings; *at; at = strchr(at, ' ') + 1)
            if (strncasecmp(at, word, length) == 0 && at[length] == ' ')
                return suffix;
    return NULL;
}

/* Unix time may be counted in any unit of duration, though no one writes that after it. */
static const struct suffix *find_plain_unit(enum unit unit, const char *word) {
    return find_suffix(unit == UNIT_UNIX_TIME ? UNIT_SECONDS : unit, word, strlen(word));
}

double units_scale(enum unit unit, const char *word) {
    const struct suffix *suffix =
        unit >= UNIT_NUMBER && !strchr(word, ' ') ? find_plain_unit(unit, word) : NULL;

    return suffix ? suffix->times / suffix->over : UNKNOWN;
}

/* The one place where letter case matters: 10Gb/s counts bits, and 10GB/s bytes. */
static bool counts_bits(const char *word, size_t length) {
    return length >= 3 && strncmp(word + length - 3, "b/s", 3) == 0 && !memchr(word, 'i', length);
}

static size_t word_length(const char *word) {
    const char *end = word;

    while (*end && *end != ',' && !isdigit((unsigned char)*end) && numeral_skip_space(end) == end)
        end++;
    return (size_t)(end - word);
}

/* A number and its suffix. Returns whether it had one. */
static int scan_term(enum unit unit, const char **text, struct spelling *spelling, double *ret) {
    int r = numeral_scan(text, spelling, ret);
    if (r < 0)
        return r;

    const char *word = numeral_skip_space(*text);
    size_t length = word_length(word);
    *text = numeral_skip_space(word + length);
    bool is_plain = length == 0;
    if (is_plain && !spelling->plain_unit)
        return false;
    if (is_plain)
        length = strlen(word = spelling->plain_unit);

    /* Without its B, such a unit is binary. */
    if (!is_plain && (spelling->settled & SPELT_BINARY_BYTES) &&
        units[unit].suffixes == byte_suffixes && length == 2 &&
        tolower((unsigned char)word[1]) == 'b')
        length = 1;

    const struct suffix *suffix =
        is_plain ? find_plain_unit(unit, word) : find_suffix(unit, word, length);
    if (!suffix)
        return -EINVAL;
    *ret = *ret * suffix->times / (suffix->over * (counts_bits(word, length) ? 8 : 1));
    return !is_plain;
}

/* Slurm's forms: minutes:seconds, hours:minutes:seconds and days-hours[:minutes[:seconds]], where
 * HTCondor has a plus sign. With `hours_first`, two parts are hours:minutes. */
static int parse_clock(const char *text, bool hours_first, double *ret) {
    static const double part_s[] = {86400, 3600, 60, 1};
    bool has_days = strpbrk(text, "-+");
    size_t first = has_days ? 0 : !hours_first && strchr(text, ':') == strrchr(text, ':') ? 2 : 1;
    size_t part = first;
    char *end;

    for (*ret = 0;; text = end + 1, part++) {
        if (!isdigit((unsigned char)*text))
            return -EINVAL;

        double value = (double)strtoull(text, &end, 10);
        if (part > first && value * part_s[part] >= part_s[part - 1])
            return -EINVAL;
        *ret += value * part_s[part];
        if (part == ELEMENTS(part_s) - 1 || (part == 0 ? *end != '-' && *end != '+' : *end != ':'))
            break;
    }

    if (part == ELEMENTS(part_s) - 1 && (*end == '.' || *end == ',')) {
        double fraction = 0, scale = 1;

        for (end++; isdigit((unsigned char)*end) && scale < 1e15; end++) {
            fraction = fraction * 10 + (*end - '0');
            scale *= 10;
        }
        *ret = (*ret * scale + fraction) / scale;
    }
    return *numeral_skip_space(end) ? -EINVAL : 0;
}

static bool is_clock(const char *text) {
    size_t digits = strspn(text, "0123456789");

    return digits > 0 && (text[digits] == ':' || text[digits] == '-' ||
                          (text[digits] == '+' && strchr(text, ':')));
}

/* As in "1 hour, 5 minutes and 3 seconds". */
static const char *skip_conjunction(const char *text) {
    if (*text == ',')
        text = numeral_skip_space(text + 1);
    return strncasecmp(text, "and ", 4) == 0 ? numeral_skip_space(text + 4) : text;
}

static int parse_terms(enum unit unit, const char *text, struct spelling *spelling, double *ret) {
    int had_suffix = scan_term(unit, &text, spelling, ret);

    /* Only durations add up, and then each part needs its unit: 1h30 could mean two things. */
    while (had_suffix > 0 && unit == UNIT_SECONDS && *ret >= 0 &&
           isdigit((unsigned char)*skip_conjunction(text))) {
        double part = 0;

        text = skip_conjunction(text);
        /* Python, pandas and PostgreSQL write "1 day, 2:03:04". */
        if (is_clock(text) && !strpbrk(text, "-+") && fmod(*ret, 86400) == 0) {
            int r = parse_clock(text, true, &part);
            *ret += part;
            return r;
        }
        had_suffix = scan_term(unit, &text, spelling, &part);
        if (had_suffix <= 0)
            return had_suffix < 0 ? had_suffix : -EINVAL;
        *ret += part;
    }
    return had_suffix < 0 ? had_suffix : *text ? -EINVAL : 0;
}

/* ISO 8601 after its P, as in P1DT2H3M4.5S. Months and years, before the T, have no one length. */
static int parse_period(const char *text, double *ret) {
    CLEANUP(freep) char *terms = xstrdup(text);
    size_t days = strcspn(terms, "T");

    if (terms[strspn(terms, "0123456789.DTHMS")] || strcspn(terms, "HMS") < days ||
        !isalpha((unsigned char)terms[strlen(terms) - 1]))
        return -EINVAL;
    if (terms[days])
        terms[days] = ' ';
    return parse_terms(UNIT_SECONDS, numeral_skip_space(terms), &SPELLING_OF_COMMAND_LINE, ret);
}

static int parse_duration(const char *text, struct spelling *spelling, double *ret) {
    const char *plain = spelling->plain_unit;

    if (text[0] == 'P' && text[1])
        return parse_period(text + 1, ret);
    if (is_clock(text))
        return parse_clock(text, plain && units_scale(UNIT_SECONDS, plain) == 3600, ret);
    return parse_terms(UNIT_SECONDS, text, spelling, ret);
}

int units_parse(enum unit unit, const char *text, struct spelling *spelling, double *ret) {
    text = numeral_skip_space(text);

    int r = unit == UNIT_SECONDS ? parse_duration(text, spelling, ret)
                                 : parse_terms(unit, text, spelling, ret);
    return r == 0 && !isfinite(*ret) ? -ERANGE : r;
}
