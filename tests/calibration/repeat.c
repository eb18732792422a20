#include "tests/calibration/repeat.h"

#include "api/assess/world.h"
#include "api/base/schema.h"
#include "core/select/mirror.h"
#include "tests/support/host.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

const double calibration_rates[NUM_RATES] = {0.05, 0.1, 0.2};

json_t *parse_members(const char *members)
{
    g_autofree char *text =
        g_strdelimit(g_strconcat("{", members != NULL ? members : "", "}", NULL), "'", '"');
    json_t *object = json_loads(text, 0, NULL);
    g_assert(object != NULL);
    return object;
}

txs_world *make_world(txs_preset preset, const char *members, uint64_t seed)
{
    g_autoptr(json_t) changes = parse_members(members);
    g_autoptr(GError) error = NULL;
    txs_simulation settings = txs_simulation_preset(preset);
    txs_simulation_read(&settings, changes);
    json_object_set_new(changes, "type", json_string("simulate"));
    txs_schema_apply("SimulateSpec", changes, "", &error);
    txs_simulation_check(&settings, &error);
    g_assert_no_error(error);
    return txs_world_new(&settings, seed);
}

/* [list][taxon of the recipe]: whether the taxon is truly affected. */
static bool *find_truth(const txs_world *world, const txs_experiment *experiment)
{
    const txs_recipe *recipe = experiment->prepared->recipe;
    bool *affected = g_new0(bool, (NUM_LISTS * recipe->num_taxa));
    if (world == NULL) {
        return affected;
    }
    txs_treatment held = {NUM_LAGS, NULL};
    g_autofree double *effects = experiment->question.moderator != NULL
                                     ? txs_world_host_effects(world, held)
                                     : txs_world_effects(world, held);
    for (size_t j = 0; j < recipe->num_taxa; j++) {
        for (size_t lag = 0; lag < NUM_LAGS; lag++) {
            bool moved =
                effects[lag * world->settings.taxa + txs_simulated_taxon(recipe->taxa[j])] != 0;
            affected[lag * recipe->num_taxa + j] = moved;
            affected[OVERALL * recipe->num_taxa + j] |= moved;
        }
    }
    return affected;
}

/* Welch's test of the exposed samples against the others, as if all were independent. */
static double *t_test(const txs_experiment *experiment)
{
    const txs_panel *panel = experiment->prepared->panel;
    double *p_values = g_new(double, panel->num_taxa);
    for (size_t j = 0; j < panel->num_taxa; j++) {
        double count[2] = {0};
        double mean[2] = {0};
        double squares[2] = {0};
        for (size_t i = 0; i < panel->num_series; i++) {
            const txs_series *series = &panel->series[i];
            for (size_t v = 0; v < series->num_visits; v++) {
                int on = txs_series_exposure(panel, series,
                                             series->steps[v])[panel->num_interventions - 1] > 0;
                double offset = series->abundance[v * panel->num_taxa + j] - mean[on];
                count[on]++;
                mean[on] += offset / count[on];
                squares[on] += offset * offset * (1 - 1 / count[on]);
            }
        }
        double off = squares[0] / (count[0] - 1) / count[0];
        double on = squares[1] / (count[1] - 1) / count[1];
        double freedom = pow(off + on, 2) / (off * off / (count[0] - 1) + on * on / (count[1] - 1));
        p_values[j] = off + on > 0
                          ? 2 * gsl_cdf_tdist_Q(fabs(mean[1] - mean[0]) / sqrt(off + on), freedom)
                          : 1;
    }
    return p_values;
}

static score score_list(const bool *named, const bool *affected, size_t taxa)
{
    double found = 0;
    double wrong = 0;
    double total = 0;
    for (size_t j = 0; j < taxa; j++) {
        found += named[j] && affected[j];
        wrong += named[j] && !affected[j];
        total += affected[j];
    }
    return (score){wrong / MAX(found + wrong, 1), total > 0 ? found / total : NAN};
}

static void score_rules(const txs_selection *selection, const double *p_values, double rate,
                        const bool *affected, score scores[NUM_RULES][NUM_LISTS])
{
    size_t taxa = selection->num_taxa;
    g_autofree bool *named = g_new0(bool, ((size_t)NUM_RULES * NUM_LISTS * taxa));
    bool *ours = named;
    bool *mirror = named + NUM_LISTS * taxa;
    bool *tested = mirror + NUM_LISTS * taxa;
    double largest_p = txs_benjamini_hochberg(p_values, taxa, rate, 0);
    for (size_t j = 0; j < taxa; j++) {
        for (size_t lag = 0; lag < NUM_LAGS; lag++) {
            ours[lag * taxa + j] = selection->effects[lag * taxa + j].selected;
            mirror[lag * taxa + j] = selection->effects[lag * taxa + j].mirror_selected;
            mirror[OVERALL * taxa + j] |= mirror[lag * taxa + j];
        }
        ours[OVERALL * taxa + j] = selection->taxa[j].selected;
        tested[OVERALL * taxa + j] = p_values[j] <= largest_p;
    }
    for (size_t r = 0; r < NUM_RULES; r++) {
        for (size_t list = 0; list < NUM_LISTS; list++) {
            scores[r][list] =
                score_list(named + (r * NUM_LISTS + list) * taxa, affected + list * taxa, taxa);
        }
    }
}

static bool score_study(const txs_study *study, const txs_world *world, json_t *spec,
                        repeat_scores *scores, GError **error)
{
    txs_control serial = {0};
    txs_host host = txs_test_host(study);
    g_auto(txs_select_setup) select = {0};
    if (!txs_schema_apply("SelectSpec", spec, "", error) ||
        !txs_select_setup_check(&select, spec, &host, error)) {
        return false;
    }
    g_autoptr(txs_experiment) experiment = txs_effects_plan(&select.question, serial, NULL, error);
    g_autoptr(txs_halves) halves =
        experiment != NULL ? txs_effects_run(experiment, select.shift, serial, error) : NULL;
    if (halves == NULL) {
        return false;
    }
    g_autofree bool *affected = find_truth(world, experiment);
    g_autofree double *p_values = t_test(experiment);
    for (size_t r = 0; r < NUM_RATES; r++) {
        g_autoptr(txs_selection) selection =
            txs_selection_new(halves, calibration_rates[r], serial, error);
        score_rules(selection, p_values, calibration_rates[r], affected, scores->of[r]);
    }
    return true;
}

bool run_repeat(const calibration_world *world, GBytes *placebo, uint64_t seed,
                repeat_scores *scores, GError **error)
{
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "alter", 0);
    g_autoptr(txs_world) simulated = NULL;
    g_autoptr(txs_study) study = NULL;
    if (placebo != NULL) {
        study = txs_study_decode(placebo, error);
        add_placebo(study, stream);
    } else {
        simulated = make_world(world->preset, world->settings, seed);
        study = txs_world_study(simulated, (txs_control){0}, error);
    }
    if (world->alter != NULL) {
        world->alter(study, simulated, stream);
    }
    g_autoptr(json_t) spec = parse_members(
        "'type': 'select', 'dataset': 'study', 'treated': {'treatment': 1}, 'horizon': 4");
    json_object_update_new(spec, parse_members(world->select));
    return score_study(study, simulated, spec, scores, error);
}
