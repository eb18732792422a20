#include "core/design/terms.h"

#include "core/base/diagnostic.h"
#include "core/base/numeric.h"

#include <math.h>

enum {
    SMOOTH_DRIFT_KNOTS = 30,
    MOST_DRIFT_KNOTS = 400,
    SAMPLES_PER_DAY = 3,
    TERMS_FOR_DOSES = 300, /* at most five curves of 60 */
    MOST_ADJUSTING_KNOTS = 6,
    SAMPLES_PER_ADJUSTING_KNOT = 30,
};

static void refuse_column(const txs_study *study, const char *name, GError **error)
{
    g_autofree const char **known = g_new0(const char *, study->num_sample_columns + 1);
    for (size_t c = 0; c < study->num_sample_columns; c++) {
        known[c] = study->sample_columns[c].name;
    }
    g_autofree char *examples = txs_list_examples(known, study->num_sample_columns);
    txs_add_fault(error, TXS_FIELD("prepare.adjust"), "unknown_column",
                  txs_study_find_covariate(study, name) >= 0
                      ? "%s is the same in all samples of a subject, so it is allowed for already. "
                        "Columns that vary within subjects: %s."
                      : "There is no column \"%s\". Columns that vary within subjects: %s.",
                  name, study->num_sample_columns > 0 ? examples : "none");
    txs_error_offer(*error, known);
}

GPtrArray *txs_adjusted_columns(const txs_study *study, const char *const *names, GError **error)
{
    GPtrArray *columns = g_ptr_array_new();
    for (size_t c = 0; c < study->num_sample_columns; c++) {
        const char *name = study->sample_columns[c].name;
        if (names != NULL ? g_strv_contains(names, name) : txs_names_batch(name)) {
            g_ptr_array_add(columns, &study->sample_columns[c]);
        }
    }
    for (; names != NULL && *names != NULL; names++) {
        if (txs_study_find_sample_column(study, *names) < 0) {
            refuse_column(study, *names, error);
        }
    }
    return columns;
}

/* The values at all visits of a column by sample, or the times if it is NULL. */
static GArray *visit_values(const txs_panel *panel, const txs_covariate *column)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(double));
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        for (size_t v = 0; own->num_visits > 1 && v < own->num_visits; v++) {
            double value = column != NULL ? column->values[own->samples[v]] : own->times[v];
            g_array_append_vals(values, &value, isnan(value) ? 0U : 1U);
        }
    }
    return values;
}

/* Pooling the days of a visit would let an arm that came a week late pass for an effect. */
static txs_knots drift_knots(const txs_panel *panel)
{
    g_autoptr(GArray) times = visit_values(panel, NULL);
    size_t most = CLAMP(times->len / SAMPLES_PER_DAY, SMOOTH_DRIFT_KNOTS, MOST_DRIFT_KNOTS);
    g_auto(txs_knots) days = txs_knots_at_quantiles((double *)times->data, times->len, SIZE_MAX);
    bool shared = days.count <= times->len / SAMPLES_PER_DAY;
    return txs_knots_at_quantiles((double *)times->data, times->len,
                                  shared ? most : SMOOTH_DRIFT_KNOTS);
}

size_t txs_further_drift_knots(size_t rows, size_t days)
{
    return CLAMP(MIN(days, rows / SAMPLES_PER_DAY), SMOOTH_DRIFT_KNOTS, MOST_DRIFT_KNOTS) -
           SMOOTH_DRIFT_KNOTS;
}

static bool has_doses(const txs_study *study)
{
    bool found = false;
    for (size_t d = 0; d < study->num_interventions; d++) {
        const txs_intervention *own = &study->interventions[d];
        for (size_t i = 0; own->readings != NULL && i < study->num_samples; i++) {
            found |= own->readings[i] > 0 && own->readings[i] != 1;
        }
        for (size_t c = 0; c < own->num_courses; c++) {
            found |= own->courses[c].dose != own->courses[0].dose;
        }
    }
    return found;
}

