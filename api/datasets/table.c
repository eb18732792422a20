/* The prepared table: what a learner sees, one row per visit. */
#include "api/datasets/datasets.h"
#include "api/datasets/view.h"
#include "core/study/grid.h"

static void write_numbers(txs_writer *out, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        txs_write_number_cell(out, values[i]);
    }
}

static void write_header(txs_writer *out, const txs_view *view)
{
    const txs_recipe *recipe = view->recipe;
    if (view->as_tsv) {
        txs_write_text_cells(out, (const char *const[]){"subject", "time", NULL});
        txs_write_text_cells(out, (const char *const *)recipe->interventions);
        txs_write_text_cells(out, (const char *const *)recipe->taxa);
        txs_write_row_end(out);
        return;
    }
    g_autoptr(json_t) reply = txs_view_reply(view);
    json_object_set_new(reply, "taxa", txs_json_texts(recipe->taxa, recipe->num_taxa));
    json_object_set_new(reply, "labels", txs_json_texts(recipe->labels, recipe->num_taxa));
    json_object_set_new(reply, "interventions",
                        txs_json_texts(recipe->interventions, recipe->num_interventions));
    txs_write_object_start(out, reply, "rows");
    txs_write(out, "[");
}

static void write_visit(txs_writer *out, const txs_view *view, const txs_timeline *timeline,
                        const txs_panel *panel, const txs_series *series, size_t visit)
{
    const char *subject = view->study->subjects[series->subject];
    double time = txs_view_time(panel, series, visit);
    g_autofree double *exposure = g_new0(double, panel->num_interventions + 1);
    for (size_t d = 0; d < panel->num_interventions; d++) {
        exposure[d] = panel->step > 0 ? txs_series_exposure(panel, series, series->steps[visit])[d]
                                      : txs_timeline_value(timeline, d, series->samples[visit]);
    }
    const double *values = series->abundance + visit * panel->num_taxa;
    if (view->as_tsv) {
        txs_write_text_cell(out, subject);
        write_numbers(out, &time, 1);
        write_numbers(out, exposure, panel->num_interventions);
        write_numbers(out, values, panel->num_taxa);
        txs_write_row_end(out);
        return;
    }
    g_autoptr(json_t) row =
        json_pack("{s:s, s:o, s:o, s:o}", "subject", subject, "time", txs_json_number(time),
                  "interventions", txs_json_numbers(exposure, panel->num_interventions), "values",
                  txs_json_numbers(values, panel->num_taxa));
    txs_write(out, series == panel->series && visit == 0 ? "" : ",");
    txs_write_json(out, row);
}

bool txs_dataset_table(const txs_study *study, json_t *request, txs_writer *writer, GError **error)
{
    txs_control half = txs_control_part(writer->control, 0.5);
    g_auto(txs_view) view = {0};
    if (!txs_view_open(&view, study, "TableRequest", request, half, error) ||
        !txs_view_check_size(&view, TXS_MAX_RESULT_VALUES, error)) {
        return false;
    }
    g_autoptr(txs_panel) panel = txs_view_panel(&view, half, error);
    if (panel == NULL) {
        return false;
    }
    g_autoptr(txs_timeline) timeline = txs_timeline_new(study);
    write_header(writer, &view);
    for (size_t i = 0; i < panel->num_series; i++) {
        for (size_t visit = 0; visit < panel->series[i].num_visits && txs_writer_ok(writer);
             visit++) {
            write_visit(writer, &view, timeline, panel, &panel->series[i], visit);
        }
    }
    txs_write(writer, view.as_tsv ? "" : "]}");
    return true;
}
