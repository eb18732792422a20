#include "core/import/join/measured_rows.h"

#include "core/import/join/clock.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

enum {
    MAX_CELL_FAULTS = 20
};

typedef struct {
    txs_join *join;
    const txs_sheet *sheet;
    GArray *rows;
    GPtrArray *unknown; /* the ids that the study lacks */
} placer;

/* The samples, and after them those that were never sequenced. */
static GPtrArray *list_picks(const txs_join *join, GPtrArray *ids)
{
    GPtrArray *picks = g_ptr_array_new();
    const GArray *const lists[] = {join->picks, join->absent};
    for (size_t k = 0; k < G_N_ELEMENTS(lists); k++) {
        for (guint i = 0; i < lists[k]->len; i++) {
            txs_pick *pick = &g_array_index(lists[k], txs_pick, i);
            if (pick->absence != TXS_UNWANTED) {
                g_ptr_array_add(picks, pick);
                g_ptr_array_add(ids, (char *)pick->id);
            }
        }
    }
    return picks;
}

static void add_row(placer *work, size_t subject, txs_instant instant, size_t row)
{
    txs_measured_row item = {subject, txs_join_time(work->join, instant, subject), row};
    g_array_append_val(work->rows, item);
}

static bool place_by_sample(placer *work, const txs_column *keys, const GPtrArray *picks,
                            const GPtrArray *ids)
{
    txs_join *join = work->join;
    g_autofree size_t *matches = txs_join_match_rows(join, keys, ids, "sample", work->unknown);
    const txs_column *subjects = txs_sheet_find(work->sheet, join->subject_name);
    for (size_t row = 0; matches != NULL && row < work->sheet->num_rows; row++) {
        if (matches[row] == TXS_NO_MATCH) {
            continue;
        }
        const txs_pick *pick = picks->pdata[matches[row]];
        const char *subject = subjects != NULL ? txs_cell(subjects, row) : "";
        if (!txs_is_missing(subject) && g_ascii_strcasecmp(subject, pick->host) != 0 &&
            !txs_cell_is(subjects, row, pick->host)) {
            return txs_cell_fault(join->error, subjects, row, NULL, "tables_disagree",
                                  "the sample %s is from %s here, but from %s in %s.",
                                  txs_excerpt_of(pick->id).text, txs_excerpt_of(subject).text,
                                  txs_excerpt_of(pick->host).text, join->samples->name);
        }
        add_row(work, pick->owner, (txs_instant){pick->time, false}, row);
    }
    return matches != NULL;
}

static bool names_any_time(const char *name)
{
    return txs_names_time(name) || txs_names_occasion(name);
}

/* Sets the column of times, which is NULL where each subject was measured once. */
static bool find_times(const placer *work, const txs_column *keys, const txs_column **times)
{
    txs_join *join = work->join;
    const char *const *stated = join->request->measurement_time;
    const char *field = "columns.measurement_time";
    if (stated != NULL) {
        *times =
            *stated != NULL ? txs_sheet_require(work->sheet, *stated, field, join->error) : NULL;
        return *stated == NULL || *times != NULL;
    }
    *times = txs_sheet_find(work->sheet, join->time_column->name);
    g_autoptr(GPtrArray) named = txs_sheet_select(work->sheet, names_any_time);
    g_autoptr(GHashTable) repeated =
        txs_repeated_names((char **)keys->cells->pdata, keys->cells->len);
    g_hash_table_remove(repeated, "");
    bool repeats = g_hash_table_size(repeated) > 0;
    if (*times != NULL || (!repeats && named->len == 0)) {
        return true;
    }
    /* Weeks beside days can be converted, but an age or a visit's number is on another clock. */
    const txs_column *only = named->len == 1 ? named->pdata[0] : NULL;
    if (repeats && only != NULL && txs_time_unit_in(only->name) != NULL &&
        !txs_names_age(only->name)) {
        *times = only;
        return true;
    }
    txs_add_fault(
        join->error, (txs_place){.field = field, .file = work->sheet->name}, "ambiguous_column",
        "%s has no column %s, as the samples have. Which column says when each row was "
        "measured, on the samples' clock? With none, each subject has one value%s.",
        work->sheet->name, join->time_column->name, repeats ? ", the mean of its rows" : "");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t c = 0; c < work->sheet->num_columns; c++) {
        const txs_column *column = &work->sheet->columns[c];
        if (column != keys && (named->len == 0 || names_any_time(column->name))) {
            g_ptr_array_add(names, (char *)column->name);
        }
    }
    txs_offer_names(*join->error, names);
    txs_recommend(txs_last_fault(*join->error), field,
                  g_variant_new_maybe(G_VARIANT_TYPE_STRING, NULL));
    return false;
}

