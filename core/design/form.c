/* Forms are tried from the one that assumes least. Terms for time are given up last: first the
 * carry-over gives way, and then the comparison with each subject's own level. */
#include "core/design/form.h"

#include "core/base/numeric.h"
#include "core/design/precision.h"

#include <math.h>
#include <string.h>

enum {
    FEWEST_SUBJECTS_FOR_SHARE = 20
};
/* Terms that guard against one more doubt are free of assumptions if they leave this share of the
 * precision. One time that keeps it is worth the terms for time. */
static const double ample_share = 0.35;
static const double same_days_share = 0.5;
static const double lone_share = 0.6; /* of a variance, that one unit may have */
static const double control_slip = 0.1;

typedef enum {
    ROLE_FIXED,
    ROLE_TIME,
    ROLE_SLOPE, /* within a visit */
    ROLE_HOST_DRIFT,
    ROLE_NUMBER,
    ROLE_BATCH,
    ROLE_AGE,
    ROLE_DAY,
    ROLE_NEXT_PERIOD, /* of the curves in question */
    ROLE_LATER_PERIOD,
    ROLE_OTHERS_NEXT_PERIOD,
    ROLE_OTHERS_LATER_PERIOD,
} role;

typedef unsigned roles;
#define WITH(name) (1U << ROLE_##name)

static const roles in_time = WITH(TIME) | WITH(SLOPE);
static const roles carried[] = {[TXS_CARRY_OVER_ANY] = WITH(NEXT_PERIOD) | WITH(LATER_PERIOD),
                                [TXS_CARRY_OVER_ONE_PERIOD] = WITH(NEXT_PERIOD),
                                [TXS_CARRY_OVER_NONE] = 0};

typedef struct {
    const txs_design *design;
    txs_form *form;
    txs_precision precision;
    role *roles;      /* [term] */
    roles present;    /* those that some term has */
    bool *judged;     /* [cell]: whether it has a say in the form */
    bool *controlled; /* [cell] */
    GError **error;
} choosing;

static void choosing_clear(choosing *work)
{
    txs_precision_clear(&work->precision);
    g_free(work->roles);
    g_free(work->judged);
    g_free(work->controlled);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(choosing, choosing_clear)

static double first_time(const txs_curve *curve)
{
    return txs_curve_width(curve) > 0 ? txs_curve_term_time(curve, 0) : 0;
}

/* Whether some subject got two of these interventions. */
static bool are_combined(const txs_design *design, txs_interventions among)
{
    bool combined = false;
    for (size_t m = 0; m < design->num_members; m++) {
        size_t got = 0;
        for (size_t d = 0; d < design->study->num_interventions; d++) {
            got += (among & TXS_INTERVENTION(d)) != 0 &&
                   design->dosings[d].of_subject[design->members[m]->subject].count > 0;
        }
        combined |= got > 1;
    }
    return combined;
}

static double earliest_start(const GArray *courses)
{
    double earliest = INFINITY;
    for (size_t c = 0; c < courses->len; c++) {
        double start = g_array_index(courses, txs_course, c).start;
        earliest = isfinite(start) ? MIN(earliest, start) : earliest;
    }
    return earliest;
}

/* Parallel arms that start on different days are no periods, so each counts from its own first. */
double txs_period_length(const txs_design *design)
{
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(double));
    double length = 0;
    bool parallel = !are_combined(design, design->scope.prescribed | design->scope.crossed);
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        const txs_dosing *dosing = &design->dosings[d];
        if (dosing->continuous ||
            ((design->scope.prescribed | design->scope.crossed) & TXS_INTERVENTION(d)) == 0) {
            continue;
        }
        const txs_curve *curve = design->terms.transfers[d].curves;
        length = MAX(length, MAX(curve->usual_length, first_time(curve)));
        double origin = parallel ? earliest_start(dosing->list) : 0;
        for (size_t c = 0; c < dosing->list->len; c++) {
            double start = g_array_index(dosing->list, txs_course, c).start - origin;
            g_array_append_vals(starts, &start, isfinite(start) ? 1U : 0U);
        }
    }
    double *all = (double *)starts->data;
    txs_sort(all, starts->len);
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(double));
    double previous = NAN;
    for (size_t first = 0, end = 1; first < starts->len; first = end++) {
        while (end < starts->len && all[end] - all[end - 1] <= length / 2) {
            end++;
        }
        if (all[end - 1] - all[first] > length / 2) {
            return INFINITY;
        }
        double gap = all[(first + end - 1) / 2] - previous;
        g_array_append_vals(gaps, &gap, first > 0);
        previous = all[(first + end - 1) / 2];
    }
    return gaps->len > 0 ? txs_middle_value(gaps) : INFINITY;
}

