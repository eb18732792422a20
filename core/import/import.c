#include "core/import/join/join.h"

txs_import_request txs_import_defaults(void)
{
    return (txs_import_request){.sample_side = TXS_EITHER_SIDE, .match_ids = TXS_MATCH_UNSTATED};
}

static void join_clear(txs_join *join)
{
    g_clear_pointer(&join->matrix, txs_matrix_free);
    g_clear_pointer(&join->samples, txs_sheet_free);
    g_clear_pointer(&join->subjects, txs_sheet_free);
    g_clear_pointer(&join->taxonomy, txs_sheet_free);
    g_clear_pointer(&join->schedule, txs_sheet_free);
    g_clear_pointer(&join->loads, txs_sheet_free);
    g_array_unref(join->picks);
    g_hash_table_unref(join->used_columns);
    g_free(join->subject_rows);
    g_free(join->clock.zeros);
    g_array_unref(join->interventions);
    g_string_chunk_free(join->store);
    g_clear_pointer(&join->study, txs_study_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_join, join_clear)

/* Cancellation, a limit or a failure of our own ends the import at once. */
static bool must_stop(const txs_join *join)
{
    return *join->error != NULL && (*join->error)->code != TXS_ERROR_INVALID;
}

static txs_sheet *read_sheet(txs_join *join, const txs_upload *upload, txs_control control)
{
    if (upload->bytes == NULL || must_stop(join)) {
        return NULL;
    }
    return txs_sheet_read(upload, &join->request->reading, control, join->notices, join->error);
}

static void read_files(txs_join *join, txs_control control)
{
    const txs_import_request *request = join->request;
    txs_control silent = txs_control_part(control, 0);
    join->matrix = txs_matrix_read(&request->abundance, &request->reading, control, join->notices,
                                   join->error);
    join->samples = read_sheet(join, &request->samples, silent);
    join->subjects = read_sheet(join, &request->subjects, silent);
    join->taxonomy = read_sheet(join, &request->taxonomy, silent);
    join->schedule = read_sheet(join, &request->schedule, silent);
    join->loads = read_sheet(join, &request->loads, silent);
}

static void read_design(txs_join *join)
{
    txs_join_match_subjects(join);
    txs_join_align_times(join);
    txs_join_read_interventions(join);
    txs_join_read_schedule(join);
    txs_join_read_covariates(join);
    txs_study *study = join->study;
    study->interventions = g_array_steal(join->interventions, &study->num_interventions);
    if (study->num_interventions == 0) {
        txs_notices_add(join->notices, "no_interventions",
                        "No intervention was given, so this dataset serves for forecasts only.");
    }
}

txs_study *txs_import(const txs_import_request *request, txs_control control, GPtrArray *notices,
                      GError **error)
{
    g_auto(txs_join) join = {.request = request,
                             .notices = notices,
                             .error = error,
                             .picks = g_array_new(FALSE, FALSE, sizeof(txs_pick)),
                             .used_columns = g_hash_table_new(NULL, NULL),
                             .interventions = g_array_new(FALSE, FALSE, sizeof(txs_intervention)),
                             .store = g_string_chunk_new(1 << 14),
                             .study = txs_study_new()};
    read_files(&join, txs_control_part(control, 0.85));
    if (must_stop(&join)) {
        return NULL;
    }
    bool picked = txs_join_match_samples(&join);
    txs_join_check_abundances(&join);
    if (picked) {
        txs_join_read_loads(&join);
    }
    if (picked && txs_join_find_subjects(&join)) {
        read_design(&join);
    } else if (join.samples != NULL) {
        txs_join_check_interventions(&join);
    }
    if (join.joined && txs_control_check(control, error)) {
        txs_join_build_abundance(&join);
    }
    txs_control_advance(control, 0.15);
    return *error == NULL ? g_steal_pointer(&join.study) : NULL;
}
