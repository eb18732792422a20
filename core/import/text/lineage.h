/* Lineages, such as "k__Bacteria; p__Firmicutes" or "Bacteria(100);Firmicutes(98);". */
#pragma once

#include "core/import/text/labels.h"
#include "core/study/study.h"

#define TXS_MAX_LINEAGE_DEPTH 40
#define TXS_UNRANKED 'x' /* the prefix of a clade between the ranks */

/* Adds a name to a lineage, with `letter` as its prefix unless that is 0. */
void txs_lineage_append(GString *lineage, char letter, const char *name);

bool txs_has_rank_prefix(const char *name);
bool txs_looks_like_lineage(const char *text);
bool txs_is_domain(const char *name);

/* A lineage, a species, a sequence or an id such as Otu12. */
bool txs_looks_like_taxon(const char *name);

/* Whether an id stands for the reads that were given no taxon at all. */
bool txs_means_unassigned(const char *id);

/* A name that stands among taxa without being named as one, such as Other or Bacteria. */
bool txs_may_be_taxon(const char *name);

/* Sets the study's ranks, lineages and labels from a text per taxon, which may be NULL or empty. */
void txs_study_set_taxonomy(txs_study *study, const char *const *lineages, txs_speller speller);
