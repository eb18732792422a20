#include "core/design/terms.h"

#include "core/base/numeric.h"

#include <math.h>

enum {
    SMOOTH_DRIFT_KNOTS = 30,
    MOST_DRIFT_KNOTS = 400,
    SAMPLES_PER_DAY = 3,
    SAMPLES_PER_DRIFT_KNOT = 30,
    TERMS_FOR_DOSES = 300, /* five curves of 60 */
};
/* A visit has a slope if its days spread over this share of the time to the nearest other. */
static const double sloped_share = 0.15;

/* For forecasts and links: each day, if the samples share them. */
static txs_knots daily_knots(const txs_panel *panel)
{
    g_autoptr(GArray) times = txs_visit_values(panel, NULL, 2);
    size_t most = CLAMP(times->len / SAMPLES_PER_DAY, SMOOTH_DRIFT_KNOTS, MOST_DRIFT_KNOTS);
    g_auto(txs_knots) days = txs_knots_at_quantiles((double *)times->data, times->len, SIZE_MAX);
    bool shared = days.count <= times->len / SAMPLES_PER_DAY;
    return txs_knots_at_quantiles((double *)times->data, times->len,
                                  shared ? most : SMOOTH_DRIFT_KNOTS);
}

/* Drift can bend wherever a response does, or a response would be told from it by its form alone.
 */
static txs_knots smooth_knots(const txs_transfer *transfers, txs_transfer_source source)
{
    g_autoptr(GArray) times = txs_visit_values(source.panel, NULL, 1);
    g_auto(txs_knots) even =
        txs_knots_at_quantiles((double *)times->data, times->len,
                               CLAMP(times->len / SAMPLES_PER_DRIFT_KNOT, 2, SMOOTH_DRIFT_KNOTS));
    GArray *knots =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(double)), even.at, (guint)even.count);
    for (size_t d = 0; d < source.panel->num_interventions; d++) {
        g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(double));
        for (size_t i = 0; !transfers[d].continuous && i < source.panel->num_series; i++) {
            double start = txs_courses_first_start(
                source.dosings[d].of_subject[source.panel->series[i].subject]);
            g_array_append_vals(starts, &start, isfinite(start) ? 1U : 0U);
        }
        if (starts->len == 0 || (source.scope->prescribed & TXS_INTERVENTION(d)) == 0) {
            continue;
        }
        double start = txs_middle_value(starts);
        const txs_curve *curve = transfers[d].curves;
        double end = start + curve->usual_length;
        g_array_append_val(knots, start);
        g_array_append_val(knots, end);
        for (size_t term = 0; term < curve->during.count + curve->after.count; term++) {
            double time = start + txs_curve_term_time(curve, term);
            g_array_append_val(knots, time);
        }
    }
    return txs_knots_take(knots);
}

static size_t *number_slopes(const txs_calendar *calendar, size_t *count)
{
    const txs_knots *middles = &calendar->middles;
    size_t *slopes = g_new(size_t, middles->count);
    for (size_t v = 0; v < middles->count; v++) {
        double room = MIN(v > 0 ? middles->at[v] - middles->at[v - 1] : INFINITY,
                          v + 1 < middles->count ? middles->at[v + 1] - middles->at[v] : INFINITY);
        double width = calendar->days[v].most - calendar->days[v].least;
        slopes[v] =
            width > 0 && (width > sloped_share * room || isinf(room)) ? (*count)++ : SIZE_MAX;
    }
    return slopes;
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
    return terms + txs_factors_most_terms(study, options->adjust, days.count);
}

txs_terms txs_terms_around(txs_transfer *transfers, size_t count, size_t num_covariates,
                           txs_knots drift)
{
    txs_terms terms = {.num_interventions = count,
                       .num_covariates = num_covariates,
                       .transfers = transfers,
                       .first_responses = g_new(size_t, count),
                       .factors = txs_factors_new(),
                       .drift = drift,
                       .host_columns = g_array_new(FALSE, FALSE, sizeof(size_t))};
    for (size_t d = 0; d < count; d++) {
        terms.first_responses[d] = terms.first_level;
        terms.first_level += transfers[d].width * (1 + num_covariates);
    }
    terms.first_drift = terms.first_factor = terms.first_level + 1 + num_covariates;
    terms.width = terms.first_host_drift = terms.first_drift + drift.count;
    return terms;
}

