/* A row shows a scenario at a time if it is from about then, and has about the scenario's terms. So
 * doses, repeats, combinations and periods need no rules of their own. */
#include "core/design/sides.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    MOST_BASELINES = 8,
    ANY_HOST = 2,
};
static const double least_likeness = 0.75; /* a cosine */
static const double time_slip = 0.1;

typedef struct {
    const txs_design *design;
    size_t scenarios[2]; /* the treated side's, and the controls' */
    size_t *rows;        /* [sample], or SIZE_MAX */
    bool *untreated;     /* [row]: whether the model has no response in it, beside the background */
    GPtrArray *idle;     /* [occasion]: such rows */
    int *hosts;          /* [member], or NULL */
    txs_sides *sides;
} siding;

static GArray *rows_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(size_t));
}

static size_t row_at(const GArray *rows, size_t k)
{
    return g_array_index(rows, size_t, k);
}

static txs_side_pair pair_new(void)
{
    return (txs_side_pair){rows_new(), rows_new(), g_array_new(FALSE, FALSE, sizeof(txs_weight)),
                           false};
}

static void pair_clear(txs_side_pair *pair)
{
    g_clear_pointer(&pair->treated, g_array_unref);
    g_clear_pointer(&pair->controls, g_array_unref);
    g_clear_pointer(&pair->weights, g_array_unref);
}

static void add_weight(GArray *weights, size_t row, double weight)
{
    txs_weight added = {row, weight};
    g_array_append_val(weights, added);
}

static void scale_weights(GArray *weights, size_t first, double factor)
{
    for (size_t k = first; k < weights->len; k++) {
        g_array_index(weights, txs_weight, k).weight *= factor;
    }
}

static void find_untreated(siding *work, const txs_outcome *outcome)
{
    const txs_design *design = work->design;
    const txs_terms *terms = &design->terms;
    g_autofree bool *is_response = g_new0(bool, terms->width);
    for (size_t k = 0, d = 0;
         k < design->form.fixed->len && row_at(design->form.fixed, k) < terms->first_level; k++) {
        size_t term = row_at(design->form.fixed, k);
        while (d + 1 < terms->num_interventions && term >= terms->first_responses[d + 1]) {
            d++;
        }
        is_response[term] = !design->dosings[d].continuous &&
                            term - terms->first_responses[d] < terms->transfers[d].width &&
                            (design->scope.background & TXS_INTERVENTION(d)) == 0;
    }
    for (size_t i = 0; i < txs_design_num_rows(design); i++) {
        bool measured = outcome->values[design->rows[i].sample] != NULL;
        bool untreated = measured;
        TXS_EACH_CELL (cell, &design->matrix, i) {
            untreated &= !is_response[cell->column];
        }
        work->untreated[i] = untreated;
        work->rows[design->rows[i].sample] = measured ? i : SIZE_MAX;
        g_array_append_vals(work->idle->pdata[design->rows[i].occasion], &i, untreated);
    }
}

/* A scenario's terms at a time, in the average host, and without the dropped ones. */
static double *scenario_terms(const txs_design *design, size_t scenario, double time)
{
    const txs_terms *terms = &design->terms;
    double *row = txs_zeros(terms->first_level);
    for (size_t d = 0; d < terms->num_interventions; d++) {
        txs_transfer_add(&terms->transfers[d], txs_design_courses(design, scenario), time, 1,
                         row + terms->first_responses[d]);
    }
    for (size_t term = 0; term < terms->first_level; term++) {
        row[term] = design->form.dropped[term] ? 0 : row[term];
    }
    return row;
}

/* Of a row's response terms with the wanted ones. */
static double product_with(const txs_design *design, size_t row, const double *wanted)
{
    double product = 0;
    TXS_EACH_CELL (cell, &design->matrix, row) {
        product +=
            cell->column < design->terms.first_level ? cell->value * wanted[cell->column] : 0;
    }
    return product;
}

