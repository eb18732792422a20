/* A study as the user gave it, after the join: nothing filtered, transformed or put on a grid.
 *
 * Whoever builds one puts it in canonical order, so that the order of a file never changes a
 * result: taxa, subjects, columns and levels by txs_compare_names; samples by subject, then
 * time, then name. After that it is immutable, and shared between threads by reference. It owns
 * all that it points to (g_free); lists of names end with NULL. */
#pragma once

#include "core/study/measurements.h"
#include "core/study/tree.h"

#include <stdint.h>

typedef enum {
    TXS_SCALE_COUNTS,
    TXS_SCALE_RELATIVE,
    TXS_SCALE_ABSOLUTE,
    TXS_SCALE_TRANSFORMED,
} txs_scale;

/* Indexed by txs_scale; ends with NULL. */
extern const char *const txs_scale_names[];

/* Compressed rows: sample i has the entries starts[i] to starts[i + 1] - 1, by ascending taxon.
 * Zeros are not stored. */
typedef struct {
    size_t *starts;
    uint32_t *taxa;
    double *values;
} txs_abundance;

/* Covers the times after `start`, up to and including `end`, which may be infinite. A single dose
 * has end == start. */
typedef struct {
    size_t subject;
    double start;
    double end;
    double dose;
} txs_course;

/* Either a column of the samples table, or a schedule. */
typedef struct {
    char *name;
    double *readings; /* [sample], NaN where missing; NULL for a schedule */
    txs_course *courses;
    size_t num_courses;
    double rest; /* a schedule's value between its courses; not stored, as an import's is 0 */
} txs_intervention;

typedef struct {
    txs_scale scale;

    size_t num_taxa;
    char **taxa;   /* ids */
    char **labels; /* [taxon] readable names, or NULL */
    size_t num_ranks;
    char **ranks;    /* lower case, broadest first: "kingdom" ... "species" */
    char **lineages; /* [taxon][rank], "" where unassigned; NULL without ranks */

    size_t num_subjects;
    char **subjects;

    size_t num_samples;
    char **samples;
    size_t *sample_subjects;
    double *sample_times;
    double *loads; /* [sample] total loads, all positive; or NULL */
    txs_abundance abundance;
    char *time_unit; /* such as "day", for axes and sentences; or NULL */

    size_t num_interventions;
    txs_intervention *interventions;
    size_t num_covariates;
    txs_covariate *covariates; /* values by subject */
    size_t num_sample_columns;
    txs_covariate *sample_columns; /* those that vary within subjects; values by sample */

    /* The covariate that names each subject's cage or household, or NULL. */
    char *group;
    /* Whether the owner said that there is none. */
    bool ungrouped;
    /* If the owner said neither: the covariate that looks most like a group, or NULL; and a list
     * of the others that look like one, or NULL. They may be numeric. */
    char *suspected_group;
    char **other_suspects;
    /* Whether the owner said that the arms were assigned by lot. */
    bool randomised;
    /* The column that told the sites or kinds of sample apart, or NULL; and the one that was kept.
     * Without that, each site of a host is a subject of its own, and the column is a covariate. */
    char *site_column;
    char *site;
    /* The covariate that then names each site's host, which is the least group; else NULL. */
    char *site_owner;

    txs_tree *tree;                 /* or NULL */
    txs_measurements *measurements; /* or NULL */
} txs_study;

/* A zeroed study with one reference. Releasing a half-built one is safe. */
txs_study *txs_study_new(void);
txs_study *txs_study_ref(const txs_study *study);
void txs_study_unref(txs_study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_study, txs_study_unref)

/* The memory that the study holds, roughly. */
size_t txs_study_bytes(const txs_study *study);

/* The first of the samples that share a subject and a time with this one. */
size_t txs_first_of_visit(const txs_study *study, size_t sample);

/* The sum of all abundances. */
double txs_study_total(const txs_study *study);

/* The share of that sum which is in taxa without a tip in the study's tree. */
double txs_study_share_off_tree(const txs_study *study);

/* The index of the item with this name, or -1. */
gssize txs_study_find_subject(const txs_study *study, const char *name);
gssize txs_study_find_intervention(const txs_study *study, const char *name);
gssize txs_study_find_covariate(const txs_study *study, const char *name);
gssize txs_study_find_sample_column(const txs_study *study, const char *name);

/* Adds a remedy for `field` with each suspected group, and one with null for none. */
void txs_recommend_groups(txs_diagnostic *diagnostic, const txs_study *study, const char *field);

/* Whether a column is named like a batch, a sequencing run or a plate. */
bool txs_names_batch(const char *name);

/* The stored form. Decoding checks every index, and keeps no reference to the bytes. */
GBytes *txs_study_encode(const txs_study *study);
txs_study *txs_study_decode(GBytes *bytes, GError **error);

/* A total order, free of the locale, in which "tax2" comes before "tax10". */
int txs_compare_names(const char *left, const char *right);

/* The index of `name` in a list that ends with NULL, or -1. */
gssize txs_find_name(const char *const *names, const char *name);
