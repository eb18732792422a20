/* The prepared table: what a learner sees, one row per visit. */
#include "api/base/tsv.h"
#include "api/datasets/datasets.h"
#include "api/datasets/view.h"
#include "core/study/grid.h"

static void append_numbers(GString *out, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        txs_tsv_append_number(g_string_append_c(out, '\t'), values[i]);
    }
}

static void append_names(GString *out, char *const *names)
{
    for (; names != NULL && *names != NULL; names++) {
        txs_tsv_append_text(g_string_append_c(out, '\t'), *names);
    }
}

static void append_json(GString *out, const json_t *value, size_t trailing_bytes_cut)
{
    g_autoptr(GBytes) text = txs_json_dump(value);
    g_string_append_len(out, g_bytes_get_data(text, NULL),
                        (gssize)(g_bytes_get_size(text) - trailing_bytes_cut));
}

/* In JSON the list of rows is left open, so that no tree of the whole table is ever built. */
static void append_header(GString *out, const txs_view *view)
{
    const txs_recipe *recipe = view->recipe;
    if (view->as_tsv) {
        g_string_append(out, "subject\ttime");
        append_names(out, recipe->interventions);
        append_names(out, recipe->taxa);
        g_string_append_c(out, '\n');
        return;
    }
    g_autoptr(json_t) reply = txs_view_reply(view);
    json_object_set_new(reply, "taxa", txs_json_texts(recipe->taxa, recipe->num_taxa));
    json_object_set_new(reply, "labels", txs_json_texts(recipe->labels, recipe->num_taxa));
    json_object_set_new(reply, "interventions",
                        txs_json_texts(recipe->interventions, recipe->num_interventions));
    append_json(out, reply, sizeof "}" - 1);
    g_string_append(out, ",\"rows\":[");
}

static void append_visit(GString *out, const txs_view *view, const txs_timeline *timeline,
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
        txs_tsv_append_text(out, subject);
        append_numbers(out, &time, 1);
        append_numbers(out, exposure, panel->num_interventions);
        append_numbers(out, values, panel->num_taxa);
        g_string_append_c(out, '\n');
        return;
    }
    g_autoptr(json_t) row =
        json_pack("{s:s, s:o, s:o, s:o}", "subject", subject, "time", txs_json_number(time),
                  "interventions", txs_json_numbers(exposure, panel->num_interventions), "values",
                  txs_json_numbers(values, panel->num_taxa));
    append_json(g_string_append(out, series == panel->series && visit == 0 ? "" : ","), row, 0);
}

GBytes *txs_dataset_table(const txs_study *study, json_t *request, txs_control control,
                          GError **error)
{
    txs_control half = txs_control_part(control, 0.5);
    g_auto(txs_view) view = {0};
    if (!txs_view_open(&view, study, "TableRequest", request, half, error) ||
        !txs_view_check_size(&view, TXS_MAX_RESULT_VALUES, error)) {
        return NULL;
    }
    g_autoptr(txs_panel) panel = txs_view_panel(&view, half, error);
    if (panel == NULL) {
        return NULL;
    }
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(txs_timeline) timeline = txs_timeline_new(study);
    append_header(out, &view);
    for (size_t i = 0; i < panel->num_series; i++) {
        for (size_t visit = 0; visit < panel->series[i].num_visits; visit++) {
            append_visit(out, &view, timeline, panel, &panel->series[i], visit);
        }
        if (!txs_control_check(control, error)) {
            return NULL;
        }
    }
    g_string_append(out, view.as_tsv ? "" : "]}");
    return g_string_free_to_bytes(g_steal_pointer(&out));
}
