/* Which terms a design can afford, and what it can then estimate. All is judged on changes within
 * subjects, with no look at the abundances. */
#include "core/base/diagnostic.h"
#include "core/base/numeric.h"
#include "core/design/review.h"

#include <math.h>
#include <string.h>

enum {
    FEWEST_SUBJECTS_FOR_SHARE = 20
};
static const double fewest_controlled = 0.3; /* of the times, for the drift to be worth its terms */
static const double control_slip = 0.1;

typedef struct {
    txs_design *design;
    txs_control control;
    size_t width;
    double *gram;    /* of the terms, less each subject's means */
    double *squares; /* of the terms as they are */
} estimation;

static void estimation_clear(estimation *work)
{
    g_free(work->gram);
    g_free(work->squares);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(estimation, estimation_clear)

static bool measure_terms(estimation *work, GError **error)
{
    const txs_design *design = work->design;
    size_t width = work->width;
    g_autofree double *rows = txs_design_matrix(design, 0);
    g_autofree double *sums = txs_zeros(width);
    work->squares = txs_zeros(width);
    for (size_t m = 0; m < design->num_members; m++) {
        if (!txs_control_check(work->control, error)) {
            return false;
        }
        size_t first = design->first_rows[m];
        size_t end = design->first_rows[m + 1];
        memset(sums, 0, width * sizeof(double));
        for (size_t row = first; row < end; row++) {
            txs_add_scaled(sums, 1, rows + row * width, width);
            txs_add_products(work->squares, 1, rows + row * width, rows + row * width, width);
        }
        for (size_t row = first; row < end; row++) {
            txs_add_scaled(rows + row * width, -1 / (double)(end - first), sums, width);
        }
    }
    work->gram = txs_gram_long(rows, txs_design_num_rows(design), width, work->control, error);
    return work->gram != NULL;
}

/* The variances, [scenario][time], under the terms before `end`, with or without the adjusted ones.
 * They are infinite where a contrast cannot be estimated. NULL if cancelled. */
static double *variances(const estimation *work, size_t end, bool adjusted, GError **error)
{
    const txs_design *design = work->design;
    const txs_terms *terms = &design->terms;
    g_autofree double *gram = txs_zeros(end * end);
    for (size_t a = 0; a < end; a++) {
        bool dropped = !adjusted && a >= terms->first_adjusted && a < terms->first_drift;
        for (size_t b = 0; b <= a && !dropped; b++) {
            bool kept = adjusted || b < terms->first_adjusted || b >= terms->first_drift;
            gram[a * end + b] = gram[b * end + a] = kept ? work->gram[a * work->width + b] : 0;
        }
    }
    g_auto(txs_span) span = txs_span_of(gram, work->squares, end);
    g_autofree double *row = txs_zeros(work->width);
    g_autofree double *on_axes = txs_zeros(span.rank);
    g_autofree double *found = txs_zeros(design->num_scenarios * design->times.count);
    for (size_t k = 0; k < design->num_scenarios * design->times.count; k++) {
        if (design->standings[k] == TXS_AGREED) {
            continue;
        }
        memset(row, 0, end * sizeof(double));
        txs_design_add_contrast(design, k / design->times.count, design->usual_host,
                                design->times.at[k % design->times.count], row);
        found[k] =
            txs_span_express(&span, row, on_axes) ? txs_dot(on_axes, on_axes, span.rank) : INFINITY;
        if (!txs_control_check(work->control, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&found);
}

/* Whether further terms leave a contrast enough of its precision. A few controls must count,
 * however many are treated. */
static bool affords(const txs_design *design, double before, double after)
{
    return before / after > 1 / (double)MAX(design->num_members, FEWEST_SUBJECTS_FOR_SHARE);
}

typedef struct {
    double precision; /* the mean share that is kept */
    double times;     /* the share that can afford the terms */
    bool ends;        /* whether the last time can */
} kept;

/* What further terms leave of the comparison that keeps least; NaN if none had anything. Times that
 * the samples show count first. */
static kept kept_share(const txs_design *design, const double *before, const double *after)
{
    kept least = {NAN, NAN, true};
    for (size_t s = 0; s < design->num_scenarios; s++) {
        kept sums[2] = {{0}};
        double counts[2] = {0};
        for (size_t k = s * design->times.count; k < (s + 1) * design->times.count; k++) {
            size_t kind = design->standings[k] != TXS_SEEN;
            if (before[k] > 0 && isfinite(before[k])) {
                sums[kind].precision += MIN(before[k] / after[k], 1);
                sums[kind].ends = affords(design, before[k], after[k]);
                sums[kind].times += sums[kind].ends;
                counts[kind]++;
            }
        }
        size_t kind = counts[0] == 0;
        least = (kept){fmin(least.precision, sums[kind].precision / counts[kind]),
                       fmin(least.times, sums[kind].times / counts[kind]),
                       least.ends && (sums[kind].ends || counts[kind] == 0)};
    }
    return least;
}

/* Controls who were sampled only at the start and the end still answer the study's main question.
 */
static bool is_too_little(kept left)
{
    return left.times < fewest_controlled && !left.ends;
}

/* Marks the contrasts that cannot afford the further terms, or be estimated at all. */
static void mark_unknown(txs_design *design, const double *before, const double *after)
{
    for (size_t k = 0; k < design->num_scenarios * design->times.count; k++) {
        if (design->standings[k] != TXS_AGREED && !affords(design, before[k], after[k])) {
            design->standings[k] = TXS_UNKNOWN;
        }
    }
}

static void find_seen(txs_design *design)
{
    g_autofree double *row = txs_zeros(design->terms.width);
    for (size_t k = 0; k < design->num_scenarios * design->times.count; k++) {
        size_t scenario = k / design->times.count;
        memset(row, 0, design->terms.first_level * sizeof(double));
        bool seen = txs_design_add_contrast(design, scenario, design->usual_host,
                                            design->times.at[k % design->times.count], row);
        bool differs = txs_dot(row, row, design->terms.first_level) > 1e-20;
        design->standings[k] =
            scenario == txs_design_against(design, scenario) || (seen && !differs) ? TXS_AGREED
            : seen                                                                 ? TXS_SEEN
            : differs ? TXS_EXTRAPOLATED
                      : TXS_UNKNOWN;
    }
}

/* How long after the earliest start anyone was sampled who did not get the very same courses. */
static double controlled_for(const txs_design *design, size_t d)
{
    const txs_courses *all = design->dosings[d].of_subject;
    txs_courses earliest = {0};
    for (size_t m = 0; m < design->num_members; m++) {
        txs_courses own = all[design->members[m]->subject];
        earliest =
            txs_courses_first_start(own) < txs_courses_first_start(earliest) ? own : earliest;
    }
    double last = -INFINITY;
    for (size_t m = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        if (!txs_courses_equal(all[series->subject], earliest)) {
            last = MAX(last, series->times[series->num_visits - 1]);
        }
    }
    return design->dosings[d].continuous ? INFINITY : last - txs_courses_first_start(earliest);
}

/* A curve with fewer knots than days would reach past the last control by its form alone. */
static void mark_uncontrolled(txs_design *design)
{
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        double reach = design->asked[d] ? (1 + control_slip) * controlled_for(design, d) : INFINITY;
        for (size_t k = 0; k < design->num_scenarios * design->times.count; k++) {
            double start =
                txs_courses_first_start(txs_design_courses(design, k / design->times.count)[d]);
            if (design->standings[k] == TXS_SEEN &&
                design->times.at[k % design->times.count] - start > reach) {
                design->standings[k] = TXS_UNKNOWN;
            }
        }
    }
}

static void report_time(txs_design *design, const char *names, const char *why)
{
    design->causal = false;
    txs_diagnose(
        design->findings, TXS_WARNING, TXS_NOWHERE, "confounded_with_time",
        "%s cannot be told from the passing of time: %s. The result says what changed "
        "during %s, not what it caused. A control arm or staggered starts would settle it.",
        names, why, names);
}

static void report_adjusted(txs_design *design, const char *names, bool repeats)
{
    const GArray *adjustments = design->terms.adjustments;
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    for (size_t k = 0; k < adjustments->len; k++) {
        g_ptr_array_add(columns, g_array_index(adjustments, txs_adjustment, k).column->name);
    }
    g_autofree char *list = txs_list_examples((const char *const *)columns->pdata, columns->len);
    design->causal &= !repeats;
    if (repeats) {
        txs_diagnose(design->findings, TXS_WARNING, TXS_FIELD("prepare.adjust"),
                     "batch_repeats_exposure",
                     "%s changes together with %s, so no difference can be put down to either, and "
                     "nothing is selected. With prepare.adjust set to [], the result shows both "
                     "together.",
                     list, names);
    } else {
        txs_diagnose(design->findings, TXS_WARNING, TXS_FIELD("prepare.adjust"), "adjusted",
                     "Effects are adjusted for %s. Set prepare.adjust to [] to see them without.",
                     list);
    }
}

static void report_times(txs_design *design, txs_standing standing, const char *code,
                         const char *why)
{
    g_autoptr(GPtrArray) times = g_ptr_array_new_with_free_func(g_free);
    for (size_t k = 0; k < design->num_reported; k++) {
        bool stands = false;
        for (size_t s = 0; s < design->num_scenarios; s++) {
            stands |= design->standings[s * design->times.count + design->reported[k]] == standing;
        }
        if (stands) {
            g_ptr_array_add(times, g_strdup_printf("%g", design->times.at[design->reported[k]]));
        }
    }
    g_autofree char *list = txs_list_examples((const char *const *)times->pdata, times->len);
    if (times->len > 0) {
        txs_diagnose(design->findings, TXS_WARNING, TXS_NOWHERE, code, "At %s %s: %s",
                     times->len > 1 ? "the times" : "time", list, why);
    }
}

static void report_inseparable(txs_design *design, const char *names)
{
    if (txs_diagnostics_worst(design->findings, TXS_BLOCKER) == NULL) {
        txs_diagnose(design->findings, TXS_BLOCKER, TXS_NOWHERE, "interventions_confounded",
                     "In this study %s always goes together with another intervention%s, so their "
                     "effects cannot be told apart. Switch them together in the scenarios.",
                     names, design->terms.num_covariates > 0 ? " or a covariate" : "");
    }
}

static const char *why_confounded(const txs_design *design, kept left)
{
    bool has_controls = false;
    for (size_t m = 0; m < design->num_members; m++) {
        has_controls |= txs_design_is_untreated(design, design->members[m]->subject);
    }
    return left.times > 0 ? "only at its earliest times are there subjects without it to compare "
                            "with, so ask for those alone to learn of a cause"
           : has_controls ? "the subjects without it were not sampled on the same days, before and "
                            "after its start"
                          : "no subjects go without an intervention while others get it";
}

/* Keeps the drift, and that of the hosts, if the comparisons can afford them. Returns the variances
 * under the terms kept, less the adjusted ones. */
static double *choose_drift(estimation *work, const char *names, GError **error)
{
    txs_design *design = work->design;
    txs_terms *terms = &design->terms;
    g_autofree double *plain = variances(work, terms->first_drift, false, error);
    g_autofree double *timed =
        plain != NULL ? variances(work, terms->first_host_drift, false, error) : NULL;
    if (timed == NULL) {
        return NULL;
    }
    kept left = kept_share(design, plain, timed);
    design->time_share = left.precision;
    for (size_t k = 0; isnan(design->time_share) && k < design->num_scenarios * design->times.count;
         k++) {
        if (isinf(plain[k])) {
            report_inseparable(design, names);
        }
    }
    if (is_too_little(left) || design->num_members < 2) {
        txs_terms_cut(terms, terms->first_drift);
        mark_unknown(design, plain, plain);
        if (!isnan(left.times)) {
            report_time(design, names, why_confounded(design, left));
        }
        return g_steal_pointer(&plain);
    }
    if (terms->width > terms->first_host_drift) {
        g_autofree double *hosted = variances(work, terms->width, false, error);
        if (hosted == NULL) {
            return NULL;
        }
        if (!is_too_little(kept_share(design, plain, hosted))) {
            mark_unknown(design, plain, hosted);
            return g_steal_pointer(&hosted);
        }
        txs_terms_cut(terms, terms->first_host_drift);
        report_time(design, names, "on one side of the host factor, all subjects get it at once");
    }
    mark_unknown(design, plain, timed);
    return g_steal_pointer(&timed);
}

static bool is_too_wide(txs_design *design)
{
    if (design->terms.width > TXS_MOST_TERMS) {
        txs_diagnose(design->findings, TXS_BLOCKER, TXS_FIELD("prepare"), "too_many_terms",
                     "The model would have %zu terms, and the limit is %d. Take fewer covariates "
                     "or columns to adjust for.",
                     design->terms.width, TXS_MOST_TERMS);
    }
    return design->terms.width > TXS_MOST_TERMS;
}

bool txs_review_estimability(txs_design *design, txs_control control, GError **error)
{
    size_t cells = design->num_scenarios * design->times.count;
    design->standings = g_new0(txs_standing, cells + 1);
    design->time_share = NAN;
    if (design->num_members == 0 || is_too_wide(design)) {
        txs_terms_cut(&design->terms, design->terms.first_drift);
        return true;
    }
    g_auto(estimation) work = {.design = design, .control = control, .width = design->terms.width};
    g_autofree char *names = txs_design_words(design, SIZE_MAX);
    if (!measure_terms(&work, error)) {
        return false;
    }
    find_seen(design);
    g_autofree double *unadjusted = choose_drift(&work, names, error);
    bool adjusts = design->terms.adjustments->len > 0 && unadjusted != NULL;
    g_autofree double *adjusted =
        adjusts ? variances(&work, design->terms.width, true, error) : NULL;
    if (*error != NULL) {
        return false;
    }
    bool repeats = adjusts && kept_share(design, unadjusted, adjusted).times == 0;
    if (adjusts) {
        mark_unknown(design, unadjusted, adjusted);
    }
    if (design->terms.drift.count > 0) {
        mark_uncontrolled(design);
    }
    if (adjusts) {
        report_adjusted(design, names != NULL ? names : "the intervention", repeats);
    }
    if (txs_diagnostics_worst(design->findings, TXS_BLOCKER) != NULL) {
        return true;
    }
    report_times(design, TXS_EXTRAPOLATED, "beyond_follow_up",
                 "no subject was sampled then, after such a course. The estimate rests on the "
                 "model's form, not on data, and has no p-value.");
    if (!repeats) {
        report_times(
            design, TXS_UNKNOWN, "not_estimable",
            "the effect cannot be told from time, a batch or another intervention, as when "
            "no control was sampled then. It has no estimate.");
    }
    return true;
}
