/* True effects on a model's scale, which zeros and size factors bend away from the log scale. */
#include "core/simulate/internal.h"

#include <math.h>

static bool add_means(const txs_world *world, const txs_recipe *recipe, txs_override override,
                      double sign, double *effects, GError **error)
{
    const txs_simulation *settings = &world->settings;
    g_autoptr(txs_study) study = txs_world_draw(world, &override, (txs_control){0}, error);
    g_autoptr(txs_panel) panel =
        txs_recipe_apply(recipe, study, (txs_window){0}, (txs_control){0}, NULL, error);
    if (panel == NULL) {
        return false;
    }
    size_t taxa = panel->num_taxa;
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        for (size_t visit = 0; visit < series->num_visits; visit++) {
            long lag = lround(series->times[visit]) - (long)settings->first_start;
            for (size_t j = 0; lag >= 0 && j < taxa; j++) {
                effects[(size_t)lag * taxa + j] +=
                    sign * series->abundance[visit * taxa + j] / (double)panel->num_series;
            }
        }
    }
    return true;
}

double *txs_world_scaled_effects(const txs_world *world, const txs_recipe *recipe,
                                 txs_lagged_doses treatment, double z, size_t subjects,
                                 GError **error)
{
    txs_simulation settings = world->settings;
    settings.subjects = subjects;
    settings.controls = 0;
    settings.steps = settings.first_start + treatment.horizon;
    settings.missed = 0;
    settings.treated_depth = 1;
    settings.cage_size = 1;
    g_autoptr(txs_world) large = txs_world_new(&settings, world->seed);
    large->seed = txs_random_derive(world->seed, "new subjects", 0);

    g_autofree double *none = g_new0(double, settings.steps);
    g_autofree double *doses = g_new0(double, settings.steps);
    for (size_t lag = 0; lag < treatment.horizon; lag++) {
        doses[settings.first_start + lag] = treatment.doses != NULL ? treatment.doses[lag] : 1;
    }
    g_autofree double *effects = g_new0(double, treatment.horizon * recipe->num_taxa);
    bool done = add_means(large, recipe, (txs_override){doses, z}, 1, effects, error) &&
                add_means(large, recipe, (txs_override){none, z}, -1, effects, error);
    return done ? g_steal_pointer(&effects) : NULL;
}
