/* The stages of an import, in their order. Those that return false leave nothing for the next to
 * work on. */
#pragma once

#include "core/import/join/join.h"

bool txs_join_match_samples(txs_join *join);
void txs_join_select_samples(txs_join *join);
bool txs_join_name_subjects(txs_join *join);
void txs_join_read_taxa(txs_join *join);
void txs_join_read_loads(txs_join *join);
void txs_join_read_times(txs_join *join); /* each pick's, and the clock but for its zeros */
void txs_join_add_period_starts(txs_join *join);

/* Between these two, the picks and the study also hold the subjects' absent samples. */
bool txs_join_open_roster(txs_join *join);
void txs_join_match_subjects(txs_join *join);
void txs_join_align_times(txs_join *join);
void txs_join_read_interventions(txs_join *join);
void txs_join_read_schedule(txs_join *join);
void txs_join_close_roster(txs_join *join);

void txs_join_read_covariates(txs_join *join);
void txs_join_read_measurements(txs_join *join);
void txs_join_build_abundance(txs_join *join);
void txs_join_read_tree(txs_join *join);
void txs_join_give_account(txs_join *join);

/* For when the subjects are unknown: checks only that the interventions' columns exist. */
void txs_join_check_interventions(txs_join *join);

/* Parts of txs_join_match_samples. Without a samples file, the first makes the samples table from
 * the abundances' own metadata, or their ids. The second adds to that table the columns that its
 * ids spell out, which moves its other columns. */
bool txs_join_take_own_samples(txs_join *join);
bool txs_join_split_ids(txs_join *join, size_t id_column);

/* Parts of txs_join_name_subjects. */
const txs_column *txs_join_find_time(txs_join *join);
void txs_join_exclude_subjects(txs_join *join);

/* Parts of txs_join_read_taxa. */
bool txs_join_check_strangers(txs_join *join);
void txs_join_check_sums(txs_join *join); /* drops a total of all taxa, and refuses subtotals */
void txs_join_settle_scale(txs_join *join);
void txs_join_read_taxonomy(txs_join *join);
