#include "core/design/question.h"

#include "core/design/regimens.h"

#include <math.h>

static void scenario_clear(void *data)
{
    txs_scenario *scenario = data;
    g_array_unref(scenario->prescriptions);
    g_free(scenario->covariates);
}

txs_question txs_question_new(void)
{
    txs_question question = {.scenarios = g_array_new(FALSE, FALSE, sizeof(txs_scenario)),
                             .times = g_array_new(FALSE, FALSE, sizeof(double)),
                             .shift = true};
    g_array_set_clear_func(question.scenarios, scenario_clear);
    return question;
}

void txs_question_clear(txs_question *question)
{
    g_clear_pointer(&question->scenarios, g_array_unref);
    g_clear_pointer(&question->times, g_array_unref);
}

txs_scenario *txs_question_add_scenario(txs_question *question)
{
    txs_scenario added = {.prescriptions = g_array_new(FALSE, FALSE, sizeof(txs_prescription))};
    g_array_append_val(question->scenarios, added);
    return txs_question_scenario(question, question->scenarios->len - 1);
}

txs_scenario *txs_question_scenario(const txs_question *question, size_t index)
{
    return &g_array_index(question->scenarios, txs_scenario, index);
}

txs_prescription txs_prescription_as_given(size_t intervention)
{
    return (txs_prescription){intervention, 0, NAN, NAN, false};
}

txs_question txs_question_as_given(const txs_study *study, size_t intervention)
{
    txs_question question = txs_question_new();
    txs_prescription given = txs_prescription_as_given(intervention);
    question.group = txs_study_group(study);
    txs_question_add_scenario(&question);
    g_array_append_val(txs_question_add_scenario(&question)->prescriptions, given);
    return question;
}

/* A course in steps stands for the study's own if it takes as many. Any stands for a single dose.
 */
static double end_of(const txs_prescription *asked, const txs_course *usual, double step)
{
    double length = usual->end - usual->start;
    bool same = length == 0 ||
                fabs(asked->to - asked->from - ceil(length / step - 1e-9) * step) < 1e-6 * step;
    return asked->in_steps && same ? asked->from + length : asked->to;
}

double txs_question_dose(const txs_question *question, size_t intervention, double rest)
{
    for (size_t s = question->scenarios->len; s-- > 0;) {
        const GArray *list = txs_question_scenario(question, s)->prescriptions;
        for (size_t k = 0; k < list->len; k++) {
            const txs_prescription *own = &g_array_index(list, txs_prescription, k);
            if (own->intervention == intervention && fabs(own->dose - rest) > 0) {
                return own->dose;
            }
        }
    }
    return NAN;
}

/* A dose scales a ramp or a taper as a whole, so that its largest step is the one asked. */
static double dose_of(const txs_prescription *asked, const txs_course *given, double peak,
                      double rest)
{
    if (isnan(asked->dose) || (isnan(asked->to) && asked->dose == peak)) {
        return given->dose;
    }
    return !isnan(asked->to) || given->dose == peak
               ? asked->dose
               : rest + (given->dose - rest) * (asked->dose - rest) / (peak - rest);
}

static txs_interventions as_given(const txs_scenario *scenario)
{
    txs_interventions given = 0;
    for (size_t k = 0; k < scenario->prescriptions->len; k++) {
        const txs_prescription *own = &g_array_index(scenario->prescriptions, txs_prescription, k);
        given |= isnan(own->to) && own->dose != 0 ? TXS_INTERVENTION(own->intervention) : 0;
    }
    return given;
}

void txs_question_delays(const txs_question *question, const txs_study *study,
                         const txs_dosing *dosings, double *delays)
{
    txs_interventions together = 0;
    txs_interventions in_all = UINT32_MAX;
    txs_interventions in_any = 0;
    for (size_t s = 0; s < question->scenarios->len; s++) {
        txs_interventions given = as_given(txs_question_scenario(question, s));
        together = __builtin_popcount(given) > __builtin_popcount(together) ? given : together;
        in_all &= given;
        in_any |= given;
    }
    txs_usual_delays(study, dosings, together, together != in_all ? together & ~in_all : together,
                     delays);
    if (__builtin_popcount(together) == 1 && as_given(txs_question_scenario(question, 0)) != 0) {
        txs_parallel_delays(study, dosings, in_any, delays);
    }
}

GArray *txs_scenario_courses(const txs_scenario *scenario, size_t intervention,
                             const txs_dosing *dosing, double rest, double step, double delay)
{
    GArray *list = txs_course_list_new();
    txs_courses usual = txs_courses_in(dosing->usual);
    double peak = txs_courses_peak(usual, rest);
    for (size_t k = 0; k < scenario->prescriptions->len; k++) {
        const txs_prescription *asked =
            &g_array_index(scenario->prescriptions, txs_prescription, k);
        double from = asked->from + (isnan(asked->to) ? delay : 0);
        size_t repeats = isnan(asked->to) ? usual.count : 1;
        for (size_t c = 0; asked->intervention == intervention && c < repeats; c++) {
            const txs_course *given = &usual.items[c];
            txs_course course = {0, from + given->start,
                                 isnan(asked->to) ? from + given->end : end_of(asked, given, step),
                                 dose_of(asked, given, peak, rest)};
            g_array_append_vals(list, &course, course.dose != rest);
        }
    }
    txs_course_list_tidy(list);
    return list;
}
