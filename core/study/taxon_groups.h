/* A study's taxa, summed to a taxonomic rank. */
#pragma once

#include "core/study/clades.h"
#include "core/study/study.h"

/* As a rank: the study's taxa, and then the clades that they form at every rank. */
#define TXS_ALL_RANKS "all"

typedef struct {
    size_t count;
    char **ids;
    char **labels;
    char **lineages;    /* the full path of each; NULL without a rank */
    bool *leftover;     /* [group]: whether its taxa share no name below their kingdom; as above */
    uint32_t *columns;  /* [taxon of the study] */
    uint32_t *parents;  /* [group], at all ranks; else NULL, like the next */
    const char **ranks; /* borrowed; NULL for one of the study's taxa */
} txs_taxon_groups;

/* `rank` may be NULL. Clearing is safe after a failure. */
bool txs_taxon_groups_init(txs_taxon_groups *groups, const txs_study *study, const char *rank,
                           GError **error);
void txs_taxon_groups_clear(txs_taxon_groups *groups);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_taxon_groups, txs_taxon_groups_clear)

bool txs_is_all_ranks(const char *rank);

/* Refuses all ranks, for a job whose taxa must not overlap. */
bool txs_check_one_rank(const char *rank, const char *field, GError **error);

/* The index of a rank that the study can be summed to, or -1 with a fault that says why not. All
 * ranks have the index past the last. */
gssize txs_study_find_rank(const txs_study *study, const char *rank, GError **error);
