/* From the file's matrix to the study's abundances, in canonical order. */
#include "core/import/join/stages.h"

#include <string.h>

#define ENTRIES_BETWEEN_CHECKS ((size_t)1 << 20)

/* Gathers each sample's entries, in the file's order. */
static bool gather(txs_join *join)
{
    const txs_matrix *matrix = join->matrix;
    txs_study *study = join->study;
    txs_side side = matrix->sample_side;
    g_autofree uint32_t *taxa = g_new(uint32_t, study->num_taxa);
    for (size_t j = 0; j < study->num_taxa; j++) {
        taxa[join->taxon_places[j]] = (uint32_t)j;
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
        if (i % ENTRIES_BETWEEN_CHECKS == 0 && !txs_control_check(join->control, join->error)) {
            return false;
        }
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
    for (size_t i = 0; i < study->num_samples && txs_control_check(join->control, join->error);
         i++) {
        size_t start = table->starts[i];
        if (!sort_sample(&scratch, table->taxa + start, table->values + start,
                         table->starts[i + 1] - start)) {
            txs_add_fault(join->error, (txs_place){.file = join->matrix->name}, "repeated_value",
                          "%s gives one taxon two values in the sample %s. Sum them or, in a long "
                          "table, add a column "
                          "named OTU that tells the taxa apart.",
                          join->matrix->name, txs_excerpt_of(study->samples[i]).text);
            return;
        }
    }
}

void txs_join_build_abundance(txs_join *join)
{
    if (gather(join)) {
        sort_samples(join);
    }
}
