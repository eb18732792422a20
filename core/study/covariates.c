#include "core/study/covariates.h"

#include "core/base/diagnostic.h"
#include "core/base/numeric.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static void learn_number(txs_encoding *encoding, const double *values, size_t count)
{
    encoding->width = 1;
    encoding->centres = g_new(double, 1);
    encoding->centres[0] = count > 0 ? txs_mean(values, count) : 0;
    double spread = count > 1 ? gsl_stats_sd(values, 1, count) : 0;
    /* A constant tells nothing, so no other value of it may move a forecast. */
    encoding->scale = spread > 1e-12 * fabs(encoding->centres[0]) ? 2 * spread : INFINITY;
}

static void learn_levels(txs_encoding *encoding, const txs_covariate *covariate,
                         const double *values, size_t count)
{
    g_autofree size_t *tallies = g_new0(size_t, covariate->num_levels);
    for (size_t i = 0; i < count; i++) {
        tallies[(size_t)values[i]]++;
    }
    encoding->levels = g_new0(char *, covariate->num_levels + 1);
    encoding->centres = g_new0(double, covariate->num_levels);
    encoding->scale = 1;
    size_t seen = 0;
    for (size_t level = 0; level < covariate->num_levels; level++) {
        if (tallies[level] > 0) {
            if (seen > 0) {
                encoding->centres[encoding->width++] = (double)tallies[level] / (double)count;
            }
            encoding->levels[seen++] = g_strdup(covariate->levels[level]);
        }
    }
}

bool txs_covariates_learn(txs_recipe *recipe, const txs_study *study,
                          const txs_prepare_options *options, const bool *trained, GError **error)
{
    recipe->num_encodings = options->num_covariates;
    recipe->encodings = g_new0(txs_encoding, options->num_covariates);
    g_autofree double *values = g_new(double, study->num_subjects);
    for (size_t c = 0; c < options->num_covariates; c++) {
        const txs_covariate *covariate = &study->covariates[options->covariates[c]];
        size_t count = 0;
        for (size_t s = 0; s < study->num_subjects; s++) {
            if (trained[s] && !isnan(covariate->values[s])) {
                values[count++] = covariate->values[s];
            }
        }
        txs_encoding *encoding = &recipe->encodings[c];
        encoding->name = g_strdup(covariate->name);
        encoding->column = recipe->num_columns;
        if (covariate->levels == NULL) {
            learn_number(encoding, values, count);
        } else {
            learn_levels(encoding, covariate, values, count);
        }
        recipe->num_columns += encoding->width;
        if (recipe->num_columns > TXS_MAX_COVARIATE_COLUMNS) {
            return txs_add_fault(error, TXS_FIELD("prepare.covariates"), "too_many_levels",
                                 "With %s the covariates need %zu columns, one per number or "
                                 "level, and the limit is %d.",
                                 covariate->name, recipe->num_columns, TXS_MAX_COVARIATE_COLUMNS);
        }
    }
    return true;
}

bool txs_encoding_write(const txs_encoding *encoding, double number, const char *level,
                        double *columns)
{
    double *own = columns + encoding->column;
    if (encoding->levels == NULL) {
        own[0] = isnan(number) ? 0 : (number - encoding->centres[0]) / encoding->scale;
        return !isnan(number);
    }
    gssize index = level != NULL ? txs_find_name((const char *const *)encoding->levels, level) : -1;
    for (size_t i = 0; i < encoding->width; i++) {
        own[i] = index < 0 ? 0 : ((size_t)index == i + 1) - encoding->centres[i];
    }
    return index >= 0;
}

static void apply_one(const txs_encoding *encoding, const txs_covariate *covariate,
                      const txs_study *study, txs_panel *panel, GPtrArray *notices)
{
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    for (size_t i = 0; i < panel->num_series; i++) {
        txs_series *series = &panel->series[i];
        double value = covariate->values[series->subject];
        bool has_level = covariate->levels != NULL && !isnan(value);
        const char *level = has_level ? covariate->levels[(size_t)value] : NULL;
        if (!txs_encoding_write(encoding, value, level, series->covariates)) {
            g_ptr_array_add(unknown, study->subjects[series->subject]);
        }
    }
    if (unknown->len > 0) {
        g_autofree char *names =
            txs_list_examples((const char *const *)unknown->pdata, unknown->len);
        txs_warn(notices, "covariate_missing",
                 "%s is missing, or has a level not seen in training, for %s. These "
                 "subjects are kept, and count as average in it.",
                 encoding->name, names);
    }
}

bool txs_covariates_apply(const txs_recipe *recipe, const txs_study *study, txs_panel *panel,
                          GPtrArray *notices, GError **error)
{
    for (size_t i = 0; i < panel->num_series; i++) {
        panel->series[i].covariates = g_new0(double, MAX(recipe->num_columns, 1));
    }
    for (size_t c = 0; c < recipe->num_encodings; c++) {
        const txs_encoding *encoding = &recipe->encodings[c];
        gssize index = txs_study_find_covariate(study, encoding->name);
        if (index < 0 || (study->covariates[index].levels == NULL) != (encoding->levels == NULL)) {
            return txs_add_fault(error, TXS_FIELD("dataset"), "unknown_covariate",
                                 "The model uses the %s covariate %s, which this dataset lacks.",
                                 encoding->levels == NULL ? "numeric" : "categorical",
                                 encoding->name);
        }
        apply_one(encoding, &study->covariates[index], study, panel, notices);
    }
    return true;
}
