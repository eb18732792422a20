/* The other columns of the metadata. Those that hold one value per subject are covariates, and one
 * of them may name the cage. Those that vary within subjects are kept by sample. */
#include "core/import/grouping.h"
#include "core/import/join/stages.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

enum {
    /* Few cages or households are larger. */
    USUAL_GROUP_SIZE = 10,
    FEW_ROWS = 20,
    MAX_SUSPECTS = 8,
};

typedef struct {
    txs_join *join;
    GArray *by_subject; /* txs_covariate */
    GArray *by_sample;
    GArray *spare;       /* by subject, and kept only if they look like groups */
    GPtrArray *hinted;   /* the names of those that are named like a cage, and are shared */
    GHashTable *settled; /* the columns that were kept or refused */
    GPtrArray *id_like;
    GPtrArray *uniform;
} collector;

static void collector_clear(collector *work)
{
    g_array_unref(work->by_subject);
    g_array_unref(work->by_sample);
    for (guint k = 0; k < work->spare->len; k++) {
        txs_covariate_clear(&g_array_index(work->spare, txs_covariate, k));
    }
    g_array_unref(work->spare);
    g_ptr_array_unref(work->hinted);
    g_hash_table_unref(work->settled);
    g_ptr_array_unref(work->id_like);
    g_ptr_array_unref(work->uniform);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(collector, collector_clear)

/* The subjects or the samples, and the list that takes their columns. */
typedef struct {
    GArray *kept;
    char *const *names;
    size_t count;
} axis;

static axis subjects_of(const collector *work)
{
    return (axis){work->by_subject, work->join->study->subjects, work->join->study->num_subjects};
}

static axis spares_of(const collector *work)
{
    return (axis){work->spare, work->join->study->subjects, work->join->study->num_subjects};
}

static axis samples_of(const collector *work)
{
    return (axis){work->by_sample, work->join->study->samples, work->join->study->num_samples};
}

static void keep_labels(axis along, const char *name, const char *const *labels)
{
    txs_covariate item = txs_encode_labels(name, labels, along.count);
    g_array_append_val(along.kept, item);
}

static const char *cell_or_null(const txs_column *column, size_t row)
{
    return row != TXS_NO_MATCH && !txs_is_missing(txs_cell(column, row)) ? txs_cell(column, row)
                                                                         : NULL;
}

static void keep_as_labels(axis along, const txs_column *column, const size_t *rows)
{
    g_autofree const char **labels = g_new(const char *, along.count);
    for (size_t s = 0; s < along.count; s++) {
        labels[s] = cell_or_null(column, rows[s]);
    }
    keep_labels(along, column->name, labels);
}

/* False if a cell is no number. */
static bool keep_as_numbers(collector *work, axis along, const txs_column *column,
                            const size_t *rows, bool wanted)
{
    txs_join *join = work->join;
    g_autofree double *values = g_new(double, along.count);
    for (size_t s = 0; s < along.count; s++) {
        bool known = cell_or_null(column, rows[s]) != NULL;
        values[s] = known ? txs_cell_number(column, rows[s]) : NAN;
        if (!known || !isnan(values[s])) {
            continue;
        }
        const char *cell = txs_cell(column, rows[s]);
        if (wanted) {
            txs_add_number_fault(join->error, txs_cell_place(column, rows[s]), cell,
                                 "a covariate that is not taken as labels");
        } else if (along.kept != work->spare) {
            bool ambiguous = txs_is_ambiguous_number(cell);
            txs_diagnostic *note =
                txs_note_file(join->notices, column->sheet->name, "covariate_unreadable",
                              "The column %s was left out: it holds numbers, but %s has \"%s\". "
                              "Correct that, or %s.",
                              column->name, along.names[s], txs_excerpt_of(cell).text,
                              ambiguous ? "choose the decimal mark" : "take the column as labels");
            if (ambiguous) {
                txs_recommend(note, "decimal_mark", g_variant_new_string("."));
                txs_recommend(note, "decimal_mark", g_variant_new_string(","));
            } else {
                txs_recommend(note, "categorical",
                              txs_list_value_with(join->request->categorical, column->name));
            }
        }
        return false;
    }
    txs_covariate item = {.name = g_strdup(column->name), .values = g_steal_pointer(&values)};
    g_array_append_val(along.kept, item);
    return true;
}

static bool holds_labels(const txs_column *column, const GPtrArray *levels)
{
    return column->categorical || txs_names_group(column->name) || txs_names_batch(column->name) ||
           !txs_levels_hold_numbers(levels);
}

/* A few subjects that moved, or a slip of the pen, do not hide a group. Batches are left out, since
 * they are adjusted for by sample. */
static void spare_if_most_stay(collector *work, const txs_column *column, const double *values)
{
    const txs_study *study = work->join->study;
    size_t moves = 0;
    for (size_t i = 1; i < study->num_samples; i++) {
        moves += study->sample_subjects[i] == study->sample_subjects[i - 1] &&
                 islessgreater(values[i], values[i - 1]);
    }
    if (2 * moves < study->num_subjects && !txs_names_batch(column->name)) {
        g_autoptr(GPtrArray) alone = g_ptr_array_new();
        g_ptr_array_add(alone, (txs_column *)column);
        bool moved = false;
        g_autofree const char **labels = txs_join_group_labels(work->join, alone, &moved);
        keep_labels(spares_of(work), column->name, labels);
    }
}

/* Labels that are seldom repeated are ids, dates or remarks, and nothing can be adjusted for them.
 */
static void keep_by_sample(collector *work, const txs_column *column, bool labels)
{
    axis samples = samples_of(work);
    g_autofree size_t *rows = txs_join_sample_rows(work->join, column);
    g_autoptr(GPtrArray) levels = txs_column_levels(column, rows, samples.count);
    if (!labels && work->by_sample->len >= TXS_MAX_SAMPLE_COLUMNS) {
        g_ptr_array_add(work->uniform, (char *)column->name);
    } else if (!labels && !holds_labels(column, levels) && !txs_names_id(column->name)) {
        keep_as_numbers(work, samples, column, rows, false);
    } else if (!labels && 2 * levels->len > samples.count) {
        g_ptr_array_add(work->id_like, (char *)column->name);
    } else {
        keep_as_labels(samples, column, rows);
        spare_if_most_stay(
            work, column, g_array_index(samples.kept, txs_covariate, samples.kept->len - 1).values);
    }
}

/* A column that both tables have must say the same in each. */
static void check_twin(collector *work, const txs_column *column, const size_t *rows)
{
    txs_join *join = work->join;
    const txs_sheet *other =
        column->sheet == join->samples ? join->sheets[TXS_INPUT_SUBJECTS] : join->samples;
    const txs_column *twin = txs_sheet_find(other, column->name);
    if (twin == NULL || strcmp(twin->name, column->name) != 0) {
        return;
    }
    g_hash_table_add(work->settled, (txs_column *)twin);
    g_autofree size_t *twin_rows = txs_join_subject_rows(join, twin, NULL, NULL);
    for (size_t s = 0; twin_rows != NULL && s < join->study->num_subjects; s++) {
        if (rows[s] != TXS_NO_MATCH && twin_rows[s] != TXS_NO_MATCH &&
            !txs_cells_agree(column, rows[s], twin, twin_rows[s]) &&
            (join->request->letter_case == TXS_CASE_KEEP ||
             g_ascii_strcasecmp(txs_cell(column, rows[s]), txs_cell(twin, twin_rows[s])) != 0)) {
            txs_cell_fault(join->error, column, rows[s], NULL, "tables_disagree",
                           "the subject %s has %s here, but %s in %s.", join->study->subjects[s],
                           txs_excerpt_of(txs_cell(column, rows[s])).text,
                           txs_excerpt_of(txs_cell(twin, twin_rows[s])).text, other->name);
            return;
        }
    }
}

/* Whether a column's cells repeat, as labels do and ids or remarks do not. */
static bool recurs(const txs_column *column)
{
    g_autoptr(GPtrArray) levels = txs_column_levels(column, NULL, 0);
    return column->sheet->num_rows < FEW_ROWS || 2 * levels->len <= column->sheet->num_rows;
}

/* `field` is the one that asked for the column, or NULL. With `labels`, numbers are categories, and
 * one category is enough. */
static void consider(collector *work, const txs_column *column, const char *field, bool labels)
{
    txs_join *join = work->join;
    if (column == NULL || !g_hash_table_add(work->settled, (txs_column *)column)) {
        return;
    }
    if (field != NULL || labels || recurs(column)) {
        txs_join_unify(join, column);
    }
    g_autofree size_t *rows =
        txs_join_subject_rows(join, column, labels ? NULL : field,
                              "A covariate holds one value per subject. Leave this column out of "
                              "the covariates; it is kept by sample.");
    if (rows == NULL) {
        keep_by_sample(work, column, labels);
        return;
    }
    g_autoptr(GPtrArray) levels = txs_column_levels(column, rows, join->study->num_subjects);
    bool uniform = field == NULL && levels->len < (labels ? 1 : 2);
    bool spare = field == NULL && !labels &&
                 (join->request->covariates != NULL || work->by_subject->len >= TXS_MAX_COVARIATES);
    if ((uniform || spare) && join->request->covariates == NULL) {
        g_ptr_array_add(work->uniform, (char *)column->name);
    }
    if (uniform) {
        return;
    }
    if (levels->len == 0) {
        txs_add_fault(join->error, (txs_place){field, column->sheet->name, 0, column->name},
                      "empty_cell", "The column %s is empty.", column->name);
        return;
    }
    axis along = spare ? spares_of(work) : subjects_of(work);
    if (!spare) {
        check_twin(work, column, rows);
    }
    if (labels || holds_labels(column, levels)) {
        keep_as_labels(along, column, rows);
    } else if (!keep_as_numbers(work, along, column, rows, field != NULL)) {
        keep_as_labels(spares_of(work), column, rows);
    }
}

static void note_merged(const txs_join *join, const char *name, size_t groups)
{
    txs_note(join->notices, "groups_merged",
             "Subjects change their %s. Those that ever shared one, directly or through others, "
             "count as one group: %zu subjects make %zu.",
             name, join->study->num_subjects, groups);
}

/* Keeps the group that the columns name. `field` is NULL if it is only suspected; then it is not
 * kept unless two subjects share it. */
static bool keep_group(collector *work, const GPtrArray *columns, const char *name,
                       const char *field)
{
    txs_join *join = work->join;
    for (guint c = 0; c < columns->len; c++) {
        txs_join_unify(join, columns->pdata[c]);
    }
    bool moved = false;
    g_autofree const char **labels = txs_join_group_labels(join, columns, &moved);
    g_autoptr(GHashTable) groups = txs_name_table_new();
    bool shared = false;
    for (size_t s = 0; s < join->study->num_subjects; s++) {
        shared |= labels[s] != NULL && !g_hash_table_add(groups, (char *)labels[s]);
    }
    if (field == NULL && !shared) {
        return false;
    }
    if (columns->len == 1 && !moved) {
        consider(work, columns->pdata[0], field, true);
        return true;
    }
    if (columns->len == 1) {
        g_hash_table_add(work->settled, columns->pdata[0]);
    }
    keep_labels(subjects_of(work), name, labels);
    if (moved) {
        note_merged(join, name, g_hash_table_size(groups));
    }
    return true;
}

/* A name is a hint where the structure shows nothing: one cage per arm, or mice that move. */
static void take_hints(collector *work)
{
    txs_join *join = work->join;
    const txs_sheet *sheets[] = {join->sheets[TXS_INPUT_SUBJECTS], join->samples};
    for (size_t i = 0; i < G_N_ELEMENTS(sheets); i++) {
        g_autoptr(GPtrArray) columns =
            sheets[i] ? txs_sheet_select(sheets[i], txs_names_group) : NULL;
        for (guint c = 0; columns != NULL && c < MIN(columns->len, MAX_SUSPECTS); c++) {
            const txs_column *column = columns->pdata[c];
            g_autoptr(GPtrArray) alone = g_ptr_array_new();
            g_ptr_array_add(alone, (txs_column *)column);
            if (!g_hash_table_contains(join->used_columns, column) &&
                !g_hash_table_contains(work->settled, column) &&
                keep_group(work, alone, column->name, NULL)) {
                g_ptr_array_add(work->hinted, (char *)column->name);
            }
        }
    }
}

typedef struct {
    txs_covariate *column;
    bool spare;
    int strength;
} suspect;

static int compare_suspects(const void *left, const void *right)
{
    const suspect *first = left;
    const suspect *second = right;
    return first->strength != second->strength
               ? second->strength - first->strength
               : txs_compare_names(first->column->name, second->column->name);
}

static GArray *list_suspects(const collector *work)
{
    g_auto(txs_allocation) allocation = txs_allocation_of(work->join->study);
    GArray *suspects = g_array_new(FALSE, FALSE, sizeof(suspect));
    GArray *const lists[] = {work->by_subject, work->spare};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (guint k = 0; k < lists[i]->len; k++) {
            txs_covariate *column = &g_array_index(lists[i], txs_covariate, k);
            bool hinted =
                g_ptr_array_find_with_equal_func(work->hinted, column->name, g_str_equal, NULL);
            suspect item = {column, lists[i] == work->spare,
                            2 * (int)txs_judge_grouping(&allocation, column) + hinted};
            g_array_append_vals(suspects, &item, item.strength > 0);
        }
    }
    g_array_sort(suspects, compare_suspects);
    return g_array_set_size(suspects, MIN(suspects->len, MAX_SUSPECTS));
}

