#include "core/model/origin.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    MOST_VISITS = 100 /* before the origin, that the level is taken from */
};

static void state_free(void *data)
{
    txs_origin_state *state = data;
    g_free(state->values);
    g_free(state->terms);
    g_ptr_array_unref(state->courses);
    g_free(state);
}

/* The first start that the subject has a baseline for, if the design takes baselines; or INFINITY.
 */
static double first_start(const txs_design *design, const txs_dosing *dosings,
                          const txs_series *series)
{
    double start = INFINITY;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        txs_courses own = dosings[d].of_subject[series->subject];
        size_t earlier = design->form.levels == TXS_LEVELS_OF_SUBJECTS
                             ? txs_courses_begun(own, series->times[0])
                             : 0;
        bool counts = !dosings[d].continuous && earlier < own.count &&
                      isfinite(own.items[earlier].start) &&
                      (design->scope.background & TXS_INTERVENTION(d)) == 0;
        start = counts ? MIN(start, own.items[earlier].start) : start;
    }
    return start;
}

static void weigh_visits(txs_origin_state *state, const txs_terms *terms, const txs_dosing *dosings,
                         txs_noise noise)
{
    txs_series shown = *state->series;
    while (shown.num_visits > 1 &&
           txs_elapsed(state->origin, shown.times[shown.num_visits - 1]) > 0) {
        shown.num_visits--;
    }
    size_t count = MIN(shown.num_visits, MOST_VISITS);
    size_t skipped = shown.num_visits - count;
    shown.num_visits = count;
    shown.times += skipped;
    shown.samples += skipped;
    state->last_visit = shown.times[count - 1];
    g_autofree double *weights = txs_zeros(2 * count);
    g_autofree double *rows = txs_zeros(count * terms->width);
    txs_noise_weigh(noise, shown.times, count, weights, weights + count);
    txs_terms_write(terms, dosings, &shown, rows, terms->width);
    /* The subject keeps its level, and the batch that it was measured in. */
    for (size_t v = 0; v < count; v++) {
        memset(rows + v * terms->width + terms->first_level, 0,
               (terms->first_drift - terms->first_level) * sizeof(double));
    }
    txs_multiply(2, terms->width, count, TXS_PLAIN(weights, count), TXS_PLAIN(rows, terms->width),
                 0, state->terms, terms->width);
    txs_multiply(2, state->num_taxa, count, TXS_PLAIN(weights, count),
                 TXS_PLAIN(shown.abundance + skipped * state->num_taxa, state->num_taxa), 0,
                 state->values, state->num_taxa);
}

static GPtrArray *courses_until(const txs_design *design, const txs_dosing *dosings, size_t subject,
                                double origin)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        bool kept = (design->scope.background & TXS_INTERVENTION(d)) != 0;
        g_ptr_array_add(lists, txs_course_list_splice(dosings[d].of_subject[subject],
                                                      kept ? INFINITY : origin, (txs_courses){0}));
    }
    return lists;
}

GPtrArray *txs_origin_states_new(const txs_design *design, txs_noise noise, const txs_panel *panel,
                                 const double *origins)
{
    const txs_study *study = design->study;
    const txs_terms *terms = &design->terms;
    txs_dosing *dosings = txs_dosings_recorded(study);
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < panel->num_series; i++) {
        double start = first_start(design, dosings, &panel->series[i]);
        g_array_append_vals(starts, &start, isfinite(start) ? 1 : 0);
    }
    double usual = txs_middle_value(starts);
    GPtrArray *states = g_ptr_array_new_with_free_func(state_free);
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        double origin = origins[own->subject];
        origin = isfinite(origin) ? origin : first_start(design, dosings, own);
        origin = isfinite(origin) ? origin
                 : isnan(usual)   ? own->times[(own->num_visits - 1) / 2]
                 : design->form.levels == TXS_LEVELS_OF_SUBJECTS ? MAX(usual, own->times[0])
                                                                 : usual;
        txs_origin_state state = {own,
                                  panel->num_taxa,
                                  origin,
                                  0,
                                  noise.memory,
                                  txs_zeros(2 * panel->num_taxa),
                                  txs_zeros(2 * terms->width),
                                  courses_until(design, dosings, own->subject, origin),
                                  design->scope.background};
        weigh_visits(&state, terms, dosings, noise);
        g_ptr_array_add(states, g_memdup2(&state, sizeof state));
    }
    txs_dosings_free(dosings, study->num_interventions);
    return states;
}

GPtrArray *txs_origin_state_courses(const txs_origin_state *state, const txs_courses *scenario,
                                    size_t count)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t d = 0; d < count; d++) {
        g_ptr_array_add(lists, txs_course_list_splice(txs_courses_in(state->courses->pdata[d]),
                                                      (state->kept & TXS_INTERVENTION(d)) != 0
                                                          ? INFINITY
                                                          : state->origin,
                                                      scenario[d]));
    }
    return lists;
}

bool txs_origin_state_write(const txs_origin_state *state, const txs_terms *terms,
                            const txs_courses *courses, const double *host, double time,
                            double *row, double *values)
{
    double now = state->origin + time;
    const double weights[] = {1, exp(-fabs(now - state->last_visit) / state->memory)};
    for (size_t part = 0; part < 2; part++) {
        txs_add_scaled(values, weights[part], state->values + part * state->num_taxa,
                       state->num_taxa);
        txs_add_scaled(row, -weights[part], state->terms + part * terms->width, terms->width);
    }
    txs_terms_add_drift(terms, state->series->covariates, now, row);
    bool seen = true;
    for (size_t d = 0; d < terms->num_interventions; d++) {
        seen &= txs_terms_add_response(terms, d, courses, host, now, 1, row);
    }
    return seen;
}
