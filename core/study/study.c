#include "core/study/study.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

const char *const txs_scale_names[] = {"counts", "relative", "absolute", "transformed", NULL};

txs_study *txs_study_new(void)
{
    return g_atomic_rc_box_new0(txs_study);
}

txs_study *txs_study_ref(const txs_study *study)
{
    return g_atomic_rc_box_acquire((txs_study *)study);
}

static void study_clear(void *data)
{
    txs_study *study = data;
    g_strfreev(study->taxa);
    g_strfreev(study->labels);
    g_strfreev(study->ranks);
    g_strfreev(study->lineages);
    g_strfreev(study->subjects);
    g_strfreev(study->samples);
    g_free(study->sample_subjects);
    g_free(study->sample_times);
    g_free(study->loads);
    g_free(study->abundance.starts);
    g_free(study->abundance.taxa);
    g_free(study->abundance.values);
    g_free(study->time_unit);
    for (size_t i = 0; study->interventions != NULL && i < study->num_interventions; i++) {
        g_free(study->interventions[i].name);
        g_free(study->interventions[i].readings);
        g_free(study->interventions[i].courses);
    }
    g_free(study->interventions);
    txs_columns_free(study->covariates, study->num_covariates);
    txs_columns_free(study->sample_columns, study->num_sample_columns);
    g_free(study->group);
    g_free(study->suspected_group);
    g_strfreev(study->other_suspects);
    g_free(study->site_column);
    g_free(study->site_owner);
    g_free(study->site);
    g_clear_pointer(&study->tree, txs_tree_free);
    g_clear_pointer(&study->measurements, txs_measurements_free);
}

void txs_study_unref(txs_study *study)
{
    g_atomic_rc_box_release_full(study, study_clear);
}

static size_t bytes_of_names(char *const *names, size_t count)
{
    const size_t bytes_per_name = 48;
    size_t bytes = 0;
    for (size_t i = 0; names != NULL && i < count; i++) {
        bytes += bytes_per_name + strlen(names[i]);
    }
    return bytes;
}

static size_t bytes_of_columns(const txs_covariate *columns, size_t count, size_t length)
{
    size_t bytes = count * length * sizeof(double);
    for (size_t k = 0; k < count; k++) {
        bytes += bytes_of_names(columns[k].levels, columns[k].num_levels);
    }
    return bytes;
}

size_t txs_study_bytes(const txs_study *study)
{
    const size_t numbers_per_sample = 4;
    size_t samples = study->num_samples;
    size_t bytes = study->abundance.starts[samples] * (sizeof(uint32_t) + sizeof(double)) +
                   samples * (numbers_per_sample + study->num_interventions) * sizeof(double);
    for (size_t d = 0; d < study->num_interventions; d++) {
        bytes += study->interventions[d].num_courses * sizeof(txs_course);
    }
    if (study->tree != NULL) {
        bytes += study->tree->num_nodes * (2 * sizeof(uint32_t) + sizeof(double));
    }
    const txs_measurements *measured = study->measurements;
    if (measured != NULL) {
        bytes += measured->num_rows * (sizeof(size_t) + sizeof(double)) +
                 bytes_of_columns(measured->columns, measured->num_columns, measured->num_rows);
    }
    return bytes + bytes_of_names(study->taxa, study->num_taxa) +
           bytes_of_names(study->labels, study->num_taxa) +
           bytes_of_names(study->lineages, study->num_taxa * study->num_ranks) +
           bytes_of_names(study->subjects, study->num_subjects) +
           bytes_of_names(study->samples, samples) +
           bytes_of_columns(study->covariates, study->num_covariates, study->num_subjects) +
           bytes_of_columns(study->sample_columns, study->num_sample_columns, samples);
}

size_t txs_first_of_visit(const txs_study *study, size_t sample)
{
    while (sample > 0 && study->sample_subjects[sample - 1] == study->sample_subjects[sample] &&
           study->sample_times[sample - 1] == study->sample_times[sample]) {
        sample--;
    }
    return sample;
}

double txs_study_total(const txs_study *study)
{
    return txs_sum(study->abundance.values, study->abundance.starts[study->num_samples]);
}

double txs_study_share_off_tree(const txs_study *study)
{
    g_autofree bool *placed = txs_tree_find_tips(study->tree, study->num_taxa);
    const txs_abundance *table = &study->abundance;
    double sums[2] = {0};
    for (size_t e = 0; e < table->starts[study->num_samples]; e++) {
        sums[placed[table->taxa[e]]] += fabs(table->values[e]);
    }
    return sums[false] > 0 ? sums[false] / (sums[false] + sums[true]) : 0;
}

static int compare_with_entry(const void *name, const void *entry)
{
    return txs_compare_names(name, *(char *const *)entry);
}

gssize txs_study_find_subject(const txs_study *study, const char *name)
{
    char **found =
        bsearch(name, study->subjects, study->num_subjects, sizeof(char *), compare_with_entry);
    return found != NULL ? found - study->subjects : -1;
}

gssize txs_study_find_intervention(const txs_study *study, const char *name)
{
    for (size_t i = 0; i < study->num_interventions; i++) {
        if (strcmp(study->interventions[i].name, name) == 0) {
            return (gssize)i;
        }
    }
    return -1;
}

gssize txs_study_find_covariate(const txs_study *study, const char *name)
{
    return txs_columns_find(study->covariates, study->num_covariates, name);
}

gssize txs_study_find_sample_column(const txs_study *study, const char *name)
{
    return txs_columns_find(study->sample_columns, study->num_sample_columns, name);
}

void txs_recommend_groups(txs_diagnostic *diagnostic, const txs_study *study, const char *field)
{
    if (txs_study_find_covariate(study, study->suspected_group) >= 0) {
        txs_recommend(diagnostic, field, g_variant_new_string(study->suspected_group));
    }
    for (char **name = study->other_suspects; name != NULL && *name != NULL; name++) {
        txs_recommend(diagnostic, field, g_variant_new_string(*name));
    }
    txs_recommend(diagnostic, field, g_variant_new_maybe(G_VARIANT_TYPE_STRING, NULL));
}

bool txs_names_batch(const char *name)
{
    /* A whole word of seq_run, "PCR plate" or RunID, but not of run_in or platelets. */
    static const char pattern[] =
        "(^|[^[:alpha:]]|(?<=[a-z])(?=[A-Z]))(?i:(seq|sequencing|pcr|extraction|miseq)?"
        "(batch|run|plate|lane|flow.?cell))((?i:[^[:alnum:]]?(id|no|nr|num|number|name))|\\d*)$";
    return g_regex_match_simple(pattern, name, 0, 0);
}

int txs_compare_names(const char *left, const char *right)
{
    return strverscmp(left, right);
}

gssize txs_find_name(const char *const *names, const char *name)
{
    for (gssize i = 0; names[i] != NULL; i++) {
        if (strcmp(names[i], name) == 0) {
            return i;
        }
    }
    return -1;
}
