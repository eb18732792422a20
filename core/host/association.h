/* Which taxa go with one measurement, once the nuisance is taken out of both. Each taxon is
 * regressed on the measurement, with errors from whole units. */
#pragma once

#include "core/host/adjusted_taxa.h"

/* How a column's values, [row of the table], can be related to the samples. */
txs_relation txs_relation_of(const txs_measured_table *measured, const double *values);

/* A new [row of the adjusted taxa]: the value that goes with it, or NaN. A sample and a value go
 * together if each is the other's nearest, and they are at most half the usual time between samples
 * apart. */
double *txs_paired_values(const txs_measured_table *measured, const txs_adjusted_taxa *taxa,
                          const double *values);

typedef struct {
    size_t num_points;
    size_t num_units; /* in which the adjusted measurement varies */
    double df;        /* NaN if those are too few for a test */
    double shift;     /* the slope of the typical taxon, which is taken out */
    double *adjusted; /* [row]: the measurement; NaN where it has no point */
    /* [taxon]: the correlation of the adjusted values and its error; NaN without a test. */
    double *effects;
    double *errors;
    bool *doubtful; /* whether it differs from the typical taxon only by not moving */
} txs_associations;

/* `paired` is on the scale of the analysis. Clearing is safe after a failure. */
bool txs_associations_init(txs_associations *found, const txs_adjusted_taxa *taxa,
                           const double *paired, txs_control control, GError **error);
void txs_associations_clear(txs_associations *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_associations, txs_associations_clear)

double txs_association_p(const txs_associations *found, size_t taxon);

/* A new [row]: the taxon's values whose correlation with `adjusted` is the effect, and NaN where
 * that is. It takes only what is stored of the taxa. */
double *txs_association_points(const txs_adjusted_taxa *taxa, const double *adjusted, double shift,
                               size_t taxon);