/* How many times a row has the wanted terms; 0 if its own are unlike those. */
static double likeness(const txs_design *design, size_t row, const double *wanted, double size)
{
    double squares = 0;
    TXS_EACH_CELL (cell, &design->matrix, row) {
        squares +=
            txs_term_is_course_in_question(design, cell->column) ? cell->value * cell->value : 0;
    }
    double product = product_with(design, row, wanted);
    return product >= least_likeness * sqrt(squares * size) ? product / size : 0;
}

/* The rows that show one scenario at one time. */
typedef struct {
    GArray *rows;
    bool resting;    /* whether it has no response then, so that any untreated row shows it */
    double strength; /* their mean dose, as a share of the scenario's */
} showing;

static void showing_clear(showing *shown)
{
    g_array_unref(shown->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(showing, showing_clear)

static bool is_host(const siding *work, size_t row, int host)
{
    return host == ANY_HOST || work->hosts[work->design->rows[row].member] == host;
}

static showing find_showing(const siding *work, size_t scenario, double time, int host)
{
    const txs_design *design = work->design;
    const txs_courses *courses = txs_design_courses(design, scenario);
    showing shown = {rows_new(), true, 0};
    size_t lead = 0;
    for (size_t d = design->study->num_interventions; d-- > 0;) {
        bool begun = !design->dosings[d].continuous && txs_courses_begun(courses[d], time) > 0;
        lead = begun ? d : lead;
        shown.resting &= !begun;
    }
    const txs_dosing *dosing = &design->dosings[lead];
    double since = shown.resting ? 0 : txs_elapsed(courses[lead].items->start, time);
    gssize visit = shown.resting ? -1 : txs_dosing_visit(dosing, since);
    if (visit < 0 || !txs_spans_agree(since, dosing->visits.at[visit], time_slip)) {
        return shown;
    }
    g_autofree double *wanted = scenario_terms(design, scenario, time);
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        size_t width = design->dosings[d].continuous ? design->terms.transfers[d].width : 0;
        memset(wanted + design->terms.first_responses[d], 0, width * sizeof(double));
    }
    double size = txs_dot(wanted, wanted, design->terms.first_level);
    const GArray *samples = dosing->samples->pdata[visit];
    for (size_t k = 0; size > 0 && k < samples->len; k++) {
        size_t row = work->rows[row_at(samples, k)];
        double times =
            row != SIZE_MAX && is_host(work, row, host) ? likeness(design, row, wanted, size) : 0;
        g_array_append_vals(shown.rows, &row, times > 0);
        shown.strength += times;
    }
    shown.strength /= shown.rows->len;
    return shown;
}

/* The untreated rows of a row's subject, or of its unit where that carries the series, up to an
 * occasion. Writes the last few, the latest first, and returns their number. */
static size_t find_baselines(const siding *work, size_t row, size_t until, size_t *found,
                             size_t most)
{
    const txs_design *design = work->design;
    bool of_unit = design->form.levels == TXS_LEVELS_OF_UNITS;
    size_t first = of_unit ? txs_unit_first_row(design, txs_row_unit(design, row))
                           : design->first_rows[design->rows[row].member];
    size_t count = 0;
    for (size_t i = of_unit ? txs_unit_first_row(design, txs_row_unit(design, row) + 1) : row;
         i-- > first && count < most;) {
        found[count] = i;
        count += work->untreated[i] && design->rows[i].occasion <= until;
    }
    return count;
}

/* The last occasion of the row's subject before its course began; SIZE_MAX if there is none. */
static size_t last_baseline(const siding *work, size_t row)
{
    const txs_design *design = work->design;
    size_t occasion = design->rows[row].occasion;
    size_t baseline = 0;
    return occasion > 0 && find_baselines(work, row, occasion - 1, &baseline, 1) > 0
               ? design->rows[baseline].occasion
               : SIZE_MAX;
}

/* Adds `weight` times the mean of the rows, less that of their baselines if `until` is an occasion.
 * Rows without a baseline then do not count. Returns the number that do. */
static size_t add_mean(const siding *work, const GArray *rows, size_t until, double weight,
                       GArray *weights)
{
    size_t first = weights->len;
    size_t count = 0;
    for (size_t k = 0; k < rows->len; k++) {
        size_t baselines[MOST_BASELINES];
        size_t found = until != SIZE_MAX
                           ? find_baselines(work, row_at(rows, k), until, baselines, MOST_BASELINES)
                           : 0;
        for (size_t b = 0; b < found; b++) {
            add_weight(weights, baselines[b], -1 / (double)found);
        }
        if (found > 0 || until == SIZE_MAX) {
            add_weight(weights, row_at(rows, k), 1);
            count++;
        }
    }
    scale_weights(weights, first, weight / (double)count);
    return count;
}

static GArray *rows_at(const siding *work, const GArray *rows, size_t occasion, int host)
{
    GArray *own = rows_new();
    for (size_t k = 0; k < rows->len; k++) {
        size_t row = row_at(rows, k);
        g_array_append_vals(
            own, &row, work->design->rows[row].occasion == occasion && is_host(work, row, host));
    }
    return own;
}

/* Compares the rows of one visit with its controls: by their changes if most on both sides have a
 * baseline, and else as they are. */
static void compare_at_visit(const siding *work, const GArray *treated, const GArray *controls,
                             GArray *weights)
{
    size_t until = SIZE_MAX;
    for (size_t k = 0; k < treated->len; k++) {
        size_t own = last_baseline(work, row_at(treated, k));
        until = until == SIZE_MAX || (own != SIZE_MAX && own > until) ? own : until;
    }
    guint first = weights->len;
    double count = treated->len;
    if (2 * add_mean(work, treated, until, count, weights) < treated->len ||
        2 * add_mean(work, controls, until, -count, weights) < controls->len) {
        g_array_set_size(weights, first);
        add_mean(work, treated, SIZE_MAX, count, weights);
        add_mean(work, controls, SIZE_MAX, -count, weights);
    }
}

/* Returns whether any visit has rows on both sides. */
static bool compare_by_visit(const siding *work, const showing *treated, const showing *against,
                             int host, txs_side_pair *pair)
{
    const txs_design *design = work->design;
    g_autofree bool *done = g_new0(bool, design->num_occasions);
    size_t first = pair->weights->len;
    size_t compared = 0;
    for (size_t k = 0; k < treated->rows->len; k++) {
        size_t occasion = design->rows[row_at(treated->rows, k)].occasion;
        if (done[occasion]) {
            continue;
        }
        done[occasion] = true;
        g_autoptr(GArray) own = rows_at(work, treated->rows, occasion, host);
        g_autoptr(GArray) controls = rows_at(
            work, against->resting ? work->idle->pdata[occasion] : against->rows, occasion, host);
        if (controls->len > 0) {
            compare_at_visit(work, own, controls, pair->weights);
            g_array_append_vals(pair->controls, controls->data, controls->len);
            compared += own->len;
        }
    }
    scale_weights(pair->weights, first, 1 / (double)compared);
    return compared > 0;
}

/* Adds `weight` times the rows' mean change from baseline. Subjects who have none are set against
 * `others`, the untreated rows, if there are any. */
static void add_change(const siding *work, const GArray *rows, double weight, bool others, int host,
                       GArray *weights)
{
    const txs_design *design = work->design;
    guint first = weights->len;
    size_t count = 0;
    g_autoptr(GArray) one = g_array_set_size(rows_new(), 1);
    for (size_t k = 0; k < rows->len; k++) {
        size_t until = last_baseline(work, g_array_index(one, size_t, 0) = row_at(rows, k));
        count += until != SIZE_MAX ? add_mean(work, one, until, 1, weights) : 0;
    }
    if (2 * count >= rows->len || (count > 0 && design->form.levels != TXS_LEVELS_RANDOM)) {
        scale_weights(weights, first, weight / (double)count);
        return;
    }
    g_array_set_size(weights, first);
    g_array_set_size(one, 0);
    for (size_t i = 0; others && i < txs_design_num_rows(design); i++) {
        g_array_append_vals(one, &i, work->untreated[i] && is_host(work, i, host));
    }
    if (one->len > 0 || !others) {
        add_mean(work, rows, SIZE_MAX, weight, weights);
        add_mean(work, one, SIZE_MAX, -weight, weights);
    }
}

/* For subjects on days of their own: the untreated row that is nearest to each row's day. */
static void add_nearest_controls(const siding *work, const GArray *rows, int host, GArray *controls)
{
    const txs_design *design = work->design;
    for (size_t k = 0; k < rows->len; k++) {
        size_t own = design->rows[row_at(rows, k)].occasion;
        size_t reach = design->num_occasions / 10;
        bool found = false;
        for (size_t step = 0; step <= 2 * reach && !found; step++) {
            size_t occasion = step % 2 == 0 ? own + step / 2 : own - (step + 1) / 2;
            const GArray *idle =
                occasion < design->num_occasions ? work->idle->pdata[occasion] : NULL;
            size_t row = idle != NULL && idle->len > 0 ? row_at(idle, k % idle->len) : SIZE_MAX;
            found = row != SIZE_MAX && is_host(work, row, host);
            g_array_append_vals(controls, &row, found);
        }
    }
}

/* Where no controls share a visit, the drift is left for the model to take out. */
static void compare_courses(const siding *work, double time, int host, txs_side_pair *pair)
{
    const txs_design *design = work->design;
    g_auto(showing) first = find_showing(work, work->scenarios[0], time, host);
    g_auto(showing) second = find_showing(work, work->scenarios[1], time, host);
    bool swapped = first.resting;
    const showing *treated = swapped ? &second : &first;
    const showing *against = swapped ? &first : &second;
    g_array_append_vals(pair->treated, treated->rows->data, treated->rows->len);
    bool shown = treated->rows->len > 0 && (against->resting || against->rows->len > 0);
    bool planned = design->terms.calendar.middles.count > 0;
    bool same_rows =
        !against->resting && shown && row_at(treated->rows, 0) == row_at(against->rows, 0);
    if (shown && !(planned && design->form.timed && !same_rows &&
                   compare_by_visit(work, treated, against, host, pair))) {
        add_change(work, treated->rows, 1, against->resting, host, pair->weights);
        g_array_append_vals(pair->controls, against->rows->data, against->rows->len);
        if (!against->resting) {
            add_change(work, against->rows, -treated->strength / against->strength, false, host,
                       pair->weights);
        } else if (design->form.timed && !planned) {
            add_nearest_controls(work, treated->rows, host, pair->controls);
        }
    }
    scale_weights(pair->weights, 0, (swapped ? -1 : 1) / treated->strength);
    if (swapped) {
        *pair = (txs_side_pair){pair->controls, pair->treated, pair->weights, false};
    }
}

/* The slope, within subjects, on how far each row's past goes the way of the contrast. */
static void compare_readings(const siding *work, size_t d, double time, int host,
                             txs_side_pair *pair)
{
    const txs_design *design = work->design;
    size_t first = design->terms.first_responses[d];
    size_t width = design->terms.transfers[d].width;
    g_autofree double *wanted = txs_zeros(design->terms.first_level);
    for (size_t side = 0; side < 2; side++) {
        g_autofree double *own = scenario_terms(design, work->scenarios[side], time);
        txs_add_scaled(wanted + first, side == 0 ? 1 : -1, own + first, width);
    }
    double size = txs_dot(wanted + first, wanted + first, width);
    size_t rows = txs_design_num_rows(design);
    g_autofree double *along = txs_zeros(rows);
    for (size_t i = 0; size > 0 && i < rows; i++) {
        along[i] = product_with(design, i, wanted) / size;
    }
    bool within = design->form.levels == TXS_LEVELS_OF_SUBJECTS;
    double squares = 0;
    for (size_t first_row = 0, end = 0; first_row < rows; first_row = end) {
        end = within ? design->first_rows[design->rows[first_row].member + 1] : rows;
        double mean = 0;
        for (size_t i = first_row, count = 0; i < end; i++) {
            mean +=
                work->rows[design->rows[i].sample] == i ? (along[i] - mean) / (double)++count : 0;
        }
        for (size_t i = first_row; i < end; i++) {
            if (work->rows[design->rows[i].sample] == i && is_host(work, i, host) &&
                along[i] != mean) {
                add_weight(pair->weights, i, along[i] - mean);
                squares += (along[i] - mean) * (along[i] - mean);
                g_array_append_val(along[i] > mean ? pair->treated : pair->controls, i);
            }
        }
    }
    scale_weights(pair->weights, 0, 1 / squares);
}

static txs_side_pair compare(const siding *work, double time, int host)
{
    const txs_design *design = work->design;
    txs_side_pair pair = pair_new();
    gssize lead = txs_design_lead(design, work->scenarios[0]);
    lead = lead >= 0 ? lead : txs_design_lead(design, work->scenarios[1]);
    if (lead >= 0 && design->dosings[lead].continuous) {
        compare_readings(work, (size_t)lead, time, host, &pair);
    } else if (lead >= 0) {
        compare_courses(work, time, host, &pair);
    }
    return pair;
}

static double mean_host(const siding *work, const GArray *rows)
{
    const txs_design *design = work->design;
    double sum = 0;
    for (size_t k = 0; k < rows->len; k++) {
        sum += design->question->moderator
                   ->values[design->members[design->rows[row_at(rows, k)].member]->subject];
    }
    return sum / rows->len;
}

static void weigh_hosts(const siding *work, double time, txs_side_pair *pair)
{
    const double *values = work->design->question->moderator_values;
    txs_side_pair each[] = {compare(work, time, 0), compare(work, time, 1)};
    double factor = (values[1] - values[0]) /
                    (mean_host(work, each[1].treated) - mean_host(work, each[0].treated));
    bool shown = each[0].weights->len > 0 && each[1].weights->len > 0;
    g_array_set_size(pair->weights, 0);
    for (size_t side = 0; side < 2; side++) {
        scale_weights(each[side].weights, 0, side == 1 ? factor : -factor);
        g_array_append_vals(pair->weights, each[side].weights->data,
                            shown ? each[side].weights->len : 0);
        pair_clear(&each[side]);
    }
}

static bool has_quorum(const txs_design *design, const GArray *rows)
{
    txs_quorum units = {0};
    for (size_t k = 0; k < rows->len && !txs_quorum_is_met(&units); k++) {
        txs_quorum_add(&units, txs_row_unit(design, row_at(rows, k)));
    }
    return txs_quorum_is_met(&units);
}

static bool find_pair(void *data, size_t reported, GError **error G_GNUC_UNUSED)
{
    const siding *work = data;
    const txs_design *design = work->design;
    txs_side_pair *pair = &work->sides->at[reported];
    double time = txs_design_time(design, reported);
    *pair = compare(work, time, ANY_HOST);
    if (work->hosts != NULL) {
        weigh_hosts(work, time, pair);
    }
    if (txs_design_estimability(design, work->scenarios[0], reported) == TXS_EXTRAPOLATED) {
        g_array_set_size(pair->weights, 0);
    }
    pair->well_sampled = pair->weights->len > 0 && has_quorum(design, pair->treated) &&
                         (pair->controls->len == 0 || has_quorum(design, pair->controls));
    return true;
}

/* Each side's baselines are from the last occasion before the start. */
static void find_before(const siding *work, txs_side_pair *before)
{
    const txs_design *design = work->design;
    size_t rows = txs_design_num_rows(design);
    g_autofree bool *marked = g_new0(bool, 2 * rows);
    g_autofree bool *met = g_new0(bool, 2 * design->num_members);
    g_autofree size_t *found = g_new(size_t, rows + 1);
    for (size_t t = 0; t < work->sides->count; t++) {
        const GArray *each[] = {work->sides->at[t].treated, work->sides->at[t].controls};
        size_t until = each[0]->len > 0 ? last_baseline(work, row_at(each[0], 0)) : SIZE_MAX;
        for (size_t k = 0; k < each[0]->len + each[1]->len; k++) {
            size_t side = k >= each[0]->len;
            size_t row = row_at(each[side], k - side * each[0]->len);
            bool *done = &met[2 * design->rows[row].member + side];
            size_t own = *done ? SIZE_MAX : work->untreated[row] ? until : last_baseline(work, row);
            size_t count = own != SIZE_MAX ? find_baselines(work, row, own, found, rows) : 0;
            for (size_t b = 0; b < count; b++) {
                marked[side * rows + found[b]] |=
                    design->rows[found[b]].occasion == design->rows[found[0]].occasion;
            }
            *done |= count > 0;
        }
    }
    for (size_t k = 0; k < 2 * rows; k++) {
        size_t row = k % rows;
        g_array_append_vals(k < rows ? before->treated : before->controls, &row, marked[k]);
    }
}

int *txs_moderator_sides(const txs_design *design)
{
    const txs_question *question = design->question;
    const double *values = question->moderator->values;
    double mean = 0;
    double count = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        double own = values[design->members[m]->subject];
        mean += design->exposed[m] && !isnan(own) ? (own - mean) / ++count : 0;
    }
    int *sides = g_new(int, design->num_members + 1);
    for (size_t m = 0; m < design->num_members; m++) {
        double own = values[design->members[m]->subject];
        bool labelled = question->moderator->levels != NULL;
        sides[m] = (labelled ? own == question->moderator_values[0] : own < mean)   ? 0
                   : (labelled ? own == question->moderator_values[1] : own > mean) ? 1
                                                                                    : -1;
    }
    return sides;
}

