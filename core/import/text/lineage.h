/* Lineages, such as "k__Bacteria; p__Firmicutes" or "Bacteria(100);Firmicutes(98);". */
#pragma once

#include "core/study/study.h"

/* Adds a name to a lineage, with the prefix of its rank if `letter` is one. */
void txs_lineage_append(GString *lineage, char letter, const char *name);

bool txs_looks_like_lineage(const char *text);

/* Sets the study's ranks, lineages and labels from a text per taxon, which may be NULL or empty. */
void txs_study_set_taxonomy(txs_study *study, const char *const *lineages);
