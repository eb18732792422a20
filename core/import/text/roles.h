/* The usual names of columns. Case, spaces and punctuation do not count. */
#pragma once

#include <stdbool.h>

bool txs_names_sample(const char *name);
bool txs_names_subject(const char *name);
bool txs_names_group(const char *name);
bool txs_names_load(const char *name);
bool txs_names_taxon(const char *name);
bool txs_names_lineage(const char *name);
bool txs_names_treatment(const char *name);
bool txs_names_start(const char *name);
bool txs_names_period(const char *name);
bool txs_names_id(const char *name); /* of anything, such as Kit_ID */
bool txs_names_replicate(const char *name);
bool txs_names_measurement(const char *name); /* of the host, such as butyrate or weight_g */
bool txs_names_age(const char *name);
bool txs_names_site(const char *name); /* of the body, or perhaps of the study */
bool txs_names_body_site(const char *name);
bool txs_names_setting(
    const char *name); /* within which subjects may be numbered: a cage or a cohort */
bool txs_names_end(const char *name);
bool txs_names_total(const char *name);
bool txs_names_tax_id(const char *name);

/* A column that stands beside the samples, such as NCBI_tax_id or numOtus. */
bool txs_names_annotation(const char *name);

/* Any usual column of a samples table: one with a role, or a trait such as age. */
bool txs_names_metadata(const char *name);

/* The cycles of a qPCR, such as Ct or mean_Cq. */
bool txs_names_cycles(const char *name);

/* Labels, not columns: one such as "Baseline" or "pre_2", and any that means untreated. */
bool txs_means_baseline(const char *label);
bool txs_means_rest(const char *label);

/* An elapsed time, such as day or days_since_start. */
bool txs_names_time(const char *name);

/* A date or a visit: the time only if no column gives an elapsed one. */
bool txs_names_occasion(const char *name);

/* "day", "week" and so on if the name holds such a word, or NULL. */
const char *txs_time_unit_in(const char *name);

/* The prefix of the rank that a column is named after, such as 'g' for Genus, or 0. */
char txs_rank_letter(const char *name);

/* Rank1, level_2 and the like. */
bool txs_names_level(const char *name);

/* "genus" for 'g', or NULL. */
const char *txs_rank_name(char letter);

/* The prefixes of the ranks, broadest first. */
#define TXS_RANK_LETTERS "dkpcofgst"
