#include "core/model/outset.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    MOST_VISITS = 100 /* before the origin, that the level is taken from */
};

static void outset_free(void *data)
{
    txs_outset *outset = data;
    g_free(outset->values);
    g_free(outset->terms);
    g_ptr_array_unref(outset->courses);
    g_free(outset);
}

/* The first start that the subject has a baseline for, or INFINITY. */
static double first_start(const txs_dosing *dosings, size_t count, const txs_series *series)
{
    double start = INFINITY;
    for (size_t d = 0; d < count; d++) {
        txs_courses own = dosings[d].of_subject[series->subject];
        size_t earlier = txs_courses_begun(own, series->times[0]);
        start = !dosings[d].continuous && earlier < own.count ? MIN(start, own.items[earlier].start)
                                                              : start;
    }
    return start;
}

static void weigh_visits(txs_outset *outset, const txs_terms *terms, const txs_dosing *dosings,
                         txs_noise noise)
{
    txs_series shown = *outset->series;
    while (shown.num_visits > 1 &&
           txs_elapsed(outset->origin, shown.times[shown.num_visits - 1]) > 0) {
        shown.num_visits--;
    }
    size_t count = MIN(shown.num_visits, MOST_VISITS);
    size_t skipped = shown.num_visits - count;
    shown.num_visits = count;
    shown.times += skipped;
    shown.samples += skipped;
    outset->last_visit = shown.times[count - 1];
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
                 0, outset->terms, terms->width);
    txs_multiply(2, outset->num_taxa, count, TXS_PLAIN(weights, count),
                 TXS_PLAIN(shown.abundance + skipped * outset->num_taxa, outset->num_taxa), 0,
                 outset->values, outset->num_taxa);
}

static GPtrArray *courses_until(const txs_dosing *dosings, size_t count, size_t subject,
                                double origin)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t d = 0; d < count; d++) {
        g_ptr_array_add(lists, txs_course_list_splice(dosings[d].of_subject[subject], origin,
                                                      (txs_courses){0}));
    }
    return lists;
}

GPtrArray *txs_outsets_new(const txs_study *study, const txs_terms *terms, txs_noise noise,
                           const txs_panel *panel, const double *origins)
{
    size_t inputs = study->num_interventions;
    txs_dosing *dosings = txs_dosings_recorded(study);
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < panel->num_series; i++) {
        double start = first_start(dosings, inputs, &panel->series[i]);
        g_array_append_vals(starts, &start, isfinite(start) ? 1 : 0);
    }
    double usual = txs_middle_value(starts);
    GPtrArray *outsets = g_ptr_array_new_with_free_func(outset_free);
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        double origin = origins[own->subject];
        origin = isfinite(origin) ? origin : first_start(dosings, inputs, own);
        origin = isfinite(origin) ? origin
                 : isnan(usual)   ? own->times[(own->num_visits - 1) / 2]
                                  : MAX(usual, own->times[0]);
        txs_outset outset = {own,
                             panel->num_taxa,
                             origin,
                             0,
                             noise.memory,
                             txs_zeros(2 * panel->num_taxa),
                             txs_zeros(2 * terms->width),
                             courses_until(dosings, inputs, own->subject, origin)};
        weigh_visits(&outset, terms, dosings, noise);
        g_ptr_array_add(outsets, g_memdup2(&outset, sizeof outset));
    }
    txs_dosings_free(dosings, inputs);
    return outsets;
}

GPtrArray *txs_outset_courses(const txs_outset *outset, const txs_courses *scenario, size_t count)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t d = 0; d < count; d++) {
        g_ptr_array_add(lists, txs_course_list_splice(txs_courses_in(outset->courses->pdata[d]),
                                                      outset->origin, scenario[d]));
    }
    return lists;
}

bool txs_outset_write(const txs_outset *outset, const txs_terms *terms, const txs_courses *courses,
                      const double *host, double time, double *row, double *values)
{
    double now = outset->origin + time;
    const double weights[] = {1, exp(-fabs(now - outset->last_visit) / outset->memory)};
    for (size_t part = 0; part < 2; part++) {
        txs_add_scaled(values, weights[part], outset->values + part * outset->num_taxa,
                       outset->num_taxa);
        txs_add_scaled(row, -weights[part], outset->terms + part * terms->width, terms->width);
    }
    txs_terms_add_drift(terms, outset->series->covariates, now, row);
    bool seen = true;
    for (size_t d = 0; d < terms->num_interventions; d++) {
        seen &= txs_terms_add_response(terms, d, courses, host, now, 1, row);
    }
    return seen;
}
