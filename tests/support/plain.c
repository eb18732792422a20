#include "tests/support/plain.h"

#include <glib.h>
#include <gsl/gsl_eigen.h>
#include <math.h>

double *txs_plain_product(const double *left, const double *right, size_t rows, size_t inner,
                          size_t columns)
{
    double *product = g_new0(double, (rows * columns));
    for (size_t cell = 0; cell < rows * columns; cell++) {
        for (size_t k = 0; k < inner; k++) {
            product[cell] += left[cell / columns * inner + k] * right[k * columns + cell % columns];
        }
    }
    return product;
}

double *txs_plain_transpose(const double *matrix, size_t rows, size_t columns)
{
    double *turned = g_new0(double, (rows * columns));
    for (size_t cell = 0; cell < rows * columns; cell++) {
        turned[cell % columns * rows + cell / columns] = matrix[cell];
    }
    return turned;
}

double *txs_plain_power(const double *matrix, size_t size, double power)
{
    g_autofree double *copy = g_memdup2(matrix, size * size * sizeof(double));
    g_autofree double *values = g_new0(double, size);
    g_autofree double *vectors = g_new0(double, (size * size));
    gsl_matrix_view given = gsl_matrix_view_array(copy, size, size);
    gsl_vector_view of_values = gsl_vector_view_array(values, size);
    gsl_matrix_view of_vectors = gsl_matrix_view_array(vectors, size, size);
    gsl_eigen_symmv_workspace *space = gsl_eigen_symmv_alloc(size);
    gsl_eigen_symmv(&given.matrix, &of_values.vector, &of_vectors.matrix, space);
    gsl_eigen_symmv_free(space);
    g_autofree double *turned = txs_plain_transpose(vectors, size, size);
    for (size_t cell = 0; cell < size * size; cell++) {
        turned[cell] *= values[cell / size] > 1e-9 ? pow(values[cell / size], power) : 0;
    }
    return txs_plain_product(vectors, turned, size, size, size);
}

double *txs_plain_solver(const double *matrix, size_t rows, size_t columns)
{
    g_autofree double *turned = txs_plain_transpose(matrix, rows, columns);
    g_autofree double *gram = txs_plain_product(turned, matrix, columns, rows, columns);
    g_autofree double *inverse = txs_plain_power(gram, columns, -1);
    return txs_plain_product(inverse, turned, columns, columns, rows);
}

size_t txs_plain_rank(const double *matrix, size_t rows, size_t columns)
{
    g_autofree double *solver = txs_plain_solver(matrix, rows, columns);
    double trace = 0;
    for (size_t cell = 0; cell < rows * columns; cell++) {
        trace += matrix[cell] * solver[cell % columns * rows + cell / columns];
    }
    return (size_t)lround(trace);
}
