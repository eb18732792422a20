#include "core/design/study_arms.h"

#include <math.h>

/* An arm, and one subject who is in it. */
typedef struct {
    txs_study_arm arm;
    size_t subject;
} membership;

typedef struct {
    const txs_study *study;
    const txs_dosing *dosings;
    txs_knots levels[TXS_MAX_INTERVENTIONS];
    txs_interventions crossed;
    GArray *memberships;
} census;

static void give(txs_study_arm *arm, size_t d, const txs_knots *levels, size_t level)
{
    arm->given |= TXS_INTERVENTION(d);
    arm->levelled |= levels->count > 1 ? TXS_INTERVENTION(d) : 0;
    arm->doses[d] = levels->count > 0 ? levels->at[level] : NAN;
}

/* A bit for each level at which a subject got an intervention. Without levels it is the first. */
static unsigned levels_got(const census *work, size_t d, size_t subject)
{
    const txs_knots *levels = &work->levels[d];
    txs_courses own = work->dosings[d].of_subject[subject];
    unsigned got = 0;
    for (size_t c = 0; !work->dosings[d].continuous && c < own.count; c++) {
        got |= 1U << (levels->count > 0 ? txs_knots_nearest(levels, own.items[c].dose) : 0);
    }
    return got;
}

/* A subject is in one arm, or in one for each treatment that it got in turn. */
static void enrol(census *work, size_t subject)
{
    membership base = {.subject = subject};
    txs_interventions in_turn = 0;
    for (size_t d = 0; d < work->study->num_interventions; d++) {
        unsigned got = levels_got(work, d, subject);
        if (got != 0 && ((work->crossed & TXS_INTERVENTION(d)) != 0 || (got & (got - 1)) != 0)) {
            in_turn |= TXS_INTERVENTION(d);
        } else if (got != 0) {
            give(&base.arm, d, &work->levels[d], (size_t)__builtin_ctz(got));
        }
    }
    g_array_append_vals(work->memberships, &base, in_turn == 0);
    for (size_t d = 0; d < work->study->num_interventions; d++) {
        unsigned got = (in_turn & TXS_INTERVENTION(d)) != 0 ? levels_got(work, d, subject) : 0;
        for (; got != 0; got &= got - 1) {
            membership period = base;
            give(&period.arm, d, &work->levels[d], (size_t)__builtin_ctz(got));
            g_array_append_val(work->memberships, period);
        }
    }
}

static int by_arm(const void *left, const void *right)
{
    const txs_study_arm *a = left;
    const txs_study_arm *b = right;
    int order = __builtin_popcount(a->given) - __builtin_popcount(b->given);
    order = order != 0 ? order : (a->given > b->given) - (a->given < b->given);
    for (size_t d = 0; order == 0 && d < TXS_MAX_INTERVENTIONS; d++) {
        order = (a->doses[d] > b->doses[d]) - (a->doses[d] < b->doses[d]);
    }
    return order;
}

/* Marks the subjects of the arms that it lists. */
static GArray *shared_arms(GArray *memberships, const txs_units *units, bool *placed)
{
    GArray *arms = g_array_new(FALSE, FALSE, sizeof(txs_study_arm));
    g_array_sort(memberships, by_arm);
    const membership *all = (const membership *)memberships->data;
    txs_quorum quorum = {0};
    for (size_t first = 0, end = 1; end <= memberships->len; end++) {
        bool shared = txs_quorum_add(&quorum, units->of_subject[all[end - 1].subject]);
        if (end == memberships->len || by_arm(&all[first], &all[end]) != 0) {
            g_array_append_vals(arms, &all[first].arm, shared);
            for (quorum.count = 0; first < end; first++) {
                placed[all[first].subject] |= shared;
            }
        }
    }
    return arms;
}

static txs_study_arm alone(const txs_study_arm *arm, size_t d)
{
    txs_study_arm part = {TXS_INTERVENTION(d), arm->levelled & TXS_INTERVENTION(d), {0}};
    part.doses[d] = arm->doses[d];
    return part;
}

