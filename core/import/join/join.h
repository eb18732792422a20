/* The state that the stages of an import share. A stage adds its faults and lets the later ones
 * run where they can, so that one reply lists them all. */
#pragma once

#include "core/base/diagnostic.h"
#include "core/import/import.h"
#include "core/import/sheet.h"

/* A sample on its way into the study. */
typedef struct {
    const char *id;
    size_t row;   /* in the samples table */
    size_t place; /* on the matrix's sample side, if the two were joined */
    const char *subject;
    double time;         /* as the column has it; dates are in seconds */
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
    bool asked_order;
    double unit;    /* of the column's times, per unit of the study's */
    double seconds; /* in the study's unit, for durations */
    double *zeros;  /* [subject]: the column's time that becomes 0 */
} txs_clock;

typedef struct {
    const txs_import_request *request;
    txs_read_options reading;
    GPtrArray *named_columns; /* what reading.metadata points to */
    GPtrArray *notices;
    txs_control control;
    GError **error;

    /* NULL if not given, or not readable. */
    txs_matrix *matrix;
    txs_sheet *samples;
    txs_sheet *subjects;
    txs_sheet *taxonomy;
    txs_sheet *schedule;
    txs_sheet *loads;

    bool joined; /* whether the picks have places */
    GArray *picks;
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

/* The stages, in their order. Those that return false leave nothing for the next to work on. */
bool txs_join_match_samples(txs_join *join);
void txs_join_select_samples(txs_join *join);
bool txs_join_name_subjects(txs_join *join);
void txs_join_read_taxa(txs_join *join);
void txs_join_read_loads(txs_join *join);
void txs_join_read_times(txs_join *join); /* each pick's, and the clock but for its zeros */
void txs_join_add_period_starts(txs_join *join);
bool txs_join_list_samples(txs_join *join);
void txs_join_match_subjects(txs_join *join);
void txs_join_align_times(txs_join *join);
void txs_join_read_interventions(txs_join *join);
void txs_join_read_schedule(txs_join *join);
void txs_join_read_covariates(txs_join *join);
void txs_join_build_abundance(txs_join *join);
void txs_join_give_account(txs_join *join);

/* For when the subjects are unknown: checks only that the interventions' columns exist. */
void txs_join_check_interventions(txs_join *join);

/* Without a samples file: makes the samples table from the abundances' own metadata, or their ids.
 */
bool txs_join_take_own_samples(txs_join *join);

/* Adds to the samples table the columns that its ids spell out, which moves its other columns. */
bool txs_join_split_ids(txs_join *join, size_t id_column);

/* Drops the picks of the subjects that the request leaves out. */
void txs_join_exclude_subjects(txs_join *join);

/* Sets the study's scale, from the values and the request. */
void txs_join_settle_scale(txs_join *join);

/* Drops a taxon that is the total of all others, and refuses a table with subtotals. */
void txs_join_check_sums(txs_join *join);

/* Sets the study's taxonomy. */
void txs_join_read_taxonomy(txs_join *join);

/* Drops the picks that `drop` marks, with a notice that lists them after `lead`. `reason` is
 * static, and stands in the final account. */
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

/* The study's subjects as a list, which borrows them. */
GPtrArray *txs_join_subject_ids(const txs_join *join);

/* A column of the samples table or else of the subjects table; NULL, with a fault for `field`. */
const txs_column *txs_join_column(txs_join *join, const char *name, const char *field);

/* For each sample, its row in the column's table, or TXS_NO_MATCH. The caller frees it. */
size_t *txs_join_sample_rows(const txs_join *join, const txs_column *column);

/* For each subject, a row where the column is not missing, or TXS_NO_MATCH. NULL if the column
 * changes within a subject; then, unless `field` is NULL, with a fault that ends in `advice`. */
size_t *txs_join_subject_rows(txs_join *join, const txs_column *column, const char *field,
                              const char *advice);

/* Whether the cell holds this label or number. */
bool txs_cell_is(const txs_column *column, size_t row, const char *level);

/* Whether one of the rows holds `level`; if none does, adds a fault that offers those there are. */
bool txs_join_check_level(txs_join *join, const txs_column *column, const size_t *rows,
                          size_t count, const char *level, const char *field);

/* The time column; NULL with a fault. */
const txs_column *txs_join_find_time(txs_join *join);

/* The column that holds the periods of a crossover, or NULL. With a `field` that needs it, its
 * absence is a fault. */
const txs_column *txs_join_find_period(txs_join *join, const char *field);

/* Each row's treatment, from the sequence in `column` and the row's period. It has cells of its
 * own, which the caller frees; they are NULL after a fault. */
txs_column txs_join_unfold_sequences(txs_join *join, const txs_column *column,
                                     GHashTable *sequences, const char *field);

/* Where a period's treatment also stands on its baseline row, sets that reading to zero, or asks.
 * `field` is the intervention's first_sample. */
void txs_join_clear_baselines(txs_join *join, const txs_column *column, double *readings,
                              txs_first_sample stated, const char *field);

/* Each subject's cage, from the columns that name it together; NULL where it is unknown. Subjects
 * that ever share a cage get one name. The caller frees the list. */
const char **txs_join_group_labels(txs_join *join, const GPtrArray *columns, bool *moved);

/* A moment that was read, and can be put on any subject's time axis. */
typedef struct {
    double value; /* NaN after a fault */
    bool on_axis; /* false if it is on the clock of the time column */
} txs_instant;

/* Numbers are on the study's axis, unless they are `personal`: recorded for one subject, as its
 * samples' times are. */
txs_instant txs_join_moment(txs_join *join, txs_moment moment, bool personal, const char *field);

/* The same for a cell. Get the order once per column. */
txs_date_order txs_join_date_order(const txs_join *join, const txs_column *column);
txs_instant txs_join_cell_moment(txs_join *join, const txs_column *column, size_t row,
                                 txs_date_order order, bool personal);

double txs_join_time(const txs_join *join, txs_instant instant, size_t subject);

/* Adds an intervention, and takes over what it points to. Refuses a name that is taken. */
void txs_join_add_intervention(txs_join *join, txs_intervention intervention, const char *field);

/* The same for a list of txs_course, which is put in order and freed. */
void txs_join_add_courses(txs_join *join, const char *name, GArray *courses, const char *field);

/* Whether the schedule has an intervention of this name. */
bool txs_join_is_scheduled(const txs_join *join, const char *name);
