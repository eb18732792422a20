#include "core/import/r/companions.h"

#include "core/import/r/phylo.h"
#include "core/import/text/ids.h"

enum {
    MAX_SIBLINGS = 32,
    MAX_KEY_COLUMNS = 20,
};

typedef struct {
    txs_matrix *matrix;
    const txs_source *source;
    txs_control control;
    GPtrArray *notices;
    GPtrArray *used; /* the names of parts */
    GError **error;
} gatherer;

/* NULL without an error if the table is empty. */
static txs_sheet *read_table(const gatherer *work, const txs_r_table *table, GPtrArray *notices)
{
    if (table->values == NULL || table->num_rows == 0 ||
        table->num_columns + (table->row_names->length > 0) < 2) {
        return NULL;
    }
    txs_source view = *work->source;
    view.r_table = table;
    g_autoptr(GError) failure = NULL;
    g_autoptr(txs_layout) layout = txs_layout_find(&view, work->control, &failure);
    txs_sheet *sheet =
        layout != NULL ? txs_sheet_from_layout(layout, work->control, &failure) : NULL;
    if (sheet != NULL) {
        txs_layout_note(layout, notices);
    } else if (failure->code != TXS_ERROR_INVALID && *work->error == NULL) {
        *work->error = g_steal_pointer(&failure);
    }
    return sheet;
}

static bool matches_half(const txs_matrix *matrix, const GPtrArray *ids)
{
    for (txs_side side = TXS_ROWS; side <= TXS_COLUMNS; side++) {
        const GPtrArray *own = matrix->ids[side];
        if (2 * txs_count_matches(own, ids, TXS_MATCH_UNSTATED) > MIN(own->len, ids->len)) {
            return true;
        }
    }
    return false;
}

/* The first column that holds the matrix's ids, or TXS_NO_COLUMN. */
static size_t find_key(const txs_matrix *matrix, const txs_sheet *sheet)
{
    for (size_t c = 0; sheet != NULL && c < MIN(sheet->num_columns, MAX_KEY_COLUMNS); c++) {
        if (matches_half(matrix, sheet->columns[c].cells)) {
            return c;
        }
    }
    return TXS_NO_COLUMN;
}

static txs_phylogeny *read_tree(const gatherer *work, const txs_r_part *part)
{
    g_autoptr(txs_phylogeny) tree = txs_phylogeny_new(work->source->name, work->source->options);
    return txs_read_phylo(tree, part, work->error) ? g_steal_pointer(&tree) : NULL;
}

/* How well a part beside the abundances would serve as this kind of input. */
static txs_r_fit fit_beside(const gatherer *work, const txs_r_part *part, txs_input_kind kind)
{
    txs_r_fit fit = txs_r_part_fit(part, kind);
    if (part->study || fit == TXS_R_UNFIT) {
        return TXS_R_UNFIT;
    }
    if (kind == TXS_INPUT_TREE) {
        g_autoptr(txs_phylogeny) tree = read_tree(work, part);
        return tree != NULL && matches_half(work->matrix, tree->tips) ? fit : TXS_R_UNFIT;
    }
    bool other_kind = txs_r_part_fit(part, TXS_INPUT_ABUNDANCE) == TXS_R_LIKELY ||
                      txs_r_part_fit(part, TXS_INPUT_TAXONOMY) == TXS_R_LIKELY;
    if (fit < TXS_R_LIKELY && (kind == TXS_INPUT_TAXONOMY || other_kind)) {
        return TXS_R_UNFIT;
    }
    g_autoptr(txs_sheet) sheet = read_table(work, &part->table, NULL);
    return find_key(work->matrix, sheet) != TXS_NO_COLUMN ? fit : TXS_R_UNFIT;
}

