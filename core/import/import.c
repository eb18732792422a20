#include "core/import/file.h"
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
    g_free(join->taxon_places);
    g_ptr_array_unref(join->named_columns);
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
    /* All the sheets are in memory at once. */
    const txs_import_request *request = join->request;
    const txs_upload *const sheets[] = {&request->samples, &request->subjects, &request->taxonomy,
                                        &request->schedule, &request->loads};
    size_t others = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sheets); i++) {
        others += sheets[i] != upload && sheets[i]->bytes != NULL;
    }
    txs_read_options reading = join->reading;
    reading.memory_limit = (reading.memory_limit + others) / (1 + others);
    g_autoptr(txs_file) file = txs_file_open(upload, &reading, control, join->error);
    return file != NULL ? txs_file_sheet(file, control, join->notices, join->error) : NULL;
}

static void add_names(GPtrArray *names, const char *const *list)
{
    for (; list != NULL && *list != NULL; list++) {
        g_ptr_array_add(names, (char *)*list);
    }
}

/* Every column of metadata that the request names, in a list that ends with NULL. */
static GPtrArray *list_named_columns(const txs_import_request *request)
{
    GPtrArray *names = g_ptr_array_new();
    const char *const *lists[] = {request->metadata_columns, request->subject_columns,
                                  request->load_columns,     request->group_columns,
                                  request->covariates,       request->categorical};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        add_names(names, lists[i]);
    }
    const char *singles[] = {request->time_column, request->period_column, request->align_column};
    for (size_t i = 0; i < G_N_ELEMENTS(singles); i++) {
        add_names(names, (const char *const[]){singles[i], NULL});
    }
    for (size_t i = 0; i < request->num_interventions; i++) {
        const txs_intervention_request *item = &request->interventions[i];
        add_names(names, (const char *const[]){item->column, NULL});
        add_names(names, (const char *const[]){item->after.text, item->until.text, NULL});
    }
    for (size_t i = 0; i < request->num_keep; i++) {
        g_ptr_array_add(names, (char *)request->keep[i].column);
    }
    g_ptr_array_add(names, NULL);
    return names;
}

static bool has_samples_file(const txs_import_request *request)
{
    return request->samples.bytes != NULL &&
           !(g_bytes_equal(request->samples.bytes, request->abundance.bytes) &&
             g_strcmp0(request->samples.sheet, request->abundance.sheet) == 0);
}

static txs_matrix *read_matrix(txs_join *join, txs_control control)
{
    g_autoptr(txs_file) file =
        txs_file_open(&join->request->abundance, &join->reading, control, join->error);
    return file != NULL ? txs_file_matrix(file, control, join->notices, join->error) : NULL;
}

static void read_files(txs_join *join, txs_control control)
{
    const txs_import_request *request = join->request;
    txs_control silent = txs_control_part(control, 0);
    join->reading.holds_metadata = !has_samples_file(request);
    join->reading.metadata = (const char *const *)join->named_columns->pdata;
    join->reading.metadata_listed = request->metadata_columns != NULL;
    join->matrix = read_matrix(join, control);
    join->samples =
        join->reading.holds_metadata ? NULL : read_sheet(join, &request->samples, silent);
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
    txs_study *study = join->study;
    study->interventions = g_array_steal(join->interventions, &study->num_interventions);
    study->randomised = join->request->randomised;
    txs_join_read_covariates(join);
    if (study->num_interventions == 0) {
        txs_note(join->notices, "no_interventions",
                 "No intervention was given, so this dataset serves for forecasts only.");
    }
}

txs_study *txs_import(const txs_import_request *request, txs_control control, GPtrArray *notices,
                      GError **error)
{
    g_auto(txs_join) join = {.request = request,
                             .reading = request->reading,
                             .named_columns = list_named_columns(request),
                             .notices = notices,
                             .control = control,
                             .error = error,
                             .picks = g_array_new(FALSE, FALSE, sizeof(txs_pick)),
                             .used_columns = g_hash_table_new(NULL, NULL),
                             .interventions = g_array_new(FALSE, FALSE, sizeof(txs_intervention)),
                             .store = g_string_chunk_new(1 << 14),
                             .study = txs_study_new()};
    read_files(&join, txs_control_part(control, 0.85));
    if (must_stop(&join) || !txs_control_check(control, error)) {
        return NULL;
    }
    bool picked = txs_join_match_samples(&join);
    if (picked) {
        txs_join_select_samples(&join);
    }
    if (!txs_control_check(control, error)) {
        return NULL;
    }
    bool named = picked && txs_join_name_subjects(&join);
    txs_join_read_taxa(&join);
    if (!txs_control_check(control, error)) {
        return NULL;
    }
    if (picked) {
        txs_join_read_loads(&join);
        txs_join_read_times(&join);
        txs_join_add_period_starts(&join);
    }
    if (named && txs_join_list_samples(&join)) {
        read_design(&join);
    } else if (picked) {
        txs_join_check_interventions(&join);
    }
    if (*error == NULL && txs_control_check(control, error)) {
        txs_join_build_abundance(&join);
    }
    if (*error == NULL) {
        txs_join_give_account(&join);
    }
    txs_control_advance(control, 0.15);
    return *error == NULL ? g_steal_pointer(&join.study) : NULL;
}
