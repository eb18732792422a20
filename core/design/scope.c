#include "core/design/scope.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

typedef struct {
    const txs_study *study;
    const txs_question *question;
    const txs_dosing *dosings;
    const txs_units *units;
    txs_subject_regimen *regimens; /* [subject] */
    txs_interventions *given;      /* [scenario] */
    txs_interventions defining;    /* those that make an arm */
    txs_scope scope;
    bool compares_doses; /* that were given */
} scoping;

static txs_interventions given_by(const scoping *work, size_t scenario)
{
    const GArray *list = txs_question_scenario(work->question, scenario)->prescriptions;
    txs_interventions given = 0;
    for (size_t k = 0; k < list->len; k++) {
        const txs_prescription *own = &g_array_index(list, txs_prescription, k);
        given |= own->dose != work->dosings[own->intervention].rest
                     ? TXS_INTERVENTION(own->intervention)
                     : 0;
    }
    return given;
}

/* With `surely`, a subject who left before an intervention began does not count. */
static bool is_in_arm(const scoping *work, size_t subject, txs_interventions arm, bool surely)
{
    txs_subject_regimen own = work->regimens[subject];
    return work->units->of_subject[subject] != TXS_NO_UNIT &&
           ((own.got ^ arm) & work->defining & ~own.pending) == 0 &&
           !(surely && (own.pending & work->defining) != 0);
}

static txs_quorum count_arm(const scoping *work, txs_interventions arm)
{
    txs_quorum units = {0};
    for (size_t s = 0; s < work->study->num_subjects && !txs_quorum_is_met(&units); s++) {
        if (is_in_arm(work, s, arm, true)) {
            txs_quorum_add(&units, work->units->of_subject[s]);
        }
    }
    return units;
}

static bool has_arm(const scoping *work, txs_interventions arm)
{
    txs_quorum units = count_arm(work, arm);
    return txs_quorum_is_met(&units);
}

/* Finds the fewest further interventions beside which enough units got each scenario. */
static bool find_background(scoping *work)
{
    bool found = false;
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    for (size_t s = 0; s < work->study->num_subjects; s++) {
        txs_interventions beside = work->regimens[s].got & work->defining & ~work->scope.prescribed;
        bool serves =
            g_hash_table_add(tried, GUINT_TO_POINTER(beside)) &&
            (!found || __builtin_popcount(beside) < __builtin_popcount(work->scope.background));
        for (size_t k = 0; serves && k < work->question->scenarios->len; k++) {
            serves = work->given[k] == 0 || has_arm(work, work->given[k] | beside);
        }
        work->scope.background = serves ? beside : work->scope.background;
        found |= serves;
    }
    return found;
}

/* Scenarios that are no two arms, such as a short course and a long one, take the controls too. */
static bool needs_controls(const scoping *work)
{
    bool compares = false;
    bool needs = false;
    for (size_t k = 0; k < work->question->scenarios->len; k++) {
        size_t against = txs_question_scenario(work->question, k)->against;
        compares |= against != k;
        needs |= against != k && work->given[k] == work->given[against] && !work->compares_doses;
    }
    return needs || !compares;
}

/* Where nobody got the background alone, the untreated are the controls. */
static void choose_arms(scoping *work)
{
    bool with_controls = needs_controls(work);
    txs_interventions background = work->scope.background;
    txs_interventions controls = count_arm(work, background).count > 0 ? background : 0;
    for (size_t s = 0; s < work->study->num_subjects; s++) {
        bool fits = with_controls && is_in_arm(work, s, controls, false);
        for (size_t k = 0; k < work->question->scenarios->len && !fits; k++) {
            fits = is_in_arm(work, s, work->given[k] != 0 ? work->given[k] | background : controls,
                             false);
        }
        work->scope.subjects[s] &= fits;
    }
    for (size_t d = 0; d < work->study->num_interventions; d++) {
        txs_interventions other = TXS_INTERVENTION(d) & work->defining & ~work->scope.prescribed;
        work->scope.rivals |= (other & ~background) != 0 && has_arm(work, other) ? other : 0;
    }
}

/* Marks the levels that are asked for. False if some other dose is, which takes all of them. */
static bool mark_asked_levels(const scoping *work, size_t d, const txs_knots *levels, bool *asked)
{
    for (size_t s = 0; s < work->question->scenarios->len; s++) {
        const GArray *list = txs_question_scenario(work->question, s)->prescriptions;
        for (size_t k = 0; k < list->len; k++) {
            const txs_prescription *own = &g_array_index(list, txs_prescription, k);
            if (own->intervention == d && own->dose != work->dosings[d].rest) {
                size_t level = txs_knots_nearest(levels, own->dose);
                if (levels->at[level] != own->dose) {
                    return false;
                }
                asked[level] = true;
            }
        }
    }
    return true;
}

static void choose_doses(scoping *work, size_t d)
{
    g_auto(txs_knots) levels = txs_dosing_levels(&work->dosings[d], work->units);
    bool asked[TXS_MOST_DOSE_LEVELS] = {0};
    if (levels.count == 0 || !mark_asked_levels(work, d, &levels, asked)) {
        return;
    }
    work->compares_doses |= memchr(asked, true, sizeof asked) != memrchr(asked, true, sizeof asked);
    for (size_t s = 0; s < work->study->num_subjects; s++) {
        txs_courses own = work->dosings[d].of_subject[s];
        bool fits = own.count == 0;
        for (size_t c = 0; c < own.count && !fits; c++) {
            size_t level = txs_knots_nearest(&levels, own.items[c].dose);
            fits = asked[level] && levels.at[level] == own.items[c].dose;
        }
        work->scope.dosed |= fits ? 0 : TXS_INTERVENTION(d);
        work->scope.subjects[s] &= fits;
    }
}

txs_scope txs_scope_of(const txs_study *study, const txs_question *question,
                       const txs_dosing *dosings, const txs_units *units, const bool *eligible,
                       const bool *used)
{
    g_autofree txs_subject_regimen *regimens = txs_regimens_of(study, dosings, used);
    g_autofree txs_interventions *given = g_new0(txs_interventions, question->scenarios->len + 1);
    scoping work = {study,    question, dosings, units,
                    regimens, given,    0,       {.subjects = g_new0(bool, study->num_subjects)},
                    false};
    txs_scope *scope = &work.scope;
    memcpy(scope->subjects, eligible, study->num_subjects);
    for (size_t s = 0; s < question->scenarios->len; s++) {
        scope->prescribed |= given[s] = given_by(&work, s);
    }
    bool coursed = false;
    for (size_t d = 0; d < study->num_interventions; d++) {
        bool crossed = txs_is_crossed(study, dosings, d, scope->prescribed);
        scope->crossed |= crossed ? TXS_INTERVENTION(d) : 0;
        work.defining |= crossed || dosings[d].continuous ? 0 : TXS_INTERVENTION(d);
        if ((scope->prescribed & TXS_INTERVENTION(d)) != 0 && !dosings[d].continuous) {
            coursed = true;
            choose_doses(&work, d);
        }
    }
    if (coursed && find_background(&work)) {
        choose_arms(&work);
    }
    for (size_t s = 0; s < study->num_subjects; s++) {
        scope->num_left_out +=
            units->of_subject[s] != TXS_NO_UNIT && eligible[s] && !scope->subjects[s];
    }
    return work.scope;
}

void txs_scope_clear(txs_scope *scope)
{
    g_clear_pointer(&scope->subjects, g_free);
}
