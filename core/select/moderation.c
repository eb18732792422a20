#include "core/select/moderation.h"

#include "core/base/numeric.h"

#include <glib.h>
#include <gsl/gsl_sf_psi.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    FEWEST_TAXA = 20
};
/* However alike the taxa seem, a few may not be, so the prior counts for no more than this. */
static const double most_prior_freedom = 10;

/* The prior degrees of freedom that explain this much excess variance among the log variances. */
static double prior_freedom(double excess)
{
    double low = 1e-3;
    double high = most_prior_freedom;
    for (int halving = 0; halving < 40; halving++) {
        double middle = (low + high) / 2;
        *(gsl_sf_psi_1(middle / 2) > excess ? &low : &high) = middle;
    }
    return low;
}

/* The mean of the log of a chi-squared variable over its degrees of freedom. */
static double log_bias(double freedom)
{
    return gsl_sf_psi(freedom / 2) - log(freedom / 2);
}

double txs_moderate_errors(double *errors, size_t count, double degrees_of_freedom)
{
    g_autofree double *logs = g_new(double, count);
    size_t usable = 0;
    for (size_t j = 0; j < count; j++) {
        if (errors[j] > 0) {
            logs[usable++] = 2 * log(errors[j]);
        }
    }
    if (usable < FEWEST_TAXA) {
        return degrees_of_freedom;
    }
    double prior =
        prior_freedom(gsl_stats_variance(logs, 1, usable) - gsl_sf_psi_1(degrees_of_freedom / 2));
    double common = exp(txs_mean(logs, usable) - log_bias(degrees_of_freedom) + log_bias(prior));
    double total = degrees_of_freedom + prior;
    for (size_t j = 0; j < count; j++) {
        if (errors[j] > 0) {
            errors[j] = sqrt((prior * common + degrees_of_freedom * errors[j] * errors[j]) / total);
        }
    }
    return total;
}
