#include "core/community/evened.h"

#include "core/base/numeric.h"
#include "core/study/transform.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static txs_entries entries_with_room(size_t count)
{
    return (txs_entries){0, g_new(uint32_t, count + 1), g_new(double, count + 1)};
}

/* It writes one place ahead, so that no branch is needed. */
static void append_if(txs_entries *entries, uint32_t column, double value, bool wanted)
{
    entries->columns[entries->count] = column;
    entries->values[entries->count] = value;
    entries->count += wanted;
}

txs_entries txs_entries_of(const double *dense, size_t width)
{
    size_t count = 0;
    for (size_t j = 0; j < width; j++) {
        count += dense[j] != 0;
    }
    txs_entries entries = entries_with_room(count);
    for (uint32_t j = 0; j < width; j++) {
        append_if(&entries, j, dense[j], dense[j] != 0);
    }
    return entries;
}

void txs_entries_clear(txs_entries *entries)
{
    g_free(entries->columns);
    g_free(entries->values);
}

void txs_entries_free_all(txs_entries *list, size_t count)
{
    for (size_t k = 0; list != NULL && k < count; k++) {
        txs_entries_clear(&list[k]);
    }
    g_free(list);
}

txs_entries txs_sum_to_columns(txs_entries by_taxon, const uint32_t *columns, size_t width)
{
    g_autofree double *sums = txs_zeros(width + 1);
    for (size_t e = 0; e < by_taxon.count; e++) {
        sums[MIN(columns[by_taxon.columns[e]], width)] += by_taxon.values[e];
    }
    return txs_entries_of(sums, width);
}

txs_entries txs_sum_up_tree(txs_entries by_taxon, const txs_study *study)
{
    const txs_tree *tree = study->tree;
    g_autofree double *own = txs_zeros(study->num_taxa + 1);
    g_autofree double *sums = txs_zeros(tree->num_nodes);
    for (size_t e = 0; e < by_taxon.count; e++) {
        own[by_taxon.columns[e]] = by_taxon.values[e];
    }
    for (size_t node = 0; node + 1 < tree->num_nodes; node++) {
        sums[node] += own[MIN(tree->taxa[node], study->num_taxa)];
        sums[tree->parents[node]] += sums[node];
    }
    return txs_entries_of(sums, tree->num_nodes);
}

bool txs_included_groups_init(txs_taxon_groups *groups, const txs_study *study,
                              const txs_prepare_options *options, const char *rank, GError **error)
{
    if (!txs_taxon_groups_init(groups, study, rank, error)) {
        return false;
    }
    g_autofree bool *excluded =
        txs_excluded_taxa(study, options->exclusion, "prepare.exclude", error);
    for (size_t j = 0; j < study->num_taxa; j++) {
        groups->columns[j] = excluded[j] ? TXS_EXCLUDED : groups->columns[j];
    }
    return *error == NULL;
}

txs_entries txs_given_amounts(const txs_evened *evened, size_t sample)
{
    const txs_abundance *table = &evened->study->abundance;
    txs_entries amounts = entries_with_room(table->starts[sample + 1] - table->starts[sample]);
    for (size_t e = table->starts[sample]; e < table->starts[sample + 1]; e++) {
        append_if(&amounts, table->taxa[e], table->values[e],
                  txs_is_included(evened->groups.columns, table->taxa[e]));
    }
    return amounts;
}

typedef struct {
    txs_evened *evened;
    const uint32_t *columns; /* [taxon]: itself, unless it is excluded */
    double *least_shares;    /* [place in the samples] */
} thinning;

static bool thin_sample(void *data, size_t place, GError **error G_GNUC_UNUSED)
{
    const thinning *work = data;
    const txs_study *study = work->evened->study;
    size_t sample = g_array_index(work->evened->samples, size_t, place);
    const txs_recipe recipe = {.unit = 1, .thinned_depth = work->evened->depth};
    g_auto(txs_sample_reader) reader;
    txs_sample_reader_init(&reader, study, &recipe, work->columns, study->num_taxa);
    txs_sample_reader_load(&reader, sample);
    txs_entries shares = entries_with_room(reader.count);
    for (size_t e = 0; e < reader.count; e++) {
        append_if(&shares, reader.present[e], reader.amounts[reader.present[e]] / reader.total,
                  true);
    }
    work->least_shares[place] =
        shares.count > 0 ? gsl_stats_min(shares.values, 1, shares.count) : 1;
    work->evened->shares[sample] = shares;
    return true;
}

