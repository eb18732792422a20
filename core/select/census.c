#include "core/select/census.h"

#include "core/base/numeric.h"
#include "core/select/thresholds.h"
#include "core/study/transform.h"

#include <math.h>
#include <string.h>

enum {
    LANES = 4,
    ROWS_PER_TILE = 16,
};

typedef struct {
    txs_census *census;
    const txs_curves *curves;
    txs_recipe recipe;
    const uint32_t *columns; /* NULL if the outcome has no taxa, or the values no zero */
    txs_control control;
} counting;

/* Writes the rows' shares, [taxon][row]. A few rows are gathered first, so that each taxon's fill
 * whole lines of the cache. */
TXS_VECTORISED static void write_shares(const counting *work, const GArray *rows, double *shares)
{
    const txs_design *design = work->curves->design;
    size_t taxa = work->census->num_taxa;
    g_autofree double *tile = g_new(double, (MIN(ROWS_PER_TILE, rows->len) * taxa));
    g_auto(txs_sample_reader) reader;
    txs_sample_reader_init(&reader, design->study, &work->recipe, work->columns, taxa);
    for (size_t first = 0; first < rows->len; first += ROWS_PER_TILE) {
        size_t count = MIN(ROWS_PER_TILE, rows->len - first);
        for (size_t i = 0; i < count; i++) {
            txs_sample_reader_load(&reader,
                                   design->rows[g_array_index(rows, size_t, first + i)].sample);
            double total = reader.count > 0 ? reader.total : 1;
            for (size_t j = 0; j < taxa; j++) {
                tile[i * taxa + j] = reader.amounts[j] / total;
            }
        }
        for (size_t j = 0; j < taxa; j++) {
            for (size_t i = 0; i < count; i++) {
                shares[j * rows->len + first + i] = tile[i * taxa + j];
            }
        }
    }
}

/* `shares` is room for [taxon][row]. */
TXS_VECTORISED static void count_side(const counting *work, const GArray *rows, size_t side,
                                      double *shares, txs_occurrence *found)
{
    size_t count = work->columns != NULL ? rows->len : 0;
    double least_share = work->curves->outcome->detection.least_share;
    if (count > 0) {
        write_shares(work, rows, shares);
    }
    for (size_t j = 0; j < work->census->num_taxa; j++) {
        double *own = shares + j * count;
        size_t present = 0;
        size_t detected = 0;
        for (size_t i = 0; i < count; i++) {
            present += own[i] > 0;
            detected += own[i] > least_share;
        }
        found[j].prevalences[side] = count > 0 ? (double)detected / (double)count : NAN;
        found[j].shares[side] = 2 * present < count ? 0 : txs_quantile(own, count, 0.5);
    }
}

/* A lane takes every few times, so that its room is fresh memory only once. */
static bool count_lane(void *data, size_t lane, GError **error)
{
    const counting *work = data;
    txs_census *census = work->census;
    size_t room = 0;
    g_autofree double *shares = NULL;
    for (size_t t = lane; t <= census->sides.count && txs_control_check(work->control, error);
         t += LANES) {
        bool before = t == census->sides.count;
        const txs_side_pair *pair = before ? &census->sides.before : &census->sides.at[t];
        txs_occurrence *found = before ? census->before : census->at + t * census->num_taxa;
        size_t needed = MAX(pair->treated->len, pair->controls->len) * census->num_taxa + 1;
        if (needed > room) {
            room = needed;
            g_free(shares);
            shares = txs_zeros(room);
        }
        count_side(work, pair->treated, 0, shares, found);
        count_side(work, pair->controls, 1, shares, found);
    }
    return *error == NULL;
}

/* Adds 1 for each taxon that the series has in some sample. */
static void add_carrier(const counting *work, const txs_series *series, size_t mark, size_t *marks,
                        double *carriers)
{
    const txs_abundance *table = &work->curves->design->study->abundance;
    for (size_t v = 0; v < series->num_visits; v++) {
        for (size_t k = table->starts[series->samples[v]];
             k < table->starts[series->samples[v] + 1]; k++) {
            uint32_t column = work->columns[table->taxa[k]];
            while (column < work->census->num_taxa && table->values[k] > 0 &&
                   marks[column] != mark) {
                marks[column] = mark;
                carriers[column]++;
                column =
                    work->recipe.parents != NULL ? work->recipe.parents[column] : TXS_NO_PARENT;
            }
        }
    }
}

