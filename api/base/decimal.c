#include "api/base/decimal.h"

#include "core/base/numeric.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum {
    DIGITS = 15,
    EXACT_IN_DOUBLE = 22, /* the highest power of ten that is */
};

static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* Finds the leading digits as a whole number, and the power of ten of the first. The power is
 * exact, so a fused product gives all that the plain one rounded off. */
TXS_VECTORISED static bool round_to_digits(double size, uint64_t *digits, int *exponent)
{
    if (!(size >= 2e-8 && size < 1e14)) {
        return false;
    }
    uint64_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    *exponent =
        (int)floor(((double)(bits >> (DBL_MANT_DIG - 1)) - (DBL_MAX_EXP - 1)) * (G_LN2 / G_LN10));
    *exponent += size * powers[DIGITS - 1 - *exponent] >= powers[DIGITS];
    double power = powers[DIGITS - 1 - *exponent];
    double below = floor(size * power);
    double rest = fma(size, power, -below);
    *digits = (uint64_t)((int64_t)below + (rest > 0.5));
    return fabs(rest - 0.5) > 1e-9 && below + rest >= 1e14 && *digits < (uint64_t)1e15;
}

/* In groups of five, whose divisions do not wait for each other. */
static void write_digits(uint64_t whole, char digits[DIGITS])
{
    uint32_t groups[] = {(uint32_t)(whole / 10000000000), (uint32_t)(whole / 100000 % 100000),
                         (uint32_t)(whole % 100000)};
    for (int place = 5; place-- > 0;) {
        for (int k = 0; k < 3; k++) {
            digits[5 * k + place] = (char)('0' + groups[k] % 10);
            groups[k] /= 10;
        }
    }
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
    char digits[2 * DIGITS] = {0};
    write_digits(whole, digits);
    int count = DIGITS;
    while (count > 1 && digits[count - 1] == '0') {
        count--;
    }
    *text = '-';
    char *out = text + (value < 0);
    bool scientific = exponent < -4;
    int whole_places = scientific ? 1 : exponent + 1;
    /* Copies of a fixed length are quicker, and there is room for what they write beyond. */
    if (whole_places > 0) {
        memcpy(out, digits, DIGITS);
        out[whole_places] = '.';
        memcpy(out + whole_places + 1, digits + whole_places, DIGITS);
        out += count > whole_places ? count + 1 : whole_places;
    } else {
        out = (char *)mempcpy(out, "0.000", 5) - 3 - whole_places;
        memcpy(out, digits, DIGITS);
        out += count;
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
    double size = (double)whole / powers[at - point - 1];
    return *text == '-' ? -size : size;
}
