#include "api/analysis/outcome_result.h"

#include "core/community/community.h"
#include "core/select/lists.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

static json_t *effects_json(const txs_evidence *evidence)
{
    json_t *rows = json_array();
    for (size_t t = 0; evidence != NULL && t < evidence->num_times; t++) {
        const txs_effect *own = &evidence->effects[t];
        json_array_append_new(
            rows,
            json_pack("{s:f, s:o, s:o, s:n, s:n, s:o, s:o, s:o, s:b, s:o}", "time",
                      evidence->times[t].time, "effect", txs_json_number(own->effect), "se",
                      txs_json_number(own->se), "lower", "upper", "p", txs_json_number(own->p),
                      "observed", txs_json_number(own->observed), "degrees_of_freedom",
                      txs_json_number(evidence->times[t].df), "extrapolated",
                      evidence->times[t].extrapolated != 0, "study_time",
                      txs_json_number(txs_elapsed(-evidence->start, evidence->times[t].time))));
    }
    return rows;
}

static json_t *alternative_json(const txs_outcome_report *report)
{
    const txs_evidence *evidence = report->alternative;
    if (evidence == NULL) {
        return json_null();
    }
    json_t *names = json_array();
    for (size_t k = 0; k < report->alternative_columns->len; k++) {
        const txs_covariate *column = report->alternative_columns->pdata[k];
        json_array_append_new(names, json_string(column->name));
    }
    return json_pack("{s:o, s:o, s:o}", "adjusted", names, "p",
                     txs_json_number(evidence->overall->p), "effects", effects_json(evidence));
}

double txs_three_digits(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.3g", value), NULL);
}

static bool folds_at(const txs_outcome_report *report, size_t time)
{
    return report->folds != NULL && report->folds[time];
}

char *txs_when_words(const txs_design *design, const double *times, size_t count)
{
    g_autofree char *words = txs_design_time_words(design, times, count);
    return g_strconcat(isnan(design->start) ? "" : "at ", words, NULL);
}

txs_side_words txs_side_words_of(const txs_design *design)
{
    g_autofree char *treated = txs_design_words(design, TXS_TREATED);
    g_autofree char *control = txs_design_words(design, TXS_CONTROL);
    if (treated == NULL || control == NULL || g_str_equal(treated, control)) {
        return (txs_side_words){false, g_strdup("in the treated"), g_strdup("in the controls")};
    }
    return (txs_side_words){true, g_strconcat("under ", treated, NULL),
                            g_strconcat("under ", control, NULL)};
}

void txs_side_words_clear(txs_side_words *words)
{
    g_free(words->treated);
    g_free(words->control);
}

typedef enum {
    CHANGE, /* from the baselines */
    DIFFERENCE,
    HOSTS,
} comparison;

static comparison comparison_of(const txs_outcome_report *report)
{
    const txs_design *design = report->design;
    bool as_they_are = design->form.timed && design->form.levels == TXS_LEVELS_RANDOM;
    return design->question->moderator != NULL    ? HOSTS
           : as_they_are || isnan(report->before) ? DIFFERENCE
                                                  : CHANGE;
}