/* Hosts that differ much in their share of carriers have no common fold change. */
static void count_carriers(const counting *work)
{
    const txs_design *design = work->curves->design;
    txs_census *census = work->census;
    size_t taxa = census->num_taxa;
    g_autofree int *hosts = design->hosts != NULL ? txs_moderator_sides(design) : NULL;
    g_autofree bool *treated = g_new0(bool, design->num_members + 1);
    bool sampled = false;
    for (const txs_side_pair *pair = census->sides.at;
         pair < census->sides.at + census->sides.count; pair++) {
        for (size_t k = 0; k < pair->treated->len; k++) {
            sampled = treated[design->rows[g_array_index(pair->treated, size_t, k)].member] = true;
        }
    }
    g_autofree size_t *marks = g_new0(size_t, taxa);
    g_autofree double *carriers = txs_zeros(2 * taxa);
    double counts[2] = {0};
    for (size_t m = 0; work->columns != NULL && m < design->num_members; m++) {
        size_t side = hosts != NULL && hosts[m] == 1;
        if (sampled ? treated[m] : design->exposed[m]) {
            counts[side]++;
            add_carrier(work, design->members[m], m + 1, marks, carriers + side * taxa);
        }
    }
    const txs_recipe *recipe = work->curves->outcome->recipe;
    bool logarithmic = recipe != NULL && txs_transform_is_logarithmic(recipe->transform);
    for (size_t j = 0; j < taxa; j++) {
        census->carriers[j] = work->columns != NULL ? carriers[j] + carriers[taxa + j] : NAN;
        double shares[] = {carriers[j] / counts[0], carriers[taxa + j] / counts[1]};
        bool alike = !(MIN(shares[0], shares[1]) < TXS_COMES_OR_GOES * MAX(shares[0], shares[1]));
        double carried = work->columns != NULL ? census->carriers[j] / (counts[0] + counts[1]) : 1;
        census->carried[j] = logarithmic && alike && carried > 0 ? carried : NAN;
    }
}

bool txs_census_init(txs_census *census, const txs_curves *curves, size_t scenario,
                     txs_control control, GError **error)
{
    const txs_design *design = curves->design;
    size_t taxa = curves->num_taxa;
    *census = (txs_census){.num_taxa = taxa,
                           .before = g_new(txs_occurrence, taxa),
                           .at = g_new(txs_occurrence, (design->num_reported * taxa)),
                           .carriers = txs_zeros(taxa),
                           .carried = txs_zeros(taxa),
                           .smallest = curves->outcome->smallest};
    bool countable = curves->outcome->ids != NULL && design->study->scale != TXS_SCALE_TRANSFORMED;
    g_autofree uint32_t *columns =
        countable ? txs_recipe_columns(design->recipe, design->study, error) : NULL;
    counting work = {census, curves, txs_detecting_recipe(curves->outcome, design->recipe), columns,
                     control};
    txs_control half = txs_control_part(control, 0.5);
    if (*error != NULL ||
        !txs_sides_init(&census->sides, design, curves->outcome, scenario, half, error) ||
        !txs_parallel_for(half, LANES, count_lane, &work, error)) {
        return false;
    }
    count_carriers(&work);
    return true;
}

void txs_census_clear(txs_census *census)
{
    txs_sides_clear(&census->sides);
    g_free(census->before);
    g_free(census->at);
    g_free(census->carriers);
    g_free(census->carried);
}

/* Writes one time's weights of the rows, `stride` apart, and what they take of the terms that are
 * not in question. */
