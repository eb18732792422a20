/* One sample at a time, from a study's sparse abundances to a recipe's scale. */
#pragma once

#include "core/study/clades.h"
#include "core/study/prepare.h"

/* In place of a column: for a taxon that was filtered out, and for one that counts in no total. */
#define TXS_NO_COLUMN TXS_NO_PARENT
#define TXS_EXCLUDED (UINT32_MAX - 1)

/* The column in the recipe of each of the study's taxa, in a new array; at all ranks, the
 * lowest that holds it. NULL if the study cannot be
 * summed to the recipe's rank. */
uint32_t *txs_recipe_columns(const txs_recipe *recipe, const txs_study *study, GError **error);

/* Reads samples into columns. It borrows its inputs, and belongs to one thread. */
typedef struct {
    const txs_study *study;
    const txs_recipe *recipe;
    const uint32_t *columns; /* [taxon of the study] */
    size_t num_columns;
    size_t count;      /* the sample's entries that are not zero */
    uint32_t *present; /* [count] their columns */
    double *amounts;   /* [column], in the recipe's unit */
    double total;      /* of all amounts, those without a column too */
    double *scratch;
} txs_sample_reader;

void txs_sample_reader_init(txs_sample_reader *reader, const txs_study *study,
                            const txs_recipe *recipe, const uint32_t *columns, size_t num_columns);
void txs_sample_reader_clear(txs_sample_reader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_sample_reader, txs_sample_reader_clear)

/* Reads a sample: thinned if the recipe says so, scaled to its load, and summed into columns. */
void txs_sample_reader_load(txs_sample_reader *reader, size_t sample);

/* The logs of the loaded sample's amounts, in the order of `present`, until the next call. */
double *txs_sample_reader_logs(txs_sample_reader *reader);

/* The log of the loaded sample's size factor, before centring; NaN if it has none. */
double txs_sample_reader_log_factor(txs_sample_reader *reader);

/* Writes the loaded sample on the recipe's scale. False if it has nothing to normalise by. */
bool txs_sample_reader_transform(txs_sample_reader *reader, double *values);

/* Whether the transform divides by a size factor. */
bool txs_transform_has_factor(txs_transform transform);

double txs_sample_depth(const txs_study *study, size_t sample);

/* A new [taxon of the study] with TXS_EXCLUDED for those that the options exclude, such as the
 * host's reads, and 0 for the rest. NULL, which the next three accept, if they exclude none. */
uint32_t *txs_exclusion_columns(const txs_study *study, const txs_prepare_options *options);

static inline bool txs_is_included(const uint32_t *columns, uint32_t taxon)
{
    return columns == NULL || columns[taxon] != TXS_EXCLUDED;
}

/* The depth without the taxa whose column is TXS_EXCLUDED. */
double txs_included_depth(const txs_study *study, const uint32_t *columns, size_t sample);

/* The same in reads. Shares come without a depth, so a sample's smallest stands for one read. */
double txs_sample_reads(const txs_study *study, const uint32_t *columns, size_t sample);

bool txs_study_has_zeros(const txs_study *study);

/* Whether txs_sample_reads tells how deep each sample was read. */
bool txs_study_shows_depth(const txs_study *study);

/* Whether the sample holds any included taxa, and this depth of them at least. */
bool txs_sample_has_reads(const txs_study *study, const uint32_t *columns, size_t sample,
                          double least);

/* How far a transformed value moves when the log of its amount moves by one. */
double txs_recipe_slope(const txs_recipe *recipe, double value);
