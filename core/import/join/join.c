/* What the stages have in common: finding columns, and reading them by sample or by subject. */
#include "core/import/join/join.h"

#include <math.h>
#include <string.h>

enum {
    MAX_KEY_CANDIDATES = 8
};

/* Until the samples are put in order, each pick's place is its index. */
void txs_join_drop(txs_join *join, const bool *drop, const char *file, const char *code,
                   const char *lead, const char *reason)
{
    if (join->picks->len == 0 || memchr(drop, true, join->picks->len) == NULL) {
        return;
    }
    if (join->joined) {
        g_autofree bool *keep = g_new(bool, join->picks->len);
        for (guint i = 0; i < join->picks->len; i++) {
            keep[i] = !drop[i];
        }
        txs_matrix_keep(join->matrix, join->matrix->sample_side, keep, reason);
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    guint kept = 0;
    for (guint i = 0; i < join->picks->len; i++) {
        if (drop[i]) {
            txs_pick gone = *txs_join_pick(join, i);
            gone.absence = gone.absence != TXS_PRESENT ? gone.absence : TXS_UNMEASURED;
            g_array_append_val(join->absent, gone);
            g_ptr_array_add(names, (char *)gone.id);
        } else {
            *txs_join_pick(join, kept) = *txs_join_pick(join, i);
            txs_join_pick(join, kept)->place = kept;
            kept++;
        }
    }
    g_array_set_size(join->picks, kept);
    txs_note_names(join->notices, file, code, names, lead);
    if (kept == 0) {
        txs_add_fault(join->error, (txs_place){.file = file}, "no_samples",
                      "No sample is left. %s.", lead);
    }
}

txs_speller txs_join_speller(const txs_join *join)
{
    return (txs_speller){join->request->letter_case, join->notices, join->error};
}

const txs_column *txs_join_unify(txs_join *join, const txs_column *column)
{
    if (column != NULL) {
        txs_unify_labels(txs_join_speller(join), (const char **)column->cells->pdata,
                         column->cells->len,
                         (txs_place){.file = column->sheet->name, .column = column->name});
    }
    return column;
}

const txs_column *txs_join_use(txs_join *join, const txs_column *column)
{
    if (column != NULL) {
        g_hash_table_add(join->used_columns, (txs_column *)column);
    }
    return column;
}

const txs_column *txs_join_choose(txs_join *join, const txs_sheet *sheet,
                                  const GPtrArray *candidates, const char *usual, const char *field)
{
    if (candidates->len != 1) {
        txs_sheet_ask(sheet, candidates, field, usual, join->error);
        return NULL;
    }
    const txs_column *column = candidates->pdata[0];
    if (!txs_name_is(column->name, usual)) {
        txs_note_file(join->notices, sheet->name, "column_guessed",
                      "The column %s was taken as the %s.", column->name, usual);
    }
    return txs_join_use(join, column);
}

const txs_column *txs_join_key_column(const txs_join *join, const txs_sheet *sheet,
                                      const GPtrArray *ids, bool (*usual)(const char *name))
{
    g_autoptr(GPtrArray) candidates = txs_sheet_select(sheet, usual);
    g_ptr_array_set_size(candidates, (int)MIN(candidates->len, MAX_KEY_CANDIDATES));
    const txs_column *best = candidates->len > 0 ? candidates->pdata[0] : &sheet->columns[0];
    size_t most = 0;
    for (guint c = 0; c <= candidates->len && (c < candidates->len || most == 0); c++) {
        const txs_column *column = c < candidates->len ? candidates->pdata[c] : &sheet->columns[0];
        size_t count = txs_count_matches(ids, column->cells, join->request->match_ids);
        if (count > most) {
            best = column;
            most = count;
        }
    }
    return best;
}

size_t *txs_join_look_up(txs_join *join, const GPtrArray *ids, const char *file,
                         const txs_column *keys, const char *what)
{
    txs_id_list ours = {ids, file};
    txs_id_list theirs = {keys->cells, keys->sheet->name};
    txs_column_check_unique(keys, what, join->error);
    g_autofree size_t *rows =
        txs_match_ids(ours, theirs, join->request->match_ids, join->notices, join->error);
    for (guint i = 0; rows != NULL && i < ids->len; i++) {
        if (rows[i] != TXS_NO_MATCH) {
            return g_steal_pointer(&rows);
        }
    }
    if (rows != NULL) {
        txs_refuse_unmatched(theirs, ours, what, NULL, join->error);
    }
    return NULL;
}

size_t *txs_join_match_rows(txs_join *join, const txs_column *keys, const GPtrArray *ids,
                            const char *what, GPtrArray *unknown)
{
    g_autoptr(GPtrArray) levels = txs_column_levels(keys, NULL, 0);
    txs_id_list ours = {ids, join->samples->name};
    txs_id_list theirs = {levels, keys->sheet->name};
    g_autofree size_t *matches =
        txs_match_ids(theirs, ours, join->request->match_ids, join->notices, join->error);
    g_autoptr(GHashTable) places = txs_name_table_new();
    for (guint k = 0; matches != NULL && k < levels->len; k++) {
        if (matches[k] != TXS_NO_MATCH) {
            g_hash_table_insert(places, levels->pdata[k], &matches[k]);
        } else if (unknown != NULL) {
            g_ptr_array_add(unknown, levels->pdata[k]);
        }
    }
    if (g_hash_table_size(places) == 0) {
        if (matches != NULL) {
            txs_refuse_unmatched(theirs, ours, what, NULL, join->error);
        }
        return NULL;
    }
    size_t *rows = g_new(size_t, keys->cells->len);
    for (size_t row = 0; row < keys->cells->len; row++) {
        const size_t *place = g_hash_table_lookup(places, txs_cell(keys, row));
        rows[row] = place != NULL ? *place : TXS_NO_MATCH;
    }
    return rows;
}

GPtrArray *txs_join_taxon_ids(const txs_join *join)
{
    GPtrArray *ids = g_ptr_array_new();
    for (size_t j = 0; j < join->study->num_taxa; j++) {
        g_ptr_array_add(ids, join->study->taxa[j]);
    }
    return ids;
}

bool txs_is_listed(const txs_column *column, const char *const *names)
{
    for (; names != NULL && *names != NULL; names++) {
        if (txs_sheet_find(column->sheet, *names) == column) {
            return true;
        }
    }
    return false;
}

txs_covariate txs_encode_labels(const char *name, const char *const *labels, size_t count)
{
    g_autoptr(GHashTable) places = txs_name_table_new();
    g_autoptr(GPtrArray) levels = g_ptr_array_new();
    for (size_t s = 0; s < count; s++) {
        if (labels[s] != NULL && g_hash_table_add(places, (char *)labels[s])) {
            g_ptr_array_add(levels, (char *)labels[s]);
        }
    }
    txs_sort_names(levels);
    txs_covariate item = {g_strdup(name), g_new(double, count), g_new0(char *, levels->len + 1),
                          levels->len};
    for (guint k = 0; k < levels->len; k++) {
        item.levels[k] = g_strdup(levels->pdata[k]);
        g_hash_table_insert(places, levels->pdata[k], GUINT_TO_POINTER(k));
    }
    for (size_t s = 0; s < count; s++) {
        item.values[s] = labels[s] != NULL
                             ? (double)GPOINTER_TO_UINT(g_hash_table_lookup(places, labels[s]))
                             : NAN;
    }
    return item;
}

int txs_compare_columns(const void *left, const void *right)
{
    return txs_compare_names(((const txs_covariate *)left)->name,
                             ((const txs_covariate *)right)->name);
}

const txs_column *txs_join_column(txs_join *join, const char *name, const char *field)
{
    bool in_samples = txs_sheet_find(join->samples, name) != NULL;
    if (!in_samples && join->sheets[TXS_INPUT_SUBJECTS] == NULL &&
        txs_join_is_given(join, TXS_INPUT_SUBJECTS)) {
        return NULL; /* It may be in the subjects table, whose own fault is listed. */
    }
    bool in_subjects =
        !in_samples && txs_sheet_find(join->sheets[TXS_INPUT_SUBJECTS], name) != NULL;
    return txs_sheet_require(in_subjects ? join->sheets[TXS_INPUT_SUBJECTS] : join->samples, name,
                             field, join->error);
}

size_t *txs_join_sample_rows(const txs_join *join, const txs_column *column)
{
    size_t *rows = g_new(size_t, join->picks->len);
    for (size_t i = 0; i < join->picks->len; i++) {
        rows[i] = column->sheet == join->samples
                      ? txs_join_pick(join, i)->row
                      : join->subject_rows[txs_join_pick(join, i)->owner];
    }
    return rows;
}

size_t *txs_join_present_rows(const txs_join *join, const txs_column *column)
{
    size_t *rows = txs_join_sample_rows(join, column);
    for (size_t i = 0; i < join->picks->len; i++) {
        rows[i] = txs_join_pick(join, i)->absence == TXS_PRESENT ? rows[i] : TXS_NO_MATCH;
    }
    return rows;
}

/* Sets each subject's first row that has a value. Returns the first sample that differs from its
 * subject's, or TXS_NO_MATCH. */
static size_t find_change(const txs_join *join, const txs_column *column, const size_t *rows,
                          size_t *firsts)
{
    memset(firsts, 0xff, join->study->num_subjects * sizeof(size_t));
    for (size_t i = 0; i < join->picks->len; i++) {
        size_t *first = &firsts[txs_join_pick(join, i)->owner];
        if (rows[i] == TXS_NO_MATCH || txs_is_missing(txs_cell(column, rows[i]))) {
            continue;
        }
        *first = *first != TXS_NO_MATCH ? *first : rows[i];
        if (!txs_cells_agree(column, *first, column, rows[i])) {
            return i;
        }
    }
    return TXS_NO_MATCH;
}

bool txs_join_ever_changes(const txs_join *join, const txs_column *column)
{
    g_autofree size_t *rows = txs_join_sample_rows(join, column);
    g_autofree size_t *firsts = g_new(size_t, join->study->num_subjects);
    return find_change(join, column, rows, firsts) != TXS_NO_MATCH;
}

size_t *txs_join_subject_rows(txs_join *join, const txs_column *column, const char *field,
                              const char *advice)
{
    g_autofree size_t *rows = txs_join_present_rows(join, column);
    g_autofree size_t *firsts = g_new(size_t, join->study->num_subjects);
    size_t changed = find_change(join, column, rows, firsts);
    if (changed != TXS_NO_MATCH) {
        const txs_pick *pick = txs_join_pick(join, changed);
        size_t first = firsts[pick->owner];
        if (field != NULL) {
            txs_cell_fault(join->error, column, rows[changed], field, "changes_within_subject",
                           "the subject %s has %s here, but %s in row %zu. %s", pick->subject,
                           txs_excerpt_of(txs_cell(column, rows[changed])).text,
                           txs_excerpt_of(txs_cell(column, first)).text,
                           txs_cell_place(column, first).row, advice);
        }
        return NULL;
    }
    /* A value may be written only once, on the row of a sample that is absent. */
    for (guint i = 0; column->sheet == join->samples && i < join->absent->len; i++) {
        const txs_pick *pick = &g_array_index(join->absent, txs_pick, i);
        if (firsts[pick->owner] == TXS_NO_MATCH && !txs_is_missing(txs_cell(column, pick->row))) {
            firsts[pick->owner] = pick->row;
        }
    }
    return g_steal_pointer(&firsts);
}

bool txs_cell_is(const txs_column *column, size_t row, const char *level)
{
    return row != TXS_NO_MATCH &&
           (strcmp(txs_cell(column, row), level) == 0 ||
            txs_cell_number(column, row) == txs_parse_number(level, TXS_MARK_PLAIN));
}

bool txs_join_check_level(txs_join *join, const txs_column *column, const size_t *rows,
                          size_t count, const char *level, const char *field)
{
    for (size_t i = 0; i < count; i++) {
        if (txs_cell_is(column, rows[i], level)) {
            return true;
        }
    }
    g_autoptr(GPtrArray) levels = txs_column_levels(column, rows, count);
    g_autofree char *examples = txs_name_examples(levels);
    txs_add_fault(join->error,
                  (txs_place){.field = field, .file = column->sheet->name, .column = column->name},
                  "unknown_level",
                  "No sample of the study's subjects has %s in the column %s of %s. They have: %s.",
                  txs_excerpt_of(level).text, column->name, column->sheet->name,
                  levels->len > 0 ? examples : "nothing");
    txs_offer_names(*join->error, levels);
    return false;
}
