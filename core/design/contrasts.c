/* Reading a design: its rows, its scenarios and who was exposed. */
#include "core/design/design.h"

#include "core/base/diagnostic.h"
#include "core/base/numeric.h"
#include "core/design/arms.h"

#include <math.h>

size_t txs_design_num_rows(const txs_design *design)
{
    return design->first_rows[design->num_members];
}

double *txs_design_matrix(const txs_design *design, size_t extra)
{
    size_t stride = design->terms.width + extra;
    double *rows = txs_zeros(txs_design_num_rows(design) * stride);
    for (size_t m = 0; m < design->num_members; m++) {
        txs_terms_write(&design->terms, design->dosings, design->members[m],
                        rows + design->first_rows[m] * stride, stride);
    }
    return rows;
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
            const txs_curve *curve = &design->terms.curves[d];
            if (design->asked[d] || (curve->paired && design->asked[curve->partner])) {
                seen &= txs_terms_add_response(&design->terms, d,
                                               txs_design_courses(design, sides[side]), host, time,
                                               side == 0 ? weight : -weight, row);
            }
        }
    }
    return seen;
}

bool txs_design_add_contrast(const txs_design *design, size_t scenario, const double *host,
                             double time, double *row)
{
    g_autofree double *moderated = txs_zeros(design->recipe->num_columns);
    bool seen = true;
    for (size_t side = design->hosts == NULL; side < 2; side++) {
        txs_design_moderated(design, side, host, moderated);
        seen = add_difference(design, scenario, moderated, time, side == 1 ? 1 : -1, row);
    }
    return seen;
}

bool txs_design_exposes(const txs_design *design, size_t intervention, const txs_series *series)
{
    txs_courses own = design->dosings[intervention].of_subject[series->subject];
    size_t before = txs_courses_begun(own, series->times[0]);
    return txs_courses_begun(own, series->times[series->num_visits - 1]) > before;
}

bool txs_design_is_untreated(const txs_design *design, size_t subject)
{
    bool never = design->units.of_subject[subject] != TXS_NO_UNIT;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        const txs_dosing *dosing = &design->dosings[d];
        never &= dosing->continuous ||
                 (dosing->of_subject[subject].count == 0 && !dosing->unknown[subject]);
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

size_t txs_design_count_units(const txs_design *design, const bool *marked)
{
    size_t count = 0;
    for (size_t u = 0; u < design->units.count; u++) {
        bool holds = false;
        for (size_t m = design->first_members[u]; m < design->first_members[u + 1]; m++) {
            holds |= marked == NULL || marked[m];
        }
        count += holds;
    }
    return count;
}

static char *name_in(const txs_design *design, size_t scenario, size_t d)
{
    const char *name = design->study->interventions[d].name;
    if (scenario == SIZE_MAX || !txs_has_dose_levels(&design->dosings[d])) {
        return g_strdup(name);
    }
    txs_courses courses = txs_design_courses(design, scenario)[d];
    bool steady = true;
    for (size_t c = 1; c < courses.count; c++) {
        steady &= courses.items[c].dose == courses.items->dose;
    }
    return steady ? g_strdup_printf("%s at %g", name, courses.items->dose) : g_strdup(name);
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