size_t txs_further_terms(const txs_study *study, const txs_prepare_options *options,
                         const bool *used)
{
    size_t rows = 0;
    g_autofree double *times = txs_zeros(study->num_samples);
    for (size_t i = 0; i < study->num_samples; i++) {
        times[rows] = study->sample_times[i];
        rows += used[i];
    }
    g_auto(txs_knots) days = txs_knots_at_quantiles(times, rows, SIZE_MAX);
    /* Hosts may drift apart. */
    size_t terms = (txs_further_drift_knots(rows, days.count) +
                    (has_doses(study) ? MIN(rows, TERMS_FOR_DOSES) : 0)) *
                   (1 + options->num_covariates);
    g_autoptr(GError) refused_elsewhere = NULL;
    g_autoptr(GPtrArray) adjusted =
        txs_adjusted_columns(study, options->adjust, &refused_elsewhere);
    for (size_t k = 0; k < adjusted->len; k++) {
        const txs_covariate *column = adjusted->pdata[k];
        terms += 1 + MAX(column->num_levels, MOST_ADJUSTING_KNOTS);
    }
    return terms;
}

/* Levels are numbered, so a knot at each gives their indicators. */
static txs_adjustment adjustment_for(const txs_panel *panel, const txs_covariate *column)
{
    g_autoptr(GArray) values = visit_values(panel, column);
    size_t most = CLAMP(values->len / SAMPLES_PER_ADJUSTING_KNOT, 2, MOST_ADJUSTING_KNOTS);
    return (txs_adjustment){column,
                            txs_knots_at_quantiles((double *)values->data, values->len,
                                                   column->levels != NULL ? SIZE_MAX : most)};
}

static void adjustment_clear(void *data)
{
    txs_knots_clear(&((txs_adjustment *)data)->knots);
}

txs_terms txs_terms_around(txs_curve *curves, size_t count, size_t num_covariates, txs_knots drift)
{
    txs_terms terms = {.num_interventions = count,
                       .num_covariates = num_covariates,
                       .curves = curves,
                       .first_responses = g_new(size_t, count),
                       .adjustments = g_array_new(FALSE, FALSE, sizeof(txs_adjustment)),
                       .drift = drift,
                       .host_columns = g_array_new(FALSE, FALSE, sizeof(size_t))};
    g_array_set_clear_func(terms.adjustments, adjustment_clear);
    for (size_t d = 0; d < count; d++) {
        terms.first_responses[d] = terms.first_level;
        terms.first_level += curves[d].width * (1 + num_covariates);
    }
    terms.first_drift = terms.first_adjusted = terms.first_level + 1 + num_covariates;
    terms.width = terms.first_host_drift = terms.first_drift + drift.count;
    return terms;
}

static void add_own_curves(txs_curve *curve, txs_own_curves own, const txs_dosing *dosings,
                           size_t d, const txs_panel *panel)
{
    if (own.doses) {
        txs_curve_separate_doses(curve, &dosings[d], panel);
    }
    if (own.pairs) {
        txs_curve_find_partner(curve, dosings, d, panel);
    }
    curve->separate_repeats |= own.repeats && curve->repeated;
    curve->width = txs_curve_width(curve);
}

txs_terms txs_terms_of(const txs_dosing *dosings, const txs_panel *panel, const txs_units *units,
                       const GPtrArray *adjusted, const bool *hosts, txs_own_curves own)
{
    txs_curve *curves = g_new(txs_curve, panel->num_interventions);
    for (size_t d = 0; d < panel->num_interventions; d++) {
        curves[d] = txs_curve_of(dosings, d, panel, units);
        add_own_curves(&curves[d], own, dosings, d, panel);
    }
    txs_terms terms = txs_terms_around(curves, panel->num_interventions, panel->num_covariates,
                                       drift_knots(panel));
    for (size_t k = 0; k < adjusted->len; k++) {
        txs_adjustment added = adjustment_for(panel, adjusted->pdata[k]);
        g_array_append_val(terms.adjustments, added);
        terms.first_drift += added.knots.count + 1; /* and one for a missing value */
    }
    for (size_t c = 0; c < terms.num_covariates; c++) {
        g_array_append_vals(terms.host_columns, &c, hosts[c]);
    }
    terms.first_host_drift = terms.first_drift + terms.drift.count;
    terms.width = terms.first_host_drift + terms.drift.count * terms.host_columns->len;
    return terms;
}

