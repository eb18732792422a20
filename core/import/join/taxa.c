/* Which of the matrix's rows or columns are the study's taxa, and in what order. */
#include "core/import/join/stages.h"
#include "core/import/text/lineage.h"
#include "core/import/text/roles.h"

#include <math.h>

static txs_side taxon_side(const txs_join *join)
{
    return txs_other_side(join->matrix->sample_side);
}

/* A column that the samples table has too, such as the time, is no taxon. */
static void drop_metadata(txs_join *join)
{
    txs_matrix *matrix = join->matrix;
    const GPtrArray *taxa = matrix->ids[taxon_side(join)];
    g_autoptr(GHashTable) columns = txs_name_table_new();
    for (size_t c = 0; c < join->samples->num_columns && !join->reading.holds_metadata; c++) {
        g_hash_table_add(columns, (char *)join->samples->columns[c].name);
    }
    for (const char *const *name = join->request->metadata_columns; name != NULL && *name != NULL;
         name++) {
        g_hash_table_add(columns, (char *)*name);
    }
    g_autofree bool *keep = g_new(bool, taxa->len);
    g_autoptr(GPtrArray) dropped = g_ptr_array_new();
    for (guint j = 0; j < taxa->len; j++) {
        const char *name = taxa->pdata[j];
        keep[j] = !g_hash_table_contains(columns, name) && !txs_names_annotation(name);
        if (!keep[j]) {
            g_ptr_array_add(dropped, taxa->pdata[j]);
        }
    }
    txs_note_names(join->notices, matrix->name, "metadata_in_abundances", dropped,
                   "These are metadata, and were not read as taxa");
    txs_matrix_keep(matrix, taxon_side(join), keep, "metadata");
}

static int compare_taxa(const void *left, const void *right, void *ids)
{
    char *const *names = ids;
    return txs_compare_names(names[*(const size_t *)left], names[*(const size_t *)right]);
}

static void list_taxa(txs_join *join)
{
    txs_study *study = join->study;
    const GPtrArray *ids = join->matrix->ids[taxon_side(join)];
    size_t *places = join->taxon_places = g_new(size_t, ids->len);
    for (size_t j = 0; j < ids->len; j++) {
        places[j] = j;
    }
    g_qsort_with_data(places, (int)ids->len, sizeof(size_t), compare_taxa, ids->pdata);
    study->num_taxa = ids->len;
    study->taxa = g_new0(char *, ids->len + 1);
    for (size_t j = 0; j < ids->len; j++) {
        study->taxa[j] = g_strdup(ids->pdata[places[j]]);
    }
}

/* Takes the marked taxa's `width` texts out of a list, which may be NULL. */
static void remove_texts(char **texts, const bool *marked, size_t count, size_t width)
{
    size_t kept = 0;
    for (size_t i = 0; texts != NULL && i < count * width; i++) {
        char *text = g_steal_pointer(&texts[i]);
        if (marked[i / width]) {
            g_free(text);
        } else {
            texts[kept++] = text;
        }
    }
}

static void leave_out(txs_join *join, const bool *marked, const char *code, const char *lead,
                      const char *reason)
{
    txs_study *study = join->study;
    size_t count = study->num_taxa;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autofree bool *keep = g_new(bool, count);
    for (size_t j = 0; j < count; j++) {
        keep[join->taxon_places[j]] = !marked[j];
        if (marked[j]) {
            g_ptr_array_add(names, (study->labels != NULL ? study->labels : study->taxa)[j]);
        }
    }
    txs_note_names(join->notices, join->matrix->name, code, names, lead);
    txs_matrix_keep(join->matrix, taxon_side(join), keep, reason);
    g_autofree size_t *moved = g_new(size_t, count);
    for (size_t place = 0, kept = 0; place < count; kept += keep[place++]) {
        moved[place] = kept;
    }
    study->num_taxa = 0;
    for (size_t j = 0; j < count; j++) {
        join->taxon_places[study->num_taxa] = moved[join->taxon_places[j]];
        study->num_taxa += !marked[j];
    }
    remove_texts(study->taxa, marked, count, 1);
    remove_texts(study->labels, marked, count, 1);
    remove_texts(study->lineages, marked, count, study->num_ranks);
}

static double *sample_totals(const txs_matrix *matrix)
{
    double *totals = g_new0(double, matrix->ids[matrix->sample_side]->len);
    for (size_t i = 0; i < matrix->num_entries; i++) {
        totals[matrix->entries[i].at[matrix->sample_side]] += fabs(matrix->entries[i].value);
    }
    return totals;
}

static void leave_out_taxa(txs_join *join)
{
    static const char *const organelles[] = {"chloroplast", "chloroplasts", "mitochondria",
                                             "mitochondrion", NULL};
    g_autofree bool *excluded =
        txs_excluded_taxa(join->study, join->request->exclude, "exclude", join->error);
    leave_out(join, excluded, "taxa_excluded", "Taxa were left out on request",
              "taxa left out on request");
    if (!join->request->keep_organelles) {
        g_autoptr(GError) absent = NULL;
        g_autofree bool *marked =
            txs_excluded_taxa(join->study, (txs_exclusion){.taxa = organelles}, "", &absent);
        leave_out(join, marked, "organelles_dropped",
                  "Chloroplasts and mitochondria come from food or the host, and were left out",
                  "chloroplasts and mitochondria");
        txs_recommend((txs_diagnostic *)txs_diagnostics_find(join->notices, "organelles_dropped"),
                      "keep_organelles", g_variant_new_boolean(true));
    }
}

static void drop_empty_samples(txs_join *join, const double *before)
{
    const txs_matrix *matrix = join->matrix;
    g_autofree double *totals = sample_totals(matrix);
    g_autofree bool *empty = g_new(bool, join->picks->len);
    for (size_t i = 0; i < join->picks->len; i++) {
        empty[i] = totals[i] == 0;
        txs_join_pick(join, i)->left_out = empty[i] ? 0 : 1 - totals[i] / before[i];
    }
    txs_join_drop(join, empty, matrix->name, "samples_empty",
                  "Samples in which every abundance is zero were dropped", "empty samples");
}

void txs_join_read_taxa(txs_join *join)
{
    txs_matrix *matrix = join->matrix;
    if (join->joined) {
        drop_metadata(join);
    }
    bool sound = matrix != NULL && txs_matrix_check_cells(matrix, join->error);
    if (!join->joined) {
        return;
    }
    if (sound && txs_join_check_strangers(join)) {
        txs_join_check_sums(join);
        txs_join_settle_scale(join);
    }
    txs_matrix_drop(matrix, taxon_side(join), txs_means_unassigned, "unassigned reads",
                    join->notices, "unassigned_dropped",
                    "Reads that were assigned to nothing are no taxon, and were dropped");
    g_autofree double *totals = sample_totals(matrix);
    if (matrix->ids[taxon_side(join)]->len > 0) {
        list_taxa(join);
        if (!txs_control_check(join->control, join->error)) {
            return;
        }
        txs_join_read_taxonomy(join);
        leave_out_taxa(join);
    }
    if (join->study->num_taxa == 0) {
        txs_add_fault(
            join->error, (txs_place){.field = "abundance", .file = matrix->name}, "no_taxa",
            "No taxon of %s is left: all are metadata, unassigned, organelles or excluded.",
            matrix->name);
    } else if (sound) {
        drop_empty_samples(join, totals);
    }
}
