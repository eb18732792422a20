#include "core/design/scope.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    FEWEST_PER_ORDER = 2, /* subjects, for two interventions to count as crossed */
    MOST_BLOCKS = 12,
    FEWEST_PER_BLOCK = 4,
};

/* What one subject got, and what it may have got after its last sample without a record of it. */
typedef struct {
    txs_interventions got;
    txs_interventions pending;
} regimen;

typedef struct {
    const txs_study *study;
    const txs_question *question;
    const txs_dosing *dosings;
    const txs_units *units;
    regimen *regimens;          /* [subject] */
    txs_interventions *given;   /* [scenario] */
    txs_interventions defining; /* those that make an arm */
    txs_scope scope;
    bool compares_doses; /* that were given */
} scoping;

static regimen *find_regimens(const txs_study *study, const txs_dosing *dosings, const bool *used)
{
    regimen *regimens = g_new0(regimen, study->num_subjects);
    for (size_t d = 0; d < study->num_interventions; d++) {
        double earliest = INFINITY;
        for (size_t s = 0; !dosings[d].continuous && s < study->num_subjects; s++) {
            earliest = MIN(earliest, txs_courses_first_start(dosings[d].of_subject[s]));
            *(dosings[d].of_subject[s].count > 0 ? &regimens[s].got : &regimens[s].pending) |=
                TXS_INTERVENTION(d);
        }
        for (size_t i = 0; i < study->num_samples; i++) {
            if (used[i] && (study->sample_times[i] > earliest || isinf(earliest))) {
                regimens[study->sample_subjects[i]].pending &= ~TXS_INTERVENTION(d);
            }
        }
    }
    return regimens;
}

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

static bool ends_before(txs_courses first, txs_courses second)
{
    return first.count > 0 && second.count > 0 && first.items->start < second.items->start &&
           first.items->end <= second.items->start;
}

static bool is_crossed(const scoping *work, size_t e)
{
    size_t before = 0;
    size_t after = 0;
    for (size_t d = 0; d < work->study->num_interventions; d++) {
        bool compared = d != e && (work->scope.prescribed & TXS_INTERVENTION(d)) != 0 &&
                        !work->dosings[d].continuous;
        for (size_t s = 0; compared && s < work->study->num_subjects; s++) {
            before += ends_before(work->dosings[e].of_subject[s], work->dosings[d].of_subject[s]);
            after += ends_before(work->dosings[d].of_subject[s], work->dosings[e].of_subject[s]);
        }
    }
    return MIN(before, after) >= FEWEST_PER_ORDER;
}

/* With `surely`, a subject who left before an intervention began does not count. */
static bool is_in_arm(const scoping *work, size_t subject, txs_interventions arm, bool surely)
{
    regimen own = work->regimens[subject];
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
    g_autofree regimen *regimens = find_regimens(study, dosings, used);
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
        bool crossed = !dosings[d].continuous && is_crossed(&work, d);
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

/* A number that differs between samples under different treatments. */
static double treatment_code(const txs_study *study, const txs_dosing *dosings, size_t sample)
{
    double code = 0;
    for (size_t d = 0; d < study->num_interventions; d++) {
        txs_courses own = dosings[d].of_subject[study->sample_subjects[sample]];
        size_t begun =
            dosings[d].continuous ? 0 : txs_courses_begun(own, study->sample_times[sample]);
        code = G_PI * code + (begun > 0 ? own.items[begun - 1].dose - dosings[d].rest : 0);
    }
    return code;
}

bool txs_groups_are_blocks(const txs_study *study, const txs_dosing *dosings,
                           const txs_units *groups, const txs_calendar *calendar, const bool *used)
{
    size_t visits = calendar->middles.count;
    if (!groups->grouped || groups->count > MOST_BLOCKS || visits == 0) {
        return false;
    }
    g_autofree double *codes = txs_zeros(groups->count * visits);
    g_autofree size_t *sizes = g_new0(size_t, groups->count * visits);
    g_autofree bool *differ = g_new0(bool, groups->count *visits);
    for (size_t i = 0; i < study->num_samples; i++) {
        gssize visit = used[i] ? txs_calendar_find(calendar, study->sample_times[i]) : -1;
        if (visit >= 0) {
            size_t cell = groups->of_subject[study->sample_subjects[i]] * visits + (size_t)visit;
            double code = treatment_code(study, dosings, i);
            differ[cell] |= sizes[cell]++ > 0 && code != codes[cell];
            codes[cell] = code;
        }
    }
    size_t blocks = 0;
    for (size_t g = 0; g < groups->count; g++) {
        bool mixed = false;
        for (size_t cell = g * visits; cell < (g + 1) * visits; cell++) {
            mixed |= differ[cell] && sizes[cell] >= FEWEST_PER_BLOCK;
        }
        blocks += mixed;
    }
    return 2 * blocks > groups->count;
}