txs_terms txs_terms_with(const txs_terms *terms, txs_own_curves own, const txs_dosing *dosings,
                         const txs_panel *panel)
{
    txs_curve *curves = g_new(txs_curve, terms->num_interventions);
    for (size_t d = 0; d < terms->num_interventions; d++) {
        curves[d] = txs_curve_copy(&terms->curves[d]);
        add_own_curves(&curves[d], own, dosings, d, panel);
    }
    return txs_terms_around(curves, terms->num_interventions, terms->num_covariates,
                            (txs_knots){0});
}

void txs_terms_clear(txs_terms *terms)
{
    for (size_t d = 0; d < terms->num_interventions; d++) {
        txs_curve_clear(&terms->curves[d]);
    }
    g_free(terms->curves);
    g_free(terms->first_responses);
    g_clear_pointer(&terms->adjustments, g_array_unref);
    g_clear_pointer(&terms->host_columns, g_array_unref);
    txs_knots_clear(&terms->drift);
}

void txs_terms_cut(txs_terms *terms, size_t width)
{
    g_array_set_size(terms->host_columns, 0);
    if (width == terms->first_drift) {
        txs_knots_clear(&terms->drift);
    }
    terms->width = terms->first_host_drift = width;
}

bool txs_terms_add_response(const txs_terms *terms, size_t intervention, const txs_courses *courses,
                            const double *covariates, double time, double weight, double *row)
{
    const txs_curve *curve = &terms->curves[intervention];
    double hold =
        curve->successor >= 0 ? txs_courses_first_start(courses[curve->successor]) : INFINITY;
    bool together =
        curve->paired && txs_courses_overlap(courses[intervention], courses[curve->partner], time);
    row += terms->first_responses[intervention] + (together ? curve->width / 2 : 0);
    for (size_t c = 0; c < terms->num_covariates; c++) {
        txs_curve_add(curve, courses[intervention], hold, time, weight * covariates[c],
                      row + (1 + c) * curve->width);
    }
    return txs_curve_add(curve, courses[intervention], hold, time, weight, row);
}

void txs_terms_add_drift(const txs_terms *terms, const double *covariates, double time, double *row)
{
    txs_knots_add(&terms->drift, time, 1, row + terms->first_drift);
    for (size_t k = 0; k < terms->host_columns->len; k++) {
        txs_knots_add(&terms->drift, time,
                      covariates[g_array_index(terms->host_columns, size_t, k)],
                      row + terms->first_host_drift + k * terms->drift.count);
    }
}

static void write_adjusted(const txs_terms *terms, size_t sample, double *row)
{
    for (size_t k = 0; k < terms->adjustments->len; k++) {
        const txs_adjustment *own = &g_array_index(terms->adjustments, txs_adjustment, k);
        double value = own->column->values[sample];
        if (isnan(value)) {
            row[own->knots.count] = 1;
        } else {
            txs_knots_add(&own->knots, value, 1, row);
        }
        row += own->knots.count + 1;
    }
}

void txs_terms_write(const txs_terms *terms, const txs_dosing *dosings, const txs_series *series,
                     double *rows, size_t stride)
{
    g_autofree txs_courses *courses = g_new(txs_courses, terms->num_interventions);
    for (size_t d = 0; d < terms->num_interventions; d++) {
        courses[d] = dosings[d].of_subject[series->subject];
    }
    for (size_t v = 0; v < series->num_visits; v++) {
        double *row = rows + v * stride;
        for (size_t d = 0; d < terms->num_interventions; d++) {
            txs_terms_add_response(terms, d, courses, series->covariates, series->times[v], 1, row);
        }
        row[terms->first_level] = 1;
        txs_add_scaled(row + terms->first_level + 1, 1, series->covariates, terms->num_covariates);
        write_adjusted(terms, series->samples[v], row + terms->first_adjusted);
        txs_terms_add_drift(terms, series->covariates, series->times[v], row);
    }
}

double *txs_lag_terms_write(const txs_panel *panel, const double *exposures, size_t count,
                            const double *covariates, double *row)
{
    size_t inputs = panel->num_interventions;
    for (size_t c = 0; c <= panel->num_covariates; c++) {
        for (size_t k = 0; k < count * inputs; k++) {
            const txs_input *input = &panel->inputs[k % inputs];
            *row++ = (exposures[k] - input->rest) / input->scale * (c > 0 ? covariates[c - 1] : 1);
        }
    }
    return row;
}
