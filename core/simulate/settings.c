#include "core/simulate/simulate.h"

const char *const txs_preset_names[] = {"demo", "paper", "trial", "uneven", NULL};
const char *const txs_host_kind_names[] = {"none", "numeric", "two_level", NULL};
const char *const txs_links_names[] = {"none", "all", "contained", NULL};
const char *const txs_dose_names[] = {"on_off", "per_subject", "per_step", NULL};

static const txs_simulation paper = {
    .taxa = 100,
    .subjects = 50,
    .steps = 27,
    .burn_in = 3,
    .first_start = 6,
    .last_start = 23,
    .min_length = 2,
    .max_length = 5,
    .cage_size = 1,
    .cage_share = 0.5,
    .responders = 20,
    .effect = 0.5,
    .effect_lags = 3,
    .host = TXS_HOST_NUMERIC,
    .host_share = 0.4,
    .host_effect = 0.5,
    .links = TXS_LINKS_ALL,
    .link_lags = 3,
    .link_strength = 0.5,
    .noise_sd = 1,
    .alpha = 10,
    .treated_depth = 1,
    .min_size = 1,
    .max_size = 5,
};

static const txs_simulation trial = {
    .taxa = 100,
    .subjects = 30,
    .controls = 15,
    .steps = 12,
    .burn_in = 6,
    .first_start = 6,
    .last_start = 6,
    .cage_size = 1,
    .cage_share = 0.5,
    .effect = 0.7,
    .effect_lags = 1,
    .host_share = 0.4,
    .host_effect = 0.5,
    .persistence = 0.5,
    .link_lags = 1,
    .link_strength = 0.3,
    .noise_sd = 0.5,
    .taxon_sd = 1,
    .subject_sd = 0.7,
    .min_depth = 5000,
    .max_depth = 30000,
    .treated_depth = 1,
    .min_size = 5,
    .max_size = 5,
};

txs_simulation txs_simulation_preset(txs_preset preset)
{
    txs_simulation settings = preset == TXS_PRESET_PAPER ? paper : trial;
    if (preset == TXS_PRESET_DEMO || preset == TXS_PRESET_UNEVEN) {
        settings.taxa = 60;
        settings.subjects = 40;
        settings.controls = 16;
        settings.steps = 20;
        settings.min_length = settings.max_length = 5;
        settings.missed = 0.05;
        settings.responders = 12;
        settings.max_delay = 2;
        settings.host = TXS_HOST_TWO_LEVEL;
        settings.host_share = 0.34;
        settings.persistence = 0.4;
        settings.noise_sd = 0.4;
        settings.drift_sd = 0.05;
        settings.min_size = 8;
        settings.max_size = 20;
    }
    if (preset == TXS_PRESET_UNEVEN) {
        settings.doubling_gaps = true;
        settings.taxa = 120;
        settings.steps = 40;
        settings.first_start = settings.last_start = 8;
        settings.min_length = settings.max_length = 4;
        settings.persistence = 0.8;
        settings.noise_sd = 0.25;
        settings.effect = 0.5;
        settings.host_effect = 0.25;
    }
    return settings;
}

bool txs_simulation_check(const txs_simulation *settings, GError **error)
{
#define AT_MOST(low, high)                                                                         \
    {                                                                                              \
#low, #high, (double)settings->low, (double)settings->high                                 \
    }
    const struct {
        const char *low_name;
        const char *high_name;
        double low;
        double high;
    } orders[] = {
        AT_MOST(controls, subjects),      AT_MOST(responders, taxa),
        AT_MOST(first_start, last_start), AT_MOST(min_length, max_length),
        AT_MOST(min_delay, max_delay),    AT_MOST(min_depth, max_depth),
        AT_MOST(min_size, max_size),      AT_MOST(cage_size, subjects),
    };
#undef AT_MOST
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        if (orders[i].low > orders[i].high) {
            txs_add_fault(error, TXS_FIELD(orders[i].low_name), "out_of_range",
                          "%s (%g) must not exceed %s (%g).", orders[i].low_name, orders[i].low,
                          orders[i].high_name, orders[i].high);
        }
    }
    if (settings->last_start >= settings->steps) {
        txs_add_fault(error, TXS_FIELD("last_start"), "out_of_range",
                      "last_start (%zu) must be below steps (%zu), as steps count from 0.",
                      settings->last_start, settings->steps);
    }
    if (settings->max_length > 0 && settings->min_length == 0) {
        txs_add_fault(error, TXS_FIELD("min_length"), "out_of_range",
                      "min_length must be at least 1, unless max_length is 0 too.");
    }
    if (settings->noise_df != 0 && settings->noise_df <= 2) {
        txs_add_fault(error, TXS_FIELD("noise_df"), "out_of_range",
                      "noise_df must be above 2, or 0 for normal noise.");
    }
    return *error == NULL;
}
