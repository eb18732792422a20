#include "core/select/own_scale.h"

#include "core/base/numeric.h"
#include "core/select/thresholds.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

enum {
    AMPLE_TAXA = 256
};
static const double time_slip = 0.1;

typedef struct {
    const txs_curves *curves;
    bool *shared; /* [row]: whether it has a say in the scale */
    bool renormalised;
    double *factors; /* [row]: by which its amounts are multiplied */
    double *scales;  /* [member][taxon]: likewise */
    double *weights; /* [unit][taxon] */
    double
        *slopes; /* [unit][taxon]: how far its values move with the log of its amounts, weighted */
} scaling;

bool txs_own_scale_suits(const txs_curves *curves, const txs_sides *sides)
{
    const txs_design *design = curves->design;
    bool has_baselines = design->form.levels == TXS_LEVELS_OF_SUBJECTS ||
                         (design->question->randomised && sides->before.treated->len > 0 &&
                          2 * design->num_members <= txs_design_num_rows(design));
    return !isnan(curves->outcome->smallest) && design->form.timed && has_baselines &&
           design->hosts == NULL && curves->df >= 1;
}

static double start_of(const txs_design *design, size_t member)
{
    double asked = txs_courses_first_start(
        txs_design_courses(design, TXS_TREATED)[txs_design_first_asked(design)]);
    return txs_design_start(design, member) - (isfinite(asked) ? asked : 0);
}

/* The visits that the compared arms share, up to the last time that is tested. Subjects with days
 * of their own share all but the ends. */
static bool *find_shared_rows(const txs_design *design)
{
    size_t rows = txs_design_num_rows(design);
    size_t count = design->num_occasions;
    const txs_dosing *dosing = &design->dosings[txs_design_first_asked(design)];
    double last = design->times.at[design->times.count - 1];
    g_autofree bool *met =
        g_new0(bool, 3 * count); /* by the unexposed, the exposed, and those past the last time */
    for (size_t i = 0; i < rows; i++) {
        txs_design_row row = design->rows[i];
        double since =
            txs_dosing_time(dosing, design->study, row.sample) - start_of(design, row.member);
        met[design->exposed[row.member] * count + row.occasion] = true;
        met[2 * count + row.occasion] |=
            design->question->times->len > 0 && since > (1 + time_slip) * last && isfinite(since);
    }
    size_t controls = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        controls += !design->exposed[m];
    }
    const bool *first = memchr(met, true, count);
    const bool *final = memrchr(met, true, count);
    bool planned = design->terms.calendar.middles.count > 0;
    bool *shared = g_new(bool, rows);
    for (size_t i = 0; i < rows; i++) {
        const bool *own = met + design->rows[i].occasion;
        bool compared = controls < TXS_FEWEST_EXPOSED_UNITS ||
                        (planned ? own[0] && own[count] : own >= first && own <= final);
        shared[i] = compared && !(planned && own[2 * count]);
    }
    return shared;
}

static const double *values_at(const scaling *work, size_t row)
{
    return work->curves->outcome->values[work->curves->design->rows[row].sample];
}

/* Size factors compare a sample with the other subjects, whose taxa are not its own. This writes
 * what is left of them among the subject's own samples, as logs. */
static void find_own_factors(const scaling *work, size_t member, double *factors)
{
    const txs_design *design = work->curves->design;
    size_t first = design->first_rows[member];
    size_t visits = design->members[member]->num_visits;
    size_t every = work->curves->num_taxa / AMPLE_TAXA + 1;
    size_t taxa = work->curves->num_taxa / every;
    double sums[AMPLE_TAXA] = {0};
    double counts[AMPLE_TAXA] = {0};
    for (size_t v = 0; v < visits; v++) {
        const double *values = values_at(work, first + v);
        for (size_t j = 0; j < taxa; j++) {
            sums[j] += values[j * every];
            counts[j] += values[j * every] > 0;
        }
    }
    for (size_t v = 0; v < visits; v++) {
        const double *values = values_at(work, first + v);
        double gaps[AMPLE_TAXA];
        size_t count = 0;
        for (size_t j = 0; j < taxa; j++) {
            gaps[count] = values[j * every] - sums[j] / counts[j];
            count += values[j * every] > 0 && counts[j] > 1;
        }
        factors[v] = count >= TXS_FEWEST_EXPOSED_UNITS ? txs_quantile(gaps, count, 0.5) : 0;
    }
}

/* Sets a member's factors and scales, and adds its part to its unit's weights and slopes. */
static void scale_member(const scaling *work, size_t member, size_t unit)
{
    const txs_design *design = work->curves->design;
    size_t taxa = work->curves->num_taxa;
    size_t first = design->first_rows[member];
    if (work->renormalised) {
        find_own_factors(work, member, work->factors + first);
    }
    g_autofree double *amounts = txs_zeros(taxa);
    double *sums = work->scales + member * taxa;
    double count = 0;
    for (size_t row = first; row < design->first_rows[member + 1]; row++) {
        work->factors[row] = exp(-work->factors[row]);
        if (work->shared[row]) {
            txs_sinh_each(memcpy(amounts, values_at(work, row), taxa * sizeof(double)), taxa);
            txs_add_scaled(sums, work->factors[row], amounts, taxa);
            count++;
        }
    }
    double share = 1 / (double)(design->first_members[unit + 1] - design->first_members[unit]);
    double noisy = TXS_NOISY_READS * work->curves->outcome->smallest;
    for (size_t j = 0; j < taxa; j++) {
        double mean = sums[j] / MAX(count, 1);
        double scale = TXS_OWN_SCALE_MEAN * mean + noisy;
        double weight = share * mean / (mean + noisy);
        work->weights[unit * taxa + j] += weight;
        work->slopes[unit * taxa + j] += weight * mean / sqrt(mean * mean + scale * scale);
        sums[j] = 1 / scale;
    }
}

