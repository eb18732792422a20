#include "core/design/regimens.h"

#include "core/base/numeric.h"

#include <math.h>

enum {
    FEWEST_PER_ORDER = 2, /* subjects, for two interventions to count as crossed */
    MOST_BLOCKS = 12,
    FEWEST_PER_BLOCK = 4,
};

txs_subject_regimen *txs_regimens_of(const txs_study *study, const txs_dosing *dosings,
                                     const bool *used)
{
    txs_subject_regimen *regimens = g_new0(txs_subject_regimen, study->num_subjects);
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

static bool ends_before(txs_courses first, txs_courses second)
{
    return first.count > 0 && second.count > 0 && first.items->start < second.items->start &&
           first.items->end <= second.items->start;
}

bool txs_is_crossed(const txs_study *study, const txs_dosing *dosings, size_t intervention,
                    txs_interventions others)
{
    const txs_dosing *own = &dosings[intervention];
    size_t before = 0;
    size_t after = 0;
    for (size_t d = 0; !own->continuous && d < study->num_interventions; d++) {
        bool compared =
            d != intervention && (others & TXS_INTERVENTION(d)) != 0 && !dosings[d].continuous;
        for (size_t s = 0; compared && s < study->num_subjects; s++) {
            before += ends_before(own->of_subject[s], dosings[d].of_subject[s]);
            after += ends_before(dosings[d].of_subject[s], own->of_subject[s]);
        }
    }
    return MIN(before, after) >= FEWEST_PER_ORDER;
}

/* Infinite unless the subject got them all. */
static double common_start(const txs_study *study, const txs_dosing *dosings, size_t subject,
                           txs_interventions together, txs_interventions leading)
{
    double earliest = INFINITY;
    for (size_t d = 0; d < study->num_interventions; d++) {
        double start = txs_courses_first_start(dosings[d].of_subject[subject]);
        if ((together & TXS_INTERVENTION(d)) != 0 && !isfinite(start)) {
            return INFINITY;
        }
        earliest = (leading & TXS_INTERVENTION(d)) != 0 ? MIN(earliest, start) : earliest;
    }
    return earliest;
}

void txs_usual_delays(const txs_study *study, const txs_dosing *dosings, txs_interventions together,
                      txs_interventions leading, double *delays)
{
    txs_interventions ordered = __builtin_popcount(together) > 1 ? together : 0;
    for (size_t d = 0; d < study->num_interventions; d++) {
        if ((ordered & TXS_INTERVENTION(d)) != 0 &&
            (dosings[d].continuous || txs_is_crossed(study, dosings, d, together))) {
            ordered &= ~TXS_INTERVENTION(d);
        }
    }
    for (size_t d = 0; d < study->num_interventions; d++) {
        g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(double));
        for (size_t s = 0; (ordered & TXS_INTERVENTION(d)) != 0 && s < study->num_subjects; s++) {
            double start = common_start(study, dosings, s, ordered, leading & ordered);
            double gap = txs_elapsed(start, txs_courses_first_start(dosings[d].of_subject[s]));
            g_array_append_vals(gaps, &gap, isfinite(start) ? 1U : 0U);
        }
        delays[d] = gaps->len > 0 ? txs_middle_value(gaps) : 0;
    }
}

void txs_parallel_delays(const txs_study *study, const txs_dosing *dosings, txs_interventions arms,
                         double *delays)
{
    double starts[TXS_MAX_INTERVENTIONS];
    txs_range all = {INFINITY, -INFINITY};
    double followed = INFINITY;
    g_autofree bool *taken = g_new0(bool, study->num_samples);
    for (txs_interventions left = arms; left != 0; left &= left - 1) {
        size_t d = (size_t)__builtin_ctz(left);
        double last = -INFINITY;
        starts[d] = NAN;
        for (size_t i = 0; i < study->num_samples; i++) {
            double start =
                txs_courses_first_start(dosings[d].of_subject[study->sample_subjects[i]]);
            if (start < INFINITY) {
                if (taken[i] || dosings[d].continuous || isinf(start) ||
                    fabs(start - starts[d]) > 0) {
                    return;
                }
                taken[i] = true;
                starts[d] = start;
                last = MAX(last, study->sample_times[i]);
            }
        }
        all = (txs_range){fmin(all.least, starts[d]), fmax(all.most, starts[d])};
        followed = MIN(followed, last);
    }
    for (txs_interventions left = arms; left != 0 && followed > all.most; left &= left - 1) {
        delays[__builtin_ctz(left)] = txs_elapsed(all.least, starts[__builtin_ctz(left)]);
    }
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
