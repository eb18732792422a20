#include "core/community/visits.h"

#include "core/base/numeric.h"
#include "core/design/times.h"

#include <math.h>

static size_t row_at(const GArray *rows, size_t k)
{
    return g_array_index(rows, size_t, k);
}

bool txs_compares_by_occasion(const txs_design *design)
{
    return design->form.timed && design->terms.calendar.middles.count > 0;
}

bool txs_deep_sides_init(txs_sides *sides, const txs_design *design, const txs_evened *evened,
                         txs_control control, GError **error)
{
    static const txs_outcome_kind kind = {.name = "deep"};
    g_autofree double *marks = txs_zeros(design->study->num_samples);
    for (size_t i = 0; i < design->study->num_samples; i++) {
        marks[i] = evened->deep[i] ? 1 : NAN;
    }
    g_autoptr(txs_outcome) outcome =
        txs_outcome_of_measure(&kind, txs_design_prepared(design), marks);
    g_autofree bool *lingers = g_new0(bool, design->terms.width);
    for (size_t k = 0;
         txs_is_crossover(design, design->form.period) && k < design->form.lingering->len; k++) {
        lingers[g_array_index(design->form.lingering, size_t, k)] = true;
    }
    g_autoptr(GArray) fixed = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t k = 0; k < design->form.fixed->len; k++) {
        size_t term = g_array_index(design->form.fixed, size_t, k);
        g_array_append_vals(fixed, &term, !lingers[term]);
    }
    txs_design washed_out = *design;
    washed_out.form.fixed = fixed;
    return txs_sides_init(sides, &washed_out, outcome, TXS_TREATED, control, error);
}

typedef size_t row_key(const txs_design *design, size_t row);

static size_t itself(const txs_design *design G_GNUC_UNUSED, size_t row)
{
    return row;
}

static size_t occasion_of(const txs_design *design, size_t row)
{
    return design->rows[row].occasion;
}

size_t txs_row_owner(const txs_design *design, size_t row)
{
    return design->form.levels == TXS_LEVELS_OF_UNITS ? txs_row_unit(design, row)
                                                      : design->rows[row].member;
}

static size_t nothing(const txs_design *design G_GNUC_UNUSED, size_t row G_GNUC_UNUSED)
{
    return 0;
}

/* Keeps the rows whose key is that of one of the others, or else those whose key is not. */
static void keep_rows(const txs_design *design, GArray *rows, const GArray *others, row_key *key,
                      bool shared)
{
    g_autoptr(GHashTable) keys = g_hash_table_new(NULL, NULL);
    for (size_t k = 0; k < others->len; k++) {
        g_hash_table_add(keys, GSIZE_TO_POINTER(key(design, row_at(others, k))));
    }
    guint count = 0;
    for (size_t k = 0; k < rows->len; k++) {
        size_t row = g_array_index(rows, size_t, count) = row_at(rows, k);
        count += g_hash_table_contains(keys, GSIZE_TO_POINTER(key(design, row))) == shared;
    }
    g_array_set_size(rows, count);
}

/* Where starts are staggered, a control could serve at many occasions. Its mean over those would
 * tell little about any of them, so each unit serves at one: that which most lacks controls. */
static void spread_controls(const txs_design *design, GArray *controls, const GArray *treated)
{
    g_autofree double *wanted = txs_zeros(design->num_occasions);
    g_autofree double *given = txs_zeros(design->num_occasions);
    for (size_t k = 0; k < treated->len; k++) {
        wanted[occasion_of(design, row_at(treated, k))]++;
    }
    guint count = 0;
    for (size_t first = 0, end = 0; first < controls->len; first = end) {
        size_t unit = txs_row_unit(design, row_at(controls, first));
        size_t best = occasion_of(design, row_at(controls, first));
        for (; end < controls->len && txs_row_unit(design, row_at(controls, end)) == unit; end++) {
            size_t own = occasion_of(design, row_at(controls, end));
            best =
                (given[own] + 0.5) / wanted[own] < (given[best] + 0.5) / wanted[best] ? own : best;
        }
        for (size_t k = first; k < end; k++) {
            size_t row = g_array_index(controls, size_t, count) = row_at(controls, k);
            count += occasion_of(design, row) == best;
            given[best] += occasion_of(design, row) == best;
        }
    }
    g_array_set_size(controls, count);
}

static txs_visit visit_of(const txs_design *design, const GArray *treated, const GArray *controls,
                          bool own_control)
{
    txs_visit visit = {.own_control = own_control};
    GArray **rows = visit.rows;
    rows[TXS_TREATED] = txs_rows_within_limit(design, treated, &visit.cut);
    rows[TXS_CONTROL] = txs_rows_within_limit(design, controls, &visit.cut);
    keep_rows(design, rows[TXS_CONTROL], rows[TXS_TREATED], itself, false);
    row_key *key = own_control                        ? txs_row_owner
                   : txs_compares_by_occasion(design) ? occasion_of
                                                      : nothing;
    keep_rows(design, rows[TXS_CONTROL], rows[TXS_TREATED], key, true);
    if (key == occasion_of) {
        spread_controls(design, rows[TXS_CONTROL], rows[TXS_TREATED]);
    }
    keep_rows(design, rows[TXS_TREATED], rows[TXS_CONTROL], key, true);
    return visit;
}

static void visit_clear(void *data)
{
    txs_visit *visit = data;
    g_array_unref(visit->rows[TXS_CONTROL]);
    g_array_unref(visit->rows[TXS_TREATED]);
}