/* The part that the request names for this kind, or else the only one that suits it best. */
static const txs_r_part *find_sibling(const gatherer *work, txs_input_kind kind)
{
    const txs_r_file *file = work->source->r_file;
    const txs_upload *uploads = work->source->options->uploads;
    const char *stated = uploads != NULL ? uploads[kind].sheet : NULL;
    g_autoptr(GPtrArray) tied = g_ptr_array_new();
    const txs_r_part *found = NULL;
    txs_r_fit best = TXS_R_POSSIBLE;
    for (guint k = 0, tried = 0; k < file->parts->len && tried < MAX_SIBLINGS; k++) {
        const txs_r_part *part = &g_array_index(file->parts, txs_r_part, k);
        if (g_strcmp0(part->name, stated) == 0 && txs_r_part_fit(part, kind) != TXS_R_UNFIT) {
            return part;
        }
        if (part == file->chosen || part->owner != file->chosen->owner) {
            continue;
        }
        tried++;
        txs_r_fit fit = fit_beside(work, part, kind);
        g_ptr_array_set_size(tied, fit > best ? 0 : (int)tied->len);
        best = MAX(best, fit);
        if (fit == best) {
            found = tied->len == 0 ? part : found;
            g_ptr_array_add(tied, part->name);
        }
    }
    if (uploads != NULL && tied->len > (stated == NULL)) {
        txs_upload asked = {.name = work->source->name, .field = txs_inputs[kind].field};
        txs_ask_for_sheet(&asked, "ambiguous_sheet", "holds several objects that could be meant",
                          tied, work->error);
        return NULL;
    }
    return found;
}

static const txs_r_part *find_part(const gatherer *work, txs_input_kind kind)
{
    const txs_r_part *chosen = work->source->r_file->chosen;
    const txs_read_options *options = work->source->options;
    bool given = kind == TXS_INPUT_SAMPLES
                     ? !options->holds_metadata
                     : options->uploads != NULL && options->uploads[kind].bytes != NULL;
    if (chosen->study) {
        /* Its samples are read all the same, so that the join can say that they were not used. */
        return given && kind != TXS_INPUT_SAMPLES ? NULL : chosen;
    }
    const txs_r_part *part = given ? NULL : find_sibling(work, kind);
    if (part != NULL) {
        g_ptr_array_add(work->used, part->name);
    }
    return part;
}

static void add_samples(const gatherer *work, const txs_r_part *part)
{
    txs_r_table table = *txs_r_part_table(part, TXS_INPUT_SAMPLES);
    txs_r_value numbers = {.type = TXS_R_REAL, .length = table.num_rows, .first = 1, .step = 1};
    if (part->study && table.values != NULL && table.row_names->length == 0) {
        table.row_names = &numbers;
    }
    txs_sheet *sheet = work->matrix->samples = read_table(work, &table, work->notices);
    size_t key = part->study ? 0 : find_key(work->matrix, sheet);
    if (sheet != NULL) {
        txs_sheet_make_key(sheet, key != TXS_NO_COLUMN ? key : 0);
    }
}

static void note_parts(const gatherer *work)
{
    const txs_r_file *file = work->source->r_file;
    const char *name = work->source->name;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint k = 0; k < file->parts->len; k++) {
        char *part = g_array_index(file->parts, txs_r_part, k).name;
        if (!g_ptr_array_find(work->used, part, NULL)) {
            g_ptr_array_add(others, part);
        }
    }
    if (file->parts->len > 1) {
        txs_note_names(work->notices, name, "sheet_chosen", work->used, "These objects were read");
    }
    txs_note_names(work->notices, name, "objects_unused", others,
                   "Other objects were not read with the abundances");
    if (file->chosen->left_out != NULL) {
        txs_note_file(work->notices, name, "objects_unused", "The object's %s were left out.",
                      file->chosen->left_out);
    }
}

bool txs_r_add_companions(txs_matrix *matrix, const txs_source *source, txs_control control,
                          GPtrArray *notices, GError **error)
{
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    g_ptr_array_add(used, source->r_file->chosen->name);
    gatherer work = {matrix, source, control, notices, used, error};
    const txs_r_part *part = matrix->samples == NULL ? find_part(&work, TXS_INPUT_SAMPLES) : NULL;
    if (part != NULL) {
        add_samples(&work, part);
    }
    part = find_part(&work, TXS_INPUT_TAXONOMY);
    if (part != NULL) {
        matrix->taxonomy = read_table(&work, txs_r_part_table(part, TXS_INPUT_TAXONOMY), NULL);
    }
    part = find_part(&work, TXS_INPUT_TREE);
    if (part != NULL && part->tree != NULL) {
        matrix->tree = read_tree(&work, part);
    }
    note_parts(&work);
    return *error == NULL;
}
