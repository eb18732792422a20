#include "core/base/numeric.h"

#include <cblas.h>
#include <errno.h>
#include <glib.h>
#include <gsl/gsl_errno.h>
#include <lapacke.h>
#include <math.h>
#include <semaphore.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static sem_t blas_turns;

void txs_numeric_init(void)
{
    openblas_set_num_threads(1);
    gsl_set_error_handler_off();
}

__attribute__((constructor)) static void count_blas_turns(void)
{
    sem_init(&blas_turns, 0, TXS_MOST_BLAS_CALLERS);
}

bool txs_blas_enter(void)
{
    return TEMP_FAILURE_RETRY(sem_wait(&blas_turns)) == 0;
}

void txs_blas_leave(const bool *turn G_GNUC_UNUSED)
{
    sem_post(&blas_turns);
}

void txs_multiply(size_t rows, size_t columns, size_t inner, txs_operand left, txs_operand right,
                  double keep, double *out, size_t out_stride)
{
    if (rows == 0 || columns == 0) {
        return;
    }
    TXS_BLAS_TURN;
    cblas_dgemm(CblasRowMajor, left.transposed ? CblasTrans : CblasNoTrans,
                right.transposed ? CblasTrans : CblasNoTrans, (int)rows, (int)columns, (int)inner,
                1.0, left.values, (int)MAX(left.stride, 1), right.values, (int)MAX(right.stride, 1),
                keep, out, (int)out_stride);
}

/* The operand from one of its rows on, or from one of its columns. */
static txs_operand skip(txs_operand operand, size_t count, bool of_rows)
{
    operand.values += count * (of_rows != operand.transposed ? operand.stride : 1);
    return operand;
}

bool txs_multiply_long(size_t rows, size_t columns, size_t inner, txs_operand left,
                       txs_operand right, double *out, size_t out_stride, txs_control control,
                       GError **error)
{
    const size_t products_per_part = (size_t)1 << 31;
    size_t length = MAX(MAX(rows, columns), inner);
    size_t part = 1 + products_per_part / MAX(rows * columns * inner / MAX(length, 1), 1);
    for (size_t first = 0; first < length; first += part) {
        size_t count = MIN(part, length - first);
        if (!txs_control_check(control, error)) {
            return false;
        }
        if (length == rows) {
            txs_multiply(count, columns, inner, skip(left, first, true), right, 0,
                         out + first * out_stride, out_stride);
        } else if (length == columns) {
            txs_multiply(rows, count, inner, left, skip(right, first, false), 0, out + first,
                         out_stride);
        } else {
            txs_multiply(rows, columns, count, skip(left, first, false), skip(right, first, true),
                         first > 0, out, out_stride);
        }
    }
    return true;
}

/* The matrices are symmetric, so they are passed as column-major, which LAPACKE does not copy. */
bool txs_cholesky(double *matrix, size_t size)
{
    int order = (int)size;
    TXS_BLAS_TURN;
    return size == 0 || LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', order, matrix, order) == 0;
}

void txs_cholesky_solve(const double *factor, size_t size, double *rows, size_t count)
{
    int order = (int)size;
    if (size > 0 && count > 0) {
        TXS_BLAS_TURN;
        LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'U', order, (int)count, factor, order, rows, order);
    }
}

bool txs_invert_positive(double *matrix, size_t size)
{
    int order = (int)size;
    bool inverted = txs_cholesky(matrix, size);
    TXS_BLAS_TURN;
    inverted = inverted && LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', order, matrix, order) == 0;
    for (size_t row = 0; row < size; row++) {
        for (size_t column = 0; column < row; column++) {
            matrix[column * size + row] = matrix[row * size + column];
        }
    }
    return inverted;
}

bool txs_eigen_symmetric(double *matrix, size_t size, double *eigenvalues)
{
    int order = (int)size;
    TXS_BLAS_TURN;
    return size == 0 ||
           LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', order, matrix, order, eigenvalues) == 0;
}

double *txs_gram(const double *matrix, size_t rows, size_t columns)
{
    double *gram = txs_zeros(columns * columns);
    txs_multiply(columns, columns, rows, TXS_TRANSPOSED(matrix, columns),
                 TXS_PLAIN(matrix, columns), 0, gram, columns);
    return gram;
}

double *txs_gram_long(const double *matrix, size_t rows, size_t columns, txs_control control,
                      GError **error)
{
    g_autofree double *gram = txs_zeros(columns * columns);
    bool made = txs_multiply_long(columns, columns, rows, TXS_TRANSPOSED(matrix, columns),
                                  TXS_PLAIN(matrix, columns), gram, columns, control, error);
    return made ? g_steal_pointer(&gram) : NULL;
}

