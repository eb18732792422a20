/* A pattern across several arms, such as a trend over doses or a factorial's interaction: a
 * weighted sum of the scenarios' effects, tested for any response like a selection's. */
#pragma once

#include "core/select/analysis.h"

/* One taxon. All but `p` are from the time at which the pattern is clearest. */
typedef struct {
    const char *taxon; /* borrowed from the analysis, like the label */
    const char *label;
    double p;
    double listing_p; /* as txs_listing_p_values gives it */
    double time;
    double effect; /* less what the composition alone would give */
    double se;
} txs_pattern_test;

/* A new list of txs_pattern_test, which is empty if no time shows all the scenarios. `weights` is
 * [scenario]. The bank of shapes follows the courses of the first two. */
GArray *txs_pattern_tests(const txs_analysis *analysis, const double *weights, txs_control control,
                          GError **error);

/* The weights of `count` doses, each against the lowest, whose sum is the rise from the lowest to
 * the highest along the line that fits best. Doses count by rank, since few are evenly spaced. */
double txs_trend_weight(size_t rank, size_t count);
