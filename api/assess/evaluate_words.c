#include "api/assess/evaluate_words.h"

#include "api/analysis/methods.h"

#include <math.h>

char *txs_evaluation_summary(const txs_evaluation *evaluation, const txs_comparison *comparison)
{
    static const char *const verdicts[] = {
        [TXS_VERDICT_BETTER] = "The model forecasts better.",
        [TXS_VERDICT_WORSE] = "The naive forecast is better.",
        [TXS_VERDICT_UNCLEAR] = "This study cannot tell which forecasts better.",
    };
    txs_error_ratio ratio = comparison->ratio;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s ", verdicts[txs_verdict_of(ratio)]);
    if (evaluation->num_models > 1) {
        g_string_append_printf(text, "The %s do best. ", comparison->model);
    }
    g_string_append_printf(text, "The model's mean absolute error is %.3g.", comparison->error);
    const char *naive =
        comparison->naive == TXS_BASELINE_LAST_VALUE ? "the last value" : "the subject's mean";
    if (!isfinite(ratio.value)) {
        g_string_append_printf(text, " Repeating %s makes no error at all.", naive);
    } else {
        g_string_append_printf(text, " That is %.3g times that of the better naive forecast, %s",
                               ratio.value, naive);
        if (isfinite(ratio.upper)) {
            g_string_append_printf(text, " (%g%% bounds %.3g to %.3g, from %zu %s)",
                                   100 * TXS_RATIO_CONFIDENCE, ratio.lower, ratio.upper,
                                   comparison->num_units, comparison->units);
        }
        g_string_append(text, ".");
    }
    if (comparison->num_units < 2) {
        g_string_append_printf(text, " Bounds would take two or more %s.", comparison->units);
    }
    return g_string_free(text, false);
}

static void describe_models(GString *text, const txs_evaluation *evaluation)
{
    for (size_t m = 0; m < evaluation->num_models; m++) {
        const txs_model_options *model = &evaluation->models[m];
        g_string_append_printf(text, " The %s ", model->learner->title);
        if (txs_learner_needs_grid(model->learner)) {
            g_string_append_printf(
                text,
                "forecast step by step from %zu lags of the taxa and %zu of the interventions.",
                model->lags.abundance, model->lags.intervention);
        } else {
            g_string_append(text, "forecast the median from smoothed response curves of abundance "
                                  "and presence, and from the subject's own earlier samples.");
        }
    }
}

char *txs_evaluation_methods(const txs_evaluation *evaluation, const txs_comparison *comparison,
                             const txs_recipe *recipe)
{
    const char *named = evaluation->study->time_unit;
    g_autofree char *unit =
        named != NULL ? g_strdup_printf(" (time unit: %s)", named) : g_strdup("");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Forecasts were tested with taxashift %s in %zu fold%s. ", TXS_VERSION,
                    evaluation->folds->count, evaluation->folds->count > 1 ? "s" : "");
    if (evaluation->folds->holdout == TXS_HOLD_OUT_SUBJECTS) {
        g_string_append_printf(text,
                               "Each fold held out whole %s, and forecast a subject from its last "
                               "sample before an intervention changed, or else from mid-series.",
                               comparison->units);
    } else {
        g_string_append(text, "Each fold trained on the samples up to a time, and forecast every "
                              "subject from its last sample by then.");
    }
    g_string_append_printf(
        text,
        " Samples up to %zu steps of %g%s ahead were scored%s. The filter (a prevalence of at "
        "least %g%%), the transform (abundances were %s), the models and their bounds were learned "
        "from each "
        "fold's training samples alone.",
        evaluation->horizon, recipe->step, unit,
        txs_evaluation_needs_grid(evaluation) ? ", with a subject's samples averaged within a step"
                                              : ", at their real times",
        100 * evaluation->prepare->min_prevalence, txs_transform_words[recipe->transform]);
    describe_models(text, evaluation);
    g_string_append(text, " Mean absolute errors were compared with those of the subject's last "
                          "value, its mean so far and a Lotka-Volterra regression.");
    if (comparison->num_units > 1) {
        g_string_append_printf(text,
                               " The %g%% bounds of the ratio to the better of the first two come "
                               "from a jackknife over the %zu %s scored.",
                               100 * TXS_RATIO_CONFIDENCE, comparison->num_units,
                               comparison->units);
    }
    return g_string_free(text, false);
}
