#include "tests/support/trials.h"

txs_trial_settings txs_test_quiet(void)
{
    return (txs_trial_settings){.taxa = 24,
                                .response = {.rise = 3, .fall = 3},
                                .responders = {3, 3},
                                .end_rank = 24,
                                .effect = 1.5,
                                .personal_sd = 0.3,
                                .wander_sd = 0.03,
                                .noise_sd = 0.03,
                                .level_sd = 0.5,
                                .memory = 4,
                                .drift_sd = 0.5,
                                .min_depth = 1e5,
                                .max_depth = 2e5};
}

txs_trial *txs_test_enrol(txs_trial_settings settings, const txs_arm *arms)
{
    return txs_test_enrol_seeded(settings, arms, 1);
}

txs_trial *txs_test_enrol_seeded(txs_trial_settings settings, const txs_arm *arms, uint64_t seed)
{
    txs_trial *trial = txs_trial_new(&settings, seed);
    for (; arms->subjects > 0; arms++) {
        g_auto(GStrv) visits = g_strsplit(arms->visits, " ", -1);
        for (size_t i = 0; i < arms->subjects; i++) {
            txs_participant *participant = txs_trial_enrol(trial);
            for (char **visit = visits; *visit != NULL; visit++) {
                double time = g_ascii_strtod(*visit, NULL);
                g_array_append_val(participant->visits, time);
            }
            for (const txs_planned_course *course = arms->courses; course->dose != 0; course++) {
                g_array_append_vals(participant->courses, course, 1);
            }
        }
    }
    return trial;
}

txs_study *txs_test_arms(txs_trial_settings settings, const txs_arm *arms)
{
    g_autoptr(txs_trial) trial = txs_test_enrol(settings, arms);
    return txs_trial_study(trial);
}

size_t txs_test_responder(const txs_trial *trial)
{
    size_t taxon = 0;
    while (trial->effects[0][taxon] == 0 || trial->effects[1][taxon] != 0) {
        taxon++;
    }
    return taxon;
}

static double *add(txs_covariate **list, size_t *count, const char *name, const char *levels,
                   size_t size)
{
    txs_covariate added = {g_strdup(name), g_new0(double, size), NULL, 0};
    if (levels != NULL) {
        added.levels = g_strsplit(levels, " ", -1);
        added.num_levels = g_strv_length(added.levels);
    }
    *list = g_renew(txs_covariate, *list, *count + 1);
    (*list)[(*count)++] = added;
    return added.values;
}

double *txs_test_add_covariate(txs_study *study, const char *name, const char *levels)
{
    return add(&study->covariates, &study->num_covariates, name, levels, study->num_subjects);
}

double *txs_test_add_sample_column(txs_study *study, const char *name, const char *levels)
{
    return add(&study->sample_columns, &study->num_sample_columns, name, levels,
               study->num_samples);
}

void txs_test_scale_reads(txs_study *study, size_t sample, size_t first, size_t end, double factor)
{
    txs_abundance *table = &study->abundance;
    for (size_t k = table->starts[sample]; k < table->starts[sample + 1]; k++) {
        if (table->taxa[k] >= first && table->taxa[k] < end) {
            table->values[k] = ceil(factor * table->values[k]);
        }
    }
}
