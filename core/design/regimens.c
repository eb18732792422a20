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
