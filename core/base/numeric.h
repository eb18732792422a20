/* Dense linear algebra and order statistics. Matrices are row-major arrays of double. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Compiles a function once per instruction set, and picks one when the program loads. Sanitizers
 * start after that choice is made, and cannot instrument it. */
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define TXS_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define TXS_VECTORISED
#endif

/* Call once, before any thread starts: keeps BLAS on one thread and stops GSL from aborting. */
void txs_numeric_init(void);

/* A borrowed view of a matrix, or of its transpose. `stride` separates the stored rows. */
typedef struct {
    const double *values;
    size_t stride;
    bool transposed;
} txs_operand;

#define TXS_PLAIN(values, stride) ((txs_operand){(values), (stride), false})
#define TXS_TRANSPOSED(values, stride) ((txs_operand){(values), (stride), true})

/* out = left * right + keep * out, where out is rows by columns and the shared side is `inner`. */
void txs_multiply(size_t rows, size_t columns, size_t inner, txs_operand left, txs_operand right,
                  double keep, double *out, size_t out_stride);

/* Replaces a symmetric positive definite matrix by its inverse. False if it is not one. */
bool txs_invert_positive(double *matrix, size_t size);

/* Replaces a symmetric matrix by its eigenvectors, one per row, with eigenvalues ascending. */
bool txs_eigen_symmetric(double *matrix, size_t size, double *eigenvalues);

/* Takes column `pivot` out of all others, in cross-products of `width` columns whose first `size`
 * are the rows too. False if earlier sweeps left next to nothing of its `original` squares. */
bool txs_sweep(double *products, size_t size, size_t width, size_t pivot, double original);

double txs_mean(const double *values, size_t count);

/* The interpolated quantile (R's type 7); NaN if there are no values. Reorders them. */
double txs_quantile(double *values, size_t count, double probability);

/* In place and vectorised, to within 1e-15 of the result or of 1. The values must be positive for
 * the first, and not negative for the second. */
void txs_log_each(double *values, size_t count);
void txs_asinh_each(double *values, size_t count);

void txs_sort(double *values, size_t count);
