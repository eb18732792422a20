#include "core/base/numeric.h"

#include <cblas.h>
#include <glib.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* Fortran LAPACK, from OpenBLAS. The trailing sizes are the lengths of the character arguments. */
void dpotrf_(const char *triangle, const int *size, double *matrix, const int *stride, int *info,
             size_t);
void dpotri_(const char *triangle, const int *size, double *matrix, const int *stride, int *info,
             size_t);
void dsyev_(const char *job, const char *triangle, const int *size, double *matrix,
            const int *stride, double *eigenvalues, double *work, const int *work_size, int *info,
            size_t, size_t);

void txs_numeric_init(void)
{
    openblas_set_num_threads(1);
    gsl_set_error_handler_off();
}

void txs_multiply(size_t rows, size_t columns, size_t inner, txs_operand left, txs_operand right,
                  double keep, double *out, size_t out_stride)
{
    if (rows == 0 || columns == 0) {
        return;
    }
    cblas_dgemm(CblasRowMajor, left.transposed ? CblasTrans : CblasNoTrans,
                right.transposed ? CblasTrans : CblasNoTrans, (int)rows, (int)columns, (int)inner,
                1.0, left.values, (int)MAX(left.stride, 1), right.values, (int)MAX(right.stride, 1),
                keep, out, (int)out_stride);
}

bool txs_invert_positive(double *matrix, size_t size)
{
    int order = (int)size;
    int info = 0;
    dpotrf_("L", &order, matrix, &order, &info, 1);
    if (info == 0) {
        dpotri_("L", &order, matrix, &order, &info, 1);
    }
    for (size_t row = 0; row < size; row++) {
        for (size_t column = 0; column < row; column++) {
            matrix[row * size + column] = matrix[column * size + row];
        }
    }
    return info == 0;
}

bool txs_eigen_symmetric(double *matrix, size_t size, double *eigenvalues)
{
    int order = (int)size;
    int work_size = 34 * order;
    int info = 0;
    g_autofree double *work = g_new(double, (size_t)work_size);
    dsyev_("V", "L", &order, matrix, &order, eigenvalues, work, &work_size, &info, 1, 1);
    return info == 0;
}

double txs_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum / (double)count;
}

double txs_quantile(double *values, size_t count, double probability)
{
    if (count == 0) {
        return NAN;
    }
    double position = probability * (double)(count - 1);
    size_t below = (size_t)position;
    double lower = gsl_stats_select(values, 1, count, below);
    if (position == (double)below) {
        return lower;
    }
    double upper = gsl_stats_select(values, 1, count, below + 1);
    return lower + (position - (double)below) * (upper - lower);
}

void txs_sort(double *values, size_t count)
{
    gsl_sort(values, 1, count);
}

bool txs_sweep(double *products, size_t size, size_t width, size_t pivot, double original)
{
    const double *pivot_row = products + pivot * width;
    if (pivot_row[pivot] <= 1e-9 * original) {
        return false;
    }
    for (size_t row = 0; row < size; row++) {
        double factor = products[row * width + pivot] / pivot_row[pivot];
        for (size_t column = 0; row != pivot && factor != 0 && column < width; column++) {
            products[row * width + column] -= factor * pivot_row[column];
        }
    }
    return true;
}

