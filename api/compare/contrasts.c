#include "api/compare/contrasts.h"

#include "core/base/numeric.h"
#include "core/design/study_arms.h"
#include "core/select/pattern.h"

#include <math.h>

enum {
    FEWEST_DOSES = 3 /* for a trend, with no dose as one */
};

typedef struct {
    const txs_study *study;
    const txs_study_arm *arms;
    size_t num_arms;
    GPtrArray *contrasts;
} planning;

static void contrast_free(void *data)
{
    txs_planned_contrast *contrast = data;
    g_free(contrast->name);
    json_decref(contrast->scenarios);
    json_decref(contrast->arms);
    g_free(contrast->weights);
    g_free(contrast);
}

/* Takes the name. */
static txs_planned_contrast *add_contrast(const planning *work, txs_contrast_type type, char *name)
{
    txs_planned_contrast *contrast = g_new(txs_planned_contrast, 1);
    *contrast = (txs_planned_contrast){type, name, json_array(), json_array(),
                                       txs_zeros(TXS_MOST_DOSE_LEVELS + 1)};
    g_ptr_array_add(work->contrasts, contrast);
    return contrast;
}

static void add_scenario(const planning *work, txs_planned_contrast *contrast,
                         const txs_study_arm *arm, double weight)
{
    json_t *scenario = json_object();
    for (size_t d = 0; d < work->study->num_interventions; d++) {
        if ((arm->given & TXS_INTERVENTION(d)) != 0) {
            json_object_set_new(scenario, work->study->interventions[d].name,
                                isnan(arm->doses[d]) ? json_object() : json_real(arm->doses[d]));
        }
    }
    g_autofree char *name = txs_study_arm_name(work->study, arm);
    contrast->weights[json_array_size(contrast->scenarios)] = weight;
    json_array_append_new(contrast->scenarios, scenario);
    json_array_append_new(contrast->arms, json_string(name));
}

/* A dose that is not named stands for any. */
static txs_study_arm control_arm(const txs_question *question)
{
    const GArray *list = txs_question_scenario(question, TXS_CONTROL)->prescriptions;
    txs_study_arm arm = {0};
    for (size_t k = 0; k < list->len; k++) {
        const txs_prescription *own = &g_array_index(list, txs_prescription, k);
        arm.given |= own->dose != 0 ? TXS_INTERVENTION(own->intervention) : 0;
        arm.doses[own->intervention] = own->dose != 0 ? own->dose : arm.doses[own->intervention];
    }
    return arm;
}

/* Whether `arm` gives all that `part` does, at the same doses. */
static bool holds(const txs_study_arm *arm, const txs_study_arm *part)
{
    bool same = (part->given & ~arm->given) == 0;
    for (size_t d = 0; d < TXS_MAX_INTERVENTIONS; d++) {
        same &= (part->given & arm->levelled & TXS_INTERVENTION(d)) == 0 || isnan(part->doses[d]) ||
                part->doses[d] == arm->doses[d];
    }
    return same;
}

static void add_arms(const planning *work, const txs_study_arm *control, json_t *scenario)
{
    for (const txs_study_arm *arm = work->arms; arm < work->arms + work->num_arms; arm++) {
        if (arm->given != control->given || !holds(arm, control)) {
            txs_planned_contrast *contrast =
                add_contrast(work, TXS_ARM, txs_study_arm_name(work->study, arm));
            json_array_append(contrast->scenarios, scenario);
            add_scenario(work, contrast, arm, 1);
        }
    }
}

static void add_trend(const planning *work, size_t d)
{
    const txs_study_arm *steps[TXS_MOST_DOSE_LEVELS + 1];
    size_t count = 0;
    for (const txs_study_arm *arm = work->arms; arm < work->arms + work->num_arms; arm++) {
        if ((arm->given & ~TXS_INTERVENTION(d)) == 0) {
            steps[count++] = arm;
        }
    }
    if (count < FEWEST_DOSES) {
        return;
    }
    txs_planned_contrast *contrast =
        add_contrast(work, TXS_TREND, g_strdup(work->study->interventions[d].name));
    for (size_t k = 0; k < count; k++) {
        size_t rank = k > 0 ? count - k : 0;
        add_scenario(work, contrast, steps[rank], txs_trend_weight(rank, count));
    }
}

