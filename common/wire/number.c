/* printf() would cost more than the rest of a reply, so everyday magnitudes avoid it. */
#include "common/wire/number.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/macros.h"

/* Between these, 17 digits fit 64 bits and every power of ten involved is exact. */
#define LEAST_PLAIN 1e-5
#define MOST_PLAIN 1e15

static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

#define LOG10_OF_2 0.30103

#define TEN_PAIRS(tens)                                                                            \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
static const char digit_pairs[] = TEN_PAIRS("0") TEN_PAIRS("1") TEN_PAIRS("2") TEN_PAIRS("3")
    TEN_PAIRS("4") TEN_PAIRS("5") TEN_PAIRS("6") TEN_PAIRS("7") TEN_PAIRS("8") TEN_PAIRS("9");

/* Writes the lowest digits of the number so that they end at `end`, and returns what is left of it.
 */
static inline uint64_t write_digits(uint64_t number, size_t count, char *end) {
    for (; count >= 2; count -= 2, number /= 100)
        memcpy(end -= 2, &digit_pairs[2 * (number % 100)], 2);
    if (count == 0)
        return number;

    end[-1] = (char)('0' + number % 10);
    return number / 10;
}

/* Writes digits / 10^decimals, whose whole part is that of `value`. */
static size_t write_plain(double value, uint64_t digits, unsigned decimals, char *text) {
    size_t whole = 1;

    while (value >= powers_of_ten[whole])
        whole++;
    for (; decimals >= 4 && digits % 10000 == 0; decimals -= 4)
        digits /= 10000;
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;

    size_t length = decimals > 0 ? whole + 1 + decimals : whole;
    text[whole] = '.';
    text[length] = '\0';
    write_digits(write_digits(digits, decimals, text + length), whole, text + whole);
    return length;
}

/* Rounds value * 10^decimals, which is exactly mantissa * 5^decimals / 2^shift. That numerator
 * overflows, but floating point comes so close that its error is exact modulo 2^64. */
static uint64_t round_exactly(double value, unsigned decimals, uint64_t mantissa, int exponent) {
    int64_t fives = (int64_t)(powers_of_ten[decimals] / (1 << decimals));
    unsigned shift = (unsigned)(DBL_MANT_DIG - exponent) - decimals;
    int64_t guess = (int64_t)(value * powers_of_ten[decimals]);
    int64_t error = (int64_t)(mantissa * (uint64_t)fives - ((uint64_t)guess << shift));
    int64_t halves = error >> (shift - 1);

    return (uint64_t)(guess + ((halves + 1) >> 1));
}

static size_t format_plain(double value, char *text) {
    const uint64_t leading_one = (uint64_t)1 << (DBL_MANT_DIG - 1);
    uint64_t bits;

    if (value == (double)(int64_t)value)
        return write_plain(value, (uint64_t)(int64_t)value, 0, text);

    /* As frexp() would: the value is mantissa * 2^(exponent - 53), and below 2^exponent. */
    memcpy(&bits, &value, sizeof bits);
    int exponent = (int)(bits / leading_one) + DBL_MIN_EXP - 1;
    uint64_t mantissa = leading_one + bits % leading_one;

    unsigned decimals = (unsigned)greater(0, DBL_DIG - 1 - exponent * LOG10_OF_2);
    while (value * powers_of_ten[decimals] < powers_of_ten[DBL_DIG - 1])
        decimals++;

    /* Figures that people typed have few digits. Dividing two exact doubles rounds as a parser
     * does, so this tests whether 15 are enough. */
    long long rounded = llrint(value * powers_of_ten[decimals]);
    if ((double)rounded / powers_of_ten[decimals] == value)
        return write_plain(value, (uint64_t)rounded, decimals, text);

    decimals += DBL_DECIMAL_DIG - DBL_DIG;
    return write_plain(value, round_exactly(value, decimals, mantissa, exponent), decimals, text);
}

size_t number_format(double value, char text[static NUMBER_TEXT_SIZE]) {
    double magnitude = fabs(value);

    assert(isfinite(value));
    if (magnitude == 0 || (magnitude >= LEAST_PLAIN && magnitude < MOST_PLAIN)) {
        size_t sign = value < 0;

        text[0] = '-';
        return sign + format_plain(magnitude, text + sign);
    }

    int length = snprintf(text, NUMBER_TEXT_SIZE, "%.*g", DBL_DIG, value);
    if (strtod(text, NULL) != value)
        length = snprintf(text, NUMBER_TEXT_SIZE, "%.*g", DBL_DECIMAL_DIG, value);
    return (size_t)length;
}