/* "fell by 3 (taxa) at day 4 (p = 0.01)": each number with its own test. */
static char *move_words(const txs_outcome_report *report, size_t time)
{
    static const char *const verbs[][2] = {
        [CHANGE] = {"fell", "rose"},
        [DIFFERENCE] = {"was lower", "was higher"},
        [HOSTS] = {"differed between the hosts in its change, lower",
                   "differed between the hosts in its change, higher"}};
    const txs_design *design = report->design;
    const txs_evidence *evidence = report->evidence;
    const txs_effect *own = txs_evidence_effect(evidence, time, 0);
    g_auto(txs_side_words) sides = txs_side_words_of(design);
    comparison kind = comparison_of(report);
    kind = kind == CHANGE && sides.named ? DIFFERENCE : kind;
    g_autofree char *against =
        kind == HOSTS ? g_strdup("")
        : sides.named ? g_strdup_printf(" %s than %s", sides.treated, sides.control)
        : !design->form.timed
            ? g_strdup("")
            : g_strdup(kind == CHANGE ? " against the controls" : " than in the controls");
    g_autofree char *when = txs_when_words(design, &evidence->times[time].time, 1);
    g_autofree char *overall =
        evidence->num_times > 1
            ? g_strdup_printf("; over all times, p = %.2g", evidence->overall->p)
            : g_strdup("");
    double amount = txs_three_digits(fabs(own->effect));
    g_autofree char *size =
        folds_at(report, time)
            ? g_strdup_printf("a factor of %g", txs_three_digits(exp2(fabs(own->effect))))
        : report->own_units ? g_strdup_printf("%g", amount)
                            : g_strdup_printf("%g (%s)", amount, report->kind->unit);
    return g_strdup_printf("%s by %s%s%s%s (p = %.2g%s)", verbs[kind][own->effect > 0], size,
                           against, report->undated ? "" : " ", report->undated ? "" : when, own->p,
                           overall);
}

/* "the difference was +3 (taxa; p = 0.2)", which claims no direction. */
static char *estimate_words(const txs_outcome_report *report, size_t time, bool unit_is_known)
{
    const txs_effect *own = txs_evidence_effect(report->evidence, time, 0);
    if (folds_at(report, time)) {
        return g_strdup_printf("the fold change was %g (p = %.2g)",
                               txs_three_digits(exp2(own->effect)), own->p);
    }
    bool alone = comparison_of(report) == CHANGE && !report->design->form.timed;
    bool bare = unit_is_known || report->own_units;
    return g_strdup_printf("the %s was %+g (%s%sp = %.2g)", alone ? "change" : "difference",
                           txs_three_digits(own->effect), bare ? "" : report->kind->unit,
                           bare ? "" : "; ", own->p);
}

/* The test over all times can see a zigzag, of which no one visit shows the direction. */
static char *unsure_words(const txs_outcome_report *report, size_t peak)
{
    g_autofree char *when = txs_when_words(report->design, &report->evidence->times[peak].time, 1);
    g_autofree char *estimate = estimate_words(report, peak, false);
    g_auto(txs_side_words) sides = txs_side_words_of(report->design);
    g_autofree char *other = g_strconcat("took another course than ", sides.control, NULL);
    return g_strdup_printf("%s (p = %.2g), though which way is unsure: %s, %s",
                           comparison_of(report) == HOSTS ? "took another course in some hosts"
                           : report->design->form.timed   ? other
                                                          : "changed",
                           report->evidence->overall->p, when, estimate);
}

/* A side that started further out may only have come back to the usual level. */
static void describe_gap(GString *summary, const txs_outcome_report *report, size_t peak)
{
    double gap = report->gap_before;
    double left = gap + txs_evidence_effect(report->evidence, peak, 0)->effect;
    const txs_design *design = report->design;
    bool parallel = design->form.timed && !isfinite(design->form.period);
    if (comparison_of(report) == CHANGE && parallel && fabs(left) < fabs(gap)) {
        g_auto(txs_side_words) sides = txs_side_words_of(design);
        g_string_append_printf(summary,
                               " That narrowed a gap: it had started at %g %s, and at %g %s.",
                               txs_three_digits(report->before), sides.treated,
                               txs_three_digits(report->control_before), sides.control);
    }
}

static void describe_last_visit(GString *summary, const txs_outcome_report *report, size_t peak)
{
    const txs_evidence *own = report->evidence;
    long last = txs_last_tested_time(own);
    if (last > (long)peak) {
        g_autofree char *when = txs_design_time_words(report->design, &own->times[last].time, 1);
        g_autofree char *estimate = estimate_words(report, (size_t)last, !folds_at(report, peak));
        g_string_append_printf(summary, " At the last visit%s, %s, %s.",
                               (size_t)last + 1 < own->num_times ? " with a test" : "", when,
                               estimate);
    }
}