static void weigh_rows(const txs_curves *curves, const GArray *given, double *weights,
                       size_t stride, double *terms)
{
    const double rounding = 1e-12;
    const txs_design *design = curves->design;
    g_autofree double *levels = txs_zeros(design->num_members);
    for (size_t k = 0; k < given->len; k++) {
        txs_weight own = g_array_index(given, txs_weight, k);
        weights[own.row * stride] += own.weight;
        txs_sparse_add_rows(&design->matrix, own.row, 1, -own.weight, terms);
        levels[design->rows[own.row].member] += own.weight;
    }
    for (size_t term = 0; term < design->terms.width; term++) {
        terms[term] *= !design->in_question[term] && fabs(terms[term]) > rounding;
    }
    /* Takes out the level of a subject who is compared without a baseline, as in a crossover. */
    for (size_t m = 0; design->form.levels == TXS_LEVELS_OF_SUBJECTS && m < design->num_members;
         m++) {
        size_t end = fabs(levels[m]) > rounding ? design->first_rows[m + 1] : 0;
        double count = 0;
        for (size_t i = design->first_rows[m]; i < end; i++) {
            count += curves->covariance.weights[i] > 0;
        }
        for (size_t i = design->first_rows[m]; i < end; i++) {
            double weight = curves->covariance.weights[i] > 0 ? levels[m] / count : 0;
            weights[i * stride] -= weight;
            txs_sparse_add_rows(&design->matrix, i, 1, weight, terms);
        }
    }
}

/* A baseline counts at every time, so each row is read once for all of them. */
double *txs_observed_changes(const txs_curves *curves, const txs_sides *sides,
                             const double *coefficients)
{
    const txs_design *design = curves->design;
    size_t taxa = curves->num_taxa;
    size_t width = design->terms.width;
    size_t times = sides->count;
    g_autofree double *weights = txs_zeros(txs_design_num_rows(design) * times);
    g_autofree double *others = txs_zeros(times * width);
    for (size_t t = 0; t < times; t++) {
        weigh_rows(curves, sides->at[t].weights, weights + t, times, others + t * width);
    }
    double *observed = txs_zeros(times * taxa);
    txs_multiply(times, taxa, width, TXS_PLAIN(others, width), TXS_PLAIN(coefficients, taxa), 0,
                 observed, taxa);
    for (size_t row = 0; row < txs_design_num_rows(design); row++) {
        for (size_t t = 0; t < times; t++) {
            if (weights[row * times + t] != 0) {
                txs_add_scaled(observed + t * taxa, weights[row * times + t],
                               curves->outcome->values[design->rows[row].sample], taxa);
            }
        }
    }
    for (size_t k = 0; k < times * taxa; k++) {
        observed[k] = sides->at[k / taxa].weights->len > 0 ? observed[k] : NAN;
    }
    return observed;
}

static double prevalence_without(txs_occurrence before, txs_occurrence now)
{
    return isnan(before.prevalences[0]) ? now.prevalences[1] : before.prevalences[0];
}

static int comes_or_goes(double from, double to)
{
    return (from < TXS_COMES_OR_GOES * to) - (to < TXS_COMES_OR_GOES * from);
}

int txs_presence_change(txs_occurrence before, txs_occurrence now)
{
    return comes_or_goes(prevalence_without(before, now), now.prevalences[0]);
}

int txs_census_bounded(const txs_census *census, size_t time, size_t taxon)
{
    txs_occurrence before = census->before[taxon];
    txs_occurrence now = census->at[time * census->num_taxa + taxon];
    int own = txs_presence_change(before, now);
    int apart = comes_or_goes(now.prevalences[1], now.prevalences[0]);
    bool in_controls = comes_or_goes(before.prevalences[1], now.prevalences[1]) == -apart;
    return own != 0 ? own : in_controls ? apart : 0;
}

/* A sample without the taxon shows no change, so an effect is the fold change times the prevalence.
 * Where small counts are cut off, the jump to zero makes up for that, but for the subjects who
 * never have the taxon. */
double txs_census_to_log2(const txs_census *census, size_t time, size_t taxon)
{
    txs_occurrence before = census->before[taxon];
    txs_occurrence now = census->at[time * census->num_taxa + taxon];
    double without = prevalence_without(before, now);
    /* Where each visit has other subjects, those sampled after a fall hide that they carried it. */
    double carried = MAX(without, census->carried[taxon]);
    double lacking = fmax(carried - (without + now.prevalences[0]) / 2, 0);
    double shown = carried - (isnan(census->smallest) ? 0 : lacking / MAX(census->smallest, 1));
    return without == 0 || txs_census_bounded(census, time, taxon) != 0 ? NAN : 1 / (G_LN2 * shown);
}

bool txs_census_allows(const txs_census *census, size_t time, size_t taxon, double effect)
{
    const double *now = census->at[time * census->num_taxa + taxon].prevalences;
    return (effect > 0      ? now[0]
            : isnan(now[1]) ? census->before[taxon].prevalences[0]
                            : now[1]) != 0;
}
