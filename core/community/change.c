#include "core/community/change.h"

#include "core/base/numeric.h"
#include "core/community/permutation.h"
#include "core/study/transform.h"

#include <math.h>

typedef struct {
    txs_change_test *test;
    const txs_evened *evened;
    const uint32_t *columns; /* [taxon of the study] */
    double *usual;           /* [column]: its mean log share, where it is detected */
    double *prevalences;     /* [column] */
} scaling;

static bool take_logs(void *data, size_t sample, GError **error G_GNUC_UNUSED)
{
    const scaling *work = data;
    txs_entries own =
        txs_sum_to_columns(work->evened->shares[sample], work->columns, work->test->num_taxa);
    size_t count = 0;
    for (size_t e = 0; work->evened->deep[sample] && e < own.count; e++) {
        own.columns[count] = own.columns[e];
        own.values[count] = own.values[e];
        count += own.values[e] > work->evened->detection.least_share;
    }
    own.count = count;
    txs_log_each(own.values, count);
    work->test->logs[sample] = own;
    return true;
}

/* A size factor takes out what all taxa share when an abundant one moves. The scale is that of
 * asinh(reads / 2), on which a taxon's last read weighs little. A taxon counts by its prevalence:
 * near zero it cannot follow a drift that all share, so arms that began apart would seem to part.
 */
static bool rescale(void *data, size_t sample, GError **error G_GNUC_UNUSED)
{
    const scaling *work = data;
    txs_entries own = work->test->logs[sample];
    double log_factor = 0;
    for (size_t e = 0; e < own.count; e++) {
        log_factor += own.values[e] - work->usual[own.columns[e]];
    }
    double log_unit = log_factor / (double)own.count + log(2 * work->evened->smallest);
    for (size_t e = 0; e < own.count; e++) {
        own.values[e] = exp(own.values[e] - log_unit);
    }
    txs_asinh_each(own.values, own.count);
    for (size_t e = 0; e < own.count; e++) {
        own.values[e] *= work->prevalences[own.columns[e]];
    }
    return true;
}

/* The taxa are the model's, but for those that it kept after a look at the arms. */
static bool find_logs(txs_change_test *test, const txs_design *design, const txs_evened *evened,
                      txs_control control, GError **error)
{
    g_autofree uint32_t *columns = txs_recipe_columns(design->recipe, design->study, error);
    for (size_t j = 0; columns != NULL && j < design->study->num_taxa; j++) {
        bool screened = columns[j] < TXS_EXCLUDED && design->recipe->screened[columns[j]];
        columns[j] = screened ? TXS_NO_COLUMN : columns[j];
    }
    test->num_samples = design->study->num_samples;
    test->num_taxa = design->recipe->num_taxa;
    test->logs = g_new0(txs_entries, test->num_samples);
    g_autofree double *usual = txs_zeros(test->num_taxa);
    g_autofree double *seen = txs_zeros(test->num_taxa);
    scaling work = {test, evened, columns, usual, seen};
    txs_control half = txs_control_part(control, 0.5);
    if (columns == NULL || !txs_parallel_for(half, test->num_samples, take_logs, &work, error)) {
        return false;
    }
    for (const txs_entries *own = test->logs; own < test->logs + test->num_samples; own++) {
        for (size_t e = 0; e < own->count; e++) {
            usual[own->columns[e]] += own->values[e];
            seen[own->columns[e]]++;
        }
    }
    for (size_t j = 0; j < test->num_taxa; j++) {
        usual[j] /= MAX(seen[j], 1);
        seen[j] /= (double)test->num_samples;
    }
    return txs_parallel_for(half, test->num_samples, rescale, &work, error);
}

/* The weights of a unit that holds both arms, as a pair does, cancel its own drift only if each
 * arm's sum to the same size. */
