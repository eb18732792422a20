#include "core/design/factors.h"

#include "core/base/numeric.h"

#include <math.h>

enum {
    MOST_ADJUSTING_KNOTS = 6,
    SAMPLES_PER_ADJUSTING_KNOT = 30,
    AGE_KNOTS = 10,
    MOST_DAY_KNOTS = 48,
    SAMPLES_PER_DAY_KNOT = 2,
};
static const double age_slip = 0.02;

static void factor_clear(void *data)
{
    txs_knots_clear(&((txs_factor *)data)->knots);
}

GArray *txs_factors_new(void)
{
    GArray *factors = g_array_new(FALSE, FALSE, sizeof(txs_factor));
    g_array_set_clear_func(factors, factor_clear);
    return factors;
}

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

GArray *txs_visit_values(const txs_panel *panel, const txs_covariate *column, size_t fewest)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(double));
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        for (size_t v = 0; own->num_visits >= fewest && v < own->num_visits; v++) {
            double value = column != NULL ? column->values[own->samples[v]] : own->times[v];
            g_array_append_vals(values, &value, isnan(value) ? 0U : 1U);
        }
    }
    return values;
}

static txs_knots knots_in(const GArray *values, size_t most)
{
    return txs_knots_at_quantiles((const double *)values->data, values->len, most);
}

/* The last term is for a missing value. */
void txs_factors_add_adjusted(GArray *factors, const txs_panel *panel, const GPtrArray *columns)
{
    for (size_t k = 0; k < columns->len; k++) {
        const txs_covariate *column = columns->pdata[k];
        g_autoptr(GArray) values = txs_visit_values(panel, column, 1);
        size_t most = CLAMP(values->len / SAMPLES_PER_ADJUSTING_KNOT, 2, MOST_ADJUSTING_KNOTS);
        txs_knots knots = knots_in(values, column->levels != NULL ? SIZE_MAX : most);
        txs_factor added = {column->levels != NULL ? TXS_FACTOR_BATCH : TXS_FACTOR_NUMBER, column,
                            knots, knots.count + 1};
        g_array_append_val(factors, added);
    }
}

/* Whether one unit of time is this many of another. */
static bool is_ratio_of_units(double ratio)
{
    static const double days[] = {1.0 / 24, 1, 7, 30.4, 365.25};
    bool found = false;
    for (size_t k = 0; k < G_N_ELEMENTS(days) * G_N_ELEMENTS(days); k++) {
        double tried = days[k / G_N_ELEMENTS(days)] / days[k % G_N_ELEMENTS(days)];
        found |= fabs(ratio - tried) <= age_slip * tried;
    }
    return found;
}

/* An age keeps pace with the time in every subject, and differs between them. */
static bool is_age(const txs_panel *panel, const txs_covariate *column)
{
    double times = 0;
    double products = 0;
    double squares = 0;
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        for (size_t v = 1; column->levels == NULL && v < own->num_visits; v++) {
            double later = own->times[v] - own->times[0];
            double older = column->values[own->samples[v]] - column->values[own->samples[0]];
            if (!isnan(older)) {
                times += later * later;
                products += later * older;
                squares += older * older;
            }
        }
    }
    double pace = products / times;
    if (!is_ratio_of_units(pace) || pace * products < (1 - age_slip) * squares) {
        return false;
    }
    txs_range offsets = {INFINITY, -INFINITY};
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        double offset = column->values[own->samples[0]] / pace - own->times[0];
        offsets = (txs_range){fmin(offsets.least, offset), fmax(offsets.most, offset)};
    }
    return offsets.most - offsets.least > age_slip * sqrt(times / (double)panel->num_series);
}

static bool is_listed(const GArray *factors, const txs_covariate *column)
{
    bool listed = false;
    for (size_t k = 0; k < factors->len; k++) {
        listed |= g_array_index(factors, txs_factor, k).column == column;
    }
    return listed;
}