/* A factorial with few units per cell still shows each of its factors. Returns the subjects. */
static size_t split_rare_combinations(GArray *memberships, const bool *placed)
{
    size_t count = 0;
    for (size_t k = memberships->len; k-- > 0;) {
        membership whole = g_array_index(memberships, membership, k);
        if (!placed[whole.subject] && __builtin_popcount(whole.arm.given) > 1) {
            count++;
            g_array_remove_index_fast(memberships, (guint)k);
            for (txs_interventions left = whole.arm.given; left != 0; left &= left - 1) {
                membership part = {alone(&whole.arm, (size_t)__builtin_ctz(left)), whole.subject};
                g_array_append_val(memberships, part);
            }
        }
    }
    return count;
}

/* Where all subjects got the same, there is only each intervention against its baselines. */
static void drop_background(GArray *arms, txs_interventions kept)
{
    txs_study_arm *all = (txs_study_arm *)arms->data;
    if (arms->len == 1) {
        txs_study_arm only = all[0];
        g_array_set_size(arms, 0);
        for (size_t d = 0; d < TXS_MAX_INTERVENTIONS; d++) {
            txs_study_arm part = alone(&only, d);
            g_array_append_vals(arms, &part, (only.given & part.given) != 0);
        }
        return;
    }
    txs_interventions common = ~kept;
    for (size_t k = 0; k < arms->len; k++) {
        common &= all[k].given & ~all[k].levelled;
    }
    for (size_t k = 0; k < arms->len; k++) {
        all[k].given &= ~common;
    }
}

txs_study_arms txs_study_arms_of(const txs_study *study, const txs_covariate *group,
                                 const bool *used, txs_interventions kept)
{
    txs_dosing *dosings = txs_dosings_read(study, used);
    g_auto(txs_units) units = txs_units_of_all(study, group, used);
    g_auto(txs_calendar) calendar = txs_study_calendar(study, used);
    if (txs_groups_are_blocks(study, dosings, &units, &calendar, used)) {
        txs_units_clear(&units);
        units = txs_units_of_all(study, NULL, used);
    }
    g_autofree txs_subject_regimen *regimens = txs_regimens_of(study, dosings, used);
    g_autoptr(GArray) memberships = g_array_new(FALSE, FALSE, sizeof(membership));
    census work = {.study = study, .dosings = dosings, .memberships = memberships};
    for (size_t d = 0; d < study->num_interventions; d++) {
        work.levels[d] = txs_dosing_levels(&dosings[d], &units);
        work.crossed |= txs_is_crossed(study, dosings, d, UINT32_MAX) ? TXS_INTERVENTION(d) : 0;
    }
    /* One who left before an intervention began may belong to either arm. */
    g_autofree bool *placed = g_new0(bool, study->num_subjects);
    for (size_t s = 0; s < study->num_subjects; s++) {
        placed[s] = units.of_subject[s] == TXS_NO_UNIT || (regimens[s].pending && !regimens[s].got);
        if (!placed[s]) {
            enrol(&work, s);
        }
    }
    g_array_unref(shared_arms(memberships, &units, placed));
    txs_study_arms arms = {.num_split = split_rare_combinations(memberships, placed)};
    arms.list = shared_arms(memberships, &units, placed);
    drop_background(arms.list, kept);
    for (size_t s = 0; s < study->num_subjects; s++) {
        arms.num_outside += !placed[s];
    }
    for (size_t d = 0; d < study->num_interventions; d++) {
        txs_study_arm input = {0};
        give(&input, d, &work.levels[d], 0);
        g_array_append_vals(arms.list, &input, dosings[d].continuous);
        txs_knots_clear(&work.levels[d]);
    }
    txs_dosings_free(dosings, study->num_interventions);
    return arms;
}

void txs_study_arms_clear(txs_study_arms *arms)
{
    g_clear_pointer(&arms->list, g_array_unref);
}

char *txs_study_arm_name(const txs_study *study, const txs_study_arm *arm)
{
    GString *name = g_string_new(arm->given == 0 ? "untreated" : "");
    for (size_t d = 0; d < study->num_interventions; d++) {
        if ((arm->given & TXS_INTERVENTION(d)) != 0) {
            g_string_append_printf(name, "%s%s", name->len > 0 ? " + " : "",
                                   study->interventions[d].name);
        }
        if ((arm->levelled & TXS_INTERVENTION(d)) != 0) {
            g_string_append_printf(name, " %g", arm->doses[d]);
        }
    }
    return g_string_free(name, FALSE);
}
