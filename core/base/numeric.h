/* Dense linear algebra and order statistics. Matrices are row-major arrays of double. */
#pragma once

#include "core/base/control.h"

/* Compiles a function once per instruction set, and picks one when the program loads. Sanitizers
 * start after that choice is made, and cannot instrument it. */
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define TXS_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define TXS_VECTORISED
#endif

/* An estimate or a variance below these is what rounding left of zero. */
#define TXS_ROUNDED_ZERO 1e-11
#define TXS_ROUNDED_ZERO_VARIANCE 1e-20

/* Call once, before any thread starts: keeps BLAS on one thread and stops GSL from aborting. */
void txs_numeric_init(void);

/* Goes before calls of BLAS or LAPACK on matrices, and holds to the end of the block. OpenBLAS
 * 0.3.21 writes out of bounds once its 128 buffers are taken, of which its own threads may hold
 * half. */
#define TXS_MOST_BLAS_CALLERS 64
#define TXS_BLAS_TURN                                                                              \
    __attribute__((cleanup(txs_blas_leave), unused)) bool blas_turn = txs_blas_enter()
bool txs_blas_enter(void);
void txs_blas_leave(const bool *turn);

/* Returns the memory, advised so that touching it first costs less if it is large. */
void *txs_with_huge_pages(void *memory, size_t bytes);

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

/* The same with a `keep` of 0, for a product that can take seconds: it is made in parts, with a
 * checkpoint before each. */
bool txs_multiply_long(size_t rows, size_t columns, size_t inner, txs_operand left,
                       txs_operand right, double *out, size_t out_stride, txs_control control,
                       GError **error);

/* A new array of zeros, which is never NULL. */
double *txs_zeros(size_t count);

/* The new matrix of cross-products of the columns. */
double *txs_gram(const double *matrix, size_t rows, size_t columns);

/* The same by txs_multiply_long; NULL if cancelled. */
double *txs_gram_long(const double *matrix, size_t rows, size_t columns, txs_control control,
                      GError **error);

/* The new matrix of cross-products of the rows. */
double *txs_products(const double *matrix, size_t rows, size_t columns);

/* Writes row' * matrix * row for each of `count` rows. The matrix is symmetric. */
void txs_quadratic_forms(const double *matrix, size_t size, const double *rows, size_t count,
                         double *forms);

/* Scales each row to a length of 1, unless it is all zeros. */
void txs_normalise_rows(double *matrix, size_t rows, size_t columns);

/* Multiplies each column by its factor. */
void txs_scale_columns(double *restrict matrix, size_t rows, size_t columns, const double *factors);

double txs_dot(const double *left, const double *right, size_t count);

/* Writes values[places[k]] for each k. */
void txs_gather(const double *values, const size_t *places, size_t count, double *out);

/* sum += factor * values, and sum += factor * left * right, value by value. */
void txs_add_scaled(double *restrict sum, double factor, const double *values, size_t count);
void txs_add_products(double *restrict sum, double factor, const double *left, const double *right,
                      size_t count);

/* Replaces the lower triangle of a symmetric positive definite matrix by its Cholesky factor, or
 * the whole by its inverse. False if it is not such a matrix. */
bool txs_cholesky(double *matrix, size_t size) __attribute__((warn_unused_result));
bool txs_invert_positive(double *matrix, size_t size) __attribute__((warn_unused_result));

/* Multiplies each of `count` rows by the inverse of the matrix whose factor is given. */
void txs_cholesky_solve(const double *factor, size_t size, double *rows, size_t count);

/* Replaces a symmetric matrix by its eigenvectors, one per row, with eigenvalues ascending. */
bool txs_eigen_symmetric(double *matrix, size_t size, double *eigenvalues)
    __attribute__((warn_unused_result));

double txs_sum(const double *values, size_t count);
double txs_mean(const double *values, size_t count);

/* The value with `rank` others below it. Reorders them, so that none after it is smaller. */
double txs_order_statistic(double *values, size_t count, size_t rank);

/* The interpolated quantile (R's type 7); NaN if there are no values. Reorders them. */
double txs_quantile(double *values, size_t count, double probability);

/* The quantile of the values that are not NaN, which keep their order. */
double txs_known_quantile(const double *values, size_t count, double probability);

/* In place and vectorised, to within a few units in the last place. */
void txs_log_each(double *values, size_t count);
void txs_asinh_each(double *values, size_t count);
void txs_sinh_each(double *values, size_t count);

/* Writes asinh(factor * scales * sinh(values)), value by value. */
void txs_rescale_asinh(const double *values, double factor, const double *scales, size_t count,
                       double *restrict out);

void txs_sort(double *values, size_t count);

/* g_array_sort, for a list that is often in order already. */
void txs_put_in_order(GArray *list, GCompareFunc compare);

/* The indices of the values from the largest down, and of equal ones from the last, as a new list.
 */
size_t *txs_rank_from_largest(const double *values, size_t count);