static bool scale_unit(void *data, size_t unit, GError **error G_GNUC_UNUSED)
{
    const scaling *work = data;
    const size_t *firsts = work->curves->design->first_members;
    for (size_t m = firsts[unit]; m < firsts[unit + 1]; m++) {
        scale_member(work, m, unit);
    }
    return true;
}

static void write_unit(const void *data, size_t unit, txs_taxon_block block, double *rows)
{
    const scaling *work = data;
    const txs_design *design = work->curves->design;
    size_t first = txs_unit_first_row(design, unit);
    for (size_t i = 0; i < txs_unit_num_rows(design, unit); i++) {
        const double *scales =
            work->scales + design->rows[first + i].member * work->curves->num_taxa;
        txs_rescale_asinh(values_at(work, first + i) + block.first, work->factors[first + i],
                          scales + block.first, block.count, rows + i * block.count);
    }
}

static double *mean_slopes(const scaling *work)
{
    size_t taxa = work->curves->num_taxa;
    double *slopes = txs_zeros(taxa);
    g_autofree double *weights = txs_zeros(taxa);
    for (size_t u = 0; u < work->curves->design->units.count; u++) {
        txs_add_scaled(slopes, 1, work->slopes + u * taxa, taxa);
        txs_add_scaled(weights, 1, work->weights + u * taxa, taxa);
    }
    for (size_t j = 0; j < taxa; j++) {
        slopes[j] = weights[j] > 0 ? slopes[j] / weights[j] : 0;
    }
    return slopes;
}

/* Values on this scale crowd at its two ends, so a few subjects often agree by chance. A variance
 * below that of the taxa with the same slope is raised towards theirs. */
static void moderate(txs_estimates *estimates, size_t shape, const double *slopes)
{
    size_t taxa = estimates->num_taxa;
    double *variances = estimates->variances + shape * taxa;
    g_autofree double *logs = txs_zeros(taxa);
    g_autofree double *known = txs_zeros(taxa);
    size_t count = 0;
    for (size_t j = 0; j < taxa; j++) {
        logs[count] = variances[j] * estimates->df_shares[j];
        known[count] = slopes[j];
        count += logs[count] > 1e-12 && slopes[j] > 0;
    }
    if (count < TXS_FEWEST_COLUMNS_TO_POOL) {
        return;
    }
    txs_log_each(logs, count);
    txs_log_each(known, count);
    double gradient = gsl_stats_covariance(known, 1, logs, 1, count) /
                      (gsl_stats_variance(known, 1, count) + 1e-3);
    double intercept = txs_mean(logs, count) - gradient * txs_mean(known, count);
    for (size_t j = 0; j < taxa; j++) {
        double usual = slopes[j] > 0
                           ? exp(intercept + gradient * log(slopes[j])) / estimates->df_shares[j]
                           : 0;
        double df = txs_estimates_df(estimates, shape, j);
        variances[j] = MAX(variances[j], (df * variances[j] + TXS_OWN_SCALE_PULL * usual) /
                                             (df + TXS_OWN_SCALE_PULL));
    }
}

bool txs_own_scale_test(txs_effects *effects, const txs_curves *curves, const txs_shapes *shapes,
                        const txs_effects *common, txs_control control, GError **error)
{
    const txs_design *design = curves->design;
    g_autofree bool *shared = find_shared_rows(design);
    size_t taxa = curves->num_taxa;
    g_autofree double *factors = txs_zeros(txs_design_num_rows(design));
    g_autofree double *scales = txs_zeros(design->num_members * taxa);
    g_autofree double *weights = txs_zeros(design->units.count * taxa);
    g_autofree double *slopes = txs_zeros(design->units.count * taxa);
    bool shifted = common->reference == TXS_REFERENCE_TYPICAL_TAXON;
    scaling work = {curves, shared, shifted, factors, scales, weights, slopes};
    txs_control third = txs_control_part(control, 1.0 / 3);
    if (!txs_parallel_for(txs_control_part(control, 0), design->units.count, scale_unit, &work,
                          error)) {
        return false;
    }
    g_autofree txs_contrast_kind *kinds = g_new(txs_contrast_kind, shapes->count + 1);
    for (size_t s = 0; s < shapes->count; s++) {
        kinds[s] = TXS_OVER_TIME;
    }
    *effects = (txs_effects){.reference = common->reference,
                             .voters = common->shift_weights +
                                       (common->estimates.count - shapes->count) * curves->num_taxa,
                             .slopes = mean_slopes(&work)};
    g_autoptr(txs_curves) own = txs_curves_refit(curves, write_unit, &work, weights, third, error);
    if (own == NULL || !txs_estimates_init(&effects->estimates, own, shapes->contrasts,
                                           shapes->count, third, error)) {
        return false;
    }
    for (size_t s = 0; s < shapes->count; s++) {
        moderate(&effects->estimates, s, effects->slopes);
    }
    return txs_effects_test(effects, kinds, third, error);
}
