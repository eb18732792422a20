#include "core/host/scale.h"

#include "core/base/numeric.h"
#include "core/host/thresholds.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

const char *const txs_scale_kind_names[] = {"as_given", "log2", "share", NULL};

/* Box and Cox's criterion. An offset blurs the fold changes, so values with zeros must also vary by
 * more than their mean. Overwrites the values. */
static bool calls_for_logs(double *values, size_t count, double offset)
{
    double spread = gsl_stats_sd(values, 1, count);
    if (offset > 0 && spread <= txs_mean(values, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        values[i] = log(values[i] + offset);
    }
    return log(spread / gsl_stats_sd(values, 1, count)) - txs_mean(values, count) > TXS_LOG_GAIN;
}

txs_measured_scale txs_scale_choose(const double *values, size_t count, txs_scale_kind asked)
{
    g_autofree double *known = txs_zeros(count);
    size_t size = 0;
    double least = INFINITY;
    double least_positive = INFINITY;
    double most = -INFINITY;
    bool whole = true;
    for (size_t i = 0; i < count; i++) {
        if (!isnan(values[i])) {
            known[size++] = values[i];
            least = MIN(least, values[i]);
            least_positive = values[i] > 0 ? MIN(least_positive, values[i]) : least_positive;
            most = MAX(most, values[i]);
            whole &= values[i] == floor(values[i]);
        }
    }
    txs_measured_scale logs = {TXS_LOG2, least == 0 ? least_positive : 0};
    if (!(most > least) || least < 0) {
        return (txs_measured_scale){TXS_AS_GIVEN, 0};
    }
    if (whole && most == 1) {
        return (txs_measured_scale){TXS_SHARE, 0};
    }
    bool score = whole && most <= TXS_LARGEST_SCORE;
    bool logged = asked == TXS_ANY_SCALE ? !score && calls_for_logs(known, size, logs.offset)
                                         : asked == TXS_LOG2;
    return logged ? logs : (txs_measured_scale){TXS_AS_GIVEN, 0};
}

double txs_scale_apply(txs_measured_scale scale, double value)
{
    return scale.kind == TXS_LOG2 ? log2(value + scale.offset) : value;
}

double txs_scale_undo(txs_measured_scale scale, double value)
{
    return scale.kind == TXS_LOG2 && !isnan(value) ? MAX(exp2(value) - scale.offset, 0) : value;
}

char *txs_scale_unit(txs_measured_scale scale, const txs_covariate *column)
{
    if (scale.kind == TXS_SHARE) {
        return g_strdup_printf("share with \"%s\"",
                               column->levels != NULL ? column->levels[1] : "1");
    }
    return scale.offset > 0
               ? g_strdup_printf("log2 of the value plus %g", scale.offset)
               : g_strdup(scale.kind == TXS_LOG2 ? "log2 fold change" : "its own units");
}
