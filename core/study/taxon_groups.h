/* A study's taxa, summed to a taxonomic rank. */
#pragma once

#include "core/study/study.h"

typedef struct {
    size_t count;
    char **ids;
    char **labels;
    char **lineages;   /* the full path of each; NULL without a rank */
    uint32_t *columns; /* [taxon of the study] */
} txs_taxon_groups;

/* `rank` may be NULL. Clearing is safe after a failure. */
bool txs_taxon_groups_init(txs_taxon_groups *groups, const txs_study *study, const char *rank,
                           GError **error);
void txs_taxon_groups_clear(txs_taxon_groups *groups);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_taxon_groups, txs_taxon_groups_clear)

/* The index of a rank that the study can be summed to, or -1 with a fault that says why not. */
gssize txs_study_find_rank(const txs_study *study, const char *rank, GError **error);