size_t txs_period_of(double period, const txs_curve *curve, double since)
{
    double slip = MIN(first_time(curve), period) / 2;
    return since > curve->usual_length && isfinite(period) ? (size_t)((since - slip) / period) : 0;
}

static void find_response_roles(choosing *work, size_t d)
{
    const txs_design *design = work->design;
    const txs_transfer *transfer = &design->terms.transfers[d];
    bool periodic = ((design->scope.prescribed | design->scope.crossed) & TXS_INTERVENTION(d)) != 0;
    for (size_t k = 0; periodic && k < transfer->num_curves; k++) {
        const txs_curve *curve = &transfer->curves[k];
        size_t first = design->terms.first_responses[d] + txs_transfer_first_term(transfer, k);
        for (size_t term = curve->during.count; term < txs_curve_width(curve); term++) {
            size_t period =
                txs_period_of(work->form->period, curve, txs_curve_term_time(curve, term));
            role next = design->in_question[first] ? ROLE_NEXT_PERIOD : ROLE_OTHERS_NEXT_PERIOD;
            for (size_t c = 0; period > 0 && c <= design->terms.num_covariates; c++) {
                work->roles[first + c * transfer->width + term] = next + (period > 1);
            }
        }
    }
}

static void find_roles(choosing *work)
{
    static const role of_factors[] = {[TXS_FACTOR_NUMBER] = ROLE_NUMBER,
                                      [TXS_FACTOR_BATCH] = ROLE_BATCH,
                                      [TXS_FACTOR_AGE] = ROLE_AGE,
                                      [TXS_FACTOR_DAY] = ROLE_DAY,
                                      [TXS_FACTOR_BLOCK] = ROLE_TIME};
    const txs_terms *terms = &work->design->terms;
    work->roles = g_new0(role, terms->width);
    for (size_t d = 0; d < terms->num_interventions; d++) {
        find_response_roles(work, d);
    }
    size_t term = terms->first_factor;
    for (size_t k = 0; k < terms->factors->len; k++) {
        const txs_factor *factor = &g_array_index(terms->factors, txs_factor, k);
        for (size_t end = term + factor->width; term < end; term++) {
            work->roles[term] = of_factors[factor->kind];
        }
    }
    for (; term < terms->width; term++) {
        work->roles[term] = term < terms->first_drift + terms->drift.count ? ROLE_TIME
                            : term < terms->first_host_drift               ? ROLE_SLOPE
                                                                           : ROLE_HOST_DRIFT;
    }
    for (term = 0; term < terms->width; term++) {
        work->present |= 1U << work->roles[term];
    }
}

static bool takes_carry_over(const choosing *work, size_t cell)
{
    size_t width = work->design->terms.width;
    bool takes = false;
    for (size_t term = 0; term < work->design->terms.first_level; term++) {
        takes |=
            work->roles[term] != ROLE_FIXED && work->precision.contrasts[cell * width + term] != 0;
    }
    return takes;
}

/* A comparison is judged by the best kind of time that it has: seen within its own period, seen
 * later, or not seen. */
