/* What the samples themselves show of a comparison: the plain change, and how common each taxon was
 * on either side. */
#pragma once

#include "core/design/sides.h"
#include "core/model/curves.h"

/* Among the treated and then the controls; NaN without samples. It holds doubles only. */
typedef struct {
    double shares[2];      /* the median share of the total */
    double prevalences[2]; /* the share of the samples that hold the taxon */
} txs_occurrence;

typedef struct {
    size_t num_taxa;
    txs_sides sides;
    txs_occurrence *before; /* [taxon] */
    txs_occurrence *at;     /* [reported time][taxon] */
    double *carriers;       /* [taxon]: the treated subjects who have it in some sample */
    double *carried;        /* [taxon]: their share; NaN if the taxon has no fold changes */
    double smallest;        /* the outcome's */
} txs_census;

/* For a scenario and the one that it is against. Clearing is safe after a failure. */
bool txs_census_init(txs_census *census, const txs_curves *curves, size_t scenario,
                     txs_control control, GError **error);
void txs_census_clear(txs_census *census);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_census, txs_census_clear)

/* A new [reported time][taxon]: the plain changes, adjusted for all that the effects are adjusted
 * for; NaN where no samples show one. */
double *txs_observed_changes(const txs_curves *curves, const txs_sides *sides,
                             const double *coefficients);

/* 1 if a taxon appears in the treated, -1 if it is lost, and else 0. Without a baseline, they are
 * held against the controls. */
int txs_presence_change(txs_occurrence before, txs_occurrence now);

/* The same at a time, but also where it comes or goes in the controls alone: then the other way. */
int txs_census_bounded(const txs_census *census, size_t time, size_t taxon);

/* What turns an effect at a time into a log2 fold change. NaN if the taxon comes or goes then, or
 * is not there at all. */
double txs_census_to_log2(const txs_census *census, size_t time, size_t taxon);

/* Whether the samples can show an effect of this sign: a rise takes the taxon in the treated, and a
 * fall takes it in those whom they are held against. */
bool txs_census_allows(const txs_census *census, size_t time, size_t taxon, double effect);
