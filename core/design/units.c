#include "core/design/units.h"

#include <math.h>

static bool *find_repeated(const txs_study *study, const bool *used)
{
    bool *repeated = g_new0(bool, study->num_subjects);
    for (size_t i = 0, previous = SIZE_MAX; i < study->num_samples; i++) {
        if (used[i] && previous != SIZE_MAX &&
            study->sample_subjects[previous] == study->sample_subjects[i]) {
            repeated[study->sample_subjects[i]] |=
                study->sample_times[i] > study->sample_times[previous];
        }
        previous = used[i] ? i : previous;
    }
    return repeated;
}

/* Subjects that are not `counted` only join the unit of a cage mate who is. */
static txs_units number_units(const txs_study *study, const txs_covariate *group,
                              const bool *counted)
{
    txs_units units = {.of_subject = g_new(size_t, study->num_subjects)};
    g_autoptr(GHashTable) cages = g_hash_table_new(g_double_hash, g_double_equal);
    for (int loners = 0; loners < 2; loners++) {
        for (size_t s = 0; s < study->num_subjects; s++) {
            if (counted[s] == loners) {
                continue;
            }
            bool caged = group != NULL && !isnan(group->values[s]);
            const size_t *mate = caged ? g_hash_table_lookup(cages, &group->values[s]) : NULL;
            units.of_subject[s] = mate != NULL ? *mate : loners ? TXS_NO_UNIT : units.count++;
            units.grouped |= mate != NULL && !loners;
            if (caged && mate == NULL) {
                g_hash_table_insert(cages, &group->values[s], &units.of_subject[s]);
            }
        }
    }
    return units;
}

txs_units txs_units_of(const txs_study *study, const txs_covariate *group, const bool *used)
{
    g_autofree bool *repeated = find_repeated(study, used);
    return number_units(study, group, repeated);
}

txs_units txs_units_of_all(const txs_study *study, const txs_covariate *group, const bool *used)
{
    g_autofree bool *sampled = g_new0(bool, study->num_subjects);
    for (size_t i = 0; i < study->num_samples; i++) {
        sampled[study->sample_subjects[i]] |= used[i];
    }
    return number_units(study, group, sampled);
}

bool txs_quorum_add(txs_quorum *quorum, size_t unit)
{
    bool is_new = unit != TXS_NO_UNIT && !txs_quorum_is_met(quorum);
    for (size_t k = 0; k < quorum->count; k++) {
        is_new &= quorum->seen[k] != unit;
    }
    if (is_new) {
        quorum->seen[quorum->count++] = unit;
    }
    return txs_quorum_is_met(quorum);
}

void txs_units_clear(txs_units *units)
{
    g_clear_pointer(&units->of_subject, g_free);
}

const txs_covariate *txs_study_group(const txs_study *study)
{
    gssize index = study->group != NULL ? txs_study_find_covariate(study, study->group) : -1;
    return index >= 0 ? &study->covariates[index] : NULL;
}

const char *txs_units_noun(const txs_units *units)
{
    return units->grouped ? "groups" : "subjects";
}