static void find_seen(choosing *work)
{
    const txs_design *design = work->design;
    size_t times = design->times.count;
    txs_estimability *estimabilities = work->form->estimabilities;
    work->judged = g_new0(bool, work->precision.num_cells + 1);
    g_autofree int *kinds = g_new0(int, times + 1);
    for (size_t s = 0; s < design->num_scenarios; s++) {
        int best = 1;
        for (size_t t = 0, k = s * times; t < times; t++, k++) {
            double *row = work->precision.contrasts + k * design->terms.width;
            bool compared = s != txs_design_against(design, s);
            bool seen = !compared || txs_design_add_contrast(design, s, design->times.at[t], row);
            bool untried =
                compared && (txs_design_untried_dose(design, s, design->times.at[t]) >= 0 ||
                             txs_design_untried_dose(design, txs_design_against(design, s),
                                                     design->times.at[t]) >= 0);
            bool differs = !untried && txs_dot(row, row, design->terms.first_level) > 1e-20;
            seen &= !untried;
            estimabilities[k] =
                differs ? (seen ? TXS_SEEN : TXS_EXTRAPOLATED) : (seen ? TXS_AGREED : TXS_UNKNOWN);
            kinds[t] = !differs ? 0 : !seen ? 1 : takes_carry_over(work, k) ? 2 : 3;
            best = MAX(best, kinds[t]);
        }
        for (size_t t = 0; t < times; t++) {
            work->judged[s * times + t] = kinds[t] == best;
        }
    }
}

/* How long after the earliest start anyone was sampled who did not get the very same courses. */
static double controlled_for(const txs_design *design, size_t d)
{
    const txs_dosing *dosing = &design->dosings[d];
    txs_courses earliest = {0};
    for (size_t m = 0; m < design->num_members; m++) {
        txs_courses own = dosing->of_subject[design->members[m]->subject];
        earliest =
            txs_courses_first_start(own) < txs_courses_first_start(earliest) ? own : earliest;
    }
    double last = -INFINITY;
    for (size_t m = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        if (!txs_courses_equal(dosing->of_subject[series->subject], earliest)) {
            last = MAX(last, txs_visit_time(dosing, series, series->num_visits - 1));
        }
    }
    return dosing->continuous ? INFINITY : last - txs_courses_first_start(earliest);
}

/* A curve with fewer knots than days would reach past the last control by its form alone. */
static void find_controlled(choosing *work)
{
    const txs_design *design = work->design;
    size_t cells = work->precision.num_cells;
    work->controlled = memset(g_new(bool, cells + 1), true, cells + 1);
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        double reach = design->asked[d] ? (1 + control_slip) * controlled_for(design, d) : INFINITY;
        for (size_t k = 0; k < cells; k++) {
            double start =
                txs_courses_first_start(txs_design_courses(design, k / design->times.count)[d]);
            work->controlled[k] &= work->form->estimabilities[k] != TXS_SEEN ||
                                   !(design->times.at[k % design->times.count] - start > reach);
        }
    }
}

static double *variances_with(choosing *work, txs_levels levels, roles kept, double *dominance)
{
    size_t width = work->design->terms.width;
    g_autofree bool *marked = g_new(bool, width);
    for (size_t term = 0; term < width; term++) {
        marked[term] = ((kept | WITH(FIXED)) >> work->roles[term] & 1) != 0;
    }
    double *variances =
        txs_precision_variances(&work->precision, levels, marked, dominance, work->error);
    for (size_t k = 0; (kept & WITH(TIME)) != 0 && k < work->precision.num_cells; k++) {
        variances[k] = work->controlled[k] ? variances[k] : INFINITY;
    }
    return variances;
}

/* Below this share of its precision, an estimate counts as lost. A few controls must count, however
 * many are treated. */
static double least_share(const txs_design *design)
{
    return 1 / (double)MAX(design->num_members, FEWEST_SUBJECTS_FOR_SHARE);
}

typedef struct {
    double mean;
    double best;
    double worst;
} shares;

/* What further terms leave of the precision of the comparison that keeps least; NaN if none had
 * any. */
static shares kept_shares(const choosing *work, const double *before, const double *after)
{
    size_t times = work->design->times.count;
    shares least = {NAN, NAN, NAN};
    for (size_t s = 0; s < work->design->num_scenarios; s++) {
        shares own = {0, NAN, NAN};
        double count = 0;
        for (size_t k = s * times; k < (s + 1) * times; k++) {
            if (work->judged[k] && before[k] > 0 && isfinite(before[k])) {
                double share = MIN(before[k] / after[k], 1);
                own = (shares){own.mean + share, fmax(own.best, share), fmin(own.worst, share)};
                count++;
            }
        }
        least = (shares){fmin(least.mean, own.mean / count), fmin(least.best, own.best),
                         fmin(least.worst, own.worst)};
    }
    return least;
}

