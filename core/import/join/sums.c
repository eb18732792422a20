/* Rows that are sums of other rows, where no name or lineage says so. Each taxon is reduced to a
 * few weighted sums over the samples; a row that is a sum of others is so in each. */
#include "core/import/join/stages.h"

#include <math.h>
#include <stdlib.h>

#define TOLERANCE 1e-4 /* relative, for values that were rounded */

enum {
    LEAST_SAMPLES = 3, /* in fewer, rows add up by chance */
    LEAST_PARTS = 3,   /* of a grand total */
    LEAST_TAXA = 10,
    PROFILES = 5,
    MOST_RANKS = 8,
    /* In so many samples that differ, nothing adds up by chance. */
    TELLING_SAMPLES = 8,
    MOST_SEARCHED = 1 << 18, /* pairs of a taxon and the start of a run */
};

typedef struct {
    double size;               /* with positive weights */
    double profiles[PROFILES]; /* with weights of either sign */
} digest;

static bool agree(const digest *first, digest second)
{
    bool alike = fabs(first->size - second.size) <= TOLERANCE * first->size;
    for (size_t k = 0; alike && k < PROFILES; k++) {
        alike = fabs(first->profiles[k] - second.profiles[k]) <= TOLERANCE * first->size;
    }
    return alike;
}

static void add_multiple(digest *sum, const digest *term, double factor)
{
    sum->size += factor * term->size;
    for (size_t k = 0; k < PROFILES; k++) {
        sum->profiles[k] += factor * term->profiles[k];
    }
}

/* Of the taxa from `start` up to `end`. `sums` are running sums. */
static digest run(const digest *sums, size_t start, size_t end)
{
    digest between = sums[end];
    add_multiple(&between, &sums[start], -1);
    return between;
}

/* Whether a part's share of the whole differs between the samples. Where none does, as in a copy of
 * one taxon or a made-up table, sums agree for no reason. */
static bool has_own_profile(const digest *part, const digest *whole)
{
    digest expected = {0};
    add_multiple(&expected, whole, part->size / whole->size);
    return !agree(part, expected);
}

/* The first place from which the running sum is at least `size`. */
static size_t reach(const digest *sums, size_t count, double size)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        bool short_of = sums[middle].size < size;
        low = short_of ? middle + 1 : low;
        high = short_of ? high : middle;
    }
    return low;
}

/* Whether the taxon is the sum of a run of others, of which two at least hold something. */
static bool sums_run(const digest *sums, size_t taxon, size_t start, size_t end)
{
    digest own = run(sums, taxon, taxon + 1);
    if (end < start + 2 || (taxon >= start && taxon < end) || !agree(&own, run(sums, start, end))) {
        return false;
    }
    size_t middle = reach(sums, end, sums[start].size + own.size / 2);
    digest part = middle > 0 ? run(sums, middle - 1, middle) : own;
    return part.size < (1 - 2 * TOLERANCE) * own.size && has_own_profile(&part, &own);
}

static bool sums_run_from(const digest *sums, size_t count, size_t taxon, size_t start)
{
    double size = sums[taxon + 1].size - sums[taxon].size;
    return sums_run(sums, taxon, start,
                    reach(sums, count, sums[start].size + (1 - TOLERANCE) * size));
}

/* Whether its parts follow it or come before it or, with `anywhere`, stand together elsewhere. */
static bool is_subtotal(const digest *sums, size_t count, size_t taxon, bool anywhere)
{
    double size = sums[taxon + 1].size - sums[taxon].size;
    bool found =
        sums_run_from(sums, count, taxon, taxon + 1) ||
        sums_run(sums, taxon, reach(sums, count, sums[taxon].size - (1 + TOLERANCE) * size), taxon);
    for (size_t start = 0; anywhere && !found && start < count; start++) {
        found = sums_run_from(sums, count, taxon, start);
    }
    return found;
}

/* In a table of many taxa, any large block has nearly the same share of every sample. So this is
 * checked in each. */
static bool holds_share(const txs_matrix *matrix, size_t start, size_t end, int ranks)
{
    size_t samples = matrix->ids[matrix->sample_side]->len;
    g_autofree double *totals = g_new0(double, 2 * samples);
    for (size_t i = 0; i < matrix->num_entries; i++) {
        const txs_entry *entry = &matrix->entries[i];
        size_t taxon = entry->at[txs_other_side(matrix->sample_side)];
        totals[2 * entry->at[matrix->sample_side] + (taxon >= start && taxon < end)] +=
            entry->value;
    }
    bool alike = true;
    for (const double *own = totals; own < totals + 2 * samples; own += 2) {
        alike = alike && fabs((ranks - 1) * own[1] - own[0]) <= 2 * TOLERANCE * own[0];
    }
    return alike;
}

/* Whether the first taxa, or the last, hold a half of every sample, or a third and so on, as one
 * rank does among several. */
