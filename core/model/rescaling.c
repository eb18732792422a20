#include "core/model/rescaling.h"

#include "core/base/numeric.h"

#include <math.h>

static const double largest_rescaling = 2;

static double nearest_length(const txs_terms *terms, size_t d, const txs_course *course)
{
    return txs_curve_nearest_length(txs_transfer_curve(&terms->transfers[d], course->dose), course);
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
    txs_terms_add_response(terms, d, alone, host, nearest_length(terms, d, course), 1,
                           rows + width);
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
        for (size_t c = 0; !terms->transfers[d].continuous && c < courses[d].count; c++) {
            const txs_course *course = &courses[d].items[c];
            double nearest = nearest_length(terms, d, course);
            if (txs_elapsed(course->end, time) > 0 && isfinite(course->start) && !isnan(nearest) &&
                nearest != txs_elapsed(course->start, course->end)) {
                add_rescaled_course(terms, coefficients, taxa, d, course, host, time, weight,
                                    values);
            }
        }
    }
}