static void balance_arms(const txs_design *design, const txs_side_pair *pair, GArray *weights)
{
    enum {
        ONLY_TREATED = 1,
        ONLY_CONTROL,
        NUM_KINDS = 4
    };
    g_autofree uint8_t *kinds = g_new0(uint8_t, design->num_members);
    const GArray *sides[] = {[ONLY_TREATED] = pair->treated, [ONLY_CONTROL] = pair->controls};
    for (size_t side = ONLY_TREATED; side <= ONLY_CONTROL; side++) {
        for (size_t k = 0; k < sides[side]->len; k++) {
            kinds[design->rows[g_array_index(sides[side], size_t, k)].member] |= (uint8_t)side;
        }
    }
    txs_weight *all = (txs_weight *)(void *)weights->data;
    g_autofree double *sizes = txs_zeros(design->units.count * NUM_KINDS);
    for (const txs_weight *own = all; own < all + weights->len; own++) {
        sizes[txs_row_unit(design, own->row) * NUM_KINDS + kinds[design->rows[own->row].member]] +=
            fabs(own->weight);
    }
    for (txs_weight *own = all; own < all + weights->len; own++) {
        const double *size = sizes + txs_row_unit(design, own->row) * NUM_KINDS;
        bool both = size[ONLY_TREATED] > 0 && size[ONLY_CONTROL] > 0 &&
                    size[0] + size[ONLY_TREATED | ONLY_CONTROL] == 0;
        own->weight /= both ? size[kinds[design->rows[own->row].member]] : 1;
    }
}

/* The weights of the plain change, for the units within the limit. Where the model compares only
 * changes, a subject who has none must not bring its level in. */
static GArray *weights_at(txs_change_test *test, const txs_design *design,
                          const txs_side_pair *pair)
{
    const double rounding = 1e-9;
    g_autofree bool *drawn = g_new0(bool, design->units.count);
    const GArray *sides[] = {pair->treated, pair->controls};
    for (size_t side = 0; side < 2; side++) {
        g_autoptr(GArray) rows = txs_rows_within_limit(design, sides[side], &test->cut);
        for (size_t k = 0; k < rows->len; k++) {
            drawn[txs_row_unit(design, g_array_index(rows, size_t, k))] = true;
        }
    }
    const txs_weight *all = (const txs_weight *)(const void *)pair->weights->data;
    g_autofree double *levels = txs_zeros(MAX(design->num_members, design->units.count));
    for (size_t k = 0; design->form.levels != TXS_LEVELS_RANDOM && k < pair->weights->len; k++) {
        levels[txs_row_owner(design, all[k].row)] += all[k].weight;
    }
    GArray *weights = g_array_new(FALSE, FALSE, sizeof(txs_weight));
    for (size_t k = 0; k < pair->weights->len; k++) {
        g_array_append_vals(weights, &all[k],
                            drawn[txs_row_unit(design, all[k].row)] &&
                                fabs(levels[txs_row_owner(design, all[k].row)]) < rounding);
    }
    balance_arms(design, pair, weights);
    return weights;
}

/* Returns whether it can be tested, and so was kept. */
static bool add_contrast(txs_change_test *test, txs_unit_contrast contrast)
{
    g_array_append_val(test->contrasts, contrast);
    g_array_set_size(test->contrasts, test->contrasts->len - !contrast.testable);
    return contrast.testable;
}

/* Subjects who are their own controls need no baselines, which would only add noise. `visit` may be
 * NULL. */
static void add_time(txs_change_test *test, const txs_design *design, const txs_evened *evened,
                     const txs_side_pair *pair, const txs_visit *visit, txs_control control,
                     GError **error)
{
    txs_nuisance_level allowance = design->hosts != NULL ? TXS_ALLOW_SHARED : TXS_ALLOW_MODEL;
    g_autoptr(GArray) within =
        visit != NULL && design->hosts == NULL ? txs_visit_weights_within(visit, design) : NULL;
    if (within != NULL && add_contrast(test, txs_unit_contrast_of(design, evened, within, allowance,
                                                                  control, error))) {
        test->within = true;
        return;
    }
    g_autoptr(GArray) weights = weights_at(test, design, pair);
    add_contrast(test, txs_unit_contrast_of(design, evened, weights, allowance, control, error));
}

