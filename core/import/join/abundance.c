/* From the file's matrix to the study's abundances: the scale, and the canonical order. */
#include "core/import/join/join.h"

#include <math.h>
#include <string.h>

/* Logarithms of abundances stay below this, and amounts rarely do. */
#define LARGEST_LOGARITHM 30
#define LARGEST_ABUNDANCE 1e100

/* A table that holds both counts and metadata would lend its time column as a taxon. */
static void drop_metadata_columns(txs_join *join)
{
    txs_matrix *matrix = join->matrix;
    txs_side side = txs_other_side(matrix->sample_side);
    const GPtrArray *taxa = matrix->ids[side];
    g_autoptr(GHashTable) columns = txs_name_table_new();
    for (size_t c = 0; c < join->samples->num_columns; c++) {
        g_hash_table_add(columns, (char *)join->samples->columns[c].name);
    }
    g_autofree bool *keep = g_new(bool, taxa->len);
    g_autoptr(GPtrArray) dropped = g_ptr_array_new();
    for (guint j = 0; j < taxa->len; j++) {
        const char *name = taxa->pdata[j];
        keep[j] = !g_hash_table_contains(columns, name) && !txs_names_annotation(name);
        if (!keep[j]) {
            g_ptr_array_add(dropped, taxa->pdata[j]);
        }
    }
    if (dropped->len == taxa->len) {
        join->joined = txs_add_fault(
            join->error, (txs_place){.field = "abundance", .file = matrix->name}, "no_taxa",
            "Every column of %s is also in the samples table, so taxa cannot be told from "
            "metadata. Give the abundances and the metadata as two tables.",
            matrix->name);
    }
    txs_note_names(join->notices, matrix->name, "metadata_in_abundances", dropped,
                   "These are metadata, and were not read as taxa");
    txs_matrix_keep(matrix, side, keep);
}

typedef struct {
    bool whole;
    double largest;
    const txs_entry *negative;
    const txs_entry *huge;
    double *totals; /* [place], of magnitudes */
    double least_total;
    double greatest_total;
} survey;

static survey survey_values(const txs_matrix *matrix)
{
    size_t num_samples = matrix->ids[matrix->sample_side]->len;
    survey seen = {.whole = true, .totals = g_new0(double, num_samples), .least_total = INFINITY};
    for (size_t i = 0; i < matrix->num_entries; i++) {
        const txs_entry *entry = &matrix->entries[i];
        double size = fabs(entry->value);
        seen.whole = seen.whole && size == floor(size);
        seen.largest = MAX(seen.largest, size);
        seen.totals[entry->at[matrix->sample_side]] += size;
        seen.negative = seen.negative == NULL && entry->value < 0 ? entry : seen.negative;
        seen.huge = size > LARGEST_ABUNDANCE ? entry : seen.huge;
    }
    for (size_t i = 0; i < num_samples; i++) {
        seen.least_total =
            seen.totals[i] > 0 ? MIN(seen.least_total, seen.totals[i]) : seen.least_total;
        seen.greatest_total = MAX(seen.greatest_total, seen.totals[i]);
    }
    return seen;
}

/* Shares add up to 1 or 100, less what was filtered out; or to some other constant. */
static bool looks_relative(const txs_matrix *matrix, const survey *seen)
{
    double most = seen->greatest_total;
    bool percentages = most <= 101 && (most >= 90 || strcmp(matrix->format, "metaphlan") == 0);
    return !seen->whole && (most <= 1.02 || percentages || seen->least_total >= 0.999 * most);
}

static void ask_for_scale(txs_join *join, txs_place place, const char *code, const char *message)
{
    place.field = "scale";
    txs_add_fault(join->error, place, code, "%s", message);
    txs_error_offer(*join->error, txs_scale_names);
}

static void refuse_value(txs_join *join, const txs_entry *entry, const char *advice)
{
    txs_place place = txs_matrix_place(join->matrix, entry->at);
    txs_add_fault(join->error, place, "out_of_range",
                  "%s, row %zu, column %s: an abundance cannot be %g. Correct it%s.", place.file,
                  place.row, txs_excerpt_of(place.column).text, entry->value, advice);
}

