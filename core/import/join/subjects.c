/* Which subject each sample belongs to, and each row of the subjects table. */
#include "core/import/join/periods.h"
#include "core/import/join/series.h"
#include "core/import/join/stages.h"
#include "core/import/text/roles.h"

#include <string.h>

static const txs_column *guess_subject_column(txs_join *join)
{
    g_autoptr(GPtrArray) named = txs_sheet_select(join->samples, txs_names_subject);
    if (named->len == 1 && !txs_join_check_series(join, named)) {
        return NULL;
    }
    g_autoptr(GPtrArray) fitting = g_ptr_array_new();
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_set_size(alone, 1);
    for (guint c = 0; c < named->len; c++) {
        const txs_column *column = alone->pdata[0] = named->pdata[c];
        size_t clashes = join->time_column != NULL ? txs_join_count_clashes(join, alone) : 0;
        /* Alone, a column may have some repeats. With many, mouse 1 is likely a mouse per cage. */
        bool tolerable = named->len == 1 && (5 * clashes <= join->picks->len ||
                                             txs_name_is(column->name, "subject subjectid"));
        if (clashes == 0 || tolerable) {
            g_ptr_array_add(fitting, named->pdata[c]);
        } else if (named->len == 1) {
            txs_add_fault(
                join->error, (txs_place){"columns.subject", join->samples->name, 0, column->name},
                "ambiguous_column",
                "If %s is the subject, %zu samples repeat a subject and a time, or lack a "
                "subject. Choose it if that is so, or else the columns that identify a subject "
                "together.",
                column->name, clashes);
            txs_error_offer(*join->error, (const char *const[]){column->name, NULL});
            return NULL;
        }
    }
    if (join->time_column == NULL && named->len > 1) {
        return NULL; /* The time may settle it. */
    }
    const txs_column *chosen = txs_join_choose(
        join, join->samples, fitting->len > 0 ? fitting : named, "subject", "columns.subject");
    alone->pdata[0] = (txs_column *)chosen;
    return chosen == NULL || named->len == 1 || txs_join_check_series(join, alone) ? chosen : NULL;
}

/* Empty after a fault. */
static GPtrArray *find_subject_columns(txs_join *join)
{
    const char *const *names = join->request->subject_columns;
    GPtrArray *columns = g_ptr_array_new();
    if (names == NULL) {
        g_ptr_array_add(columns, (txs_column *)guess_subject_column(join));
    }
    for (size_t i = 0; names != NULL && names[i] != NULL; i++) {
        g_ptr_array_add(columns, (txs_column *)txs_sheet_require(join->samples, names[i],
                                                                 "columns.subject", join->error));
    }
    if (g_ptr_array_find(columns, NULL, NULL) ||
        (names != NULL && !txs_join_check_series(join, columns))) {
        g_ptr_array_set_size(columns, 0);
    } else if (columns->len == 1) {
        txs_join_use(join, columns->pdata[0]);
    }
    for (guint c = 0; c < columns->len; c++) {
        txs_join_unify(join, columns->pdata[c]);
    }
    return columns;
}

/* The cells joined by colons, in the join's store; NULL if one is missing. */
static const char *join_cells(txs_join *join, const GPtrArray *columns, size_t row)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (guint c = 0; c < columns->len; c++) {
        const char *cell = txs_cell(columns->pdata[c], row);
        if (txs_is_missing(cell)) {
            return NULL;
        }
        g_string_append_printf(name, "%s%s", c > 0 ? ":" : "", cell);
    }
    return g_string_chunk_insert(join->store, name->str);
}

static void name_picks(txs_join *join, GArray *picks, const GPtrArray *host,
                       const GPtrArray *series)
{
    for (guint i = 0; i < picks->len; i++) {
        txs_pick *pick = &g_array_index(picks, txs_pick, i);
        pick->host = join_cells(join, host, pick->row);
        pick->subject = series->len > host->len ? join_cells(join, series, pick->row) : pick->host;
    }
}

/* Blanks and mock communities have neither subject nor time. If many rows lack just one of the two,
 * as below merged cells, they are real samples. */
static void drop_unplaced(txs_join *join, const GPtrArray *columns)
{
    size_t count = join->picks->len;
    g_autofree bool *drop = g_new(bool, count);
    g_autofree const txs_column **gaps = g_new(const txs_column *, count);
    size_t num_gaps = 0;
    for (size_t i = 0; i < count; i++) {
        const txs_pick *pick = txs_join_pick(join, i);
        const txs_column *subject = NULL;
        for (guint c = columns->len; c-- > 0;) {
            subject = txs_is_missing(txs_cell(columns->pdata[c], pick->row)) ? columns->pdata[c]
                                                                             : subject;
        }
        const txs_column *time = join->time_column;
        time = time != NULL && txs_is_missing(txs_cell(time, pick->row)) ? time : NULL;
        drop[i] = subject != NULL || time != NULL;
        gaps[i] = subject == NULL ? time : time == NULL ? subject : NULL;
        num_gaps += gaps[i] != NULL;
    }
    for (size_t i = 0; 10 * num_gaps > count && i < count; i++) {
        if (gaps[i] != NULL) {
            txs_cell_fault(
                join->error, gaps[i], txs_join_pick(join, i)->row, NULL, "empty_cell",
                "every sample needs a subject and a time. Fill it in, or remove the row.");
        }
    }
    txs_join_drop(join, drop, join->samples->name, "samples_unplaced",
                  "Samples without a subject or a time were dropped",
                  "samples without a subject or a time");
}