/* NaN after a fault. */
static txs_instant read_time(const placer *work, const txs_time_cells *cells, size_t row)
{
    txs_join *join = work->join;
    if (txs_is_missing(txs_cell(cells->column, row))) {
        txs_cell_fault(join->error, cells->column, row, NULL, "empty_cell",
                       "a measurement needs a time. Fill it in, or remove the row.");
        return (txs_instant){NAN, true};
    }
    txs_instant instant = txs_join_cell_moment(join, cells, row, true);
    if (join->period_column != NULL && !isnan(instant.value)) {
        const txs_column *periods =
            txs_join_use(join, txs_sheet_find(work->sheet, join->period_column->name));
        const double *start = periods != NULL ? g_hash_table_lookup(join->request->period_starts,
                                                                    txs_cell(periods, row))
                                              : NULL;
        instant.value += start != NULL ? *start : NAN;
        if (start == NULL) {
            txs_cell_fault(join->error, cells->column, row, NULL, "unknown_level",
                           "the time starts again in each period, so this row needs its %s, as the "
                           "samples have it.",
                           join->period_column->name);
        }
    }
    return instant;
}

static bool place_by_subject(placer *work, const txs_column *keys, txs_measured_by *by)
{
    txs_join *join = work->join;
    const txs_column *times = NULL;
    g_autofree size_t *hosts =
        txs_join_match_rows(join, keys, join->hosts.ids, "subject", work->unknown);
    if (hosts == NULL || !find_times(work, keys, &times)) {
        return false;
    }
    *by = txs_join_use(join, times) != NULL ? TXS_MEASURED_BY_TIME : TXS_MEASURED_BY_SUBJECT;
    txs_time_cells cells = times != NULL ? txs_join_open_times(join, times) : (txs_time_cells){0};
    size_t faults = 0;
    for (size_t row = 0; row < work->sheet->num_rows && faults < MAX_CELL_FAULTS; row++) {
        if (txs_is_missing(txs_cell(keys, row))) {
            faults +=
                !txs_cell_fault(join->error, keys, row, NULL, "empty_cell",
                                "a measurement needs a subject. Fill it in, or remove the row.");
        } else if (hosts[row] != TXS_NO_MATCH) {
            txs_instant instant =
                times != NULL ? read_time(work, &cells, row) : (txs_instant){NAN, true};
            faults += times != NULL && isnan(instant.value);
            for (size_t s = join->hosts.first[hosts[row]]; s != TXS_NO_MATCH;
                 s = join->hosts.next[s]) {
                add_row(work, s, instant, row);
            }
        }
    }
    return faults == 0;
}

static int compare_rows(const void *left, const void *right)
{
    const txs_measured_row *first = left;
    const txs_measured_row *second = right;
    if (first->subject != second->subject) {
        return first->subject < second->subject ? -1 : 1;
    }
    int order = (first->time > second->time) - (first->time < second->time);
    return order != 0 ? order : (first->row > second->row) - (first->row < second->row);
}

GArray *txs_join_place_measurements(txs_join *join, txs_measured_by *by)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(txs_measured_row));
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    placer work = {join, join->sheets[TXS_INPUT_MEASUREMENTS], rows, unknown};
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_autoptr(GPtrArray) picks = list_picks(join, ids);
    const txs_column *samples = txs_join_key_column(join, work.sheet, ids, txs_names_sample);
    const txs_column *subjects = txs_sheet_find(work.sheet, join->subject_name);
    bool named = subjects != NULL;
    subjects = named ? subjects
                     : txs_join_key_column(join, work.sheet, join->hosts.ids, txs_names_subject);
    size_t as_samples = txs_count_matches(ids, samples->cells, join->request->match_ids);
    size_t as_subjects =
        txs_count_matches(join->hosts.ids, subjects->cells, join->request->match_ids);
    /* Both may be numbered from 1, and then only the column's name tells them apart. */
    bool by_sample = as_samples > 0 &&
                     (txs_names_sample(samples->name) || as_subjects == 0 ||
                      (!named && !txs_names_subject(subjects->name) && as_samples > as_subjects));
    *by = TXS_MEASURED_BY_SAMPLE;
    if (by_sample
            ? !place_by_sample(&work, txs_join_use(join, samples), picks, ids)
            : !place_by_subject(&work, txs_join_use(join, txs_join_unify(join, subjects)), by)) {
        return NULL;
    }
    txs_note_names(join->notices, work.sheet->name, "measurements_unmatched", unknown,
                   by_sample ? "Measurements of samples that are not in the study were dropped"
                             : "Measurements of subjects that are not in the study were dropped");
    g_array_sort(rows, compare_rows);
    return g_steal_pointer(&rows);
}