static bool has_equal_blocks(const txs_matrix *matrix, const digest *sums, size_t count)
{
    for (int ranks = 2; ranks <= MOST_RANKS; ranks++) {
        digest share = {0};
        add_multiple(&share, &sums[count], 1.0 / ranks);
        size_t end = reach(sums, count, (1 - TOLERANCE / 2) * share.size);
        size_t start = reach(sums, count, sums[count].size - (1 + TOLERANCE / 2) * share.size);
        if ((end >= 2 && agree(&share, run(sums, 0, end)) && end + 2 <= count &&
             holds_share(matrix, 0, end, ranks)) ||
            (start + 2 <= count && agree(&share, run(sums, start, count)) && start >= 2 &&
             holds_share(matrix, start, count, ranks))) {
            return true;
        }
    }
    return false;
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
        twins += digests[j].size == digests[j - 1].size &&
                 digests[j].profiles[0] == digests[j - 1].profiles[0];
    }
    return twins;
}

/* NULL if some value is negative. `seen` gets the number of samples that have each taxon. */
static digest *digest_taxa(const txs_join *join, size_t *seen)
{
    const txs_matrix *matrix = join->matrix;
    txs_side side = txs_other_side(matrix->sample_side);
    g_autofree digest *weights = g_new(digest, join->picks->len);
    /* Differences average out over many samples, and so does rounding. */
    double gain = fmax(1, sqrt(join->picks->len / 64.0));
    for (size_t i = 0; i < join->picks->len; i++) {
        weights[i].size = 2 + sin((double)i + 1);
        for (size_t k = 0; k < PROFILES; k++) {
            weights[i].profiles[k] =
                gain * sin((2.4 + 1.3 * (double)k) * (double)i + 1 + (double)k);
        }
    }
    g_autofree digest *digests = g_new0(digest, matrix->ids[side]->len);
    for (size_t i = 0; i < matrix->num_entries; i++) {
        const txs_entry *entry = &matrix->entries[i];
        if (entry->value < 0) {
            return NULL;
        }
        add_multiple(&digests[entry->at[side]], &weights[entry->at[matrix->sample_side]],
                     entry->value);
        seen[entry->at[side]]++;
    }
    return g_steal_pointer(&digests);
}

void txs_join_check_sums(txs_join *join)
{
    txs_matrix *matrix = join->matrix;
    txs_side side = txs_other_side(matrix->sample_side);
    size_t count = matrix->ids[side]->len;
    if (matrix->unstacked || g_strcmp0(join->reading.level, TXS_ALL_LEVELS) == 0) {
        return;
    }
    g_autofree size_t *seen = g_new0(size_t, count);
    g_autofree digest *digests = digest_taxa(join, seen);
    if (digests == NULL) {
        return;
    }
    g_autofree digest *sums = g_new0(digest, count + 1);
    size_t present = 0;
    for (size_t j = 0; j < count; j++) {
        sums[j + 1] = sums[j];
        add_multiple(&sums[j + 1], &digests[j], 1);
        present += seen[j] > 0;
    }
    g_autoptr(GPtrArray) subtotals = g_ptr_array_new();
    g_autofree bool *keep = g_new(bool, count);
    size_t common = 0;
    size_t telling = 0;
    bool certain = false;
    bool totalled = false;
    for (size_t j = 0; j < count; j++) {
        digest rest = sums[count];
        add_multiple(&rest, &digests[j], -1);
        keep[j] = seen[j] < LEAST_SAMPLES || present <= LEAST_PARTS || !agree(&digests[j], rest);
        if (!keep[j]) {
            totalled = true;
            txs_note_file(join->notices, matrix->name, "totals_dropped",
                          "%s is the sum of all other taxa, and was dropped.",
                          txs_excerpt_of(matrix->ids[side]->pdata[j]).text);
        } else if (seen[j] >= LEAST_SAMPLES) {
            bool tells = seen[j] >= TELLING_SAMPLES && has_own_profile(&digests[j], &sums[count]);
            /* The larger the table, the larger a taxon must be to be looked for everywhere. */
            bool large = digests[j].size * MOST_SEARCHED >= sums[count].size * (double)count;
            telling += tells;
            digests[common++] = digests[j];
            if (is_subtotal(sums, count, j, tells && large)) {
                g_ptr_array_add(subtotals, matrix->ids[side]->pdata[j]);
                certain |= tells;
            }
        }
    }
    txs_matrix_keep(matrix, side, keep, "totals");
    certain |= !totalled && telling >= LEAST_TAXA && has_equal_blocks(matrix, sums, count);
    bool twinned =
        matrix->tax_ids && common >= LEAST_TAXA && 10 * count_twins(digests, common) > common;
    if (certain || twinned || (subtotals->len >= 2 && 50 * (size_t)subtotals->len >= common)) {
        g_autofree char *examples = txs_name_examples(subtotals);
        txs_add_fault(join->error, (txs_place){.field = "level", .file = matrix->name},
                      "stacked_ranks",
                      "In %s, some taxa are sums or copies of others%s%s, so reads would count "
                      "more than once. Keep the "
                      "rows of one rank, or add a column of lineages. If all are separate taxa, "
                      "read all levels.",
                      matrix->name, subtotals->len > 0 ? ": " : "", examples);
        txs_error_offer(*join->error, (const char *const[]){TXS_ALL_LEVELS, NULL});
    }
}