/* Gives another table the subject's id as one column, if it has the several that make it. */
static void add_subject_key(txs_join *join, txs_sheet *sheet, const GPtrArray *columns)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (guint c = 0; c < columns->len; c++) {
        g_ptr_array_add(
            own, (txs_column *)txs_sheet_find(sheet, ((txs_column *)columns->pdata[c])->name));
    }
    if (g_ptr_array_find(own, NULL, NULL) || txs_sheet_find(sheet, join->subject_name) != NULL) {
        return;
    }
    g_autofree const char **ids = g_new(const char *, sheet->num_rows);
    for (size_t row = 0; row < sheet->num_rows; row++) {
        ids[row] = join_cells(join, own, row);
    }
    GPtrArray *cells = txs_sheet_add_column(sheet, join->subject_name, TXS_NO_COLUMN)->cells;
    for (size_t row = 0; row < sheet->num_rows; row++) {
        cells->pdata[row] = (char *)(ids[row] != NULL ? ids[row] : "");
    }
}

static void name_subject_key(txs_join *join, const GPtrArray *columns)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (guint c = 0; c < columns->len; c++) {
        g_string_append_printf(name, "%s%s", c > 0 ? ":" : "",
                               ((txs_column *)columns->pdata[c])->name);
    }
    join->subject_name = g_string_chunk_insert(join->store, name->str);
    static const txs_input_kind keyed[] = {TXS_INPUT_SUBJECTS, TXS_INPUT_SCHEDULE,
                                           TXS_INPUT_MEASUREMENTS};
    for (size_t k = 0; k < G_N_ELEMENTS(keyed) && columns->len > 1; k++) {
        add_subject_key(join, join->sheets[keyed[k]], columns);
    }
}

bool txs_join_name_subjects(txs_join *join)
{
    const txs_import_request *request = join->request;
    join->time_column = txs_join_find_time(join);
    if (request->period_starts != NULL && g_hash_table_size(request->period_starts) > 0) {
        join->period_column = txs_join_find_period(join, "period_starts");
    }
    if (request->site_column != NULL) {
        join->site_column =
            txs_join_unify(join, txs_sheet_require(join->samples, request->site_column,
                                                   "columns.site", join->error));
    }
    g_autoptr(GPtrArray) host = find_subject_columns(join);
    if (host->len == 0) {
        return false;
    }
    name_subject_key(join, host);
    g_autoptr(GPtrArray) series = g_ptr_array_copy(host, NULL, NULL);
    g_auto(txs_partition) all = txs_partition_by(join, NULL, 0);
    if (join->site_column != NULL && !g_ptr_array_find(host, join->site_column, NULL) &&
        txs_varies_within(join, &all, join->site_column)) {
        g_ptr_array_add(series, (txs_column *)join->site_column);
    }
    name_picks(join, join->picks, host, series);
    name_picks(join, join->absent, host, series);
    txs_join_exclude_subjects(join);
    drop_unplaced(join, series);
    return true;
}

void txs_join_match_subjects(txs_join *join)
{
    txs_sheet *sheet = join->sheets[TXS_INPUT_SUBJECTS];
    if (sheet == NULL) {
        return;
    }
    const GPtrArray *ids = join->hosts.ids;
    const txs_column *keys = txs_sheet_find(sheet, join->subject_name);
    if (keys == NULL || join->request->subject_columns == NULL) {
        keys = txs_join_key_column(join, sheet, ids, txs_names_subject);
    }
    g_autofree size_t *rows =
        txs_join_look_up(join, ids, join->samples->name, txs_join_use(join, keys), "subject");
    if (rows == NULL) {
        g_hash_table_remove(join->used_columns, keys);
        g_clear_pointer(&join->sheets[TXS_INPUT_SUBJECTS], txs_sheet_free);
        return;
    }
    join->subject_rows = g_new(size_t, join->study->num_subjects);
    g_autofree bool *found = g_new0(bool, sheet->num_rows);
    g_autoptr(GPtrArray) unlisted = g_ptr_array_new();
    g_autoptr(GPtrArray) unsampled = g_ptr_array_new();
    for (guint h = 0; h < ids->len; h++) {
        for (size_t s = join->hosts.first[h]; s != TXS_NO_MATCH; s = join->hosts.next[s]) {
            join->subject_rows[s] = rows[h];
        }
        if (rows[h] == TXS_NO_MATCH) {
            g_ptr_array_add(unlisted, ids->pdata[h]);
        } else {
            found[rows[h]] = true;
        }
    }
    for (size_t row = 0; row < sheet->num_rows; row++) {
        if (!found[row]) {
            g_ptr_array_add(unsampled, (char *)txs_cell(keys, row));
        }
    }
    txs_note_names(join->notices, sheet->name, "subjects_unlisted", unlisted,
                   "Subjects that are not in the subjects table were kept, without its covariates");
    txs_note_names(join->notices, sheet->name, "subjects_without_samples", unsampled,
                   "Subjects that have no samples were dropped");
}
