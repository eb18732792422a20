/* The taxa whose lags each taxon learns from. With a few sources each, the work of a boosted
 * learner grows with the taxa, and not with their square or cube. */
#pragma once

#include "core/model/boosted/features.h"

typedef struct {
    size_t taxa;
    size_t lags;
    size_t count;       /* per taxon, itself included; `taxa` if nothing is screened */
    uint32_t *of_taxon; /* [taxon][count], ascending; NULL if nothing is screened */
} txs_sources;

/* Gives each taxon itself, and the `others` whose lags correlate most with what its own lags and
 * the remaining features leave of its target. With 0 others, each taxon has all. */
bool txs_sources_screen(txs_sources *sources, const txs_rows *rows, size_t lags, size_t others,
                        txs_control control, GError **error);
void txs_sources_clear(txs_sources *sources);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_sources, txs_sources_clear)

/* A taxon's own features are the lags of its sources, then all that follow the lags. This gives
 * their number where whole rows have `width`, and the place of one of them in a whole row. */
size_t txs_sources_width(const txs_sources *sources, size_t width);
size_t txs_sources_column(const txs_sources *sources, size_t taxon, size_t feature);

/* A taxon's own features and its target, which the caller clears. */
txs_rows txs_sources_rows(const txs_sources *sources, const txs_rows *rows, size_t taxon);

/* Adds to sums[taxon] the lags in a whole row, times slopes[own feature][taxon]. It adds nothing
 * if nothing is screened, since a matrix product then does it better. */
void txs_sources_add_lags(const txs_sources *sources, const double *row, const double *slopes,
                          double *sums);

void txs_sources_put(const txs_sources *sources, GVariantDict *record);
void txs_sources_get(txs_sources *sources, const txs_features *features, txs_reader *reader);

/* Adds the screen to the cost, and returns the width of a taxon's own features. */
double txs_sources_estimate(const txs_model_options *options, txs_shape shape, double width,
                            txs_cost *cost);
