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

txs_units txs_units_of(const txs_study *study, const txs_covariate *group, const bool *used)
{
    txs_units units = {.of_subject = g_new(size_t, study->num_subjects)};
    g_autofree bool *repeated = find_repeated(study, used);
    g_autoptr(GHashTable) cages = g_hash_table_new(g_double_hash, g_double_equal);
    for (int loners = 0; loners < 2; loners++) {
        for (size_t s = 0; s < study->num_subjects; s++) {
            if (repeated[s] == loners) {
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
