/* Applying a recipe: a study's samples, transformed and on the grid. */
#include "core/base/notices.h"
#include "core/study/covariates.h"
#include "core/study/grid.h"
#include "core/study/taxon_groups.h"
#include "core/study/transform.h"

#include <math.h>
#include <string.h>

typedef struct {
    const txs_recipe *recipe;
    const txs_study *study;
    txs_window window;
    txs_timeline *timeline;
    txs_taxon_groups groups; /* with columns that point at the recipe's taxa */
    size_t *interventions;   /* the study's index of each of the recipe's */
    bool *used;              /* [sample] */
    long *steps;             /* [sample] */
    txs_panel *panel;        /* at first with a series per subject, some without visits */
} application;

static void application_clear(application *work)
{
    g_clear_pointer(&work->timeline, txs_timeline_free);
    g_clear_pointer(&work->panel, txs_panel_free);
    txs_taxon_groups_clear(&work->groups);
    g_free(work->interventions);
    g_free(work->used);
    g_free(work->steps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(application, application_clear)

static bool match_taxa(application *work, GPtrArray *notices, GError **error)
{
    const txs_recipe *recipe = work->recipe;
    txs_taxon_groups *groups = &work->groups;
    if (!txs_taxon_groups_init(groups, work->study, recipe->rank, error)) {
        return false;
    }
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t j = 0; j < recipe->num_taxa; j++) {
        g_hash_table_insert(places, recipe->taxa[j], &recipe->taxa[j]);
    }
    g_autofree bool *found = g_new0(bool, recipe->num_taxa);
    size_t num_found = 0;
    for (size_t j = 0; j < work->study->num_taxa; j++) {
        uint32_t group = groups->columns[j];
        char **entry = g_hash_table_lookup(places, groups->ids[group]);
        if (entry == NULL && groups->lineages != NULL) {
            entry = g_hash_table_lookup(places, groups->lineages[group]);
        }
        groups->columns[j] = entry != NULL ? (uint32_t)(entry - recipe->taxa) : TXS_NO_COLUMN;
        if (entry != NULL && !found[groups->columns[j]]) {
            found[groups->columns[j]] = true;
            num_found++;
        }
    }
    size_t missing = recipe->num_taxa - num_found;
    if (missing > num_found || (missing > 0 && recipe->scale == TXS_SCALE_TRANSFORMED)) {
        return txs_add_fault(error, TXS_FIELD("dataset"), "taxa_differ",
                             "This dataset lacks %zu of the model's %zu taxa. The two datasets "
                             "must name their taxa alike.",
                             missing, recipe->num_taxa);
    }
    if (missing > 0) {
        txs_notices_add(notices, "taxa_absent",
                        "This dataset lacks %zu of the model's %zu taxa; they count as absent.",
                        missing, recipe->num_taxa);
    }
    return true;
}

static bool match_design(application *work, GError **error)
{
    const txs_recipe *recipe = work->recipe;
    txs_scale scale = txs_study_effective_scale(work->study);
    if (scale != recipe->scale) {
        txs_add_fault(error, TXS_FIELD("dataset"), "scale_differs",
                      "The model was trained on the scale \"%s\", and this dataset's is \"%s\".",
                      txs_scale_names[recipe->scale], txs_scale_names[scale]);
    }
    for (size_t d = 0; d < recipe->num_interventions; d++) {
        gssize index = txs_study_find_intervention(work->study, recipe->interventions[d]);
        work->interventions[d] = (size_t)index;
        if (index < 0) {
            txs_add_fault(error, TXS_FIELD("dataset"), "unknown_intervention",
                          "The model uses the intervention %s, which this dataset lacks.",
                          recipe->interventions[d]);
        }
    }
    return *error == NULL;
}

static bool in_window(const application *work, size_t sample)
{
    size_t subject = work->study->sample_subjects[sample];
    return (work->window.subjects == NULL || work->window.subjects[subject]) &&
           (work->window.until == NULL ||
            work->study->sample_times[sample] <= work->window.until[subject]);
}

/* Writes a row per sample that can be transformed, and marks those as used. */
static void transform_samples(application *work, size_t first, size_t end, txs_series *series)
{
    const txs_study *study = work->study;
    size_t taxa = work->recipe->num_taxa;
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        bool empty = study->abundance.starts[i] == study->abundance.starts[i + 1];
        work->used[i] = in_window(work, i) && (!empty || study->scale == TXS_SCALE_TRANSFORMED);
        count += work->used[i];
    }
    if (count == 0) {
        return;
    }
    series->abundance = g_new(double, (count * taxa));
    series->steps = g_new(long, count);
    series->times = g_new(double, count);
    g_auto(txs_sample_reader) reader;
    txs_sample_reader_init(&reader, study, work->recipe, work->groups.columns, taxa);
    double *row = series->abundance;
    for (size_t i = first; i < end; i++) {
        if (work->used[i]) {
            txs_sample_reader_load(&reader, i);
            work->used[i] = txs_sample_reader_transform(&reader, row);
            row += work->used[i] ? taxa : 0;
        }
    }
}