double *txs_products(const double *matrix, size_t rows, size_t columns)
{
    double *products = txs_zeros(rows * rows);
    txs_multiply(rows, rows, columns, TXS_PLAIN(matrix, columns), TXS_TRANSPOSED(matrix, columns),
                 0, products, rows);
    return products;
}

/* One triangle gives the same in half the time. */
void txs_quadratic_forms(const double *matrix, size_t size, const double *rows, size_t count,
                         double *forms)
{
    g_autofree double *products = g_memdup2(rows, count * size * sizeof(double));
    g_autofree double *diagonal = txs_zeros(size);
    for (size_t k = 0; k < size; k++) {
        diagonal[k] = matrix[k * size + k];
    }
    TXS_BLAS_TURN;
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, (int)count,
                (int)size, 2, matrix, (int)size, products, (int)size);
    for (size_t k = 0; k < count; k++) {
        txs_add_products(products + k * size, -1, diagonal, rows + k * size, size);
        forms[k] = txs_dot(products + k * size, rows + k * size, size);
    }
}

void *txs_with_huge_pages(void *memory, size_t bytes)
{
    const size_t worthwhile = (size_t)4 << 20;
    if (memory != NULL && bytes >= worthwhile) {
        size_t offset = (uintptr_t)memory % (uintptr_t)sysconf(_SC_PAGESIZE);
        madvise((char *)memory - offset, offset + bytes, MADV_HUGEPAGE);
    }
    return memory;
}

void txs_normalise_rows(double *matrix, size_t rows, size_t columns)
{
    for (double *row = matrix; row < matrix + rows * columns; row += columns) {
        double length = sqrt(txs_dot(row, row, columns));
        for (size_t k = 0; length > 0 && k < columns; k++) {
            row[k] /= length;
        }
    }
}

TXS_VECTORISED void txs_scale_columns(double *restrict matrix, size_t rows, size_t columns,
                                      const double *factors)
{
    for (size_t i = 0; i < rows; i++) {
        for (size_t k = 0; k < columns; k++) {
            matrix[i * columns + k] *= factors[k];
        }
    }
}

double *txs_zeros(size_t count)
{
    return txs_with_huge_pages(g_new0(double, MAX(count, 1)), count * sizeof(double));
}

double txs_dot(const double *left, const double *right, size_t count)
{
    return cblas_ddot((int)count, left, 1, right, 1);
}

void txs_gather(const double *values, const size_t *places, size_t count, double *out)
{
    for (size_t k = 0; k < count; k++) {
        out[k] = values[places[k]];
    }
}

TXS_VECTORISED void txs_add_scaled(double *restrict sum, double factor, const double *values,
                                   size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sum[i] += factor * values[i];
    }
}

TXS_VECTORISED void txs_add_products(double *restrict sum, double factor, const double *left,
                                     const double *right, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sum[i] += factor * left[i] * right[i];
    }
}

/* In lanes, so that no addition waits for the one before. */
TXS_VECTORISED double txs_sum(const double *values, size_t count)
{
    double lanes[16] = {0};
    size_t whole = count - count % G_N_ELEMENTS(lanes);
    for (size_t i = 0; i < whole; i += G_N_ELEMENTS(lanes)) {
        for (size_t k = 0; k < G_N_ELEMENTS(lanes); k++) {
            lanes[k] += values[i + k];
        }
    }
    double sum = 0;
    for (size_t k = 0; whole > 0 && k < G_N_ELEMENTS(lanes); k++) {
        sum += lanes[k];
    }
    for (size_t i = whole; i < count; i++) {
        sum += values[i];
    }
    return sum;
}

double txs_mean(const double *values, size_t count)
{
    return txs_sum(values, count) / (double)count;
}

/* The C library announces libmvec's versions only under -ffast-math, which would break NaN. */
#if defined(__x86_64__) && !defined(__clang__) && defined(__GLIBC__) && __GLIBC_MINOR__ >= 35
__attribute__((simd("notinbranch"))) double log(double);
__attribute__((simd("notinbranch"))) double asinh(double);
__attribute__((simd("notinbranch"))) double sinh(double);
#endif

TXS_VECTORISED void txs_log_each(double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = log(values[i]);
    }
}

TXS_VECTORISED void txs_asinh_each(double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = asinh(values[i]);
    }
}

TXS_VECTORISED void txs_sinh_each(double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = sinh(values[i]);
    }
}

TXS_VECTORISED void txs_rescale_asinh(const double *values, double factor, const double *scales,
                                      size_t count, double *restrict out)
{
    for (size_t i = 0; i < count; i++) {
        out[i] = sinh(values[i]) * (factor * scales[i]);
    }
    txs_asinh_each(out, count);
}