/* What two interventions do together, less what each does alone. */
static void add_interaction(const planning *work, const txs_study_arm *both)
{
    const txs_study_arm *parts[2];
    size_t count = 0;
    for (const txs_study_arm *arm = work->arms; arm < both && count < 2; arm++) {
        if (__builtin_popcount(arm->given) == 1 && holds(both, arm)) {
            parts[count++] = arm;
        }
    }
    if (count < 2 || __builtin_popcount(both->given) != 2 || work->arms->given != 0) {
        return;
    }
    g_autofree char *first = txs_study_arm_name(work->study, parts[0]);
    g_autofree char *second = txs_study_arm_name(work->study, parts[1]);
    txs_planned_contrast *contrast =
        add_contrast(work, TXS_INTERACTION, g_strconcat(first, " × ", second, NULL));
    add_scenario(work, contrast, work->arms, 1);
    add_scenario(work, contrast, both, 1);
    add_scenario(work, contrast, parts[0], -1);
    add_scenario(work, contrast, parts[1], -1);
}

static void tell_of_small_arms(const txs_study_arms *arms, GPtrArray *notices)
{
    if (arms->num_split > 0) {
        txs_warn(
            notices, "combinations_too_small",
            "Some combinations of interventions went to fewer than %d subjects or groups. They "
            "are no arms of the table, and their interactions have no test.",
            TXS_FEWEST_EXPOSED_UNITS);
    }
    if (arms->num_outside > 0) {
        txs_warn(notices, "arms_too_small",
                 "The table has no arm for what fewer than %d subjects or groups got. That leaves "
                 "out %zu of the subjects.",
                 TXS_FEWEST_EXPOSED_UNITS, arms->num_outside);
    }
}

GPtrArray *txs_contrasts_plan(const txs_select_spec *select, const json_t *spec, GPtrArray *notices,
                              GError **error)
{
    const txs_study *study = select->setup.study;
    g_autofree bool *used = txs_training_samples(study, &select->setup.prepare);
    txs_study_arm control = control_arm(&select->question);
    g_auto(txs_study_arms) arms =
        txs_study_arms_of(study, select->question.group, used, control.given);
    g_autoptr(GPtrArray) contrasts = g_ptr_array_new_with_free_func(contrast_free);
    planning work = {study, (const txs_study_arm *)arms.list->data, arms.list->len, contrasts};
    add_arms(&work, &control, json_object_get(spec, "control"));
    if (contrasts->len == 0) {
        txs_add_fault(error, TXS_FIELD("dataset"), "no_arms",
                      "Beside the control, the study has no arm that %d subjects or groups share.",
                      TXS_FEWEST_EXPOSED_UNITS);
        return NULL;
    }
    for (size_t d = 0; d < study->num_interventions; d++) {
        add_trend(&work, d);
    }
    for (size_t k = 0; k < work.num_arms && contrasts->len <= TXS_MOST_CONTRASTS; k++) {
        add_interaction(&work, &work.arms[k]);
    }
    if (contrasts->len > TXS_MOST_CONTRASTS) {
        txs_add_fault(error, TXS_FIELD("dataset"), "too_many_arms",
                      "The study has over %d arms, trends and interactions. Ask about one arm at a "
                      "time.",
                      TXS_MOST_CONTRASTS);
        return NULL;
    }
    tell_of_small_arms(&arms, notices);
    return g_steal_pointer(&contrasts);
}

txs_question txs_contrast_question(const txs_planned_contrast *contrast,
                                   const txs_select_spec *select, const json_t *spec,
                                   GError **error)
{
    txs_question fresh = txs_question_new();
    txs_question question = select->question;
    question.scenarios = fresh.scenarios;
    question.times =
        g_array_append_vals(fresh.times, select->question.times->data, select->question.times->len);
    g_autofree char **names = txs_intervention_names(select->setup.study);
    for (size_t s = 0; s < json_array_size(contrast->scenarios); s++) {
        txs_prescriptions_read(spec, json_array_get(contrast->scenarios, s), names,
                               select->setup.prepare.step, "control",
                               txs_question_add_scenario(&question)->prescriptions, error);
    }
    return question;
}
