/* The state that the stages of an import share. A stage adds its faults and lets the later ones
 * run where they can, so that one reply lists them all. */
#pragma once

#include "core/base/diagnostic.h"
#include "core/import/import.h"
#include "core/import/sheet.h"

/* Why a row of the samples table is no sample of the study. */
typedef enum {
    TXS_PRESENT,
    TXS_UNMEASURED,
    TXS_UNWANTED, /* the request leaves it out */
} txs_absence;

/* The ledger's reason for those. */
#define TXS_SAMPLES_UNWANTED "samples left out on request"

/* A sample on its way into the study. */
typedef struct {
    const char *id;
    size_t row;   /* in the samples table */
    size_t place; /* on the matrix's sample side, if the two were joined */
    txs_absence absence;
    const txs_column *filter; /* the column by which `keep` left it out, or NULL */
    const char *host;         /* the subject as the tables name it */
    const char *subject;      /* the same, with its site if each is a series */
    size_t owner;             /* the index of that in the study */
    double time; /* as the column has it; dates are in seconds. NaN if absent and unknown. */
    double period_start; /* the part of the time that its period added */
    double load;
    double left_out; /* the share of its abundances that excluded taxa held */
} txs_pick;

typedef struct {
    bool known; /* false after a fault in the times */
    bool dates;
    bool serials;   /* whether dates come as a spreadsheet's day numbers */
    bool durations; /* whether times come as hours and minutes */
    bool has_hours;
    bool staggered; /* whether subjects began on different dates, and nobody has said what 0 is */
    bool asked_order;
    bool asked_unit;
    bool asked_zone;
    const char *unit_name; /* of the study's times, if txs_unit_seconds knows it; else NULL */
    double unit;           /* of the column's times, per unit of the study's */
    double first_date;     /* of the whole samples table */
    double *zeros;         /* [subject]: the column's time that becomes 0 */
} txs_clock;

/* The subjects as the other tables name them. One with several sites is several of the study's. */
typedef struct {
    GPtrArray *ids;
    size_t *first; /* [host]: one of its subjects */
    size_t *next;  /* [subject]: another of the same host, or TXS_NO_MATCH */
} txs_hosts;

typedef struct {
    const txs_import_request *request;
    txs_read_options reading;
    GPtrArray *named_columns; /* what reading.metadata points to */
    GPtrArray *notices;
    txs_control control;
    GError **error;

    /* NULL if not given, or not readable. */
    txs_matrix *matrix;
    txs_sheet *sheets[TXS_NUM_INPUTS];
    txs_sheet *samples; /* the one of those that nearly every stage reads */
    txs_phylogeny *tree;

    bool joined; /* whether the picks have places */
    GArray *picks;
    GArray *absent; /* the table's other rows; once the roster is open, those of its subjects */
    txs_hosts hosts;
    const char *subject_name; /* of its column; or of its columns, joined by colons */
    const txs_column *site_column;
    size_t *taxon_places; /* [taxon]: its place in the matrix */
    const txs_column *time_column;
    const txs_column *period_column; /* if the time starts again with each of its labels */
    GHashTable *used_columns;        /* those with a role, which are no covariates */
    size_t *subject_rows;            /* [subject]: its row in the subjects table, or TXS_NO_MATCH */
    txs_clock clock;
    GArray *interventions; /* txs_intervention */
    GStringChunk *store;
    txs_study *study;
} txs_join;

static inline txs_pick *txs_join_pick(const txs_join *join, size_t sample)
{
    return &g_array_index(join->picks, txs_pick, sample);
}

static inline bool txs_join_is_given(const txs_join *join, txs_input_kind kind)
{
    return join->request->uploads[kind].bytes != NULL;
}

/* Drops the picks that `drop` marks, with a notice that lists them after `lead`. `reason` is
 * static, and stands in the final account. Those that have no absence yet count as unmeasured. */
void txs_join_drop(txs_join *join, const bool *drop, const char *file, const char *code,
                   const char *lead, const char *reason);

