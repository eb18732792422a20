/* Rows that are sums of other rows, where no name or lineage says so. Each taxon is reduced to two
 * weighted sums over the samples; a row that is a sum of others is so in both. */
#include "core/import/join/join.h"

#include <math.h>
#include <stdlib.h>

#define TOLERANCE 1e-4 /* relative, for values that were rounded */

enum {
    LEAST_SAMPLES = 3, /* in fewer, rows add up by chance */
    LEAST_PARTS = 3,   /* of a grand total */
    LEAST_TAXA = 10,
};

typedef struct {
    double size;    /* with positive weights */
    double profile; /* with weights of either sign */
} digest;

static bool agree(digest first, digest second)
{
    return fabs(first.size - second.size) <= TOLERANCE * first.size &&
           fabs(first.profile - second.profile) <= TOLERANCE * first.size;
}

static digest difference(digest end, digest start)
{
    return (digest){end.size - start.size, end.profile - start.profile};
}

/* Whether the taxon is the sum of two or more that follow it. `sums` are running sums. */
static bool heads_its_parts(const digest *sums, size_t count, size_t taxon)
{
    digest own = difference(sums[taxon + 1], sums[taxon]);
    size_t low = taxon + 1;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        bool short_of = sums[middle].size - sums[taxon + 1].size < (1 - TOLERANCE) * own.size;
        low = short_of ? middle + 1 : low;
        high = short_of ? high : middle;
    }
    return low > taxon + 2 &&
           difference(sums[low], sums[low - 1]).size < (1 - 2 * TOLERANCE) * own.size &&
           agree(own, difference(sums[low], sums[taxon + 1]));
}

static int compare_digests(const void *left, const void *right)
{
    double gap = ((const digest *)left)->size - ((const digest *)right)->size;
    return (gap > 0) - (gap < 0);
}

/* A clade with one part equals it. Sorts the digests. */
static size_t count_twins(digest *digests, size_t count)
{
    qsort(digests, count, sizeof *digests, compare_digests);
    size_t twins = 0;
    for (size_t j = 1; j < count; j++) {
        twins +=
            digests[j].size == digests[j - 1].size && digests[j].profile == digests[j - 1].profile;
    }
    return twins;
}

void txs_join_check_sums(txs_join *join)
{
    txs_matrix *matrix = join->matrix;
    txs_side side = txs_other_side(matrix->sample_side);
    size_t count = matrix->ids[side]->len;
    if (matrix->unstacked || g_strcmp0(join->reading.level, TXS_ALL_LEVELS) == 0) {
        return;
    }
    g_autofree digest *weights = g_new(digest, join->picks->len);
    for (size_t i = 0; i < join->picks->len; i++) {
        weights[i] = (digest){2 + sin((double)i + 1), sin(2.4 * (double)i + 1)};
    }
    g_autofree digest *digests = g_new0(digest, count);
    g_autofree size_t *seen = g_new0(size_t, count);
    for (size_t i = 0; i < matrix->num_entries; i++) {
        const txs_entry *entry = &matrix->entries[i];
        digest weight = weights[entry->at[matrix->sample_side]];
        if (entry->value < 0) {
            return;
        }
        digests[entry->at[side]].size += weight.size * entry->value;
        digests[entry->at[side]].profile += weight.profile * entry->value;
        seen[entry->at[side]]++;
    }
    g_autofree digest *sums = g_new0(digest, count + 1);
    size_t present = 0;
    for (size_t j = 0; j < count; j++) {
        sums[j + 1] =
            (digest){sums[j].size + digests[j].size, sums[j].profile + digests[j].profile};
        present += seen[j] > 0;
    }
    g_autoptr(GPtrArray) subtotals = g_ptr_array_new();
    g_autofree bool *keep = g_new(bool, count);
    size_t common = 0;
    for (size_t j = 0; j < count; j++) {
        keep[j] = seen[j] < LEAST_SAMPLES || present <= LEAST_PARTS ||
                  !agree(digests[j], difference(sums[count], digests[j]));
        if (!keep[j]) {
            txs_note_file(join->notices, matrix->name, "totals_dropped",
                          "%s is the sum of all other taxa, and was dropped.",
                          txs_excerpt_of(matrix->ids[side]->pdata[j]).text);
        } else if (seen[j] >= LEAST_SAMPLES) {
            digests[common++] = digests[j];
            if (heads_its_parts(sums, count, j)) {
                g_ptr_array_add(subtotals, matrix->ids[side]->pdata[j]);
            }
        }
    }
    txs_matrix_keep(matrix, side, keep, "totals");
    bool twinned =
        matrix->tax_ids && common >= LEAST_TAXA && 10 * count_twins(digests, common) > common;
    if (twinned || (subtotals->len >= 2 && 50 * (size_t)subtotals->len >= common)) {
        g_autofree char *examples = txs_name_examples(subtotals);
        txs_add_fault(join->error, (txs_place){.field = "level", .file = matrix->name},
                      "stacked_ranks",
                      "In %s, some taxa are sums or copies of others%s%s, so reads would count "
                      "more than once. Keep the "
                      "rows of one rank, or add a column of lineages. If all are separate taxa, "
                      "set level to all.",
                      matrix->name, subtotals->len > 0 ? ": " : "", examples);
        txs_error_offer(*join->error, (const char *const[]){TXS_ALL_LEVELS, NULL});
    }
}
