/* Reading a design: its rows, its scenarios and who was exposed. */
#include "core/design/design.h"

#include "core/base/diagnostic.h"
#include "core/base/numeric.h"
#include "core/design/arms.h"

#include <math.h>
#include <string.h>

txs_prepared txs_design_prepared(const txs_design *design)
{
    return (txs_prepared){design->study, &design->options, design->recipe, design->panel};
}

size_t txs_design_num_rows(const txs_design *design)
{
    return design->first_rows[design->num_members];
}

size_t txs_unit_first_row(const txs_design *design, size_t unit)
{
    return design->first_rows[design->first_members[unit]];
}

size_t txs_unit_num_rows(const txs_design *design, size_t unit)
{
    return txs_unit_first_row(design, unit + 1) - txs_unit_first_row(design, unit);
}

size_t txs_most_unit_rows(const txs_design *design)
{
    size_t most = 0;
    for (size_t u = 0; u < design->units.count; u++) {
        most = MAX(most, txs_unit_num_rows(design, u));
    }
    return most;
}

size_t txs_row_unit(const txs_design *design, size_t row)
{
    return design->units.of_subject[design->members[design->rows[row].member]->subject];
}

const txs_courses *txs_design_courses(const txs_design *design, size_t scenario)
{
    return design->courses + scenario * design->study->num_interventions;
}

size_t txs_design_against(const txs_design *design, size_t scenario)
{
    const txs_question *question = design->question;
    return question->scenarios->len > 0 ? txs_question_scenario(question, scenario)->against : 0;
}

gssize txs_design_lead(const txs_design *design, size_t scenario)
{
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        if (design->asked[d] && txs_design_courses(design, scenario)[d].count > 0) {
            return (gssize)d;
        }
    }
    return -1;
}

gssize txs_design_untried_dose(const txs_design *design, size_t scenario, double time)
{
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        const txs_transfer *transfer = &design->terms.transfers[d];
        txs_courses own = txs_design_courses(design, scenario)[d];
        for (size_t c = 0; !transfer->continuous && c < own.count; c++) {
            const txs_course *course = &own.items[c];
            if (course->end == course->start && course->start < time &&
                txs_transfer_curve(transfer, course->dose)->lengths.least > 0) {
                return (gssize)d;
            }
        }
    }
    return -1;
}

txs_estimability txs_design_estimability(const txs_design *design, size_t scenario, size_t reported)
{
    return design->form.estimabilities[scenario * design->times.count + design->reported[reported]];
}

double txs_design_time(const txs_design *design, size_t reported)
{
    return design->times.at[design->reported[reported]];
}

static void override(const double *given, const double *own, size_t count, double *host)
{
    for (size_t c = 0; c < count; c++) {
        host[c] = isnan(given[c]) ? own[c] : given[c];
    }
}

void txs_design_host(const txs_design *design, size_t scenario, const double *own, double *host)
{
    size_t columns = design->recipe->num_columns;
    override(design->covariates + scenario * columns, own, columns, host);
}

void txs_design_moderated(const txs_design *design, size_t side, const double *own, double *host)
{
    size_t columns = design->recipe->num_columns;
    override(design->hosts != NULL ? design->hosts + side * columns : own, own, columns, host);
}

static bool add_difference(const txs_design *design, size_t scenario, const double *own,
                           double time, double weight, double *row)
{
    g_autofree double *host = txs_zeros(design->recipe->num_columns);
    const size_t sides[] = {scenario, txs_design_against(design, scenario)};
    bool seen = true;
    for (size_t side = 0; side < 2; side++) {
        txs_design_host(design, sides[side], own, host);
        for (size_t d = 0; d < design->study->num_interventions; d++) {
            if (design->asked[d] || design->terms.transfers[d].num_curves > 1) {
                seen &= txs_terms_add_response(&design->terms, d,
                                               txs_design_courses(design, sides[side]), host, time,
                                               side == 0 ? weight : -weight, row);
            }
        }
    }
    return seen;
}

bool txs_design_add_contrast(const txs_design *design, size_t scenario, double time, double *row)
{
    g_autofree double *moderated = txs_zeros(design->recipe->num_columns);
    bool seen = true;
    for (size_t side = design->hosts == NULL; side < 2; side++) {
        txs_design_moderated(design, side, design->usual_host, moderated);
        seen = add_difference(design, scenario, moderated, time, side == 1 ? 1 : -1, row);
    }
    return seen;
}

bool txs_term_is_course_in_question(const txs_design *design, size_t term)
{
    const txs_terms *terms = &design->terms;
    if (!design->in_question[term] || design->form.dropped[term]) {
        return false;
    }
    size_t d = terms->num_interventions - 1;
    while (term < terms->first_responses[d]) {
        d--;
    }
    return !design->dosings[d].continuous &&
           term - terms->first_responses[d] < terms->transfers[d].width;
}

bool txs_design_exposes(const txs_design *design, size_t intervention, const txs_series *series)
{
    const txs_dosing *dosing = &design->dosings[intervention];
    txs_courses own = dosing->of_subject[series->subject];
    size_t begun = txs_courses_begun(own, txs_visit_time(dosing, series, series->num_visits - 1));
    return dosing->continuous && series->num_visits > 1 ? begun > 1 : begun > 0;
}

bool txs_design_is_untreated(const txs_design *design, size_t subject)
{
    bool never = design->units.of_subject[subject] != TXS_NO_UNIT;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        const txs_dosing *dosing = &design->dosings[d];
        never &= dosing->continuous || dosing->of_subject[subject].count == 0 ||
                 (design->scope.background & TXS_INTERVENTION(d)) != 0;
    }
    return never;
}

