/* What the fitted terms leave of the new one is a further axis (Frisch and Waugh). */
#include "core/model/further_term.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

/* Turns the term into that axis. Returns the length that was left of it, or 0. */
static double make_axis(const txs_curves *curves, double *term)
{
    size_t rows = txs_design_num_rows(curves->design);
    size_t rank = curves->span.rank;
    double whole = txs_dot(term, term, rows);
    txs_noise_whiten_all(curves->noise, curves->design, term, 1);
    g_autofree double *parts = txs_zeros(rank);
    txs_multiply(1, rank, rows, TXS_PLAIN(term, rows), TXS_PLAIN(curves->axes, rank), 0, parts,
                 rank);
    for (size_t i = 0; i < rows; i++) {
        term[i] -= txs_dot(parts, curves->axes + i * rank, rank);
    }
    double left = txs_dot(term, term, rows);
    txs_normalise_rows(term, 1, rows);
    return left > TXS_REPEATED_BELOW * whole ? sqrt(left) : 0;
}

static void add_along(const txs_curves *curves, const double *axis, double sign,
                      const double *scores)
{
    size_t taxa = curves->num_taxa;
    for (size_t i = 0; i < txs_design_num_rows(curves->design); i++) {
        txs_add_scaled(curves->residuals + i * taxa, sign * axis[i], scores, taxa);
    }
}

/* Has no residuals yet, and of a span only the rank. */
static txs_curves *widen(const txs_curves *curves, const double *axis)
{
    size_t rows = txs_design_num_rows(curves->design);
    size_t rank = curves->span.rank;
    size_t taxa = curves->num_taxa;
    txs_curves *wider = g_new(txs_curves, 1);
    *wider = (txs_curves){.design = curves->design,
                          .noise = curves->noise,
                          .span.rank = rank + 1,
                          .num_taxa = taxa,
                          .axes = txs_zeros(rows * (rank + 1)),
                          .scores = txs_zeros((rank + 1) * taxa),
                          .variances = txs_zeros(taxa),
                          .freedom = curves->freedom - 1,
                          .units = g_new0(txs_leverage, curves->design->units.count)};
    memcpy(wider->scores, curves->scores, rank * taxa * sizeof(double));
    double *scores = wider->scores + rank * taxa;
    for (size_t i = 0; i < rows; i++) {
        memcpy(wider->axes + i * (rank + 1), curves->axes + i * rank, rank * sizeof(double));
        wider->axes[i * (rank + 1) + rank] = axis[i];
        txs_add_scaled(scores, axis[i], curves->residuals + i * taxa, taxa);
    }
    for (size_t j = 0; j < taxa; j++) {
        double squares = curves->variances[j] * curves->freedom - scores[j] * scores[j];
        wider->variances[j] = wider->freedom > 0 ? MAX(squares, 0) / wider->freedom : NAN;
    }
    return wider;
}

bool txs_estimate_further_term(txs_estimates *estimates, txs_curves *curves, double *term,
                               txs_control control, GError **error)
{
    *estimates = (txs_estimates){0};
    double length = make_axis(curves, term);
    if (length == 0) {
        return true;
    }
    size_t rank = curves->span.rank;
    g_autoptr(txs_curves) wider = widen(curves, term);
    const double *scores = wider->scores + rank * curves->num_taxa;
    g_autofree double *contrast = txs_zeros(rank + 1);
    contrast[rank] = 1 / length;
    txs_control half = txs_control_part(control, 0.5);
    if (!txs_curves_find_leverages(wider, half, error)) {
        return false;
    }
    add_along(curves, term, -1, scores);
    wider->residuals = curves->residuals;
    bool done = txs_estimates_init(estimates, wider, contrast, 1, half, error);
    wider->residuals = NULL;
    add_along(curves, term, 1, scores);
    return done;
}
