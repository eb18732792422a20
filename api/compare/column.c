#include "api/compare/column.h"

#include "core/select/pattern.h"

#include <math.h>
#include <string.h>

enum {
    STATE_VERSION = 1
};
static const char *const type_names[] = {"arm", "trend", "interaction", NULL};

static bool run_arm(txs_table_column *column, const txs_planned_contrast *contrast,
                    txs_analysis_options options, txs_control control, GError **error)
{
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    txs_control third = txs_control_part(control, 1.0 / 3);
    g_autoptr(txs_analysis) analysis = txs_selection_plan(options, third, notices, error);
    g_autoptr(GPtrArray) outputs =
        analysis != NULL ? txs_analysis_run_tasks(analysis, third, error) : NULL;
    g_auto(txs_select_state) state = {0};
    g_autoptr(json_t) result =
        outputs != NULL ? txs_select_conclude(&state, analysis, (GBytes **)outputs->pdata, third,
                                              notices, error)
                        : NULL;
    if (result == NULL) {
        return false;
    }
    column->selection = txs_select_state_encode(&state);
    json_object_set(column->head, "treated", json_array_get(contrast->scenarios, TXS_TREATED));
    json_object_set(column->head, "courses", json_object_get(result, "treated"));
    json_object_update_missing(column->head, result);
    return true;
}

static json_t *pattern_row(const txs_pattern_test *test, double start)
{
    json_t *row = json_pack("{s:s, s:s}", "taxon", test->taxon, "label", test->label);
    txs_json_set_number(row, "time", test->time);
    txs_json_set_number(row, "study_time", txs_elapsed(-start, test->time));
    txs_json_set_number(row, "effect", test->effect);
    txs_json_set_number(row, "se", test->se);
    txs_json_set_number(row, "p", test->p);
    txs_json_set_number(row, "listing_p", test->listing_p);
    return row;
}

static bool run_pattern(txs_table_column *column, const txs_planned_contrast *contrast,
                        txs_analysis_options options, txs_control control, GError **error)
{
    options.model = NULL;
    options.mirrors = false;
    txs_control half = txs_control_part(control, 0.5);
    g_autoptr(txs_analysis) analysis = txs_selection_plan(options, half, NULL, error);
    g_autoptr(GArray) tests =
        analysis != NULL ? txs_pattern_tests(analysis, contrast->weights, half, error) : NULL;
    if (tests == NULL) {
        return false;
    }
    if (tests->len == 0) {
        json_object_set_new(column->head, "refusal",
                            json_string("At no time does the study show all of its arms."));
        return true;
    }
    json_t *rows = json_array();
    for (size_t k = 0; k < tests->len; k++) {
        json_array_append_new(
            rows, pattern_row(&g_array_index(tests, txs_pattern_test, k), analysis->design->start));
    }
    json_object_set(column->head, "arms", contrast->arms);
    json_object_set_new(column->head, "taxa", rows);
    return true;
}

txs_table_column *txs_table_column_run(const txs_planned_contrast *contrast,
                                       const txs_select_spec *select, const json_t *spec,
                                       txs_control control, GError **error)
{
    txs_table_column *column = g_new(txs_table_column, 1);
    *column = (txs_table_column){contrast->type, json_pack("{s:s}", "name", contrast->name), NULL};
    g_auto(txs_question) question = txs_contrast_question(contrast, select, spec, error);
    txs_analysis_options options = txs_select_options(select);
    options.question = &question;
    if (*error == NULL && (contrast->type == TXS_ARM ? run_arm : run_pattern)(
                              column, contrast, options, control, error)) {
        return column;
    }
    g_autofree char *reason = NULL;
    if (!txs_take_refusal(error, &reason)) {
        txs_table_column_free(column);
        return NULL;
    }
    json_object_set_new(column->head, "refusal", json_string(reason));
    return column;
}

void txs_table_column_free(void *column)
{
    txs_table_column *own = column;
    json_decref(own->head);
    g_clear_pointer(&own->selection, g_bytes_unref);
    g_free(own);
}

GBytes *txs_table_columns_encode(txs_table_column *const *columns, size_t count)
{
    GVariantDict *record = txs_record_new("comparison", STATE_VERSION);
    txs_record_put_size(record, "columns", count);
    for (size_t k = 0; k < count; k++) {
        g_autoptr(GBytes) head = txs_json_dump(columns[k]->head);
        txs_record_put_text(record, txs_item_field("columns", k, "type").text,
                            type_names[columns[k]->type]);
        txs_record_put_bytes(record, txs_item_field("columns", k, "head").text, head);
        if (columns[k]->selection != NULL) {
            txs_record_put_bytes(record, txs_item_field("columns", k, "selection").text,
                                 columns[k]->selection);
        }
    }
    return txs_record_finish(record);
}

bool txs_table_columns_decode(GPtrArray *columns, GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, "comparison", STATE_VERSION, error)) {
        return false;
    }
    size_t count = txs_reader_item_count(&reader, "columns");
    for (size_t k = 0; k < count; k++) {
        txs_table_column *column = g_new0(txs_table_column, 1);
        g_ptr_array_add(columns, column);
        column->type = (txs_contrast_type)txs_reader_choice(
            &reader, txs_item_field("columns", k, "type").text, type_names);
        g_autoptr(GBytes) head =
            txs_reader_bytes(&reader, txs_item_field("columns", k, "head").text);
        txs_field_name selection = txs_item_field("columns", k, "selection");
        column->selection = txs_reader_has(&reader, selection.text)
                                ? txs_reader_bytes(&reader, selection.text)
                                : NULL;
        column->head = txs_reader_check(&reader, error) ? txs_json_parse(head, error) : NULL;
        if (column->head == NULL) {
            return false;
        }
    }
    return txs_reader_check(&reader, error);
}
