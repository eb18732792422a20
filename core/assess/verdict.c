#include "core/assess/verdict.h"

#include "core/base/numeric.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

const char *const txs_verdict_names[] = {"better", "worse", "unclear"};

/* Student's t on the log of the ratio, with the jackknife's variance. */
txs_error_ratio txs_error_ratio_of(const double *errors, const double *others, size_t units)
{
    double count = (double)units;
    double total = txs_mean(errors, units) * count;
    double other = txs_mean(others, units) * count;
    txs_error_ratio ratio = {total / other, NAN, NAN};
    if (units < 2) {
        return ratio;
    }
    double squares = 0;
    for (size_t u = 0; u < units; u++) {
        double change = log((total - errors[u]) / (other - others[u]) / ratio.value);
        squares += change * change;
    }
    double margin = gsl_cdf_tdist_Pinv((1 + TXS_RATIO_CONFIDENCE) / 2, count - 1) *
                    sqrt(squares * (count - 1) / count);
    ratio.lower = ratio.value * exp(-margin);
    ratio.upper = ratio.value * exp(margin);
    return ratio;
}

txs_verdict txs_verdict_of(txs_error_ratio ratio)
{
    return ratio.upper < 1   ? TXS_VERDICT_BETTER
           : ratio.lower > 1 ? TXS_VERDICT_WORSE
                             : TXS_VERDICT_UNCLEAR;
}
