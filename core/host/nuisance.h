/* What a measurement and a taxon must vary beyond, before they are said to go together: the arm,
 * the visit, the doses, the batches and the depth, and within subjects each one's level.
 *
 * It is far richer than the design's terms. Those may pool doses or smooth over days to estimate an
 * effect, and whatever they miss of two responses would seem to link them. */
#pragma once

#include "core/host/measured_table.h"

typedef enum {
    TXS_WITHIN_SUBJECTS,
    TXS_BETWEEN_SAMPLES,  /* each subject's one measurement, and its sample from then */
    TXS_BETWEEN_SUBJECTS, /* the same, and the mean of its samples since the start */
    TXS_NUM_RELATIONS,
} txs_relation;

/* Indexed by txs_relation; ends with NULL. */
extern const char *const txs_relation_names[];

/* Rows lie unit by unit, and subject by subject. */
typedef struct {
    size_t num_rows;
    const size_t *subjects; /* [row], borrowed */
    bool within;
    bool *known; /* [row]: whether it takes part; NULL for all */
    size_t rank;
    double *axes; /* [axis][row]: orthonormal, and free of the levels if those are taken out */
    double df;    /* what the levels and the axes leave */
} txs_nuisance;

/* Makes the axes from [term][row], which it overwrites. The first four members are set. */
bool txs_nuisance_span(txs_nuisance *nuisance, double *terms, size_t width, txs_control control,
                       GError **error);

/* The same nuisance for the rows at which `values` are not NaN. Clearing is safe after a failure.
 */
bool txs_nuisance_narrow(txs_nuisance *narrow, const txs_nuisance *whole, const double *values,
                         txs_control control, GError **error);
void txs_nuisance_clear(txs_nuisance *nuisance);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_nuisance, txs_nuisance_clear)

/* Takes it out of [series][row], in place. Rows that take no part become 0. */
void txs_nuisance_remove(const txs_nuisance *nuisance, double *series, size_t count);

/* The same, with the outliers among what is left pulled in. A series of which nothing is left
 * becomes exactly 0. */
void txs_nuisance_adjust(const txs_nuisance *nuisance, double *series, size_t count);

/* Only sets the rows that take no part to 0, and takes out the levels if it is within subjects. */
void txs_nuisance_centre(const txs_nuisance *nuisance, double *series);
