/* Numbers to and from text. The results are the C library's to the last digit. It is too slow for
 * results of millions of numbers, so it gets only the cases that a short cut could round wrongly.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define TXS_DECIMAL_BYTES 32

/* Writes a finite value as "%.15g" does, and returns the length. */
size_t txs_decimal_write(double value, char text[TXS_DECIMAL_BYTES]);

/* Reads a number that ends with a character that is no part of one, as strtod does. */
double txs_decimal_read(const char *text, const char **end);