static txs_scale guess_scale(txs_join *join, const survey *seen)
{
    static const char *const reasons[] = {
        [TXS_SCALE_COUNTS] = "whole numbers, and were taken as read counts",
        [TXS_SCALE_RELATIVE] = "shares of a constant total, and were taken as relative",
        [TXS_SCALE_ABSOLUTE] = "neither whole numbers nor shares, and were taken as absolute "
                               "amounts. If they are normalised reads, set scale to relative",
        [TXS_SCALE_TRANSFORMED] = "partly negative, and were taken as already transformed",
    };
    const txs_matrix *matrix = join->matrix;
    size_t negatives = 0;
    for (size_t i = 0; seen->negative != NULL && i < matrix->num_entries; i++) {
        negatives += matrix->entries[i].value < 0;
    }
    /* A few negative values among amounts are slips, or codes for missing. */
    bool centred = !seen->whole && negatives > 0 && 20 * negatives >= matrix->num_entries &&
                   seen->largest < 10 * LARGEST_LOGARITHM;
    txs_scale scale = centred                        ? TXS_SCALE_TRANSFORMED
                      : seen->whole                  ? TXS_SCALE_COUNTS
                      : looks_relative(matrix, seen) ? TXS_SCALE_RELATIVE
                                                     : TXS_SCALE_ABSOLUTE;
    if (scale == TXS_SCALE_ABSOLUTE && seen->largest < LARGEST_LOGARITHM && negatives == 0) {
        g_autofree char *message = g_strdup_printf(
            "The values of %s are at most %g, and do not add up to 1 or 100. They could be "
            "logarithms, shares or amounts. Set scale.",
            matrix->name, seen->largest);
        ask_for_scale(join, (txs_place){.file = matrix->name}, "ambiguous_scale", message);
    }
    txs_notices_add_for_file(join->notices, matrix->name, "scale_guessed", "The values are %s.",
                             reasons[scale]);
    return scale;
}

static void settle_scale(txs_join *join, const survey *seen)
{
    const txs_import_request *request = join->request;
    txs_scale scale = request->scale_given ? request->scale : guess_scale(join, seen);
    txs_place place = {.file = join->matrix->name};
    if (seen->huge != NULL) {
        refuse_value(join, seen->huge, "");
    } else if (seen->negative != NULL && scale != TXS_SCALE_TRANSFORMED) {
        refuse_value(join, seen->negative, ", or set scale to transformed");
    } else if (scale == TXS_SCALE_COUNTS && !seen->whole && seen->greatest_total <= 101) {
        ask_for_scale(join, place, "wrong_scale",
                      "The values are fractions or percentages, not read counts. Set scale to "
                      "relative.");
    }
    if (scale == TXS_SCALE_TRANSFORMED &&
        (request->loads.bytes != NULL || request->load_column != NULL)) {
        ask_for_scale(join, place, "wrong_scale",
                      "Total loads apply to counts or shares, not to transformed values.");
    }
    join->study->scale = scale;
}

void txs_join_check_abundances(txs_join *join)
{
    txs_matrix *matrix = join->matrix;
    if (join->joined) {
        drop_metadata_columns(join);
    }
    if (matrix == NULL || !txs_matrix_check_cells(matrix, join->error) || !join->joined) {
        return;
    }
    survey seen = survey_values(matrix);
    settle_scale(join, &seen);
    g_autofree bool *empty = g_new(bool, join->picks->len);
    for (size_t i = 0; i < join->picks->len; i++) {
        empty[i] = seen.totals[txs_join_pick(join, i)->place] == 0;
    }
    txs_join_drop(join, empty, matrix->name, "samples_empty",
                  "Samples in which every abundance is zero were dropped");
    g_free(seen.totals);
}

static int compare_taxa(const void *left, const void *right, void *ids)
{
    char *const *names = ids;
    return txs_compare_names(names[*(const size_t *)left], names[*(const size_t *)right]);
}

/* Returns the matrix's place of each taxon. */
static size_t *list_taxa(txs_join *join)
{
    txs_study *study = join->study;
    const GPtrArray *ids = join->matrix->ids[txs_other_side(join->matrix->sample_side)];
    size_t *places = g_new(size_t, ids->len);
    for (size_t j = 0; j < ids->len; j++) {
        places[j] = j;
    }
    g_qsort_with_data(places, (int)ids->len, sizeof(size_t), compare_taxa, ids->pdata);
    study->num_taxa = ids->len;
    study->taxa = g_new0(char *, ids->len + 1);
    for (size_t j = 0; j < ids->len; j++) {
        study->taxa[j] = g_strdup(ids->pdata[places[j]]);
    }
    return places;
}

