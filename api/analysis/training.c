#include "api/analysis/training.h"

#include "api/base/schema.h"
#include "core/design/terms.h"
#include "core/study/covariates.h"
#include "core/study/grid.h"
#include "core/study/taxon_groups.h"

#include <math.h>

bool *txs_subjects_read(const json_t *names, const txs_study *study, const char *field,
                        GError **error)
{
    if (!json_is_array(names)) {
        return NULL;
    }
    bool *marked = g_new0(bool, study->num_subjects);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        gssize subject = txs_study_find_subject(study, name);
        if (subject >= 0) {
            marked[subject] = true;
        } else {
            txs_refuse_name(field, "subject", name, study->subjects, error);
        }
    }
    return marked;
}

void txs_refuse_name(const char *field, const char *kind, const char *name, char *const *known,
                     GError **error)
{
    const size_t most_choices = 50;
    size_t count = g_strv_length((char **)known);
    g_autofree char *code = g_strconcat("unknown_", kind, NULL);
    g_autofree char *examples = txs_list_examples((const char *const *)known, count);
    txs_add_fault(error, TXS_FIELD(field), code, "There is no %s \"%s\". The dataset has %s.", kind,
                  name, count > 0 ? examples : "none");
    if (count <= most_choices) {
        txs_error_offer(*error, (const char *const *)known);
    }
}

gssize txs_covariate_read(const char *name, const txs_study *study, const char *field,
                          GError **error)
{
    gssize index = txs_study_find_covariate(study, name);
    if (index < 0) {
        g_autofree char **known = g_new0(char *, study->num_covariates + 1);
        for (size_t c = 0; c < study->num_covariates; c++) {
            known[c] = study->covariates[c].name;
        }
        txs_refuse_name(field, "covariate", name, known, error);
    }
    return index;
}

bool txs_prepare_options_read(txs_prepare_options *options, const json_t *prepare,
                              const txs_study *study, GError **error)
{
    *options = txs_prepare_defaults();
    options->min_prevalence = txs_json_get_number(prepare, "min_prevalence");
    options->step = txs_json_get_number(prepare, "step");
    options->rank = txs_json_get_text(prepare, "rank");
    options->thin = json_is_true(json_object_get(prepare, "thin"));
    options->interpolation = (txs_interpolation)txs_find_name(
        txs_interpolation_names, txs_json_get_text(prepare, "interpolation"));
    const char *transform = txs_json_get_text(prepare, "transform");
    if (transform != NULL) {
        options->transform = (txs_transform)txs_find_name(txs_transform_names, transform);
    }
    txs_transform_resolve(study, &options->transform, error);
    if (options->rank != NULL) {
        txs_study_find_rank(study, options->rank, error);
    }
    if (json_is_number(json_object_get(prepare, "until"))) {
        options->until = txs_json_get_number(prepare, "until");
    }
    options->subjects =
        txs_subjects_read(json_object_get(prepare, "subjects"), study, "prepare.subjects", error);

    if (json_is_number(json_object_get(prepare, "min_reads"))) {
        options->min_reads = txs_json_get_number(prepare, "min_reads");
    }
    const json_t *exclude = json_object_get(prepare, "exclude");
    options->exclusion =
        (txs_exclusion){txs_json_get_texts(exclude, "taxa"), txs_json_get_texts(exclude, "samples"),
                        txs_json_get_texts(exclude, "subjects")};
    g_free(txs_excluded_taxa(study, options->exclusion, "prepare.exclude", error));
    g_free(txs_excluded_samples(study, options->exclusion, "prepare.exclude", error));
    options->adjust = txs_json_get_texts(prepare, "adjust");
    g_ptr_array_unref(txs_adjusted_columns(study, options->adjust, error));

    const json_t *names = json_object_get(prepare, "covariates");
    size_t *covariates = g_new(size_t, json_array_size(names));
    options->covariates = covariates;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        gssize index = txs_covariate_read(name, study, "prepare.covariates", error);
        if (index >= 0) {
            covariates[options->num_covariates++] = (size_t)index;
        }
    }
    return *error == NULL;
}

void txs_prepare_options_clear(txs_prepare_options *options)
{
    const void *arrays[] = {options->subjects,
                            options->covariates,
                            options->exclusion.taxa,
                            options->exclusion.samples,
                            options->exclusion.subjects,
                            options->adjust,
                            options->planned};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++) {
        g_free((void *)arrays[k]);
    }
    *options = (txs_prepare_options){0};
}

static char *settings_schema(const json_t *model)
{
    return g_strconcat("Settings.", txs_json_get_text(model, "learner"), NULL);
}

bool txs_model_options_check(json_t *model, const char *path, GError **error)
{
    g_autofree char *schema = settings_schema(model);
    g_autofree char *field = g_strconcat(path, ".settings", NULL);
    return txs_schema_apply(schema, json_object_get(model, "settings"), field, error);
}