/* Averages the rows that share a step, in place. */
static void merge_visits(const application *work, size_t first, size_t end, txs_series *series)
{
    size_t taxa = work->recipe->num_taxa;
    size_t rows = 0;
    size_t sharing = 0;
    for (size_t i = first; i < end; i++) {
        rows += work->used[i];
        if (work->steps[i] == TXS_DROPPED_STEP) {
            continue;
        }
        const double *row = series->abundance + (rows - 1) * taxa;
        if (series->num_visits == 0 || series->steps[series->num_visits - 1] != work->steps[i]) {
            series->steps[series->num_visits++] = work->steps[i];
            sharing = 0;
        }
        double *visit = series->abundance + (series->num_visits - 1) * taxa;
        series->times[series->num_visits - 1] = work->study->sample_times[i];
        sharing++;
        for (size_t j = 0; visit != row && j < taxa; j++) {
            visit[j] = sharing == 1 ? row[j] : visit[j] + (row[j] - visit[j]) / (double)sharing;
        }
    }
}

static bool build_series(void *data, size_t subject, GError **error)
{
    application *work = data;
    txs_series *series = &work->panel->series[subject];
    series->subject = subject;
    size_t first = 0;
    size_t end = 0;
    txs_timeline_samples(work->timeline, subject, &first, &end);
    transform_samples(work, first, end, series);
    if (!txs_timeline_place(work->timeline, subject, work->used, work->recipe->step, work->steps,
                            error)) {
        return false;
    }
    if (series->abundance != NULL) {
        merge_visits(work, first, end, series);
    }
    if (series->num_visits > 0) {
        txs_timeline_expose(work->timeline, work->interventions, work->recipe->num_interventions,
                            work->recipe->step, series);
    }
    return true;
}

static void drop_empty_series(txs_panel *panel)
{
    size_t kept = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        if (panel->series[i].num_visits > 0) {
            panel->series[kept++] = panel->series[i];
        } else {
            txs_series_clear(&panel->series[i]);
        }
    }
    panel->num_series = kept;
}

static void report_samples(const application *work, GPtrArray *notices)
{
    const txs_study *study = work->study;
    g_autoptr(GPtrArray) empty = g_ptr_array_new();
    g_autoptr(GPtrArray) crowded = g_ptr_array_new();
    g_autoptr(GPtrArray) merged = g_ptr_array_new();
    size_t previous = SIZE_MAX;
    for (size_t i = 0; i < study->num_samples; i++) {
        if (!in_window(work, i)) {
            continue;
        }
        if (work->steps[i] == TXS_DROPPED_STEP) {
            g_ptr_array_add(work->used[i] ? crowded : empty, study->samples[i]);
            continue;
        }
        if (previous != SIZE_MAX && study->sample_subjects[previous] == study->sample_subjects[i] &&
            work->steps[previous] == work->steps[i]) {
            g_ptr_array_add(merged, study->samples[i]);
        }
        previous = i;
    }
    txs_notices_add_list(notices, "samples_empty", empty,
                         "Samples that hold none of the kept taxa were dropped");
    txs_notices_add_list(notices, "samples_crowded", crowded,
                         "Samples were dropped because an intervention switches more often than "
                         "the step allows; a smaller prepare.step would keep them");
    txs_notices_add_list(notices, "samples_averaged", merged,
                         "Samples that share a step with an earlier one of the same subject were "
                         "averaged with it");
}

txs_panel *txs_recipe_apply(const txs_recipe *recipe, const txs_study *study, txs_window window,
                            txs_control control, GPtrArray *notices, GError **error)
{
    g_auto(application) work = {.recipe = recipe,
                                .study = study,
                                .window = window,
                                .timeline = txs_timeline_new(study),
                                .interventions = g_new(size_t, recipe->num_interventions),
                                .used = g_new(bool, study->num_samples),
                                .steps = g_new(long, study->num_samples),
                                .panel = g_new(txs_panel, 1)};
    bool signed_scale =
        recipe->transform == TXS_TRANSFORM_CLR || recipe->scale == TXS_SCALE_TRANSFORMED;
    *work.panel = (txs_panel){
        .num_taxa = recipe->num_taxa,
        .num_interventions = recipe->num_interventions,
        .num_covariates = recipe->num_columns,
        .inputs = g_memdup2(recipe->inputs, recipe->num_interventions * sizeof(txs_input)),
        .step = recipe->step,
        .floor = signed_scale ? -INFINITY : 0,
        .interpolation = recipe->interpolation,
        .num_series = study->num_subjects,
        .series = g_new0(txs_series, study->num_subjects)};
    if (!match_design(&work, error) || !match_taxa(&work, notices, error) ||
        !txs_parallel_for(control, study->num_subjects, build_series, &work, error)) {
        return NULL;
    }
    drop_empty_series(work.panel);
    report_samples(&work, notices);
    bool encoded = txs_covariates_apply(recipe, study, work.panel, notices, error);
    return encoded ? g_steal_pointer(&work.panel) : NULL;
}
