#include "core/model/curves.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    TAXA_PER_BLOCK = 256
};
static const double least_leverage = 1e-10;
static const double largest_rescaling = 2;

size_t txs_unit_first_row(const txs_design *design, size_t unit)
{
    return design->first_rows[design->first_members[unit]];
}

size_t txs_unit_num_rows(const txs_design *design, size_t unit)
{
    return txs_unit_first_row(design, unit + 1) - txs_unit_first_row(design, unit);
}

/* The eigenvectors of the unit's block of the hat matrix, from the smaller of its two Gram
 * matrices. */
static bool find_leverage(void *data, size_t unit, GError **error)
{
    txs_curves *curves = data;
    size_t rank = curves->span.rank;
    size_t rows = txs_unit_num_rows(curves->design, unit);
    size_t size = MIN(rows, rank);
    const double *own = curves->axes + txs_unit_first_row(curves->design, unit) * rank;
    g_autofree double *vectors = rows > rank ? txs_gram(own, rows, rank) : txs_zeros(rows * rows);
    txs_multiply(rows > rank ? 0 : rows, rows, rank, TXS_PLAIN(own, rank),
                 TXS_TRANSPOSED(own, rank), 0, vectors, rows);
    txs_leverage *found = &curves->units[unit];
    *found = (txs_leverage){size, NULL, txs_zeros(size)};
    if (!txs_eigen_symmetric(vectors, size, found->leverages)) {
        return txs_fail(error, TXS_ERROR_INVALID,
                        "The doses or covariates are too large to compute with.");
    }
    if (rows <= rank) {
        found->directions = g_steal_pointer(&vectors);
        return true;
    }
    for (size_t k = 0; k < size * size; k++) {
        double leverage = found->leverages[k / size];
        vectors[k] = leverage > least_leverage ? vectors[k] / sqrt(leverage) : 0;
    }
    found->directions = txs_zeros(size * rows);
    txs_multiply(size, rows, rank, TXS_PLAIN(vectors, rank), TXS_TRANSPOSED(own, rank), 0,
                 found->directions, rows);
    return true;
}

bool txs_curves_find_leverages(txs_curves *curves, txs_control control, GError **error)
{
    return txs_parallel_for(control, curves->design->units.count, find_leverage, curves, error);
}

static bool whiten_member(void *data, size_t member, GError **error G_GNUC_UNUSED)
{
    txs_curves *curves = data;
    const txs_series *series = curves->design->members[member];
    double *rows = curves->residuals + curves->design->first_rows[member] * curves->num_taxa;
    memcpy(rows, series->abundance, series->num_visits * curves->num_taxa * sizeof(double));
    txs_noise_whiten(curves->noise, series->times, series->num_visits, rows, curves->num_taxa);
    return true;
}

static bool fit_block(void *data, size_t block, GError **error G_GNUC_UNUSED)
{
    txs_curves *curves = data;
    size_t taxa = curves->num_taxa;
    size_t first = block * TAXA_PER_BLOCK;
    size_t count = MIN(TAXA_PER_BLOCK, taxa - first);
    size_t rank = curves->span.rank;
    size_t rows = txs_design_num_rows(curves->design);
    double *values = curves->residuals + first;
    txs_multiply(rank, count, rows, TXS_TRANSPOSED(curves->axes, rank), TXS_PLAIN(values, taxa), 0,
                 curves->scores + first, taxa);
    g_autofree double *negated = txs_zeros(rank * count);
    for (size_t a = 0; a < rank; a++) {
        txs_add_scaled(negated + a * count, -1, curves->scores + a * taxa + first, count);
    }
    txs_multiply(rows, count, rank, TXS_PLAIN(curves->axes, rank), TXS_PLAIN(negated, count), 1,
                 values, taxa);
    for (size_t i = 0; i < rows; i++) {
        txs_add_products(curves->variances + first, curves->freedom > 0 ? 1 / curves->freedom : NAN,
                         values + i * taxa, values + i * taxa, count);
    }
    return true;
}

txs_curves *txs_curves_fit(const txs_design *design, txs_noise noise, double *matrix, size_t width,
                           txs_control control, GError **error)
{
    size_t rows = txs_design_num_rows(design);
    size_t taxa = design->panel->num_taxa;
    txs_span span;
    if (!txs_noise_span(&span, noise, design, matrix, width, control, error)) {
        return NULL;
    }
    g_autoptr(txs_curves) curves = g_new(txs_curves, 1);
    *curves =
        (txs_curves){.design = design,
                     .noise = noise,
                     .span = span,
                     .num_taxa = taxa,
                     .axes = txs_zeros(rows * span.rank),
                     .scores = txs_zeros(span.rank * taxa),
                     .residuals = txs_zeros(rows * taxa),
                     .variances = txs_zeros(taxa),
                     .freedom = (double)txs_noise_free_rows(noise, design) - (double)span.rank,
                     .units = g_new0(txs_leverage, design->units.count)};
    txs_control third = txs_control_part(control, 1.0 / 3);
    bool fitted = txs_multiply_long(rows, span.rank, width, TXS_PLAIN(matrix, width),
                                    TXS_PLAIN(span.basis, span.rank), curves->axes, span.rank,
                                    control, error) &&
                  txs_curves_find_leverages(curves, third, error) &&
                  txs_parallel_for(third, design->num_members, whiten_member, curves, error) &&
                  txs_parallel_for(third, (taxa + TAXA_PER_BLOCK - 1) / TAXA_PER_BLOCK, fit_block,
                                   curves, error);
    return fitted ? g_steal_pointer(&curves) : NULL;
}