bool txs_sides_init(txs_sides *sides, const txs_design *design, const txs_outcome *outcome,
                    size_t scenario, txs_control control, GError **error)
{
    *sides =
        (txs_sides){design->num_reported, g_new0(txs_side_pair, design->num_reported), pair_new()};
    size_t samples = design->study->num_samples;
    g_autofree size_t *rows = memset(g_new(size_t, samples), 0xff, samples * sizeof(size_t));
    g_autofree bool *untreated = g_new(bool, txs_design_num_rows(design));
    g_autoptr(GPtrArray) idle = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autofree int *hosts = design->hosts != NULL ? txs_moderator_sides(design) : NULL;
    for (size_t k = 0; k < design->num_occasions; k++) {
        g_ptr_array_add(idle, rows_new());
    }
    siding work = {
        design, {scenario, txs_design_against(design, scenario)}, rows, untreated, idle, hosts,
        sides};
    find_untreated(&work, outcome);
    if (!txs_parallel_for(control, sides->count, find_pair, &work, error)) {
        return false;
    }
    gssize lead = txs_design_lead(design, scenario);
    if (lead < 0 || !design->dosings[lead].continuous) {
        find_before(&work, &sides->before);
    }
    return true;
}

void txs_sides_clear(txs_sides *sides)
{
    for (size_t t = 0; t < sides->count; t++) {
        pair_clear(&sides->at[t]);
    }
    pair_clear(&sides->before);
    g_clear_pointer(&sides->at, g_free);
    sides->count = 0;
}
