/* Import: from a user's files to a study. docs/guide/inputs.md says what is accepted.
 *
 * An ordinary file gives the same study as its clean twin. An ambiguous or wrong one gives every
 * fault that can be found. Whatever is dropped, merged or guessed gets a notice. */
#pragma once

#include "core/import/matrix.h"
#include "core/import/text/dates.h"
#include "core/import/text/ids.h"
#include "core/import/text/labels.h"
#include "core/study/exclusion.h"

/* A time, or the text of a date or of a word in the time map. */
typedef struct {
    bool given;
    double number;
    const char *text; /* or NULL */
} txs_moment;

/* What the first sample is of a period whose rows all bear its treatment. */
typedef enum {
    TXS_FIRST_UNSTATED,
    TXS_FIRST_BASELINE,
    TXS_FIRST_TREATED,
} txs_first_sample;

/* Any text or list may be NULL. */
typedef struct {
    const char *name;
    const char *column;
    const char *const *levels;
    const char *const *references;
    txs_first_sample first_sample;
    /* If the column names a crossover's sequence: the treatments (const char **) of each. Those not
     * listed spell them out. NULL for any other column. */
    GHashTable *sequences;
    txs_moment after;
    txs_moment until;
} txs_intervention_request;

typedef struct {
    const char *name;
    const char *subject; /* NULL for all */
    txs_moment start;
    txs_moment end;
    double dose;
} txs_course_request;

/* Whom a row of the schedule without a subject is for. */
typedef enum {
    TXS_EMPTY_UNSTATED,
    TXS_EMPTY_IS_ABOVE,
    TXS_EMPTY_IS_EVERYONE,
} txs_empty_subject;

/* The rows that have one of the values in a column. */
typedef struct {
    const char *column;
    const char *const *values;
} txs_row_filter;

/* The fields of a DatasetRequest. All pointers are borrowed; lists of names end with NULL, and are
 * NULL if they were not given. */
typedef struct {
    txs_upload
        uploads[TXS_NUM_INPUTS]; /* without bytes, a sheet may name an object in the abundances */
    txs_read_options reading;
    txs_side sample_side;
    txs_match_rule match_ids;
    bool scale_given;
    txs_scale scale;
    txs_case_rule letter_case;

    const txs_row_filter *keep;
    size_t num_keep;
    txs_exclusion exclude;
    bool keep_organelles;

    const char *id_pattern;
    const char *sample_column;
    const char *const *subject_columns;
    const char *time_column;
    const char *period_column;
    const char *site_column;
    const char *const *replicate_columns;
    const char *const *measurement_columns;
    const char *const *measurement_time; /* one column; an empty list says that there is none */
    const char *const *load_columns;
    const char *const *metadata_columns; /* of the table of abundances */
    const char *const *group_columns;    /* an empty list says that there is no group */
    bool randomised;
    const char *const *covariates;
    const char *const *categorical;

    txs_date_order date_order;
    GHashTable *time_map;      /* word to double *; or NULL */
    GHashTable *period_starts; /* label to double *; or NULL */
    const char *time_unit;
    bool align;
    bool calendar; /* whether the owner said that dates are not to be aligned */
    const char *align_column;
    const char *align_level;

    const txs_intervention_request *interventions;
    size_t num_interventions;
    const txs_course_request *courses;
    size_t num_courses;
    txs_empty_subject empty_subject;
} txs_import_request;

/* A request with no files, that leaves everything to be found. */
txs_import_request txs_import_defaults(void);

txs_study *txs_import(const txs_import_request *request, txs_control control, GPtrArray *notices,
                      GError **error);