txs_speller txs_join_speller(const txs_join *join);

/* Gives each label of a column one spelling, and returns the column, which may be NULL. */
const txs_column *txs_join_unify(txs_join *join, const txs_column *column);

/* Marks a column as having a role, and returns it. It may be NULL. */
const txs_column *txs_join_use(txs_join *join, const txs_column *column);

/* The only one of the candidates, with a notice unless it is named `usual`; else NULL and a fault.
 */
const txs_column *txs_join_choose(txs_join *join, const txs_sheet *sheet,
                                  const GPtrArray *candidates, const char *usual,
                                  const char *field);

/* The column of `sheet` whose cells are most often among `ids`. Those with a usual name are
 * preferred, then the first. */
const txs_column *txs_join_key_column(const txs_join *join, const txs_sheet *sheet,
                                      const GPtrArray *ids, bool (*usual)(const char *name));

/* For each of `ids`, which come from `file`, its row in the key column or TXS_NO_MATCH. NULL after
 * a fault, as when none matches. `what` is such as "sample". */
size_t *txs_join_look_up(txs_join *join, const GPtrArray *ids, const char *file,
                         const txs_column *keys, const char *what);

/* The other way round, for ids that may repeat: for each row, its place among `ids`, which come
 * from the samples table. `unknown` gets the ids that match none. */
size_t *txs_join_match_rows(txs_join *join, const txs_column *keys, const GPtrArray *ids,
                            const char *what, GPtrArray *unknown);

/* The study's taxa as a list, which borrows them. */
GPtrArray *txs_join_taxon_ids(const txs_join *join);

/* Whether a list of the request, which may be NULL, names this column. */
bool txs_is_listed(const txs_column *column, const char *const *names);

/* `labels` has NULL where one is missing. */
txs_covariate txs_encode_labels(const char *name, const char *const *labels, size_t count);
int txs_compare_columns(const void *left, const void *right); /* of txs_covariate, by name */

/* A column of the samples table or else of the subjects table; NULL, with a fault for `field`. */
const txs_column *txs_join_column(txs_join *join, const char *name, const char *field);

/* For each sample, its row in the column's table, or TXS_NO_MATCH. The caller frees it. */
size_t *txs_join_sample_rows(const txs_join *join, const txs_column *column);

/* The same, with TXS_NO_MATCH also for the absent. Their cells are never faults. */
size_t *txs_join_present_rows(const txs_join *join, const txs_column *column);

/* Whether the column changes within a subject, be it only in an absent sample. */
bool txs_join_ever_changes(const txs_join *join, const txs_column *column);

/* For each subject, a row where the column is not missing, or TXS_NO_MATCH. NULL if the column
 * changes within a subject; then, unless `field` is NULL, with a fault that ends in `advice`. */
size_t *txs_join_subject_rows(txs_join *join, const txs_column *column, const char *field,
                              const char *advice);

/* Whether the cell holds this label or number. */
bool txs_cell_is(const txs_column *column, size_t row, const char *level);

/* Whether one of the rows holds `level`; if none does, adds a fault that offers those there are. */
bool txs_join_check_level(txs_join *join, const txs_column *column, const size_t *rows,
                          size_t count, const char *level, const char *field);

/* Each subject's cage, from the columns that name it together; NULL where it is unknown. Subjects
 * that ever share a cage get one name. The caller frees the list. */
const char **txs_join_group_labels(txs_join *join, const GPtrArray *columns, bool *moved);

/* In replicates.c. Two rows of a table that have the same id. */
typedef struct {
    size_t first;
    size_t second;
} txs_row_pair;

/* Asks if a column of labels tells the rows of some pair apart. `what` is such as "sample". */
bool txs_join_check_replicates(txs_join *join, const txs_sheet *sheet, const GArray *pairs,
                               const char *what);
bool txs_join_numbers_replicates(const txs_join *join, const txs_column *column);