txs_model_options txs_model_options_read(const json_t *checked_model)
{
    if (checked_model == NULL) {
        return (txs_model_options){.learner = txs_learner_find("linear")};
    }
    txs_model_options options = {.learner =
                                     txs_learner_find(txs_json_get_text(checked_model, "learner")),
                                 .lags = {txs_json_get_size(checked_model, "abundance_lags"),
                                          txs_json_get_size(checked_model, "intervention_lags")}};
    g_autofree char *schema = settings_schema(checked_model);
    json_t *known = json_object_get(txs_schema_find(schema), "properties");
    g_assert(json_object_size(known) <= TXS_MAX_SETTINGS);
    const json_t *given = json_object_get(checked_model, "settings");
    txs_setting *setting = options.settings;
    for (void *i = json_object_iter(known); i != NULL; i = json_object_iter_next(known, i)) {
        const char *name = json_object_iter_key(i);
        *setting++ = (txs_setting){name, txs_json_get_number(given, name)};
    }
    return options;
}

bool txs_setup_read(txs_setup *setup, const json_t *spec, const txs_host *host, GError **error)
{
    *setup = (txs_setup){.seed = txs_json_get_size(spec, "seed")};
    setup->study = host->open_study(host->context, txs_json_get_text(spec, "dataset"), error);
    if (setup->study == NULL || !txs_courses_check(setup->study, error)) {
        g_clear_pointer(&setup->study, txs_study_unref);
        return false;
    }
    setup->model = txs_model_options_read(json_object_get(spec, "model"));
    txs_prepare_options_read(&setup->prepare, json_object_get(spec, "prepare"), setup->study,
                             error);
    if (setup->prepare.step == 0) {
        g_autoptr(txs_timeline) timeline = txs_timeline_new(setup->study);
        g_autofree bool *used = txs_training_samples(setup->study, &setup->prepare);
        setup->prepare.step = txs_timeline_choose_step(timeline, used);
    }
    return *error == NULL;
}

/* Each course is related to each of its subject's samples. */
static double count_course_pairs(const txs_study *study, double *courses)
{
    g_autofree size_t *samples = g_new0(size_t, study->num_subjects);
    for (size_t i = 0; i < study->num_samples; i++) {
        samples[study->sample_subjects[i]]++;
    }
    double pairs = *courses = 0;
    for (size_t d = 0; d < study->num_interventions; d++) {
        *courses += (double)study->interventions[d].num_courses;
        for (size_t c = 0; c < study->interventions[d].num_courses; c++) {
            pairs += (double)samples[study->interventions[d].courses[c].subject];
        }
    }
    return pairs;
}

bool txs_courses_check(const txs_study *study, GError **error)
{
    const double most_pairs = 2e7;
    double courses = 0;
    double pairs = count_course_pairs(study, &courses);
    return pairs <= most_pairs || txs_fail(error, TXS_ERROR_LIMIT,
                                           "Each subject's courses times its samples come to %.0f "
                                           "in all, and the limit is %.0f. "
                                           "Write a run of frequent doses as one course.",
                                           pairs, most_pairs);
}

double txs_courses_bytes(const txs_study *study)
{
    const double bytes_per_course = 200;
    double courses = 0;
    double pairs = count_course_pairs(study, &courses);
    return bytes_per_course * courses + 3 * sizeof(txs_sighting) * MIN(pairs, TXS_MOST_SIGHTINGS);
}

bool txs_setup_check(txs_setup *setup, json_t *spec, const txs_host *host, GError **error)
{
    txs_setup_read(setup, spec, host, error);
    json_t *model = json_object_get(spec, "model");
    if (setup->study == NULL ||
        (model != NULL && !txs_model_options_check(model, "model", error))) {
        return false;
    }
    setup->model = txs_model_options_read(model);
    return true;
}

void txs_setup_fill_in(const txs_setup *setup, json_t *spec)
{
    json_t *prepare = json_object_get(spec, "prepare");
    json_object_set_new(prepare, "transform",
                        json_string(txs_transform_names[setup->prepare.transform]));
    json_object_set_new(prepare, "step", json_real(setup->prepare.step));
}

void txs_setup_clear(txs_setup *setup)
{
    g_clear_pointer(&setup->study, txs_study_unref);
    txs_prepare_options_clear(&setup->prepare);
}

/* A group is seen in no more samples than its taxa are in all. */
static size_t count_prevalent(const txs_setup *setup, const bool *used, size_t num_used)
{
    const txs_study *study = setup->study;
    g_autoptr(GError) ignored = NULL;
    g_auto(txs_taxon_groups) groups;
    if (!txs_taxon_groups_init(&groups, study, setup->prepare.rank, &ignored)) {
        return study->num_taxa;
    }
    g_autofree uint32_t *seen = g_new0(uint32_t, groups.count);
    for (size_t i = 0; i < study->num_samples; i++) {
        size_t end = used[i] ? study->abundance.starts[i + 1] : 0;
        for (size_t k = study->abundance.starts[i]; k < end; k++) {
            for (uint32_t g = groups.columns[study->abundance.taxa[k]]; g != TXS_NO_PARENT;
                 g = txs_clade_above(groups.parents, g)) {
                seen[g]++;
            }
        }
    }
    size_t count = 0;
    for (size_t g = 0; g < groups.count; g++) {
        count += seen[g] >= floor(setup->prepare.min_prevalence * (double)num_used);
    }
    return count;
}