static shares shares_with(choosing *work, const double *before, roles kept)
{
    g_autofree double *after = variances_with(work, work->form->levels, kept, NULL);
    return kept_shares(work, before, after);
}

static bool asks_for_carry_over(const choosing *work)
{
    const txs_design *design = work->design;
    const GArray *given = design->question->times;
    bool asks = false;
    for (size_t k = 0; k < given->len * design->num_scenarios; k++) {
        size_t time =
            txs_knots_nearest(&design->times, g_array_index(given, double, k % given->len));
        size_t cell = k / given->len * design->times.count + time;
        asks |= work->form->estimabilities[cell] == TXS_SEEN && takes_carry_over(work, cell);
    }
    return asks;
}

/* `without` are the variances with no carry-over. */
static txs_carry_over choose_carry_over(choosing *work, const double *without, roles kept)
{
    if ((work->present & carried[TXS_CARRY_OVER_ANY]) == 0) {
        return TXS_CARRY_OVER_ANY;
    }
    double needed = asks_for_carry_over(work) ? least_share(work->design) : ample_share;
    txs_carry_over reach = TXS_CARRY_OVER_ANY;
    while (reach != TXS_CARRY_OVER_NONE &&
           !(shares_with(work, without, kept | carried[reach]).mean >= needed)) {
        reach++;
    }
    return reach;
}

/* Marks the times that keep a fair part of what the best one keeps of its precision. Returns
 * whether those span the study: they include the last, or are a fair part of all. */
static bool find_comparable(choosing *work, const double *before, const double *after, double best)
{
    size_t times = work->design->times.count;
    size_t judged = 0;
    size_t count = 0;
    bool last = false;
    for (size_t t = 0; t < times; t++) {
        bool counts = false;
        bool fair = true;
        for (size_t k = t; k < work->precision.num_cells; k += times) {
            bool own = work->judged[k] && before[k] > 0 && isfinite(before[k]);
            counts |= own;
            fair &= !own || before[k] / after[k] >= ample_share * ample_share * best;
        }
        work->form->comparable[t] = counts && fair;
        judged += counts;
        count += counts && fair;
        last = counts ? fair : last;
    }
    return last || (double)count >= ample_share * (double)judged;
}

/* Takes this form if the comparisons can afford it. */
static bool try_form(choosing *work, txs_levels levels, bool timed)
{
    txs_form *form = work->form;
    g_autofree double *plain = variances_with(work, levels, 0, NULL);
    g_autofree double *drifting = timed ? variances_with(work, levels, in_time, NULL) : NULL;
    shares left = kept_shares(work, plain, timed ? drifting : plain);
    form->time_share = timed ? fmax(form->time_share, left.mean) : form->time_share;
    if (!(left.mean > least_share(work->design) || left.best >= ample_share) ||
        (timed && !find_comparable(work, plain, drifting, left.best))) {
        return false;
    }
    form->levels = levels;
    form->timed = timed;
    form->carry_over = choose_carry_over(work, timed ? drifting : plain, timed ? in_time : 0);
    return true;
}

/* Whose level can be differenced out: a subject's, or its unit's if most subjects came once. */
static txs_levels own_levels(const txs_design *design)
{
    size_t alone = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        alone += design->members[m]->num_visits == 1;
    }
    return 2 * alone <= txs_design_num_rows(design) ? TXS_LEVELS_OF_SUBJECTS
           : design->units.grouped                  ? TXS_LEVELS_OF_UNITS
                                                    : TXS_LEVELS_RANDOM;
}

static bool choose_levels_and_time(choosing *work)
{
    const txs_question *question = work->design->question;
    txs_levels own = own_levels(work->design);
    bool between = question->scenarios->len > 0;
    work->form->levels = own;
    return (!question->randomised && try_form(work, own, true)) ||
           (between && try_form(work, TXS_LEVELS_RANDOM, true)) || try_form(work, own, false) ||
           (between && try_form(work, TXS_LEVELS_RANDOM, false));
}

