/* The taxa, samples and subjects that a user leaves out, of an import or of one analysis. */
#pragma once

#include "core/study/study.h"

/* Lists of names that end with NULL, or NULL for none. They are borrowed. */
typedef struct {
    const char *const *taxa; /* an id, or any name in a lineage, whatever its case */
    const char *const *samples;
    const char *const *subjects;
} txs_exclusion;

/* These mark what is left out, in a new array by taxon or by sample. A name that matches nothing
 * adds a fault under `field`, such as "prepare.exclude"; the array is returned all the same. */
bool *txs_excluded_taxa(const txs_study *study, txs_exclusion exclusion, const char *field,
                        GError **error);
bool *txs_excluded_samples(const txs_study *study, txs_exclusion exclusion, const char *field,
                           GError **error);

/* A set that borrows the names of a list that ends with NULL. */
GHashTable *txs_name_set(char *const *names);