txs_terms txs_terms_of(txs_terms_request request)
{
    txs_transfer_source source = request.source;
    const txs_panel *panel = source.panel;
    txs_transfer *transfers = g_new(txs_transfer, panel->num_interventions);
    for (size_t d = 0; d < panel->num_interventions; d++) {
        transfers[d] = txs_transfer_of(source, d);
    }
    size_t visits = source.scope != NULL ? request.calendar->middles.count : 0;
    bool planned = visits > 0 && visits <= MOST_DRIFT_KNOTS;
    txs_terms terms = txs_terms_around(transfers, panel->num_interventions, panel->num_covariates,
                                       planned ? txs_knots_copy(&request.calendar->middles)
                                       : source.scope != NULL ? smooth_knots(transfers, source)
                                                              : daily_knots(panel));
    size_t num_slopes = 0;
    if (planned) {
        terms.calendar = txs_calendar_copy(request.calendar);
        terms.slopes = number_slopes(&terms.calendar, &num_slopes);
    }
    txs_factors_add_adjusted(terms.factors, panel, request.adjusted);
    if (source.scope != NULL) {
        txs_factors_add_temporal(terms.factors, request.study, panel, &terms.calendar,
                                 request.blocks);
    }
    for (size_t k = 0; k < terms.factors->len; k++) {
        terms.first_drift += g_array_index(terms.factors, txs_factor, k).width;
    }
    for (size_t c = 0; request.hosts != NULL && c < terms.num_covariates; c++) {
        g_array_append_vals(terms.host_columns, &c, request.hosts[c]);
    }
    terms.first_host_drift = terms.first_drift + terms.drift.count + num_slopes;
    terms.width =
        terms.first_host_drift + (MAX(terms.drift.count, 1) - 1) * terms.host_columns->len;
    return terms;
}

void txs_terms_clear(txs_terms *terms)
{
    for (size_t d = 0; d < terms->num_interventions; d++) {
        txs_transfer_clear(&terms->transfers[d]);
    }
    g_free(terms->transfers);
    g_free(terms->first_responses);
    g_free(terms->slopes);
    g_clear_pointer(&terms->factors, g_array_unref);
    g_clear_pointer(&terms->host_columns, g_array_unref);
    txs_knots_clear(&terms->drift);
    txs_calendar_clear(&terms->calendar);
}

void txs_terms_drop_drift(txs_terms *terms)
{
    txs_knots_clear(&terms->drift);
    terms->width = terms->first_host_drift = terms->first_drift;
}

bool txs_terms_add_response(const txs_terms *terms, size_t intervention, const txs_courses *courses,
                            const double *covariates, double time, double weight, double *row)
{
    const txs_transfer *transfer = &terms->transfers[intervention];
    row += terms->first_responses[intervention];
    for (size_t c = 0; c < terms->num_covariates; c++) {
        txs_transfer_add(transfer, courses, time, weight * covariates[c],
                         row + (1 + c) * transfer->width);
    }
    return txs_transfer_add(transfer, courses, time, weight, row);
}

void txs_terms_add_drift(const txs_terms *terms, const double *covariates, double time, double *row)
{
    gssize visit = txs_calendar_find(&terms->calendar, time);
    double planned = visit >= 0 ? terms->drift.at[visit] : time;
    txs_knots_add(&terms->drift, planned, 1, row + terms->first_drift);
    if (visit >= 0 && terms->slopes[visit] != SIZE_MAX) {
        txs_range days = terms->calendar.days[visit];
        row[terms->first_drift + terms->drift.count + terms->slopes[visit]] +=
            (time - planned) / (days.most - days.least);
    }
    for (size_t k = 0; k < terms->host_columns->len; k++) {
        txs_knots_add_ramps(&terms->drift, planned,
                            covariates[g_array_index(terms->host_columns, size_t, k)],
                            row + terms->first_host_drift + k * (terms->drift.count - 1));
    }
}

void txs_terms_write(const txs_terms *terms, const txs_dosing *dosings, const txs_series *series,
                     double *rows, size_t stride)
{
    g_autofree txs_courses *courses =
        txs_subject_courses(dosings, terms->num_interventions, series->subject);
    for (size_t v = 0; v < series->num_visits; v++) {
        double *row = rows + v * stride;
        for (size_t d = 0; d < terms->num_interventions; d++) {
            if (courses[d].count > 0) {
                txs_terms_add_response(terms, d, courses, series->covariates,
                                       txs_visit_time(&dosings[d], series, v), 1, row);
            }
        }
        row[terms->first_level] = 1;
        txs_add_scaled(row + terms->first_level + 1, 1, series->covariates, terms->num_covariates);
        for (size_t k = 0, first = terms->first_factor; k < terms->factors->len; k++) {
            const txs_factor *factor = &g_array_index(terms->factors, txs_factor, k);
            txs_factor_write(factor, &terms->calendar, series, v, row + first);
            first += factor->width;
        }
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
