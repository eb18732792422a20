/* Columns at either end of the taxa that seem to be something else, such as butyrate. Taken for a
 * taxon, one of them changes every share, and may turn counts into another scale. */
#include "core/import/join/stages.h"
#include "core/import/text/lineage.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_TAXA = 8,
    MOST_AT_AN_END = 32,
    LEAST_SAMPLES = 3,
};

/* So many taxa at the start, and at the end. */
typedef struct {
    size_t first;
    size_t last;
} ends;

typedef struct {
    const txs_matrix *matrix;
    txs_side side;
    size_t count;
    size_t reach; /* from either end */
} table;

static bool is_empty(ends found)
{
    return found.first + found.last == 0;
}

/* The ends that hold all that is marked; none if something in between is, or if they are wide. */
static ends cover(const table *taxa, const bool *marked)
{
    ends found = {0};
    for (size_t j = 0; j < taxa->count; j++) {
        if (marked[j] && j < taxa->reach) {
            found.first = j + 1;
        } else if (marked[j] && j + taxa->reach >= taxa->count) {
            found.last = MAX(found.last, taxa->count - j);
        } else if (marked[j]) {
            return (ends){0};
        }
    }
    return found.first + found.last <= taxa->reach ? found : (ends){0};
}

static ends fractions_among_counts(const table *taxa)
{
    g_autofree bool *marked = g_new0(bool, taxa->count);
    for (size_t i = 0; i < taxa->matrix->num_entries; i++) {
        const txs_entry *entry = &taxa->matrix->entries[i];
        if (entry->value != floor(entry->value)) {
            size_t j = entry->at[taxa->side];
            if (j >= taxa->reach && j + taxa->reach < taxa->count) {
                return (ends){0};
            }
            marked[j] = true;
        }
    }
    return cover(taxa, marked);
}

/* `sums` has a row per sample: its total, then the running sums from the start and from the end. */
static bool adds_up(const double *sums, size_t samples, size_t reach, ends without)
{
    const double rounding = 0.005;
    size_t width = 2 * reach + 1;
    double whole = 0;
    for (const double *row = sums; row < sums + samples * width; row += width) {
        double rest = row[0] - (without.first > 0 ? row[without.first] : 0) -
                      (without.last > 0 ? row[reach + without.last] : 0);
        whole = whole > 0 ? whole : rest > 10 ? 100 : 1;
        if (row[0] != 0 && !(fabs(rest / whole - 1) < rounding)) {
            return false;
        }
    }
    return true;
}

static ends beside_shares(const table *taxa)
{
    const txs_matrix *matrix = taxa->matrix;
    size_t samples = matrix->ids[matrix->sample_side]->len;
    size_t reach = taxa->reach;
    size_t width = 2 * reach + 1;
    g_autofree double *sums = g_new0(double, samples *width);
    for (size_t i = 0; i < matrix->num_entries; i++) {
        const txs_entry *entry = &matrix->entries[i];
        double *row = sums + entry->at[matrix->sample_side] * width;
        size_t j = entry->at[taxa->side];
        row[0] += entry->value;
        if (j < reach || j + reach >= taxa->count) {
            row[j < reach ? j + 1 : reach + taxa->count - j] = entry->value;
        }
    }
    for (double *row = sums; row < sums + samples * width; row += width) {
        for (size_t k = 2; k <= reach; k++) {
            row[k] += row[k - 1];
            row[reach + k] += row[reach + k - 1];
        }
    }
    for (size_t both = 0; both <= reach; both++) {
        for (size_t first = 0; first <= both; first++) {
            if (adds_up(sums, samples, reach, (ends){first, both - first})) {
                return (ends){first, both - first};
            }
        }
    }
    return (ends){0};
}

static bool names_analyte(const char *name)
{
    return txs_names_measurement(name) && !txs_looks_like_taxon(name);
}

static ends single_words_among_species(const table *taxa)
{
    const GPtrArray *ids = taxa->matrix->ids[taxa->side];
    g_autofree bool *marked = g_new(bool, taxa->count);
    for (size_t j = 0; j < taxa->count; j++) {
        const char *name = ids->pdata[j];
        marked[j] = strpbrk(name, "_ .;|0123456789") == NULL && !txs_may_be_taxon(name) &&
                    !txs_looks_like_taxon(name);
    }
    return cover(taxa, marked);
}

/* `mixed` says that the table is known to hold metadata too. */
static ends find_strangers(const table *taxa, bool mixed)
{
    ends found = fractions_among_counts(taxa);
    found = is_empty(found) ? beside_shares(taxa) : found;
    if (mixed) {
        ends named = single_words_among_species(taxa);
        found = (ends){MAX(found.first, named.first), MAX(found.last, named.last)};
    }
    char *const *names = (char *const *)taxa->matrix->ids[taxa->side]->pdata;
    while (found.first < taxa->reach && names_analyte(names[found.first])) {
        found.first++;
    }
    while (found.last < taxa->reach && names_analyte(names[taxa->count - 1 - found.last])) {
        found.last++;
    }
    return found;
}

bool txs_join_check_strangers(txs_join *join)
{
    const txs_matrix *matrix = join->matrix;
    txs_side side = txs_other_side(matrix->sample_side);
    const GPtrArray *ids = matrix->ids[side];
    if (join->reading.metadata_listed || !txs_is_one_of(matrix->format, "text xlsx r_matrix") ||
        matrix->lineages->len > 0 || ids->len < LEAST_TAXA || join->picks->len < LEAST_SAMPLES) {
        return true;
    }
    const txs_sheet *own = join->reading.holds_metadata ? join->samples : matrix->samples;
    bool mixed = own != NULL && own->columns[own->num_columns - 1].place != TXS_NO_COLUMN;
    ends found =
        find_strangers(&(table){matrix, side, ids->len, MIN(ids->len / 3, MOST_AT_AN_END)}, mixed);
    g_autoptr(GPtrArray) strangers = g_ptr_array_new();
    for (guint j = 0; j < ids->len; j++) {
        if ((j < found.first || j + found.last >= ids->len) && !txs_may_be_taxon(ids->pdata[j])) {
            g_ptr_array_add(strangers, ids->pdata[j]);
        }
    }
    if (strangers->len == 0) {
        return true;
    }
    /* A list ends the guessing, so it must hold the numbers that were guessed to be metadata. */
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    for (size_t c = 1; own != NULL && c < own->num_columns; c++) {
        const txs_column *column = &own->columns[c];
        if (column->place != TXS_NO_COLUMN && !txs_names_metadata(column->name) &&
            txs_column_holds_numbers(column)) {
            g_ptr_array_add(listed, (char *)column->name);
        }
    }
    g_autoptr(GVariant) as_taxa = g_variant_ref_sink(txs_list_value(listed));
    g_ptr_array_extend(listed, strangers, NULL, NULL);
    g_autofree char *examples = txs_name_examples(strangers);
    txs_add_fault(
        join->error, (txs_place){"columns.metadata", matrix->name, 0, strangers->pdata[0]},
        "taxa_in_doubt",
        "In %s, these stand beside the taxa but are unlike them in their values or names: "
        "%s. Are they taxa, or something else that was measured?",
        matrix->name, examples);
    txs_recommend(txs_last_fault(*join->error), "columns.metadata", txs_list_value(listed));
    txs_recommend(txs_last_fault(*join->error), "columns.metadata", as_taxa);
    return false;
}
