/* Applying a recipe: a study's samples, transformed and gathered into visits. */
#include "core/base/diagnostic.h"
#include "core/study/covariates.h"
#include "core/study/grid.h"
#include "core/study/transform.h"

#include <math.h>
#include <string.h>

typedef struct {
    const txs_recipe *recipe;
    const txs_study *study;
    txs_window window;
    txs_timeline *timeline;
    uint32_t *columns;     /* [taxon of the study] */
    GHashTable *excluded;  /* samples */
    size_t *interventions; /* the study's index of each of the recipe's */
    bool *used;            /* [sample] */
    long *steps;           /* [sample]; off the grid, the number of its visit */
    txs_panel *panel;      /* at first with a series per subject, some without visits */
} application;

static void application_clear(application *work)
{
    g_clear_pointer(&work->timeline, txs_timeline_free);
    g_clear_pointer(&work->panel, txs_panel_free);
    g_free(work->columns);
    g_hash_table_unref(work->excluded);
    g_free(work->interventions);
    g_free(work->used);
    g_free(work->steps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(application, application_clear)

static bool match_taxa(application *work, GPtrArray *notices, GError **error)
{
    const txs_recipe *recipe = work->recipe;
    work->columns = txs_recipe_columns(recipe, work->study, error);
    if (work->columns == NULL) {
        return false;
    }
    g_autofree bool *found = g_new0(bool, recipe->num_taxa);
    size_t num_found = 0;
    for (size_t j = 0; j < work->study->num_taxa; j++) {
        for (uint32_t c = work->columns[j]; c < TXS_EXCLUDED && !found[c];
             c = txs_clade_above(recipe->parents, c)) {
            found[c] = true;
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
        txs_note(notices, "taxa_absent",
                 "This dataset lacks %zu of the model's %zu taxa; they count as absent.", missing,
                 recipe->num_taxa);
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

static bool is_excluded(const application *work, size_t sample)
{
    return g_hash_table_contains(work->excluded, work->study->samples[sample]);
}

/* Writes a row per sample that can be transformed, and marks those as used. */
static void transform_samples(application *work, size_t first, size_t end, txs_series *series)
{
    const txs_study *study = work->study;
    size_t taxa = work->recipe->num_taxa;
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        work->used[i] = in_window(work, i) && !is_excluded(work, i) &&
                        txs_sample_has_reads(study, work->columns, i, work->recipe->least_reads);
        count += work->used[i];
    }
    if (count == 0) {
        return;
    }
    series->abundance = g_new(double, (count * taxa + 1));
    series->steps = g_new(long, count);
    series->times = g_new(double, count);
    series->samples = g_new(size_t, count);
    g_auto(txs_sample_reader) reader;
    txs_sample_reader_init(&reader, study, work->recipe, work->columns, taxa);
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
        series->samples[series->num_visits - 1] = i;
        sharing++;
        for (size_t j = 0; visit != row && j < taxa; j++) {
            visit[j] = sharing == 1 ? row[j] : visit[j] + (row[j] - visit[j]) / (double)sharing;
        }
    }
}

static void number_visits(application *work, size_t first, size_t end)
{
    const double *times = work->study->sample_times;
    long visit = 0;
    for (size_t i = first; i < end; i++) {
        visit += i > first && times[i] > times[i - 1];
        work->steps[i] = work->used[i] ? visit : TXS_DROPPED_STEP;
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
    if (!work->window.on_grid) {
        number_visits(work, first, end);
    } else if (!txs_timeline_place(work->timeline, subject, work->used, work->recipe->step,
                                   work->steps, error)) {
        return false;
    }
    if (series->abundance != NULL) {
        merge_visits(work, first, end, series);
    }
    if (!work->window.on_grid) {
        g_clear_pointer(&series->steps, g_free);
    } else if (series->num_visits > 0) {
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
    g_autoptr(GPtrArray) excluded = g_ptr_array_new();
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    double least_reads = work->recipe->least_reads;
    size_t previous = SIZE_MAX;
    for (size_t i = 0; i < study->num_samples; i++) {
        if (!in_window(work, i)) {
            continue;
        }
        if (work->steps[i] == TXS_DROPPED_STEP) {
            bool shallow = txs_sample_has_reads(study, work->columns, i, 0) &&
                           !txs_sample_has_reads(study, work->columns, i, least_reads);
            g_ptr_array_add(work->used[i]          ? crowded
                            : is_excluded(work, i) ? excluded
                            : shallow              ? failed
                                                   : empty,
                            study->samples[i]);
            continue;
        }
        if (previous != SIZE_MAX && study->sample_subjects[previous] == study->sample_subjects[i] &&
            work->steps[previous] == work->steps[i]) {
            g_ptr_array_add(merged, study->samples[i]);
        }
        previous = i;
    }
    txs_diagnose_names(notices, TXS_NOTE, "samples_excluded", excluded,
                       "Samples were left out, as asked");
    if (failed->len > 0) {
        g_ptr_array_add(failed, NULL);
        g_autofree char *names = g_strjoinv(", ", (char **)failed->pdata);
        txs_diagnose(notices, TXS_WARNING, TXS_FIELD("prepare.min_reads"), "samples_shallow",
                     "Libraries with fewer than %.0f reads were dropped (%u): %s.", least_reads,
                     failed->len - 1, names);
    }
    txs_diagnose_names(notices, TXS_NOTE, "samples_empty", empty,
                       "Samples that hold none of the kept taxa were dropped");
    txs_diagnose_names(notices, TXS_WARNING, "samples_crowded", crowded,
                       "Samples were dropped because an intervention switches more often than "
                       "the step allows; a smaller time step would keep them");
    txs_diagnose_names(
        notices, TXS_NOTE, "samples_averaged", merged,
        work->window.on_grid
            ? "Samples that share a step with an earlier one of the same subject were "
              "averaged with it"
            : "Samples from the same subject and time as another were averaged with it");
}

txs_panel *txs_recipe_apply(const txs_recipe *recipe, const txs_study *study, txs_window window,
                            txs_control control, GPtrArray *notices, GError **error)
{
    g_auto(application) work = {.recipe = recipe,
                                .study = study,
                                .window = window,
                                .timeline = txs_timeline_new(study),
                                .excluded = txs_name_set(recipe->excluded_samples),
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
        .step = window.on_grid ? recipe->step : 0,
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

txs_panel *txs_training_panel(const txs_recipe *recipe, const txs_study *study,
                              const txs_prepare_options *options, bool on_grid, txs_control control,
                              GPtrArray *notices, GError **error)
{
    g_autofree double *until = g_new(double, study->num_subjects);
    for (size_t s = 0; s < study->num_subjects; s++) {
        until[s] = options->until;
    }
    return txs_recipe_apply(recipe, study, (txs_window){options->subjects, until, on_grid}, control,
                            notices, error);
}

GArray *txs_recipe_find_taxa(const txs_recipe *recipe, const char *const *names, GError **error)
{
    g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t j = 0; j < recipe->num_taxa; j++) {
        g_hash_table_insert(places, recipe->taxa[j], &recipe->taxa[j]);
        g_array_append_vals(indices, &j, names == NULL);
    }
    for (; names != NULL && *names != NULL; names++) {
        char **entry = g_hash_table_lookup(places, *names);
        if (entry == NULL) {
            txs_add_fault(error, TXS_FIELD("taxa"), "unknown_taxon",
                          "The model has no taxon \"%s\". Either the dataset lacks it, or the "
                          "settings left it out.",
                          *names);
            continue;
        }
        size_t j = (size_t)(entry - recipe->taxa);
        g_array_append_val(indices, j);
    }
    return *error == NULL ? g_steal_pointer(&indices) : NULL;
}