/* A change that only the adjustment brings about is no finding. */
static void describe_move(GString *summary, const txs_outcome_report *report, size_t peak)
{
    const txs_evidence *other = report->alternative;
    const char *label = report->kind->label;
    bool disputed = other != NULL && !(other->overall->p <= TXS_OUTCOME_P);
    bool unsure = txs_evidence_effect(report->evidence, peak, 0)->p > TXS_OUTCOME_P;
    g_autofree char *move = unsure ? unsure_words(report, peak) : move_words(report, peak);
    if (disputed && !isnan(other->overall->p) && report->alternative_columns->len == 0) {
        g_string_append_printf(summary,
                               " %s is unsettled: the samples as they are show no change (p = "
                               "%.2g), and only with the adjustment it %s.",
                               label, other->overall->p, move);
        return;
    }
    g_string_append_printf(summary, " %s %s%s.", label, move,
                           disputed && report->alternative_columns->len > 0
                               ? ", but not once batches are adjusted for"
                               : "");
    describe_gap(summary, report, peak);
    if (!unsure) {
        describe_last_visit(summary, report, peak);
    }
}

json_t *txs_outcome_json(const txs_outcome_report *report, GString *summary)
{
    const txs_evidence *evidence = report->evidence;
    const txs_outcome_kind *kind = report->kind;
    g_auto(txs_lists) lists = {0};
    g_autoptr(GError) never = NULL;
    bool moved = evidence != NULL &&
                 txs_lists_init(&lists, evidence, TXS_OUTCOME_P, (txs_control){0}, &never) &&
                 lists.num_selected > 0;
    bool recovered = moved && lists.taxa->recovery != TXS_NO_TIME;
    if (moved) {
        describe_move(summary, report, lists.taxa->peak);
    }
    return json_pack("{s:s, s:s, s:s, s:o, s:b, s:o, s:s?, s:o, s:o, s:o, s:o}", "name", kind->name,
                     "label", kind->label, "unit", kind->unit, "p",
                     txs_json_number(evidence != NULL ? evidence->overall->p : NAN), "causal",
                     report->causal, "before", txs_json_number(report->before), "direction",
                     !moved                      ? NULL
                     : lists.taxa->direction > 0 ? "up"
                                                 : "down",
                     "peak_time",
                     txs_json_number(moved ? evidence->times[lists.taxa->peak].time : NAN),
                     "recovery_time",
                     txs_json_number(recovered ? evidence->times[lists.taxa->recovery].time : NAN),
                     "effects", effects_json(evidence), "alternative", alternative_json(report));
}

static void bound_effects(const json_t *outcome, double confidence)
{
    const json_t *rows = json_object_get(outcome, "effects");
    for (size_t t = 0; t < json_array_size(rows); t++) {
        json_t *row = json_array_get(rows, t);
        if (json_is_number(json_object_get(row, "se"))) {
            double margin = txs_json_get_number(row, "se") *
                            gsl_cdf_tdist_Qinv((1 - confidence) / 2,
                                               txs_json_get_number(row, "degrees_of_freedom"));
            txs_json_set_number(row, "lower", txs_json_get_number(row, "effect") - margin);
            txs_json_set_number(row, "upper", txs_json_get_number(row, "effect") + margin);
        }
    }
}

void txs_outcome_bound(json_t *outcome, double confidence)
{
    bound_effects(outcome, confidence);
    bound_effects(json_object_get(outcome, "alternative"), confidence);
}

void txs_outcome_write_rows(const json_t *outcome, txs_writer *writer)
{
    const json_t *effects = json_object_get(outcome, "effects");
    for (size_t t = 0; t < json_array_size(effects); t++) {
        json_t *row = json_pack("{s:O}", "outcome", json_object_get(outcome, "name"));
        json_object_update(row, json_array_get(effects, t));
        json_object_set(row, "overall_p", json_object_get(outcome, "p"));
        txs_write_row(writer, row);
    }
}