/* Makes a spare column a covariate, and nothing else. */
static void promote(collector *work, txs_covariate *column)
{
    guint listed = 0;
    if (g_ptr_array_find_with_equal_func(work->uniform, column->name, g_str_equal, &listed)) {
        g_ptr_array_remove_index(work->uniform, listed);
    }
    txs_covariate *varying = (txs_covariate *)(void *)work->by_sample->data;
    gssize twin = txs_columns_find(varying, work->by_sample->len, column->name);
    if (twin >= 0) {
        txs_covariate_clear(&varying[twin]);
        g_array_remove_index(work->by_sample, (guint)twin);
        note_merged(work->join, column->name, column->num_levels);
    }
    g_array_append_vals(work->by_subject, column, 1);
    *column = (txs_covariate){0};
}

static void suspect_groups(collector *work)
{
    txs_study *study = work->join->study;
    g_autoptr(GArray) suspects = list_suspects(work);
    if (suspects->len == 0) {
        return;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint k = 0; k < suspects->len; k++) {
        g_strv_builder_add(builder, g_array_index(suspects, suspect, k).column->name);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    for (guint k = 0; k < suspects->len; k++) {
        const suspect *item = &g_array_index(suspects, suspect, k);
        if (item->spare) {
            promote(work, item->column);
        }
    }
    study->suspected_group = g_strdup(names[0]);
    study->other_suspects = names[1] != NULL ? g_strdupv(names + 1) : NULL;
}

static void read_group(collector *work)
{
    const char *const *names = work->join->request->group_columns;
    if (names == NULL) {
        take_hints(work);
        return;
    }
    work->join->study->ungrouped = names[0] == NULL;
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    for (size_t c = 0; names[c] != NULL; c++) {
        g_ptr_array_add(columns,
                        (txs_column *)txs_join_column(work->join, names[c], "columns.group"));
    }
    if (columns->len > 0 && !g_ptr_array_find(columns, NULL, NULL)) {
        const txs_column *first = columns->pdata[0];
        char *name = columns->len == 1 ? g_strdup(first->name) : g_strjoinv(":", (char **)names);
        work->join->study->group = name;
        keep_group(work, columns, name, "columns.group");
    }
}

/* The sites of one subject are several series, but not independent ones. A wider group, such as a
 * cage, holds them together already. */
static void group_sites(collector *work)
{
    const txs_join *join = work->join;
    txs_study *study = join->study;
    const GPtrArray *ids = join->hosts.ids;
    if (ids->len == study->num_subjects) {
        return;
    }
    study->site_owner = g_strdup(join->subject_name);
    if (study->group == NULL && study->suspected_group == NULL) {
        study->group = g_strdup(study->site_owner);
        study->ungrouped = false;
    }
    for (guint k = 0; k < work->by_subject->len; k++) {
        if (g_str_equal(g_array_index(work->by_subject, txs_covariate, k).name,
                        study->site_owner)) {
            return;
        }
    }
    txs_covariate item = {.name = g_strdup(study->site_owner),
                          .levels = g_new0(char *, ids->len + 1),
                          .num_levels = ids->len,
                          .values = g_new(double, study->num_subjects)};
    for (guint h = 0; h < ids->len; h++) {
        item.levels[h] = g_strdup(ids->pdata[h]);
        for (size_t s = join->hosts.first[h]; s != TXS_NO_MATCH; s = join->hosts.next[s]) {
            item.values[s] = h;
        }
    }
    g_array_append_val(work->by_subject, item);
}

static bool any_name(const char *name G_GNUC_UNUSED)
{
    return true;
}

static void consider_all(collector *work, const txs_sheet *sheet, bool (*test)(const char *name))
{
    g_autoptr(GPtrArray) columns = sheet != NULL ? txs_sheet_select(sheet, test) : NULL;
    for (guint c = 0; columns != NULL && c < columns->len; c++) {
        const txs_column *column = columns->pdata[c];
        if (g_hash_table_contains(work->join->used_columns, column) ||
            g_hash_table_contains(work->settled, column)) {
            continue;
        }
        if (column->repeated || !column->named || c >= TXS_MAX_COVARIATE_CANDIDATES) {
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
    if (study->suspected_group != NULL) {
        txs_place place = {.field = "columns.group", .column = study->suspected_group};
        txs_recommend_groups(
            txs_diagnose(join->notices, TXS_WARNING, place, "group_suspected",
                         "The column %s seems to put the subjects in groups, as cages, litters or "
                         "matched pairs do. Such subjects are not independent, so a selection will "
                         "ask whether it does.",
                         study->suspected_group),
            study, place.field);
    }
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
        if (g_strcmp0(item->name, study->group) == 0 && study->num_subjects < study->num_samples &&
            item->num_levels * USUAL_GROUP_SIZE < study->num_subjects) {
            txs_diagnose(join->notices, TXS_WARNING, TXS_FIELD("columns.group"), "groups_large",
                         "%s puts %zu subjects in only %zu groups. If its numbers start again in "
                         "each experiment or room, the two columns together make the group.",
                         item->name, study->num_subjects, item->num_levels);
        }
    }
    txs_note_names(join->notices, NULL, "covariates_categorical", categorical,
                   "Covariates were read as categories");
    txs_note_names(join->notices, NULL, "covariates_incomplete", incomplete,
                   "Covariates are missing for some subjects, which were kept");
    g_autoptr(GPtrArray) varying = g_ptr_array_new();
    for (size_t k = 0; k < study->num_sample_columns; k++) {
        g_ptr_array_add(varying, study->sample_columns[k].name);
    }
    txs_note_names(
        join->notices, join->samples->name, "columns_varying", varying,
        "Columns that change within a subject were kept by sample, and can be adjusted for");
    txs_note_names(join->notices, join->samples->name, "columns_like_ids", work->id_like,
                   "Columns of labels that differ in most samples were left out");
    txs_note_names(
        join->notices, NULL, "columns_ignored", work->uniform,
        "Columns were left out that are the same for all subjects, have no name of their "
        "own, or are past the limit of columns");
}

void txs_join_read_covariates(txs_join *join)
{
    const txs_import_request *request = join->request;
    g_auto(collector) work = {.join = join,
                              .by_subject = g_array_new(FALSE, FALSE, sizeof(txs_covariate)),
                              .by_sample = g_array_new(FALSE, FALSE, sizeof(txs_covariate)),
                              .spare = g_array_new(FALSE, FALSE, sizeof(txs_covariate)),
                              .hinted = g_ptr_array_new(),
                              .settled = g_hash_table_new(NULL, NULL),
                              .id_like = g_ptr_array_new(),
                              .uniform = g_ptr_array_new()};
    read_group(&work);
    if (join->study->site == NULL) {
        consider(&work, join->site_column, "columns.site", true);
    }
    for (size_t i = 0; request->categorical != NULL && request->categorical[i] != NULL; i++) {
        consider(&work, txs_join_column(join, request->categorical[i], "categorical"),
                 "categorical", true);
    }
    for (size_t i = 0; request->covariates != NULL && request->covariates[i] != NULL; i++) {
        consider(&work, txs_join_column(join, request->covariates[i], "covariates"), "covariates",
                 false);
    }
    consider_all(&work, join->sheets[TXS_INPUT_SUBJECTS], any_name);
    consider_all(&work, join->samples, txs_names_batch); /* first, lest the limit be reached */
    consider_all(&work, join->samples, any_name);
    if (request->group_columns == NULL && *join->error == NULL) {
        suspect_groups(&work);
    }
    if (*join->error == NULL) {
        group_sites(&work);
    }
    g_array_sort(work.by_subject, txs_compare_columns);
    g_array_sort(work.by_sample, txs_compare_columns);
    txs_study *study = join->study;
    study->covariates = g_array_steal(work.by_subject, &study->num_covariates);
    study->sample_columns = g_array_steal(work.by_sample, &study->num_sample_columns);
    note_covariates(&work);
}