txs_shape txs_setup_shape(const txs_setup *setup)
{
    const txs_study *study = setup->study;
    g_autofree bool *used = txs_training_samples(study, &setup->prepare);
    txs_shape shape = {.interventions = study->num_interventions};
    for (size_t i = 0; i < study->num_samples; i++) {
        shape.rows += used[i];
    }
    for (size_t s = 0; s < study->num_subjects; s++) {
        shape.subjects += setup->prepare.subjects == NULL || setup->prepare.subjects[s];
    }
    for (size_t c = 0; c < setup->prepare.num_covariates; c++) {
        shape.covariates += MAX(study->covariates[setup->prepare.covariates[c]].num_levels, 2) - 1;
    }
    shape.covariates = MIN(shape.covariates, TXS_MAX_COVARIATE_COLUMNS);
    shape.further_terms = txs_further_terms(study, &setup->prepare, used);
    shape.taxa = count_prevalent(setup, used, shape.rows);
    return shape;
}

txs_cost txs_setup_cost(const txs_setup *setup, txs_shape shape, size_t num_fits)
{
    const double operations_per_value = 2000;
    const size_t fits_at_once = 2;
    txs_cost cost = setup->model.learner->estimate(&setup->model, shape);
    double values = (double)shape.rows * (double)shape.taxa;
    cost.bytes *= (double)MIN(num_fits, fits_at_once);
    cost.operations *= (double)num_fits;
    cost.operations += operations_per_value * values;
    cost.bytes += sizeof(double) * values;
    /* A study that is only being planned has none yet. */
    if (setup->study != NULL) {
        bool on_grid = num_fits > 0 && txs_learner_needs_grid(setup->model.learner);
        cost.bytes += txs_courses_bytes(setup->study) +
                      (on_grid ? txs_grid_bytes(setup->study, setup->prepare.step) : 0);
    }
    return cost;
}

double txs_design_bytes(txs_shape shape)
{
    const double copies_of_terms = 5;
    /* Every worker that joins in has two Gram matrices, from its share of this. */
    const double gram_matrices = 32;
    double terms = txs_shape_terms(shape);
    return sizeof(double) *
           ((double)shape.rows * (2 * (double)shape.taxa + copies_of_terms * terms) +
            gram_matrices * terms * terms);
}

txs_cost txs_analysis_cost(const txs_setup *setup, txs_shape shape, double cells, size_t splits)
{
    const double operations_per_cell = 3e4;
    bool boosted = setup->model.learner->adds_to_curves;
    txs_cost cost = txs_setup_cost(setup, shape, boosted ? 2 * splits : 0);
    double rows = (double)shape.rows;
    double terms = txs_shape_terms(shape);
    double halves = 2 * (double)splits;
    /* The design counts the panel a second time. That and its spare copy hold the census' shares,
     * and later the own scale's four numbers for each subject, who then has two rows or more. */
    cost.bytes +=
        txs_design_bytes(shape) + sizeof(double) * (rows * boosted * (double)shape.taxa +
                                                    cells * (10 + (2 + 2 * boosted) * halves));
    cost.operations += rows * terms * (12 * (double)shape.taxa + 40 * terms) +
                       cells * (operations_per_cell + 3000 * halves);
    return cost;
}

double txs_names_bytes(const txs_study *study, double taxa, double repeats)
{
    double total = 0;
    double longest = 0;
    for (size_t j = 0; j < study->num_taxa; j++) {
        size_t length = strlen(study->taxa[j]) +
                        strlen(study->labels != NULL ? study->labels[j] : study->taxa[j]);
        for (size_t r = 0; r < study->num_ranks; r++) {
            length += strlen(study->lineages[j * study->num_ranks + r]);
        }
        total += (double)length;
        longest = MAX(longest, (double)length);
    }
    /* The stored text is read whole for a table, and a row or a tree is made from it. */
    return 2 * repeats * MIN(total, taxa * longest);
}

bool txs_long_lists_check(double numbers, const char *remedy, txs_cost *cost, GError **error)
{
    const double operations_per_number = 50000;
    cost->bytes += sizeof(double) * numbers;
    cost->operations += operations_per_number * numbers;
    return numbers <= TXS_MAX_RESULT_VALUES ||
           txs_fail(error, TXS_ERROR_LIMIT,
                    "The result would hold up to %.0f values, and the limit is %d. %s", numbers,
                    TXS_MAX_RESULT_VALUES, remedy);
}

bool txs_result_size_check(double numbers, const char *remedy, txs_cost *cost, GError **error)
{
    const double bytes_as_json = 112;
    cost->bytes += bytes_as_json * numbers;
    return txs_long_lists_check(numbers, remedy, cost, error);
}

json_t *txs_result_new(const txs_study *study, const txs_recipe *recipe, const GPtrArray *notices)
{
    return json_pack("{s:s, s:f, s:s?, s:o}", "scale", txs_transform_names[recipe->transform],
                     "step", recipe->step, "time_unit", study->time_unit, "notices",
                     txs_json_diagnostics(notices));
}