/* Returns the added roles if they can be fixed terms. Else they are random. */
static roles afford(choosing *work, const double *before, roles kept, roles added, bool *repeats)
{
    if (!work->form->timed || (work->present & added) == 0) {
        return 0;
    }
    shares left = shares_with(work, before, kept | added);
    *repeats = left.best <= least_share(work->design);
    return left.mean >= ample_share ? added : 0;
}

/* Returns the roles of the fixed terms. */
static roles choose_factors(choosing *work)
{
    txs_form *form = work->form;
    roles kept = carried[form->carry_over] | (form->timed ? WITH(TIME) : 0);
    roles doubts = WITH(NUMBER) | WITH(BATCH) | WITH(AGE) | WITH(HOST_DRIFT) | WITH(SLOPE);
    g_autofree double *before =
        (work->present & doubts) != 0 ? variances_with(work, form->levels, kept, NULL) : NULL;
    roles adjusted = WITH(NUMBER) | WITH(BATCH);
    form->batch_repeats =
        (work->present & adjusted) != 0 &&
        shares_with(work, before, kept | adjusted).best <= least_share(work->design);
    kept |= afford(work, before, kept, WITH(AGE), &form->age_repeats);
    kept |= afford(work, before, kept, WITH(HOST_DRIFT), &form->hosts_repeat);
    /* Where the arms came on different days, a slope within the visit must not be shrunk. */
    if (form->timed && (work->present & WITH(SLOPE)) != 0 &&
        shares_with(work, before, carried[form->carry_over] | in_time).worst < same_days_share) {
        kept |= WITH(SLOPE);
    }
    return kept | WITH(FIXED) | WITH(NUMBER);
}

static void mark_lone(choosing *work, const double *dominance)
{
    size_t times = work->design->times.count;
    txs_estimability *estimabilities = work->form->estimabilities;
    for (size_t s = 0; s < work->design->num_scenarios; s++) {
        size_t seen = 0;
        size_t lone = 0;
        for (size_t k = s * times; k < (s + 1) * times; k++) {
            seen += estimabilities[k] == TXS_SEEN && work->judged[k];
            lone += estimabilities[k] == TXS_SEEN && work->judged[k] && dominance[k] > lone_share;
        }
        work->form->lone |= lone > 0 && lone == seen;
        for (size_t k = s * times; lone < seen && k < (s + 1) * times; k++) {
            estimabilities[k] = estimabilities[k] == TXS_SEEN && dominance[k] > lone_share
                                    ? TXS_LONE
                                    : estimabilities[k];
        }
    }
}

static void set_estimabilities(choosing *work, roles fixed)
{
    txs_form *form = work->form;
    g_autofree double *dominance = txs_zeros(work->precision.num_cells);
    g_autofree double *plain = variances_with(work, form->levels, carried[form->carry_over], NULL);
    g_autofree double *final = variances_with(work, form->levels, fixed, dominance);
    for (size_t k = 0; k < work->precision.num_cells; k++) {
        bool known = !form->batch_repeats && plain[k] / final[k] > least_share(work->design);
        form->estimabilities[k] =
            known || form->estimabilities[k] == TXS_AGREED ? form->estimabilities[k] : TXS_UNKNOWN;
    }
    mark_lone(work, dominance);
}

static void random_effect_clear(void *data)
{
    txs_random_effect *effect = data;
    g_array_unref(effect->terms);
    g_free(effect->source);
}

/* Makes the terms of one role between `first` and `end` random, if there are any. */
static txs_random_effect *add_random(choosing *work, role wanted, size_t first, size_t end)
{
    txs_random_effect added = {g_array_new(FALSE, FALSE, sizeof(size_t)), wanted == ROLE_BATCH,
                               NULL};
    for (size_t term = first; term < end; term++) {
        if (work->roles[term] == wanted) {
            g_array_append_val(added.terms, term);
            work->form->dropped[term] = false;
        }
    }
    if (added.terms->len == 0) {
        random_effect_clear(&added);
        return NULL;
    }
    GArray *all = g_array_append_val(work->form->random, added);
    return &g_array_index(all, txs_random_effect, all->len - 1);
}