/* Gathers each sample's entries, in the file's order. */
static bool gather(txs_join *join, const size_t *taxon_places)
{
    const txs_matrix *matrix = join->matrix;
    txs_study *study = join->study;
    txs_side side = matrix->sample_side;
    g_autofree uint32_t *taxa = g_new(uint32_t, study->num_taxa);
    for (size_t j = 0; j < study->num_taxa; j++) {
        taxa[taxon_places[j]] = (uint32_t)j;
    }
    g_autofree size_t *counts = g_new0(size_t, matrix->ids[side]->len);
    g_autofree size_t *cursors = g_new(size_t, matrix->ids[side]->len);
    memset(cursors, 0xff, matrix->ids[side]->len * sizeof(size_t));
    for (size_t i = 0; i < matrix->num_entries; i++) {
        counts[matrix->entries[i].at[side]]++;
    }
    txs_abundance *table = &study->abundance;
    table->starts = g_new0(size_t, study->num_samples + 1);
    for (size_t i = 0; i < study->num_samples; i++) {
        size_t place = txs_join_pick(join, i)->place;
        cursors[place] = table->starts[i];
        table->starts[i + 1] = table->starts[i] + counts[place];
    }
    size_t total = table->starts[study->num_samples];
    table->taxa = txs_resize_large(NULL, total, sizeof(uint32_t));
    table->values = txs_resize_large(NULL, total, sizeof(double));
    if (table->taxa == NULL || table->values == NULL) {
        return txs_fail(join->error, TXS_ERROR_LIMIT, "%s does not fit in memory.", matrix->name);
    }
    for (size_t i = 0; i < matrix->num_entries; i++) {
        const txs_entry *entry = &matrix->entries[i];
        size_t *cursor = &cursors[entry->at[side]];
        if (*cursor != SIZE_MAX) {
            table->taxa[*cursor] = taxa[entry->at[txs_other_side(side)]];
            table->values[(*cursor)++] = entry->value;
        }
    }
    return true;
}

/* Marks the taxa in a two-level bitmap and reads them back in order, which costs little more than
 * the entries themselves however sparse the sample is. False if a taxon occurs twice. */
typedef struct {
    double *values;
    uint64_t *words;
    uint64_t *blocks;
    size_t num_blocks;
} sorter;

static bool sort_sample(sorter *scratch, uint32_t *taxa, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        scratch->values[taxa[i]] = values[i];
        scratch->words[taxa[i] / 64] |= UINT64_C(1) << taxa[i] % 64;
        scratch->blocks[taxa[i] / 4096] |= UINT64_C(1) << taxa[i] / 64 % 64;
    }
    size_t sorted = 0;
    for (size_t b = 0; b < scratch->num_blocks; b++) {
        for (uint64_t *block = &scratch->blocks[b]; *block != 0; *block &= *block - 1) {
            size_t w = b * 64 + (size_t)__builtin_ctzll(*block);
            for (uint64_t *word = &scratch->words[w]; *word != 0; *word &= *word - 1) {
                taxa[sorted] = (uint32_t)(w * 64 + (size_t)__builtin_ctzll(*word));
                values[sorted] = scratch->values[taxa[sorted]];
                sorted++;
            }
        }
    }
    return sorted == count;
}

static void sort_samples(txs_join *join)
{
    const txs_study *study = join->study;
    const txs_abundance *table = &study->abundance;
    size_t num_blocks = study->num_taxa / 4096 + 1;
    g_autofree double *values = g_new(double, study->num_taxa);
    g_autofree uint64_t *words = g_new0(uint64_t, num_blocks * 64);
    g_autofree uint64_t *blocks = g_new0(uint64_t, num_blocks);
    sorter scratch = {values, words, blocks, num_blocks};
    for (size_t i = 0; i < study->num_samples; i++) {
        size_t start = table->starts[i];
        if (!sort_sample(&scratch, table->taxa + start, table->values + start,
                         table->starts[i + 1] - start)) {
            txs_fail_damaged(join->error, join->matrix->name, "it gives one cell two values");
            return;
        }
    }
}

void txs_join_build_abundance(txs_join *join)
{
    g_autofree size_t *places = list_taxa(join);
    txs_join_read_taxonomy(join, places);
    if (*join->error == NULL && gather(join, places)) {
        sort_samples(join);
    }
}
