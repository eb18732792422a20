#include "tests/support/studies.h"

#include "api/assess/world.h"
#include "tests/support/support.h"

#include <string.h>

txs_study *txs_test_study(const char *samples, txs_scale scale, size_t taxa, const double *values)
{
    txs_study *study = txs_study_new();
    study->samples = g_strsplit(samples, " ", -1);
    size_t count = study->num_samples = g_strv_length(study->samples);
    study->scale = scale;
    study->num_taxa = taxa;
    study->taxa = g_new0(char *, taxa + 1);
    for (size_t j = 0; j < taxa; j++) {
        study->taxa[j] = g_strdup_printf("t%zu", j);
    }
    study->subjects = g_new0(char *, count + 1);
    study->sample_subjects = g_new(size_t, count);
    study->sample_times = g_new(double, count);
    txs_abundance *table = &study->abundance;
    *table = (txs_abundance){g_new0(size_t, count + 1), g_new(uint32_t, (count * taxa)),
                             g_new(double, (count * taxa))};
    size_t entries = 0;
    for (size_t i = 0; i < count; i++) {
        g_auto(GStrv) parts = g_strsplit(study->samples[i], ":", 2);
        if (i == 0 || strcmp(parts[0], study->subjects[study->num_subjects - 1]) != 0) {
            study->subjects[study->num_subjects++] = g_strdup(parts[0]);
        }
        study->sample_subjects[i] = study->num_subjects - 1;
        study->sample_times[i] = g_ascii_strtod(parts[1], NULL);
        for (uint32_t j = 0; j < taxa; j++) {
            table->taxa[entries] = j;
            table->values[entries] = values != NULL ? values[i * taxa + j] : 10;
            entries += table->values[entries] != 0;
        }
        table->starts[i + 1] = entries;
    }
    return study;
}

static void add(txs_study *study, txs_intervention intervention)
{
    study->interventions =
        g_renew(txs_intervention, study->interventions, study->num_interventions + 1);
    study->interventions[study->num_interventions++] = intervention;
}

void txs_test_add_column(txs_study *study, const char *name, const double *readings)
{
    add(study,
        (txs_intervention){g_strdup(name),
                           g_memdup2(readings, study->num_samples * sizeof *readings), NULL, 0, 0});
}

void txs_test_add_schedule(txs_study *study, const char *name, const txs_course *courses,
                           size_t count)
{
    add(study, (txs_intervention){g_strdup(name), NULL, g_memdup2(courses, count * sizeof *courses),
                                  count, 0});
}

txs_study *txs_test_trial(const char *members)
{
    g_autoptr(json_t) changes = txs_test_json("{%s}", members);
    g_autoptr(GError) error = NULL;
    txs_simulation settings = txs_simulation_preset(TXS_PRESET_TRIAL);
    txs_simulation_read(&settings, changes);
    txs_assert_ok(txs_simulation_check(&settings, &error), error);
    g_autoptr(txs_world) world = txs_world_new(&settings, 1);
    return txs_world_study(world, (txs_control){0}, &error);
}

txs_design *txs_test_prepare(const txs_study *study, txs_prepare_options options,
                             GPtrArray *notices)
{
    g_autoptr(GError) error = NULL;
    txs_design *design =
        txs_design_for_forecasts(study, &options, true, (txs_control){0}, notices, &error);
    txs_assert_ok(design != NULL, error);
    return design;
}

txs_design *txs_test_design(const txs_study *study, const txs_question *question,
                            GPtrArray *notices)
{
    g_autoptr(GError) error = NULL;
    txs_prepare_options options = txs_prepare_defaults();
    txs_design *design =
        txs_design_new(study, &options, question, (txs_control){0}, notices, &error);
    txs_assert_ok(design != NULL, error);
    return design;
}
