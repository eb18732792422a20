#include "core/import/file.h"
#include "core/import/join/stages.h"

txs_import_request txs_import_defaults(void)
{
    return (txs_import_request){.sample_side = TXS_EITHER_SIDE, .match_ids = TXS_MATCH_UNSTATED};
}

static void join_clear(txs_join *join)
{
    g_clear_pointer(&join->matrix, txs_matrix_free);
    for (txs_input_kind kind = 0; kind < TXS_NUM_INPUTS; kind++) {
        g_clear_pointer(&join->sheets[kind], txs_sheet_free);
    }
    g_clear_pointer(&join->tree, txs_phylogeny_free);
    g_array_unref(join->picks);
    g_array_unref(join->absent);
    g_ptr_array_unref(join->hosts.ids);
    g_free(join->hosts.first);
    g_free(join->hosts.next);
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

static void read_file(txs_join *join, txs_input_kind kind, txs_control control)
{
    txs_input_form form = txs_inputs[kind].form;
    /* All but the abundances are in memory at once, and share a limit. */
    size_t others = 0;
    for (txs_input_kind other = 0; form != TXS_AS_MATRIX && other < TXS_NUM_INPUTS; other++) {
        others += other != kind && txs_inputs[other].form != TXS_AS_MATRIX &&
                  txs_join_is_given(join, other);
    }
    txs_read_options reading = join->reading;
    reading.memory_limit = (reading.memory_limit + others) / (1 + others);
    g_autoptr(txs_file) file =
        txs_file_open(&join->request->uploads[kind], &reading, control, join->error);
    if (file != NULL && form == TXS_AS_MATRIX) {
        join->matrix = txs_file_matrix(file, control, join->notices, join->error);
    } else if (file != NULL && form == TXS_AS_SHEET) {
        join->sheets[kind] = txs_file_sheet(file, control, join->notices, join->error);
    } else if (file != NULL) {
        join->tree = txs_file_tree(file, control, join->error);
    }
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
                                  request->covariates,       request->categorical,
                                  request->replicate_columns};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        add_names(names, lists[i]);
    }
    const char *singles[] = {request->time_column, request->period_column, request->align_column,
                             request->site_column};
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

/* Naming the abundances' file again gives no second file. */
static bool has_samples_file(const txs_import_request *request)
{
    const txs_upload *samples = &request->uploads[TXS_INPUT_SAMPLES];
    const txs_upload *abundance = &request->uploads[TXS_INPUT_ABUNDANCE];
    return samples->bytes != NULL && !(g_bytes_equal(samples->bytes, abundance->bytes) &&
                                       g_strcmp0(samples->sheet, abundance->sheet) == 0);
}

static void read_files(txs_join *join, txs_control control)
{
    const txs_import_request *request = join->request;
    txs_read_options *reading = &join->reading;
    reading->holds_metadata = !has_samples_file(request);
    reading->metadata = (const char *const *)join->named_columns->pdata;
    reading->metadata_listed = request->metadata_columns != NULL;
    reading->uploads = request->uploads;
    if (reading->holds_metadata) {
        reading->sample_column = request->sample_column;
        reading->subject_columns = request->subject_columns;
        reading->time_column = request->time_column;
        reading->period_column = request->period_column;
        reading->site_column = request->site_column;
    }
    for (txs_input_kind kind = 0; kind < TXS_NUM_INPUTS && !must_stop(join); kind++) {
        if (kind == TXS_INPUT_SAMPLES ? !reading->holds_metadata : txs_join_is_given(join, kind)) {
            read_file(join, kind, txs_control_part(control, kind == TXS_INPUT_ABUNDANCE));
        }
    }
    join->samples = join->sheets[TXS_INPUT_SAMPLES];
}

static void read_design(txs_join *join)
{
    txs_join_match_subjects(join);
    txs_join_align_times(join);
    txs_join_read_interventions(join);
    txs_join_read_schedule(join);
    txs_join_close_roster(join);
    join->study->randomised = join->request->randomised;
    txs_join_read_covariates(join);
    txs_join_read_measurements(join);
    if (join->study->num_interventions == 0) {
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
                             .absent = g_array_new(FALSE, FALSE, sizeof(txs_pick)),
                             .hosts.ids = g_ptr_array_new(),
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
    if (named && txs_join_open_roster(&join)) {
        read_design(&join);
    } else if (picked) {
        txs_join_check_interventions(&join);
    }
    if (*error == NULL && txs_control_check(control, error)) {
        txs_join_build_abundance(&join);
    }
    if (join.joined && join.study->num_taxa > 0 && !must_stop(&join)) {
        txs_join_read_tree(&join);
    }
    if (*error == NULL) {
        txs_join_give_account(&join);
    }
    txs_control_advance(control, 0.15);
    return *error == NULL ? g_steal_pointer(&join.study) : NULL;
}