/* The median, among the treated or, if they never start, the controls. */
static double time_since_start(const txs_design *design, const txs_visit *visit)
{
    const txs_dosing *dosing = &design->dosings[txs_design_first_asked(design)];
    const GArray *rows =
        visit->rows[txs_design_lead(design, TXS_TREATED) >= 0 ? TXS_TREATED : TXS_CONTROL];
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t k = 0; k < rows->len; k++) {
        txs_design_row row = design->rows[row_at(rows, k)];
        double start = isnan(design->start) ? txs_design_start(design, row.member) : design->start;
        double since = txs_elapsed(start, txs_dosing_time(dosing, design->study, row.sample));
        g_array_append_vals(times, &since, isfinite(since));
    }
    return times->len > 0 ? txs_middle_value(times) : 0;
}

static void add_baseline(GArray *visits, const txs_design *design, const GArray *treated,
                         const GArray *controls)
{
    txs_visit visit = visit_of(design, treated, controls, false);
    visit.baseline = true;
    visit.time = time_since_start(design, &visit);
    g_array_append_val(visits, visit);
    g_array_set_size(visits, visits->len - (visit.rows[TXS_TREATED]->len == 0));
}

static bool is_deep(const txs_design *design, const txs_evened *evened, size_t row)
{
    size_t last = design->rows[row].sample;
    bool deep = false;
    for (size_t i = txs_first_of_visit(design->study, last); i <= last; i++) {
        deep |= evened->deep[i];
    }
    return deep;
}

/* The subjects' rows up to those given, by occasion, in a new list of lists. */
static GPtrArray *rows_up_to(const txs_design *design, const txs_evened *evened,
                             const GArray *lasts)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t k = 0; k < design->num_occasions; k++) {
        g_ptr_array_add(lists, g_array_new(FALSE, FALSE, sizeof(size_t)));
    }
    for (size_t k = 0; k < lasts->len; k++) {
        size_t last = row_at(lasts, k);
        for (size_t row = design->first_rows[design->rows[last].member]; row <= last; row++) {
            g_array_append_vals(lists->pdata[occasion_of(design, row)], &row,
                                is_deep(design, evened, row));
        }
    }
    return lists;
}

/* Each baseline visit where all share a start. Otherwise each subject's last, against those who had
 * not started by then. */
static void add_baselines(GArray *visits, const txs_design *design, const txs_evened *evened,
                          const txs_side_pair *before)
{
    if (!txs_compares_by_occasion(design)) {
        add_baseline(visits, design, before->treated, before->controls);
        return;
    }
    if (isnan(design->start)) {
        g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(size_t));
        for (size_t row = 0; row < txs_design_num_rows(design); row++) {
            g_array_append_vals(waiting, &row,
                                txs_row_is_baseline(design, row) && is_deep(design, evened, row));
        }
        add_baseline(visits, design, before->treated, waiting);
        return;
    }
    g_autoptr(GPtrArray) treated = rows_up_to(design, evened, before->treated);
    g_autoptr(GPtrArray) controls = rows_up_to(design, evened, before->controls);
    for (size_t k = 0; k < design->num_occasions; k++) {
        add_baseline(visits, design, treated->pdata[k], controls->pdata[k]);
    }
}

GArray *txs_visits_of(const txs_design *design, const txs_evened *evened, const txs_sides *sides)
{
    GArray *visits = g_array_new(FALSE, FALSE, sizeof(txs_visit));
    g_array_set_clear_func(visits, visit_clear);
    if (design->dosings[txs_design_first_asked(design)].continuous) {
        return visits;
    }
    add_baselines(visits, design, evened, &sides->before);
    for (size_t t = 0; t < sides->count; t++) {
        const GArray *treated = sides->at[t].treated;
        const GArray *controls = sides->at[t].controls;
        bool own_control = !design->form.timed && (treated->len == 0) != (controls->len == 0);
        txs_visit visit = visit_of(
            design, own_control && treated->len == 0 ? sides->before.controls : treated,
            own_control && controls->len == 0 ? sides->before.treated : controls, own_control);
        visit.time = txs_design_time(design, t);
        g_array_append_val(visits, visit);
    }
    return visits;
}

static GArray *unit_means(const txs_design *design, GArray *const sides[2])
{
    GArray *weights = g_array_new(FALSE, FALSE, sizeof(txs_weight));
    for (size_t side = 0; side < 2; side++) {
        const GArray *rows = sides[side];
        for (size_t first = 0, end = 0; first < rows->len; first = end) {
            size_t unit = txs_row_unit(design, row_at(rows, first));
            while (end < rows->len && txs_row_unit(design, row_at(rows, end)) == unit) {
                end++;
            }
            for (size_t k = first; k < end; k++) {
                txs_weight own = {row_at(rows, k),
                                  (side == TXS_TREATED ? 1 : -1) / (double)(end - first)};
                g_array_append_val(weights, own);
            }
        }
    }
    return weights;
}

GArray *txs_visit_weights(const txs_visit *visit, const txs_design *design)
{
    return unit_means(design, visit->rows);
}

GArray *txs_visit_weights_within(const txs_visit *visit, const txs_design *design)
{
    g_autoptr(GArray) controls = g_array_copy(visit->rows[TXS_CONTROL]);
    g_autoptr(GArray) treated = g_array_copy(visit->rows[TXS_TREATED]);
    size_t all = controls->len + treated->len;
    keep_rows(design, controls, treated, txs_row_owner, true);
    keep_rows(design, treated, controls, txs_row_owner, true);
    bool most = 3 * (controls->len + treated->len) > 2 * all && !visit->own_control;
    return most
               ? unit_means(design, (GArray *[]){[TXS_CONTROL] = controls, [TXS_TREATED] = treated})
               : NULL;
}