static void add_days(GArray *factors, const txs_panel *panel, const txs_calendar *calendar)
{
    g_autoptr(GArray) times = txs_visit_values(panel, NULL, 1);
    guint count = 0;
    for (guint i = 0; i < times->len; i++) {
        double time = g_array_index(times, double, i);
        gssize visit = txs_calendar_find(calendar, time);
        g_array_index(times, double, count) = time;
        count += visit < 0 || calendar->days[visit].most > calendar->days[visit].least;
    }
    g_array_set_size(times, count);
    if (count >= 2 * SAMPLES_PER_DAY_KNOT) {
        txs_knots knots = knots_in(times, MIN(count / SAMPLES_PER_DAY_KNOT, MOST_DAY_KNOTS));
        txs_factor added = {TXS_FACTOR_DAY, NULL, knots, knots.count};
        g_array_append_val(factors, added);
    }
}

static void add_blocks(GArray *factors, const txs_panel *panel, const txs_calendar *calendar,
                       const txs_covariate *blocks)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(double));
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        double block = blocks->values[own->subject];
        g_array_append_vals(values, &block, isnan(block) ? 0U : 1U);
    }
    txs_knots knots = txs_knots_take(values);
    txs_factor added = {TXS_FACTOR_BLOCK, blocks, knots,
                        (MAX(knots.count, 1) - 1) * calendar->middles.count};
    g_array_append_val(factors, added);
}

void txs_factors_add_temporal(GArray *factors, const txs_study *study, const txs_panel *panel,
                              const txs_calendar *calendar, const txs_covariate *blocks)
{
    for (size_t c = 0; c < study->num_sample_columns; c++) {
        const txs_covariate *column = &study->sample_columns[c];
        if (!is_listed(factors, column) && is_age(panel, column)) {
            g_autoptr(GArray) values = txs_visit_values(panel, column, 1);
            txs_knots knots = knots_in(values, AGE_KNOTS);
            txs_factor added = {TXS_FACTOR_AGE, column, knots, knots.count};
            g_array_append_val(factors, added);
        }
    }
    add_days(factors, panel, calendar);
    if (blocks != NULL && calendar->middles.count > 0) {
        add_blocks(factors, panel, calendar, blocks);
    }
}

/* The blocks' departures sum to zero, so that the drift stays that of all. */
static void write_block(const txs_factor *factor, const txs_calendar *calendar, double block,
                        double time, double *row)
{
    size_t visits = calendar->middles.count;
    size_t own = txs_knots_nearest(&factor->knots, block);
    size_t visit = txs_knots_nearest(&calendar->middles, time);
    gssize within = txs_calendar_find(calendar, time);
    for (size_t b = 0; b + 1 < factor->knots.count; b++) {
        row[b * visits + (within >= 0 ? (size_t)within : visit)] =
            own + 1 == factor->knots.count ? -1 : own == b;
    }
}

void txs_factor_write(const txs_factor *factor, const txs_calendar *calendar,
                      const txs_series *series, size_t visit, double *row)
{
    double time = series->times[visit];
    if (factor->kind == TXS_FACTOR_DAY) {
        gssize own = txs_calendar_find(calendar, time);
        bool single = own >= 0 && calendar->days[own].most == calendar->days[own].least;
        txs_knots_add(&factor->knots, time, !single, row);
        return;
    }
    bool by_subject = factor->kind == TXS_FACTOR_BLOCK;
    double value = factor->column->values[by_subject ? series->subject : series->samples[visit]];
    if (by_subject) {
        if (!isnan(value) && factor->width > 0) {
            write_block(factor, calendar, value, time, row);
        }
    } else if (isnan(value)) {
        row[factor->width - 1] = 1;
    } else {
        (factor->kind == TXS_FACTOR_AGE ? txs_knots_add_ramps : txs_knots_add)(&factor->knots,
                                                                               value, 1, row);
    }
}

size_t txs_factors_most_terms(const txs_study *study, const char *const *adjust, size_t days)
{
    size_t terms = MIN(days, MOST_DAY_KNOTS);
    g_autoptr(GError) refused_elsewhere = NULL;
    g_autoptr(GPtrArray) adjusted = txs_adjusted_columns(study, adjust, &refused_elsewhere);
    for (size_t k = 0; k < adjusted->len; k++) {
        const txs_covariate *column = adjusted->pdata[k];
        terms += 1 + MAX(column->num_levels, MOST_ADJUSTING_KNOTS);
    }
    return terms;
}
