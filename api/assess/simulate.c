/* The `simulate` job: a new dataset, and the truth about it. */
#include "api/assess/world.h"

#include <math.h>

enum {
    LASTING_HORIZON = 4,  /* the lags of the truth past the longest delay, if treatment lasts */
    RECOVERY_LAGS = 6,    /* the lags that follow the end of a course */
    MAX_TRUTH_LAGS = 100, /* keeps the result small beside the study */
};

static size_t in_proportion(size_t value, size_t given, size_t preset)
{
    return value * given / preset;
}

/* A preset's value that a given one would contradict follows it. */
#define KEEP_ORDER(low, high)                                                                      \
    if (settings.low > settings.high && json_object_get(spec, #high) == NULL) {                    \
        settings.high = settings.low;                                                              \
    } else if (settings.low > settings.high && json_object_get(spec, #low) == NULL) {              \
        settings.low = settings.high;                                                              \
    }

static txs_simulation read_settings(const json_t *spec)
{
    const txs_simulation preset = txs_simulation_preset(
        (txs_preset)txs_find_name(txs_preset_names, txs_json_get_text(spec, "preset")));
    txs_simulation settings = preset;
    txs_simulation_read(&settings, spec);
    settings.controls = in_proportion(preset.controls, settings.subjects, preset.subjects);
    settings.controls -= settings.controls % settings.cage_size;
    settings.responders = in_proportion(preset.responders, settings.taxa, preset.taxa);
    if (settings.steps < preset.steps) {
        settings.first_start =
            MAX(1, in_proportion(preset.first_start, settings.steps, preset.steps));
        settings.last_start =
            MAX(1, in_proportion(preset.last_start, settings.steps, preset.steps));
    }
    if (preset.first_start == preset.last_start && json_object_get(spec, "first_start") != NULL) {
        settings.last_start = 0;
    }
    txs_simulation_read(&settings, spec);
    KEEP_ORDER(first_start, last_start)
    KEEP_ORDER(min_length, max_length)
    KEEP_ORDER(min_delay, max_delay)
    KEEP_ORDER(min_depth, max_depth)
    KEEP_ORDER(min_size, max_size)
    if (settings.min_length == 0 && json_object_get(spec, "min_length") == NULL) {
        settings.min_length = settings.max_length;
    }
    return settings;
}

static bool check(json_t *spec, const txs_host *host G_GNUC_UNUSED, txs_cost *cost, GError **error)
{
    txs_simulation settings = read_settings(spec);
    txs_simulation_write(&settings, spec);
    *cost = txs_simulation_cost(&settings);
    return txs_simulation_check(&settings, error);
}

static void *plan(const json_t *spec, const txs_host *host G_GNUC_UNUSED,
                  txs_control control G_GNUC_UNUSED, size_t *num_tasks,
                  GError **error G_GNUC_UNUSED)
{
    txs_simulation settings = read_settings(spec);
    *num_tasks = 0;
    return txs_world_new(&settings, txs_json_get_size(spec, "seed"));
}

static json_t *taxon_truth(const txs_world *world, size_t taxon, size_t horizon,
                           const double *effects, const double *host_effects)
{
    size_t taxa = world->settings.taxa;
    bool responds = false;
    bool host_dependent = false;
    for (size_t q = 0; q < world->num_input_lags; q++) {
        responds |= world->inputs[q * taxa + taxon] != 0;
        host_dependent |= world->host_inputs[q * taxa + taxon] != 0;
    }
    json_t *means = json_array();
    json_t *slopes = json_array();
    json_t *onset = json_null();
    double largest = 0;
    for (size_t lag = 0; lag < horizon; lag++) {
        double effect = effects[lag * taxa + taxon];
        json_array_append_new(means, txs_json_number(effect));
        json_array_append_new(slopes, txs_json_number(host_effects[lag * taxa + taxon]));
        if (largest == 0 && effect != 0) {
            onset = txs_json_size(lag);
        }
        largest = fabs(effect) > fabs(largest) ? effect : largest;
    }
    const char *direction = largest > 0 ? "up" : "down";
    return json_pack("{s:b, s:b, s:o, s:s?, s:o, s:o}", "responds", responds, "host_dependent",
                     host_dependent, "onset", onset, "direction", largest != 0 ? direction : NULL,
                     "effects", means, "host_effects", slopes);
}

static bool merge(void *data, GBytes *const *task_outputs G_GNUC_UNUSED, txs_control control,
                  txs_output *output, GError **error)
{
    const txs_world *world = data;
    const txs_simulation *settings = &world->settings;
    output->study = txs_world_study(world, control, error);
    if (output->study == NULL) {
        return false;
    }
    size_t length = (settings->min_length + settings->max_length + 1) / 2;
    size_t horizon = length > 0 ? length + RECOVERY_LAGS : settings->max_delay + LASTING_HORIZON;
    horizon = MIN(horizon, MAX_TRUTH_LAGS);
    double doses[MAX_TRUTH_LAGS] = {0};
    for (size_t lag = 0; lag < horizon && (length == 0 || lag < length); lag++) {
        doses[lag] = settings->threshold >= 1 ? 2 : 1;
    }
    txs_lagged_doses treatment = {horizon, doses};
    g_autofree double *effects = txs_world_effects(world, treatment);
    g_autofree double *host_effects = txs_world_host_effects(world, treatment);
    json_t *truth = json_array();
    for (size_t j = 0; j < settings->taxa; j++) {
        json_t *row = json_pack("{s:s}", "taxon", output->study->taxa[j]);
        json_object_update_new(row, taxon_truth(world, j, horizon, effects, host_effects));
        json_array_append_new(truth, row);
    }
    output->result =
        json_pack("{s:s, s:[], s:n, s:s, s:s?, s:{s:o}, s:o, s:o}", "scale", "log", "notices",
                  "dataset", "intervention", TXS_SIMULATED_INTERVENTION, "covariate",
                  settings->host != TXS_HOST_NONE ? TXS_SIMULATED_COVARIATE : NULL, "treated",
                  TXS_SIMULATED_INTERVENTION, txs_json_numbers(doses, horizon), "horizon",
                  txs_json_size(horizon), "truth", truth);
    return true;
}

static void free_plan(void *world)
{
    txs_world_free(world);
}

static void table(const txs_output *output, const json_t *query G_GNUC_UNUSED, txs_writer *writer)
{
    const json_t *truth = json_object_get(output->result, "truth");
    for (size_t j = 0; j < json_array_size(truth); j++) {
        const json_t *taxon = json_array_get(truth, j);
        const json_t *effects = json_object_get(taxon, "effects");
        for (size_t lag = 0; lag < json_array_size(effects); lag++) {
            txs_write_row(writer,
                          json_pack("{s:O, s:O, s:o, s:O, s:O}", "taxon",
                                    json_object_get(taxon, "taxon"), "responds",
                                    json_object_get(taxon, "responds"), "lag", txs_json_size(lag),
                                    "effect", json_array_get(effects, lag), "host_effect",
                                    json_array_get(json_object_get(taxon, "host_effects"), lag)));
        }
    }
}

const txs_job_type txs_job_simulate = {
    .name = "simulate",
    .schema = "SimulateSpec",
    .check = check,
    .plan = plan,
    .merge = merge,
    .free_plan = free_plan,
    .table = table,
    .makes_study = true,
};