bool txs_change_test_init(txs_change_test *test, const txs_design *design, const txs_evened *evened,
                          const txs_sides *sides, const GArray *visits, size_t permutations,
                          txs_control control, GError **error)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(txs_unit_contrast));
    g_array_set_clear_func(list, (GDestroyNotify)txs_unit_contrast_clear);
    *test = (txs_change_test){.contrasts = list};
    for (size_t t = 0; t < sides->count && txs_control_check(control, error); t++) {
        if (txs_design_estimability(design, TXS_TREATED, t) == TXS_SEEN) {
            const txs_visit *visit =
                visits->len > 0 ? &g_array_index(visits, txs_visit, visits->len - sides->count + t)
                                : NULL;
            add_time(test, design, evened, &sides->at[t], visit, control, error);
        }
    }
    /* Shuffling alone is misled by a small arm whose noise has a direction of its own. */
    test->references = txs_references_of((const txs_unit_contrast *)(void *)list->data, list->len,
                                         true, permutations);
    return *error == NULL && (list->len == 0 || find_logs(test, design, evened, control, error));
}

void txs_change_test_clear(txs_change_test *test)
{
    g_clear_pointer(&test->contrasts, g_array_unref);
    txs_references_clear(&test->references);
    txs_entries_free_all(test->logs, test->num_samples);
}

size_t txs_change_test_width(const txs_change_test *test)
{
    return test->references.each[0].count + test->references.each[1].count;
}

/* A new [part][taxon]. The taxa are not divided by their standard deviations: where the arms' noise
 * differs, that biases each a little, and a thousand of them a lot. */
static double *changes_in(const txs_change_test *test, const txs_unit_contrast *contrast)
{
    double *changes = txs_zeros(contrast->parts->len * test->num_taxa);
    for (size_t w = 0; w < contrast->weights->len; w++) {
        txs_sample_weight own = g_array_index(contrast->weights, txs_sample_weight, w);
        txs_entries logs = test->logs[own.sample];
        for (size_t e = 0; e < logs.count; e++) {
            changes[own.part * test->num_taxa + logs.columns[e]] += own.weight * logs.values[e];
        }
    }
    return changes;
}

bool txs_change_test_run(const txs_change_test *test, size_t contrast, double *statistics,
                         txs_control control, GError **error)
{
    const txs_unit_contrast *own = &g_array_index(test->contrasts, txs_unit_contrast, contrast);
    size_t parts = own->parts->len;
    size_t taxa = test->num_taxa;
    g_autofree double *changes = changes_in(test, own);
    double *products = txs_zeros(parts * parts);
    if (!txs_multiply_long(parts, parts, taxa, TXS_PLAIN(changes, taxa),
                           TXS_TRANSPOSED(changes, taxa), products, parts, control, error)) {
        g_free(products);
        return false;
    }
    g_auto(txs_statistic) statistic = txs_statistic_of(own, products);
    for (size_t r = 0; r < test->references.count && *error == NULL; r++) {
        txs_statistic_permute(&statistic, &test->references.each[r], statistics, control, error);
        statistics += test->references.each[r].count;
    }
    return *error == NULL;
}

/* Returns the sum of the statistics of a run of times, in a new [arrangement]. Raises `largest` to
 * that, and to the same for its halves and so on down to single times, each over its own spread. So
 * a lasting change and a brief one are both seen. */
static double *scan(const double *const *statistics, size_t times, size_t first, size_t count,
                    double *largest)
{
    const double rounding = 1e-6;
    double *sums = NULL;
    if (times == 1) {
        sums = g_memdup2(statistics[0] + first, count * sizeof(double));
    } else {
        sums = scan(statistics, times / 2, first, count, largest);
        g_autofree double *later =
            scan(statistics + times / 2, times - times / 2, first, count, largest);
        txs_add_scaled(sums, 1, later, count);
    }
    double spread = sqrt(txs_dot(sums, sums, count) / (double)count);
    for (size_t k = 0; spread > rounding && k < count; k++) {
        largest[k] = MAX(largest[k], sums[k] / spread);
    }
    return sums;
}

double txs_change_test_p(const txs_change_test *test, const double *const *statistics)
{
    double p = NAN;
    for (size_t r = 0, first = 0; r < test->references.count;
         first += test->references.each[r++].count) {
        size_t count = test->references.each[r].count;
        g_autofree double *largest = txs_zeros(count);
        for (size_t k = 0; k < count; k++) {
            largest[k] = -INFINITY;
        }
        g_free(scan(statistics, test->contrasts->len, first, count, largest));
        p = fmax(p, txs_permutation_p(largest, count));
    }
    return p;
}