/* What lingers of another treatment matters only in the taxa that it moves. */
static void add_others_carry_over(choosing *work, size_t d)
{
    const txs_terms *terms = &work->design->terms;
    const txs_transfer *transfer = &terms->transfers[d];
    for (size_t k = 0; k < transfer->num_curves; k++) {
        const txs_curve *curve = &transfer->curves[k];
        size_t first = terms->first_responses[d] + txs_transfer_first_term(transfer, k);
        txs_random_effect *added =
            add_random(work, ROLE_OTHERS_NEXT_PERIOD, first, first + txs_curve_width(curve));
        size_t count = MAX(curve->during.count, 1);
        for (size_t term = 0; added != NULL && term < count; term++) {
            added->source = term == 0 ? txs_zeros(terms->width) : added->source;
            added->source[first + term] = 1 / (double)count;
        }
    }
}

static void assign_terms(choosing *work, roles fixed)
{
    const txs_terms *terms = &work->design->terms;
    txs_form *form = work->form;
    for (size_t term = 0; term < terms->width; term++) {
        form->dropped[term] = (fixed >> work->roles[term] & 1) == 0;
        g_array_append_vals(form->fixed, &term, !form->dropped[term]);
        g_array_append_vals(form->lingering, &term,
                            carried[form->carry_over] >> work->roles[term] & 1);
    }
    for (size_t d = 0; d < terms->num_interventions; d++) {
        add_others_carry_over(work, d);
    }
    if (form->timed && (fixed & WITH(SLOPE)) == 0) {
        add_random(work, ROLE_SLOPE, terms->first_drift, terms->first_host_drift);
    }
    if (form->timed && (fixed & WITH(HOST_DRIFT)) == 0) {
        add_random(work, ROLE_HOST_DRIFT, terms->first_host_drift, terms->width);
    }
    for (size_t k = 0, first = terms->first_factor; k < terms->factors->len; k++) {
        const txs_factor *factor = &g_array_index(terms->factors, txs_factor, k);
        role own = factor->width > 0 ? work->roles[first] : ROLE_FIXED;
        if (own == ROLE_BATCH || (own == ROLE_AGE && (fixed & WITH(AGE)) == 0) ||
            (own == ROLE_DAY && form->timed)) {
            add_random(work, own, first, first + factor->width);
        }
        first += factor->width;
    }
}

bool txs_form_init(txs_form *form, const txs_design *design, double period, txs_control control,
                   GError **error)
{
    *form = (txs_form){.time_share = NAN,
                       .period = period,
                       .fixed = g_array_new(FALSE, FALSE, sizeof(size_t)),
                       .lingering = g_array_new(FALSE, FALSE, sizeof(size_t)),
                       .random = g_array_new(FALSE, FALSE, sizeof(txs_random_effect)),
                       .dropped = g_new0(bool, design->terms.width),
                       .comparable = g_new0(bool, design->times.count + 1),
                       .estimabilities = g_new0(txs_estimability,
                                                design->num_scenarios * design->times.count + 1)};
    g_array_set_clear_func(form->random, random_effect_clear);
    if (design->matrix.cells == NULL) {
        return true;
    }
    g_auto(choosing) work = {design, form, txs_precision_of(design, control), .error = error};
    find_roles(&work);
    find_seen(&work);
    find_controlled(&work);
    bool compares = memchr(work.judged, true, work.precision.num_cells) != NULL;
    form->estimable = choose_levels_and_time(&work) || !compares;
    form->timed |= !compares && design->num_members > 1;
    roles fixed = choose_factors(&work);
    set_estimabilities(&work, fixed);
    assign_terms(&work, fixed);
    return *error == NULL;
}

void txs_form_clear(txs_form *form)
{
    g_clear_pointer(&form->fixed, g_array_unref);
    g_clear_pointer(&form->lingering, g_array_unref);
    g_clear_pointer(&form->random, g_array_unref);
    g_free(form->dropped);
    g_free(form->comparable);
    g_free(form->estimabilities);
}
