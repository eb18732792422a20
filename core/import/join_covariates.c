/* Covariates: the columns that hold one value per subject. One of them may name the cage. */
#include "core/import/join.h"
#include "core/import/roles.h"

#include <math.h>
#include <string.h>

enum {
    /* Few cages or households are larger. */
    USUAL_GROUP_SIZE = 10
};

typedef struct {
    txs_join *join;
    GArray *kept;        /* txs_covariate */
    GHashTable *settled; /* the columns that were kept or refused */
    GPtrArray *varying;
    GPtrArray *uniform;
} collector;

static void collector_clear(collector *work)
{
    g_array_unref(work->kept);
    g_hash_table_unref(work->settled);
    g_ptr_array_unref(work->varying);
    g_ptr_array_unref(work->uniform);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(collector, collector_clear)

/* `labels` is by subject, with NULL where one is missing. */
static void keep_labels(collector *work, const char *name, const char *const *labels)
{
    size_t count = work->join->study->num_subjects;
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
    g_array_append_val(work->kept, item);
    g_autoptr(GPtrArray) twins = txs_case_twins(levels);
    g_autofree char *lead = g_strdup_printf(
        "Levels of %s that differ only in case or a full stop were kept apart", name);
    txs_note_names(work->join->notices, NULL, "differ_in_case", twins, lead);
}

static void keep_as_labels(collector *work, const txs_column *column, const size_t *rows)
{
    size_t count = work->join->study->num_subjects;
    g_autofree const char **labels = g_new(const char *, count);
    for (size_t s = 0; s < count; s++) {
        labels[s] = rows[s] != TXS_NO_MATCH ? txs_cell(column, rows[s]) : NULL;
    }
    keep_labels(work, column->name, labels);
}

static void keep_as_numbers(collector *work, const txs_column *column, const size_t *rows,
                            bool wanted)
{
    txs_join *join = work->join;
    g_autofree double *values = g_new(double, join->study->num_subjects);
    for (size_t s = 0; s < join->study->num_subjects; s++) {
        values[s] = rows[s] != TXS_NO_MATCH ? txs_cell_number(column, rows[s]) : NAN;
        if (rows[s] == TXS_NO_MATCH || !isnan(values[s])) {
            continue;
        }
        const char *cell = txs_cell(column, rows[s]);
        if (wanted) {
            txs_add_number_fault(join->error, txs_cell_place(column, rows[s]), cell,
                                 "a covariate that is not listed in `categorical`");
        } else {
            txs_notices_add_for_file(
                join->notices, column->sheet->name, "covariate_unreadable",
                "The column %s was left out: it holds numbers, but the subject %s has \"%s\". "
                "Correct that, or %s.",
                column->name, join->study->subjects[s], txs_excerpt_of(cell).text,
                txs_is_ambiguous_number(cell) ? "set decimal_mark" : "list it in `categorical`");
        }
        return;
    }
    txs_covariate item = {.name = g_strdup(column->name), .values = g_steal_pointer(&values)};
    g_array_append_val(work->kept, item);
}

static bool holds_numbers(const GPtrArray *levels)
{
    guint numbers = 0;
    for (guint k = 0; k < levels->len; k++) {
        numbers += !isnan(txs_parse_number(levels->pdata[k], TXS_MARK_UNKNOWN)) ||
                   txs_is_ambiguous_number(levels->pdata[k]);
    }
    return 2 * numbers > levels->len;
}

/* A column that both tables have must say the same in each. */
static void check_twin(collector *work, const txs_column *column, const size_t *rows)
{
    txs_join *join = work->join;
    const txs_sheet *other = column->sheet == join->samples ? join->subjects : join->samples;
    const txs_column *twin = txs_sheet_find(other, column->name);
    if (twin == NULL || strcmp(twin->name, column->name) != 0) {
        return;
    }
    g_hash_table_add(work->settled, (txs_column *)twin);
    g_autofree size_t *twin_rows = txs_join_subject_rows(join, twin, NULL, NULL);
    for (size_t s = 0; twin_rows != NULL && s < join->study->num_subjects; s++) {
        if (rows[s] != TXS_NO_MATCH && twin_rows[s] != TXS_NO_MATCH &&
            !txs_cells_agree(column, rows[s], twin, twin_rows[s])) {
            txs_cell_fault(join->error, column, rows[s], NULL, "tables_disagree",
                           "the subject %s has %s here, but %s in %s.", join->study->subjects[s],
                           txs_excerpt_of(txs_cell(column, rows[s])).text,
                           txs_excerpt_of(txs_cell(twin, twin_rows[s])).text, other->name);
            return;
        }
    }
}

/* `field` is the one that asked for the column, or NULL. With `labels`, numbers are categories, and
 * one category is enough. */
static void consider(collector *work, const txs_column *column, const char *field, bool labels)
{
    txs_join *join = work->join;
    if (column == NULL || !g_hash_table_add(work->settled, (txs_column *)column)) {
        return;
    }
    g_autofree size_t *rows =
        txs_join_subject_rows(join, column, field, "It must hold one value per subject.");
    g_autoptr(GPtrArray) levels =
        rows != NULL ? txs_column_levels(column, rows, join->study->num_subjects) : NULL;
    if (levels == NULL || (field == NULL && levels->len < (labels ? 1 : 2))) {
        g_ptr_array_add(levels == NULL ? work->varying : work->uniform, (char *)column->name);
        return;
    }
    if (levels->len == 0) {
        txs_add_fault(join->error, (txs_place){field, column->sheet->name, 0, column->name},
                      "empty_cell", "The column %s is empty.", column->name);
        return;
    }
    check_twin(work, column, rows);
    if (column->categorical || labels || txs_names_group(column->name) || !holds_numbers(levels)) {
        keep_as_labels(work, column, rows);
    } else {
        keep_as_numbers(work, column, rows, field != NULL);
    }
}

static void combine_group(collector *work, const char *const *names)
{
    txs_join *join = work->join;
    size_t count = join->study->num_subjects;
    g_autofree const char **labels = g_new0(const char *, count);
    for (size_t c = 0; names[c] != NULL; c++) {
        const txs_column *column = txs_join_column(join, names[c], "columns.group");
        g_autofree size_t *rows =
            column == NULL ? NULL
                           : txs_join_subject_rows(join, column, "columns.group",
                                                   "It must hold one value per subject.");
        for (size_t s = 0; rows != NULL && s < count; s++) {
            bool known = rows[s] != TXS_NO_MATCH && (c == 0 || labels[s] != NULL);
            g_autofree char *label = known ? g_strconcat(c > 0 ? labels[s] : "", c > 0 ? ":" : "",
                                                         txs_cell(column, rows[s]), NULL)
                                           : NULL;
            labels[s] = known ? g_string_chunk_insert(join->store, label) : NULL;
        }
    }
    join->study->group = g_strjoinv(":", (char **)names);
    keep_labels(work, join->study->group, labels);
}

/* Whether two subjects share a value of the column; also true if one subject has several. */
static bool is_shared(txs_join *join, const txs_column *column)
{
    g_autofree size_t *rows = txs_join_subject_rows(join, column, NULL, NULL);
    if (rows == NULL) {
        return true;
    }
    size_t known = 0;
    for (size_t s = 0; s < join->study->num_subjects; s++) {
        known += rows[s] != TXS_NO_MATCH;
    }
    g_autoptr(GPtrArray) levels = txs_column_levels(column, rows, join->study->num_subjects);
    return levels->len < known;
}

static void suspect_group(collector *work)
{
    txs_join *join = work->join;
    const txs_sheet *sheets[] = {join->subjects, join->samples};
    for (size_t i = 0; i < G_N_ELEMENTS(sheets); i++) {
        g_autoptr(GPtrArray) columns =
            sheets[i] ? txs_sheet_select(sheets[i], txs_names_group) : NULL;
        for (guint c = 0; columns != NULL && c < columns->len; c++) {
            const txs_column *column = columns->pdata[c];
            if (join->study->suspected_group == NULL && is_shared(join, column) &&
                !g_hash_table_contains(join->used_columns, column)) {
                join->study->suspected_group = g_strdup(column->name);
                consider(work, column, NULL, true);
                txs_notices_add_for_file(
                    join->notices, sheets[i]->name, "group_suspected",
                    "The column %s seems to say which subjects live together, and those are not "
                    "independent. Before a selection, import again with columns.group set to it, "
                    "or to null.",
                    column->name);
            }
        }
    }
}

static void read_group(collector *work)
{
    const char *const *names = work->join->request->group_columns;
    if (names == NULL) {
        suspect_group(work);
    } else if (names[0] != NULL && names[1] != NULL) {
        combine_group(work, names);
    } else if (names[0] != NULL) {
        const txs_column *column = txs_join_column(work->join, names[0], "columns.group");
        if (column != NULL) {
            work->join->study->group = g_strdup(column->name);
            consider(work, column, "columns.group", true);
        }
    }
}

static bool any_name(const char *name G_GNUC_UNUSED)
{
    return true;
}

static void consider_all(collector *work, const txs_sheet *sheet)
{
    g_autoptr(GPtrArray) columns = sheet != NULL ? txs_sheet_select(sheet, any_name) : NULL;
    for (guint c = 0; columns != NULL && c < columns->len; c++) {
        const txs_column *column = columns->pdata[c];
        if (g_hash_table_contains(work->join->used_columns, column)) {
            continue;
        }
        if (column->repeated || !column->named || work->kept->len >= TXS_MAX_COVARIATES ||
            c >= TXS_MAX_COVARIATE_CANDIDATES) {
            g_ptr_array_add(work->uniform, (char *)column->name);
        } else {
            consider(work, column, NULL, false);
        }
    }
}

static void note_covariates(const collector *work)
{
    const txs_join *join = work->join;
    const txs_study *study = join->study;
    g_autoptr(GPtrArray) categorical = g_ptr_array_new();
    g_autoptr(GPtrArray) incomplete = g_ptr_array_new_with_free_func(g_free);
    for (size_t k = 0; k < study->num_covariates; k++) {
        const txs_covariate *item = &study->covariates[k];
        size_t missing = 0;
        for (size_t s = 0; s < study->num_subjects; s++) {
            missing += isnan(item->values[s]) != 0;
        }
        if (item->levels != NULL) {
            g_ptr_array_add(categorical, item->name);
        }
        if (missing > 0) {
            g_ptr_array_add(incomplete, g_strdup_printf("%s for %zu", item->name, missing));
        }
        if (g_strcmp0(item->name, study->group) == 0 &&
            item->num_levels * USUAL_GROUP_SIZE < study->num_subjects) {
            txs_notices_add(
                join->notices, "groups_large",
                "%s puts %zu subjects in only %zu groups. If its numbers start again in "
                "each experiment or room, give columns.group as a list with that column.",
                item->name, study->num_subjects, item->num_levels);
        }
    }
    txs_note_names(join->notices, NULL, "covariates_categorical", categorical,
                   "Covariates were read as categories");
    txs_note_names(join->notices, NULL, "covariates_incomplete", incomplete,
                   "Covariates are missing for some subjects, which were kept");
    txs_note_names(join->notices, join->samples->name, "columns_varying", work->varying,
                   "Columns that change within a subject are no covariates, and were left out");
    txs_note_names(
        join->notices, NULL, "columns_ignored", work->uniform,
        "Columns were left out that are the same for all subjects, have no name of their "
        "own, or are past the limit of covariates");
}

static int compare_covariates(const void *left, const void *right)
{
    return txs_compare_names(((const txs_covariate *)left)->name,
                             ((const txs_covariate *)right)->name);
}

void txs_join_read_covariates(txs_join *join)
{
    const txs_import_request *request = join->request;
    g_auto(collector) work = {.join = join,
                              .kept = g_array_new(FALSE, FALSE, sizeof(txs_covariate)),
                              .settled = g_hash_table_new(NULL, NULL),
                              .varying = g_ptr_array_new(),
                              .uniform = g_ptr_array_new()};
    for (size_t i = 0; request->categorical != NULL && request->categorical[i] != NULL; i++) {
        consider(&work, txs_join_column(join, request->categorical[i], "categorical"),
                 "categorical", true);
    }
    read_group(&work);
    for (size_t i = 0; request->covariates != NULL && request->covariates[i] != NULL; i++) {
        consider(&work, txs_join_column(join, request->covariates[i], "covariates"), "covariates",
                 false);
    }
    if (request->covariates == NULL) {
        consider_all(&work, join->subjects);
        consider_all(&work, join->samples);
    }
    g_array_sort(work.kept, compare_covariates);
    join->study->covariates = g_array_steal(work.kept, &join->study->num_covariates);
    note_covariates(&work);
}
