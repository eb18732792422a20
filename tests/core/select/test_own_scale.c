/* The test on each subject's own scale against its definition. With two visits, its estimate is a
 * difference between the arms' weighted mean changes. */
#include "core/base/numeric.h"
#include "core/select/analysis.h"
#include "core/select/own_scale.h"
#include "core/select/thresholds.h"
#include "tests/support/studies.h"
#include "tests/support/support.h"
#include "tests/support/trials.h"

#include <gsl/gsl_statistics_double.h>

/* What is left of a visit's size factor among the taxa that the subject has both times. */
static double own_factor(const txs_series *series, size_t taxa, size_t visit)
{
    g_autofree double *gaps = txs_zeros(taxa);
    size_t count = 0;
    for (size_t j = 0; j < taxa; j++) {
        double values[] = {series->abundance[j], series->abundance[taxa + j]};
        if (values[0] > 0 && values[1] > 0) {
            gaps[count++] = values[visit] - (values[0] + values[1]) / 2;
        }
    }
    return count >= 3 ? exp(gsl_stats_median(gaps, 1, count)) : 1;
}

typedef struct {
    double effect;
    double slope;
    bool weighted;
} plain_test;

static plain_test test_plainly(const txs_curves *curves, bool renormalised, size_t taxon)
{
    const txs_design *design = curves->design;
    size_t taxa = curves->num_taxa;
    double noisy = TXS_NOISY_READS * curves->outcome->smallest;
    struct {
        double count;
        double carriers;
        double weights;
        double changes;
        double weighted_changes;
    } arms[2] = {0};
    double slopes = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        double amounts[2];
        for (size_t v = 0; v < 2; v++) {
            amounts[v] = sinh(series->abundance[v * taxa + taxon]) /
                         (renormalised ? own_factor(series, taxa, v) : 1);
        }
        double mean = (amounts[0] + amounts[1]) / 2;
        double scale = TXS_OWN_SCALE_MEAN * mean + noisy;
        double change = asinh(amounts[1] / scale) - asinh(amounts[0] / scale);
        double weight = mean / (mean + noisy);
        bool arm = design->exposed[m];
        arms[arm].count++;
        arms[arm].carriers += weight > 0;
        arms[arm].weights += weight;
        arms[arm].changes += change;
        arms[arm].weighted_changes += weight * change;
        slopes += weight * tanh(asinh(mean / scale));
    }
    bool weighted = MIN(arms[0].carriers, arms[1].carriers) >= 3;
    return (plain_test){weighted
                            ? arms[1].weighted_changes / arms[1].weights -
                                  arms[0].weighted_changes / arms[0].weights
                            : arms[1].changes / arms[1].count - arms[0].changes / arms[0].count,
                        slopes / (arms[0].weights + arms[1].weights), weighted};
}

START_TEST(two_visits_give_the_difference_of_weighted_changes)
{
    txs_trial_settings settings = txs_trial_defaults();
    settings.taxa = 200;
    settings.min_depth = 500;
    settings.max_depth = 1500;
    g_autoptr(txs_study) study = txs_test_arms(
        settings, (txs_arm[]){{9, "0 7", {{0, 7, 1, 0}}}, {5, "0 7", TXS_UNTREATED}, {0}});
    g_auto(txs_question) question = txs_question_as_given(study, 0);
    question.shift = _i == 1;
    txs_prepare_options options = txs_prepare_defaults();
    txs_control control = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_analysis) analysis = txs_analysis_review(
        (txs_analysis_options){.study = study, .prepare = &options, .question = &question}, control,
        NULL, &error);
    txs_assert_ok(analysis != NULL, error);
    const txs_curves *curves = analysis->curves;
    ck_assert_uint_eq(curves->design->times.count, 1);
    txs_estimability estimability;
    g_autofree double *contrast = txs_analysis_contrasts(analysis, &estimability);
    g_auto(txs_shapes) shapes = txs_shapes_of(curves, contrast, (bool[]){true});
    g_auto(txs_effects) common = txs_effects_for(curves);
    g_auto(txs_effects) own = {0};
    txs_assert_ok(
        txs_estimates_init(&common.estimates, curves, shapes.contrasts, shapes.count, control,
                           &error) &&
            txs_effects_test(&common, (txs_contrast_kind[]){TXS_OVER_TIME}, control, &error) &&
            txs_own_scale_test(&own, curves, &shapes, &common, control, &error),
        error);
    size_t counts[2] = {0};
    for (size_t j = 0; j < curves->num_taxa; j++) {
        plain_test plain = test_plainly(curves, question.shift, j);
        ck_assert_double_eq_tol(own.estimates.effects[j], plain.effect, 1e-9);
        ck_assert_double_eq_tol(own.slopes[j], plain.slope, 1e-9);
        counts[plain.weighted]++;
    }
    ck_assert(counts[0] > 0 && counts[1] > 0);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, two_visits_give_the_difference_of_weighted_changes, 0, 2);
}
