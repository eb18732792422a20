/* The terms of a nuisance, for the samples or for whole subjects. */
#pragma once

#include "core/host/measured_table.h"

/* A new [term][row] for these rows of the samples' design. With `whole_subjects`, each row is a
 * subject's last, and stands for the subject. */
double *txs_nuisance_terms(const txs_measured_table *measured, const size_t *rows, size_t count,
                           bool whole_subjects, size_t *width);

/* At most so many, beside the design's own. */
size_t txs_most_nuisance_terms(size_t rows, size_t interventions);
