#include "api/datasets/view.h"

#include "api/base/schema.h"
#include "core/design/design.h"
#include "core/study/grid.h"

#define BYTES_PER_NAME 300

bool txs_view_open(txs_view *view, const txs_study *study, const char *schema, json_t *request,
                   txs_control control, GError **error)
{
    *view = (txs_view){.study = study, .notices = txs_diagnostics_new()};
    if (!txs_schema_apply(schema, request, "", error) ||
        !txs_prepare_options_read(&view->options, json_object_get(request, "prepare"), study,
                                  error)) {
        return false;
    }
    /* A selection may list a rare taxon, whose samples must then be at hand. */
    view->options.planned = txs_json_get_texts(request, "taxa");
    view->as_tsv = g_strcmp0(txs_json_get_text(request, "format"), "tsv") == 0;
    /* Learning the recipe sorts the abundances, and it and the reply hold copies of the names. */
    if (!txs_control_reserve(control,
                             (double)txs_study_bytes(study) + txs_courses_bytes(study) +
                                 BYTES_PER_NAME * (double)(study->num_taxa + study->num_samples),
                             error)) {
        return false;
    }
    view->recipe = txs_design_recipe(study, &view->options, control, view->notices, error);
    return view->recipe != NULL;
}

void txs_view_clear(txs_view *view)
{
    txs_prepare_options_clear(&view->options);
    g_clear_pointer(&view->recipe, txs_recipe_free);
    g_clear_pointer(&view->notices, g_ptr_array_unref);
}

txs_shape txs_view_shape(const txs_view *view)
{
    txs_shape shape =
        txs_setup_shape(&(txs_setup){.study = (txs_study *)view->study, .prepare = view->options});
    shape.taxa = view->recipe->num_taxa;
    return shape;
}

bool txs_view_check_size(const txs_view *view, double limit, GError **error)
{
    size_t samples = txs_view_shape(view).rows;
    return (double)samples * (double)view->recipe->num_taxa <= limit ||
           txs_fail(error, TXS_ERROR_LIMIT,
                    "%zu samples of %zu taxa are more than the limit of %.0f values. Raise the "
                    "least prevalence, or choose a broader rank or fewer subjects.",
                    samples, view->recipe->num_taxa, limit);
}

txs_panel *txs_view_panel(const txs_view *view, txs_control control, GError **error)
{
    txs_shape shape = txs_view_shape(view);
    double bytes = sizeof(double) * (double)shape.rows * (double)shape.taxa +
                   txs_grid_bytes(view->study, view->options.step);
    if (!txs_control_reserve(control, bytes, error)) {
        return NULL;
    }
    return txs_training_panel(view->recipe, view->study, &view->options, view->options.step > 0,
                              control, view->notices, error);
}

double txs_view_time(const txs_panel *panel, const txs_series *series, size_t visit)
{
    return panel->step > 0 ? txs_step_time(series->steps[visit], panel->step)
                           : series->times[visit];
}

json_t *txs_view_reply(const txs_view *view)
{
    json_t *reply = txs_result_new(view->study, view->recipe, view->notices);
    json_object_set_new(reply, "version", json_string(TXS_VERSION));
    return reply;
}