void txs_curves_free(txs_curves *curves)
{
    for (size_t u = 0; u < curves->design->units.count; u++) {
        g_free(curves->units[u].directions);
        g_free(curves->units[u].leverages);
    }
    txs_span_clear(&curves->span);
    g_free(curves->units);
    g_free(curves->axes);
    g_free(curves->scores);
    g_free(curves->residuals);
    g_free(curves->variances);
    g_free(curves);
}

double *txs_curves_coefficients(const txs_curves *curves)
{
    const txs_span *span = &curves->span;
    double *coefficients = txs_zeros(span->width * curves->num_taxa);
    txs_multiply(span->width, curves->num_taxa, span->rank, TXS_PLAIN(span->basis, span->rank),
                 TXS_PLAIN(curves->scores, curves->num_taxa), 0, coefficients, curves->num_taxa);
    return coefficients;
}

static void add_rescaled_course(const txs_terms *terms, const double *coefficients, size_t taxa,
                                size_t d, const txs_course *course, const double *host, double time,
                                double weight, double *values)
{
    size_t width = terms->first_level;
    txs_course lasting = {0, 0, INFINITY, course->dose};
    g_autofree txs_courses *alone = g_new0(txs_courses, terms->num_interventions);
    g_autofree double *rows = txs_zeros(3 * width);
    alone[d] = (txs_courses){&lasting, 1};
    txs_terms_add_response(terms, d, alone, host, course->end - course->start, 1, rows);
    txs_terms_add_response(terms, d, alone, host,
                           txs_curve_nearest_length(&terms->curves[d], course), 1, rows + width);
    alone[d] = (txs_courses){course, 1};
    txs_terms_add_response(terms, d, alone, host, time, weight, rows + 2 * width);
    g_autofree double *parts = txs_zeros(3 * taxa);
    txs_multiply(3, taxa, width, TXS_PLAIN(rows, width), TXS_PLAIN(coefficients, taxa), 0, parts,
                 taxa);
    for (size_t j = 0; j < taxa; j++) {
        double reached = parts[taxa + j] != 0 ? parts[j] / parts[taxa + j] : 1;
        values[j] += (CLAMP(reached, 0, largest_rescaling) - 1) * parts[2 * taxa + j];
    }
}

void txs_curves_add_rescaling(const txs_terms *terms, const double *coefficients, size_t taxa,
                              const txs_courses *courses, const double *host, double time,
                              double weight, double *values)
{
    for (size_t d = 0; d < terms->num_interventions; d++) {
        for (size_t c = 0; !terms->curves[d].continuous && c < courses[d].count; c++) {
            const txs_course *course = &courses[d].items[c];
            double nearest = txs_curve_nearest_length(&terms->curves[d], course);
            if (txs_elapsed(course->end, time) > 0 && isfinite(course->start) && !isnan(nearest) &&
                nearest != txs_elapsed(course->start, course->end)) {
                add_rescaled_course(terms, coefficients, taxa, d, course, host, time, weight,
                                    values);
            }
        }
    }
}

/* A subject that responds more than the others has residuals along its own fitted response. Their
 * squares there, beyond those of the other directions, give the variance of its strength. */
double *txs_curves_response_spreads(const txs_curves *curves, const double *coefficients)
{
    const txs_design *design = curves->design;
    size_t taxa = curves->num_taxa;
    size_t rank = curves->span.rank;
    g_autofree double *on_axes = txs_zeros(rank * taxa);
    txs_multiply(rank, taxa, design->terms.first_level,
                 TXS_PLAIN(curves->span.reach, curves->span.width), TXS_PLAIN(coefficients, taxa),
                 0, on_axes, taxa);
    g_autofree double *along = txs_zeros(taxa);
    g_autofree double *sizes = txs_zeros(taxa);
    double count = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        size_t rows = design->exposed[m] ? design->members[m]->num_visits : 0;
        g_autofree double *fitted = txs_zeros(rows * taxa);
        g_autofree double *sums = txs_zeros(2 * taxa);
        txs_multiply(rows, taxa, rank, TXS_PLAIN(curves->axes + design->first_rows[m] * rank, rank),
                     TXS_PLAIN(on_axes, taxa), 0, fitted, taxa);
        for (size_t v = 0; v < rows; v++) {
            txs_add_products(sums, 1, fitted + v * taxa,
                             curves->residuals + (design->first_rows[m] + v) * taxa, taxa);
            txs_add_products(sums + taxa, 1, fitted + v * taxa, fitted + v * taxa, taxa);
        }
        for (size_t j = 0; j < taxa; j++) {
            along[j] += sums[taxa + j] > 0 ? sums[j] * sums[j] / sums[taxa + j] : 0;
            sizes[j] += sums[taxa + j];
        }
        count += design->exposed[m];
    }
    double *spreads = txs_zeros(taxa);
    double others = curves->freedom - (count - 1);
    for (size_t j = 0; count > 1 && others > 0 && j < taxa; j++) {
        double noise = (curves->variances[j] * curves->freedom - along[j]) / others;
        double excess = along[j] / (count - 1) - noise;
        spreads[j] = excess > 0 && sizes[j] > 0 ? sqrt(excess * count / sizes[j]) : 0;
    }
    return spreads;
}
