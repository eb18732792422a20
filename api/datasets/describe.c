#include "api/datasets/datasets.h"

#include "core/base/numeric.h"

#include <math.h>

/* Sets min and max, and returns the number of values that are not NaN, which it moves to the front.
 */
static size_t set_range(json_t *object, double *values, size_t count)
{
    double min = NAN;
    double max = NAN;
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        min = fmin(min, values[i]);
        max = fmax(max, values[i]);
        values[known] = values[i];
        known += isnan(values[i]) == 0;
    }
    json_object_set_new(object, "min", txs_json_number(min));
    json_object_set_new(object, "max", txs_json_number(max));
    return known;
}

static json_t *describe_intervention(const txs_study *study, const txs_intervention *item)
{
    bool scheduled = item->readings == NULL;
    size_t count = scheduled ? item->num_courses + 1 : study->num_samples;
    g_autofree double *values = g_new0(double, count);
    bool continuous = false;
    for (size_t i = 0; i < (scheduled ? item->num_courses : count); i++) {
        values[i] = scheduled ? item->courses[i].dose : item->readings[i];
        continuous |= values[i] != 0 && values[i] != 1 && !isnan(values[i]);
    }
    json_t *facts = json_pack("{s:s, s:s, s:b}", "name", item->name, "kind",
                              continuous ? "continuous" : "on_off", "scheduled", scheduled);
    size_t known = set_range(facts, values, count);
    json_object_set_new(facts, "median",
                        txs_json_number(txs_quantile(values, known - scheduled, 0.5)));
    return facts;
}

static json_t *describe_column(const txs_covariate *item, size_t length)
{
    json_t *facts = json_pack("{s:s, s:s}", "name", item->name, "type",
                              item->levels != NULL ? "categorical" : "numeric");
    g_autofree double *values = g_memdup2(item->values, length * sizeof(double));
    size_t known = set_range(facts, values, length);
    if (item->levels != NULL) {
        json_object_del(facts, "min");
        json_object_del(facts, "max");
        json_object_set_new(facts, "levels", txs_json_texts(item->levels, item->num_levels));
    }
    json_object_set_new(facts, "missing", txs_json_size(length - known));
    return facts;
}

static json_t *describe_columns(const txs_covariate *columns, size_t count, size_t length)
{
    json_t *facts = json_array();
    for (size_t k = 0; k < count; k++) {
        json_array_append_new(facts, describe_column(&columns[k], length));
    }
    return facts;
}

static json_t *describe_tree(const txs_study *study)
{
    size_t tips = 0;
    for (size_t i = 0; i < study->tree->num_nodes; i++) {
        tips += study->tree->taxa[i] != TXS_TREE_NONE;
    }
    return json_pack("{s:o, s:f}", "num_tips", txs_json_size(tips), "share_without_tip",
                     txs_study_share_off_tree(study));
}

static json_t *describe_measurements(const txs_measurements *table)
{
    return json_pack("{s:s, s:o, s:o}", "by", txs_measured_by_names[table->by], "num_rows",
                     txs_json_size(table->num_rows), "columns",
                     describe_columns(table->columns, table->num_columns, table->num_rows));
}

json_t *txs_dataset_describe(const txs_study *study)
{
    json_t *names = json_array();
    json_t *interventions = json_array();
    for (size_t d = 0; d < study->num_interventions; d++) {
        json_array_append_new(names, json_string(study->interventions[d].name));
        json_array_append_new(interventions,
                              describe_intervention(study, &study->interventions[d]));
    }
    json_t *covariates =
        describe_columns(study->covariates, study->num_covariates, study->num_subjects);
    json_t *sample_columns =
        describe_columns(study->sample_columns, study->num_sample_columns, study->num_samples);
    json_t *site = study->site_column != NULL
                       ? json_pack("{s:s, s:s?}", "column", study->site_column, "kept", study->site)
                       : NULL;
    json_t *tree = study->tree != NULL ? describe_tree(study) : NULL;
    json_t *measured =
        study->measurements != NULL ? describe_measurements(study->measurements) : NULL;
    json_t *time = json_pack("{s:s?}", "unit", study->time_unit);
    g_autofree double *times = g_memdup2(study->sample_times, study->num_samples * sizeof(double));
    set_range(time, times, study->num_samples);
    return json_pack(
        "{s:o, s:o, s:o, s:o, s:s, s:b, s:b, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:s?, s:s?, s:b, "
        "s:o?, s:o?, s:o?}",
        "num_taxa", txs_json_size(study->num_taxa), "num_samples",
        txs_json_size(study->num_samples), "num_subjects", txs_json_size(study->num_subjects),
        "total", txs_json_number(txs_study_total(study)), "scale", txs_scale_names[study->scale],
        "has_loads", study->loads != NULL, "has_labels", study->labels != NULL, "subjects",
        txs_json_texts(study->subjects, study->num_subjects), "time", time, "interventions", names,
        "intervention_details", interventions, "covariates", covariates, "sample_columns",
        sample_columns, "ranks", txs_json_texts(study->ranks, study->num_ranks), "group",
        study->group, "suspected_group", study->suspected_group, "randomised", study->randomised,
        "site", site, "tree", tree, "measurements", measured);
}
