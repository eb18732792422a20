#include "core/select/nested.h"

#include "core/base/numeric.h"
#include "core/model/curves.h"
#include "core/select/multiplicity.h"
#include "core/select/thresholds.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

typedef struct {
    double extra;  /* the degrees of freedom that the further terms take */
    double mean_f; /* over the taxa */
    double p;      /* that no taxon needs them, by Simes' rule */
} comparison;

/* A new [taxon] of the squares that the first `width` of `stride` terms leave. */
static double *squares_left(const txs_design *design, txs_noise noise, const double *matrix,
                            size_t width, size_t stride, txs_control control, double *freedom,
                            GError **error)
{
    size_t rows = txs_design_num_rows(design);
    g_autofree double *own = txs_zeros(rows * width);
    for (size_t row = 0; row < rows; row++) {
        memcpy(own + row * width, matrix + row * stride, width * sizeof(double));
    }
    g_autoptr(txs_curves) curves = txs_curves_fit(design, noise, own, width, control, error);
    if (curves == NULL) {
        return NULL;
    }
    double *squares = txs_zeros(curves->num_taxa);
    txs_add_scaled(squares, curves->freedom, curves->variances, curves->num_taxa);
    *freedom = curves->freedom;
    return squares;
}

static bool compare(comparison *found, const txs_design *design, txs_noise noise,
                    const double *matrix, size_t fewer, size_t all, txs_control control,
                    GError **error)
{
    double freedom = 0;
    double freedom_without = 0;
    g_autofree double *with =
        squares_left(design, noise, matrix, all, all, control, &freedom, error);
    g_autofree double *without = with != NULL ? squares_left(design, noise, matrix, fewer, all,
                                                             control, &freedom_without, error)
                                              : NULL;
    if (without == NULL) {
        return false;
    }
    size_t taxa = design->panel->num_taxa;
    double extra = freedom_without - freedom;
    g_autofree double *ratios = txs_zeros(taxa);
    g_autofree double *p_values = txs_zeros(taxa);
    for (size_t j = 0; j < taxa; j++) {
        ratios[j] = with[j] > 0 ? (without[j] - with[j]) / extra / (with[j] / freedom) : 1;
        p_values[j] = gsl_cdf_fdist_Q(MAX(ratios[j], 0), extra, freedom);
    }
    *found = (comparison){extra, txs_mean(ratios, taxa), txs_simes(p_values, taxa)};
    return true;
}

bool txs_trim_host_drift(txs_design *design, txs_noise noise, txs_control control, GError **error)
{
    txs_terms *terms = &design->terms;
    if (!design->causal || terms->host_columns->len == 0 ||
        memchr(design->exposed, false, design->num_members) != NULL) {
        return true;
    }
    g_autofree double *matrix = txs_design_matrix(design, 0);
    comparison found;
    if (!compare(&found, design, noise, matrix, terms->first_host_drift, terms->width, control,
                 error)) {
        return false;
    }
    if (found.mean_f < TXS_HOST_DRIFT_F && found.p > TXS_HOST_DRIFT_P) {
        txs_terms_cut(terms, terms->first_host_drift);
    }
    return true;
}

static bool test_curves(const txs_design *design, txs_noise noise, txs_own_curves tried,
                        txs_control control, bool *needed, GError **error)
{
    g_auto(txs_terms) further =
        txs_terms_with(&design->terms, tried, design->dosings, design->panel);
    size_t width = design->terms.width;
    size_t all = width + further.width;
    if (further.first_level == design->terms.first_level || all > TXS_MOST_TERMS) {
        return true;
    }
    g_autofree double *matrix = txs_design_matrix(design, further.width);
    for (size_t m = 0; m < design->num_members; m++) {
        txs_terms_write(&further, design->dosings, design->members[m],
                        matrix + design->first_rows[m] * all + width, all);
    }
    comparison found;
    if (!compare(&found, design, noise, matrix, width, all, control, error)) {
        return false;
    }
    double chance = sqrt(2 / (found.extra * (double)design->panel->num_taxa));
    *needed = found.extra > 0 && (found.p < TXS_OWN_CURVES_P ||
                                  found.mean_f > TXS_OWN_CURVES_F + TXS_OWN_CURVES_ERRORS * chance);
    return true;
}

bool txs_find_own_curves(const txs_design *design, txs_noise noise, txs_control control,
                         txs_own_curves *needed, GError **error)
{
    return test_curves(design, noise, (txs_own_curves){.doses = true}, control, &needed->doses,
                       error) &&
           test_curves(design, noise, (txs_own_curves){.repeats = true}, control, &needed->repeats,
                       error) &&
           test_curves(design, noise, (txs_own_curves){.pairs = true}, control, &needed->pairs,
                       error);
}