static void take_stock(txs_evened *evened)
{
    const txs_study *study = evened->study;
    const txs_abundance *table = &study->abundance;
    g_autofree double *totals = txs_zeros(study->num_taxa);
    for (size_t k = 0; k < evened->samples->len; k++) {
        size_t sample = g_array_index(evened->samples, size_t, k);
        for (size_t e = table->starts[sample]; e < table->starts[sample + 1]; e++) {
            totals[table->taxa[e]] += table->values[e];
        }
    }
    for (size_t j = 0; j < study->num_taxa; j++) {
        totals[j] *= txs_is_included(evened->groups.columns, (uint32_t)j);
    }
    g_auto(txs_entries) all = txs_entries_of(totals, study->num_taxa);
    g_auto(txs_entries) seen =
        txs_sum_to_columns(all, evened->groups.columns, evened->groups.count);
    evened->num_seen = seen.count;
    if (study->tree != NULL) {
        g_autofree bool *placed = txs_tree_find_tips(study->tree, study->num_taxa);
        double without = 0;
        for (size_t j = 0; j < study->num_taxa; j++) {
            without += placed[j] ? 0 : totals[j];
        }
        evened->share_without_tip = without / txs_sum(totals, study->num_taxa);
    }
}

static double smallest_share(const txs_evened *evened, double *least_shares)
{
    const double next_to_nothing = 1e-9;
    if (evened->detection.depth > 0) {
        return 1 / evened->detection.depth;
    }
    double usual = txs_quantile(least_shares, evened->samples->len, 0.5);
    return txs_study_has_zeros(evened->study) ? MAX(usual, evened->detection.least_share)
                                              : next_to_nothing * usual;
}

bool txs_evened_init(txs_evened *evened, const txs_design *design, txs_control control,
                     GPtrArray *notices, GError **error)
{
    const txs_prepare_options *options = &design->options;
    const txs_study *study = design->study;
    txs_detection even = txs_even_detection(study, options, notices);
    /* Shares have no depth, but the design thins them once it sees that theirs differs by arm. */
    *evened = (txs_evened){.study = study,
                           .detection = even,
                           .depth = even.depth > 0 ? even.depth : design->recipe->thinned_depth,
                           .samples = g_array_new(FALSE, FALSE, sizeof(size_t)),
                           .deep = txs_deep_samples(study, options, even, notices),
                           .shares = g_new0(txs_entries, study->num_samples),
                           .share_without_tip = NAN};
    if (!txs_included_groups_init(&evened->groups, study, options, options->rank, error)) {
        return false;
    }
    g_autofree bool *used = txs_training_samples(study, options);
    for (size_t i = 0; i < study->num_samples; i++) {
        g_array_append_vals(evened->samples, &i, used[i]);
    }
    g_autofree uint32_t *columns = g_new(uint32_t, study->num_taxa);
    for (uint32_t j = 0; j < study->num_taxa; j++) {
        columns[j] = txs_is_included(evened->groups.columns, j) ? j : TXS_EXCLUDED;
    }
    g_autofree double *least_shares = txs_zeros(evened->samples->len);
    thinning work = {evened, columns, least_shares};
    if (!txs_parallel_for(control, evened->samples->len, thin_sample, &work, error)) {
        return false;
    }
    evened->smallest = smallest_share(evened, least_shares);
    take_stock(evened);
    return true;
}

void txs_evened_clear(txs_evened *evened)
{
    if (evened->study != NULL) {
        g_array_unref(evened->samples);
        g_free(evened->deep);
        txs_entries_free_all(evened->shares, evened->study->num_samples);
        txs_taxon_groups_clear(&evened->groups);
    }
}