double txs_design_start(const txs_design *design, size_t member)
{
    double start = INFINITY;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        txs_courses own = design->dosings[d].of_subject[design->members[member]->subject];
        start = design->asked[d] ? MIN(start, txs_courses_first_start(own)) : start;
    }
    return start;
}

size_t txs_design_first_asked(const txs_design *design)
{
    size_t first = 0;
    while (!design->asked[first]) {
        first++;
    }
    return first;
}

bool txs_row_is_baseline(const txs_design *design, size_t row)
{
    txs_design_row own = design->rows[row];
    double time = txs_dosing_time(&design->dosings[txs_design_first_asked(design)], design->study,
                                  own.sample);
    return txs_elapsed(txs_design_start(design, own.member), time) <= 0;
}

size_t txs_design_count_units(const txs_design *design, const bool *marked)
{
    size_t count = 0;
    for (size_t u = 0; u < design->units.count; u++) {
        bool holds = false;
        for (size_t m = design->first_members[u]; m < design->first_members[u + 1]; m++) {
            holds |=
                (marked == NULL || marked[m]) && (design->members[m]->num_visits > 1 ||
                                                  design->form.levels != TXS_LEVELS_OF_SUBJECTS);
        }
        count += holds;
    }
    return count;
}

size_t txs_count_controls(const txs_design *design, size_t intervention)
{
    const txs_dosing *dosing = &design->dosings[intervention];
    double earliest = INFINITY;
    for (size_t m = 0; m < design->num_members; m++) {
        earliest =
            MIN(earliest, txs_courses_first_start(dosing->of_subject[design->members[m]->subject]));
    }
    size_t controls = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        txs_courses own = dosing->of_subject[series->subject];
        double last = series->times[series->num_visits - 1];
        bool never = dosing->continuous ? own.count == 1 && own.items[0].dose == 0
                                        : txs_courses_begun(own, last) == 0;
        controls += never && last > earliest;
    }
    return controls;
}

txs_range txs_design_doses(const txs_design *design, size_t intervention)
{
    const txs_dosing *dosing = &design->dosings[intervention];
    txs_range seen = {dosing->continuous ? INFINITY : dosing->rest,
                      dosing->continuous ? -INFINITY : dosing->rest};
    for (size_t c = 0; c < dosing->list->len; c++) {
        double dose = g_array_index(dosing->list, txs_course, c).dose;
        seen = (txs_range){MIN(seen.least, dose), MAX(seen.most, dose)};
    }
    return seen;
}

txs_range txs_design_values(const txs_design *design, const txs_covariate *covariate)
{
    txs_range seen = {INFINITY, -INFINITY};
    for (size_t m = 0; m < design->num_members; m++) {
        double own = covariate->values[design->members[m]->subject];
        seen = (txs_range){fmin(seen.least, own), fmax(seen.most, own)};
    }
    return seen;
}

static char *list_numbers(const double *values, size_t count, double offset)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (size_t k = 0; k < count; k++) {
        g_ptr_array_add(words, g_strdup_printf("%g", txs_elapsed(-offset, values[k])));
    }
    return txs_list_examples((const char *const *)words->pdata, count);
}

static char *name_in(const txs_design *design, size_t scenario, size_t d)
{
    const char *name = design->study->interventions[d].name;
    const txs_dosing *dosing = &design->dosings[d];
    if (scenario != SIZE_MAX && dosing->pooled.count > 0) {
        g_autofree char *doses = list_numbers(dosing->pooled.at, dosing->pooled.count, 0);
        return g_strdup_printf("%s, with its doses %s taken together", name, doses);
    }
    if (scenario == SIZE_MAX ||
        !(txs_has_dose_levels(dosing) || (design->scope.dosed & TXS_INTERVENTION(d)) != 0)) {
        return g_strdup(name);
    }
    txs_courses courses = txs_design_courses(design, scenario)[d];
    bool steady = true;
    for (size_t c = 1; c < courses.count; c++) {
        steady &= courses.items[c].dose == courses.items->dose;
    }
    return g_strdup_printf("%s %s %g", name, steady ? "at" : "up to",
                           txs_courses_peak(courses, dosing->rest));
}

char *txs_design_words(const txs_design *design, size_t scenario)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        if (design->asked[d] &&
            (scenario == SIZE_MAX || txs_design_courses(design, scenario)[d].count > 0)) {
            g_ptr_array_add(names, name_in(design, scenario, d));
        }
    }
    return names->len > 0 ? txs_list_examples((const char *const *)names->pdata, names->len) : NULL;
}

char *txs_intervention_words(const txs_study *study, txs_interventions interventions)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t d = 0; d < study->num_interventions; d++) {
        if ((interventions & TXS_INTERVENTION(d)) != 0) {
            g_ptr_array_add(names, study->interventions[d].name);
        }
    }
    return txs_list_examples((const char *const *)names->pdata, names->len);
}

char *txs_time_noun(const txs_study *study)
{
    const char *name = study->time_unit != NULL ? study->time_unit : "time";
    return g_strndup(name, strlen(name) - (g_str_has_suffix(name, "s") ? 1 : 0));
}

char *txs_design_time_words(const txs_design *design, const double *times, size_t count)
{
    bool shared = !isnan(design->start);
    bool named = design->study->time_unit != NULL;
    g_autofree char *noun = txs_time_noun(design->study);
    g_autofree char *list = list_numbers(times, count, shared ? design->start : 0);
    return shared ? g_strdup_printf("%s%s %s", noun, count > 1 ? "s" : "", list)
                  : g_strdup_printf("%s %s%s%s after the start", list, named ? noun : "unit",
                                    count > 1 || times[0] != 1 ? "s" : "", named ? "" : " of time");
}
