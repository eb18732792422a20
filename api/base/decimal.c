#include "api/base/decimal.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum {
    DIGITS = 15,
    EXACT_IN_DOUBLE = 22, /* the highest power of ten that is */
};

static const long double powers[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                     1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                     1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                     1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};

/* Finds the leading digits as a whole number, and the power of ten of the first. With 64 bits, the
 * one rounded product is off by less than a thousandth of the last digit. */
static bool round_to_digits(double size, uint64_t *digits, int *exponent)
{
    if (LDBL_MANT_DIG < 64 || !(size >= 1e-12 && size < 1e14)) {
        return false;
    }
    *exponent = (int)floor(ilogb(size) * (G_LN2 / G_LN10));
    long double scaled = size * powers[DIGITS - 1 - *exponent];
    if (scaled >= powers[DIGITS]) {
        scaled = size * powers[DIGITS - 1 - ++*exponent];
    }
    int64_t below = (int64_t)(double)scaled;
    double rest = (double)(scaled - (long double)below);
    *digits = (uint64_t)(below + (rest > 0.5));
    return fabs(rest - 0.5) > 1e-3 && *digits >= (uint64_t)1e14 && *digits < (uint64_t)1e15;
}

size_t txs_decimal_write(double value, char text[TXS_DECIMAL_BYTES])
{
    uint64_t whole = 0;
    int exponent = 0;
    if (value == 0) {
        return g_strlcpy(text, signbit(value) ? "-0" : "0", TXS_DECIMAL_BYTES);
    }
    if (!round_to_digits(fabs(value), &whole, &exponent)) {
        return strlen(g_ascii_formatd(text, TXS_DECIMAL_BYTES, "%.15g", value));
    }
    char digits[DIGITS];
    for (int i = DIGITS; i-- > 0; whole /= 10) {
        digits[i] = (char)('0' + whole % 10);
    }
    int count = DIGITS;
    while (count > 1 && digits[count - 1] == '0') {
        count--;
    }
    char *out = g_stpcpy(text, value < 0 ? "-" : "");
    bool scientific = exponent < -4;
    int units =
        scientific ? 0 : exponent; /* the place among the digits of the one before the point */
    for (int place = MIN(units, 0); place < MAX(count, units + 1); place++) {
        if (place == units + 1) {
            *out++ = '.';
        }
        *out++ = (char)(place < 0 ? '0' : digits[place]);
    }
    if (scientific) {
        out = g_stpcpy(out, "e-");
        *out++ = (char)('0' + -exponent / 10);
        *out++ = (char)('0' + -exponent % 10);
    }
    *out = '\0';
    return (size_t)(out - text);
}

/* The quotient of two exact doubles is rounded correctly (Clinger 1990). */
double txs_decimal_read(const char *text, const char **end)
{
    const char *at = text + (*text == '-');
    const char *point = NULL;
    uint64_t whole = 0;
    for (; whole < (uint64_t)1e15 && (g_ascii_isdigit(*at) || (*at == '.' && point == NULL));
         at++) {
        if (*at == '.') {
            point = at;
        } else {
            whole = 10 * whole + (uint64_t)(*at - '0');
        }
    }
    if (point == NULL || at - point == 1 || at - point > EXACT_IN_DOUBLE + 1 ||
        whole >= (uint64_t)1e15 || g_ascii_isalpha(*at)) {
        return g_ascii_strtod(text, (char **)end);
    }
    *end = at;
    double size = (double)whole / (double)powers[at - point - 1];
    return *text == '-' ? -size : size;
}
