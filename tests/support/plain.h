/* Textbook linear algebra, as the slow twin of the product's. Matrices are row-major. */
#pragma once

#include <stddef.h>

/* A new `rows` by `columns` matrix. */
double *txs_plain_product(const double *left, const double *right, size_t rows, size_t inner,
                          size_t columns);
double *txs_plain_transpose(const double *matrix, size_t rows, size_t columns);

/* A symmetric matrix to a power, in a new one. Eigenvalues next to zero stay zero, so the power -1
 * gives the pseudo-inverse, and 0 the projection on its span. */
double *txs_plain_power(const double *matrix, size_t size, double power);

/* The new [column][row] matrix that turns values into their least-squares coefficients. */
double *txs_plain_solver(const double *matrix, size_t rows, size_t columns);

size_t txs_plain_rank(const double *matrix, size_t rows, size_t columns);
