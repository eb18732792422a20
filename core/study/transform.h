/* One sample at a time, from a study's sparse abundances to a recipe's scale. */
#pragma once

#include "core/study/prepare.h"

#define TXS_NO_COLUMN UINT32_MAX

/* Reads samples into columns. It borrows its inputs, and belongs to one thread. */
typedef struct {
    const txs_study *study;
    const txs_recipe *recipe;
    const uint32_t *columns; /* [taxon of the study], or TXS_NO_COLUMN */
    size_t count;            /* the sample's entries that are not zero */
    uint32_t *present;       /* [count] their columns */
    double *amounts;         /* [column], in the recipe's unit */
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

/* The log of the loaded sample's median ratio to the references; NaN if it has no such taxon. */
double txs_sample_reader_log_factor(txs_sample_reader *reader);

/* Writes the loaded sample on the recipe's scale. False if it has nothing to normalise by. */
bool txs_sample_reader_transform(txs_sample_reader *reader, double *values);

double txs_sample_depth(const txs_study *study, size_t sample);

/* How far a transformed value moves when the log of its amount moves by one. */
double txs_transform_slope(txs_transform transform, double value);
