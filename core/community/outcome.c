#include "core/community/outcome.h"

#include "core/base/numeric.h"
#include "core/design/arms.h"
#include "core/design/review.h"

#include <math.h>

/* A study that borrows all but its abundances, and what `owned` holds. */
typedef struct {
    txs_study study;
    GPtrArray *owned;
    GPtrArray *missing; /* the names of the samples without a value */
    GPtrArray *adjust;  /* the names of its sample columns */
} stand_in;

static void stand_in_clear(stand_in *own)
{
    g_ptr_array_unref(own->owned);
    g_ptr_array_unref(own->missing);
    g_ptr_array_unref(own->adjust);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(stand_in, stand_in_clear)

static void *keep(stand_in *own, void *memory)
{
    g_ptr_array_add(own->owned, memory);
    return memory;
}

static void add_column(stand_in *own, txs_covariate column)
{
    own->study.sample_columns[own->study.num_sample_columns++] = column;
    g_ptr_array_add(own->adjust, column.name);
}

static stand_in stand_in_for(const txs_study *study, const double *values,
                             const GPtrArray *adjusted)
{
    static char name[] = "outcome";
    static char *names[] = {name, NULL};
    stand_in own = {*study, g_ptr_array_new_with_free_func(g_free),
                    g_ptr_array_new_null_terminated(1, NULL, true),
                    g_ptr_array_new_null_terminated(1, NULL, true)};
    txs_study *copy = &own.study;
    copy->scale = TXS_SCALE_TRANSFORMED;
    copy->num_taxa = 1;
    copy->taxa = names;
    copy->labels = copy->lineages = NULL;
    copy->num_ranks = 0;
    copy->loads = NULL;
    txs_abundance *table = &copy->abundance;
    *table = (txs_abundance){keep(&own, g_new0(size_t, study->num_samples + 1)),
                             keep(&own, g_new0(uint32_t, study->num_samples)),
                             keep(&own, txs_zeros(study->num_samples))};
    for (size_t i = 0; i < study->num_samples; i++) {
        table->values[table->starts[i]] = values[i];
        table->starts[i + 1] = table->starts[i] + (fabs(values[i]) > 0);
        if (isnan(values[i])) {
            g_ptr_array_add(own.missing, study->samples[i]);
        }
    }
    copy->num_sample_columns = 0;
    copy->sample_columns = keep(&own, g_new(txs_covariate, adjusted->len + 1));
    for (size_t k = 0; k < adjusted->len; k++) {
        add_column(&own, *(const txs_covariate *)adjusted->pdata[k]);
    }
    return own;
}

/* The distance leaps from zero and then grows with the time since the baseline, in everyone. So
 * time counts from there, and the baseline itself gets a term. */
static void count_from_baselines(stand_in *own, const double *values)
{
    static char name[] = "the first sample";
    const txs_study given = own->study;
    g_autofree double *origins = txs_zeros(given.num_subjects);
    for (size_t i = given.num_samples; i-- > 0;) {
        size_t subject = given.sample_subjects[i];
        origins[subject] = isnan(values[i]) ? origins[subject] : given.sample_times[i];
    }
    double *times = own->study.sample_times = keep(own, txs_zeros(given.num_samples));
    double *is_first = keep(own, txs_zeros(given.num_samples));
    for (size_t i = 0; i < given.num_samples; i++) {
        times[i] = txs_elapsed(origins[given.sample_subjects[i]], given.sample_times[i]);
        is_first[i] = times[i] == 0;
    }
    add_column(own, (txs_covariate){name, is_first, NULL, 0});
    own->study.interventions = keep(
        own, g_memdup2(given.interventions, given.num_interventions * sizeof(txs_intervention)));
    for (size_t d = 0; d < given.num_interventions; d++) {
        txs_intervention *moved = &own->study.interventions[d];
        moved->courses =
            keep(own, g_memdup2(moved->courses, moved->num_courses * sizeof(txs_course)));
        for (size_t c = 0; c < moved->num_courses; c++) {
            txs_course *course = &moved->courses[c];
            course->start = txs_elapsed(origins[course->subject], course->start);
            course->end = txs_elapsed(origins[course->subject], course->end);
        }
    }
}

/* Without controls the distance is only described. It then counts from 0, and not from the mean of
 * that and the later baselines. Returns a new [sample]. */
static double *without_later_baselines(const txs_design *design, const double *values)
{
    const txs_study *study = design->study;
    g_autofree double *starts = txs_arm_starts(study, design->dosings, design->asked);
    g_autofree bool *seen = g_new0(bool, study->num_subjects);
    double *kept = txs_zeros(study->num_samples);
    for (size_t i = 0; i < study->num_samples; i++) {
        size_t subject = study->sample_subjects[i];
        bool baseline = txs_elapsed(starts[subject], study->sample_times[i]) <= 0;
        kept[i] = baseline && seen[subject] ? NAN : values[i];
        seen[subject] |= !isnan(values[i]);
    }
    return kept;
}

static bool has_controls(const txs_design *design)
{
    bool controlled = design->terms.drift.count > 0;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        controlled &= !design->asked[d] ||
                      (!design->dosings[d].continuous && txs_count_controls(design, d) > 0);
    }
    return controlled;
}

static void withdraw_tests(txs_evidence *evidence)
{
    evidence->overall->p = NAN;
    evidence->claim.causal = false;
    for (size_t t = 0; t < evidence->num_times; t++) {
        evidence->effects[t].p = NAN;
    }
}

txs_evidence *txs_outcome_evidence(const txs_analysis *analysis, txs_measure measure,
                                   const double *values, const GPtrArray *adjusted,
                                   txs_control control, GPtrArray *notices, GError **error)
{
    const txs_design *design = analysis->design;
    bool controlled = has_controls(design);
    g_autofree double *described = measure == TXS_FROM_BASELINE && !controlled
                                       ? without_later_baselines(design, values)
                                       : NULL;
    g_auto(stand_in) own =
        stand_in_for(design->study, described != NULL ? described : values, adjusted);
    if (measure == TXS_FROM_BASELINE && controlled) {
        count_from_baselines(&own, values);
    }
    txs_prepare_options prepare = txs_prepare_defaults();
    prepare.min_prevalence = 0;
    prepare.step = design->recipe->step;
    prepare.num_covariates = analysis->options.prepare->num_covariates;
    prepare.covariates = analysis->options.prepare->covariates;
    prepare.exclusion.samples = (const char *const *)own.missing->pdata;
    prepare.adjust = (const char *const *)own.adjust->pdata;
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t t = 0; t < design->num_reported; t++) {
        g_array_append_val(times, design->times.at[design->reported[t]]);
    }
    txs_question question = *design->question;
    question.times = times;
    question.shift = false;
    g_autoptr(txs_analysis) fitted = NULL;
    txs_evidence *evidence = txs_select(
        (txs_analysis_options){.study = &own.study, .prepare = &prepare, .question = &question},
        control, notices, &fitted, error);
    if (evidence != NULL && measure == TXS_FROM_BASELINE &&
        !(controlled && has_controls(fitted->design))) {
        withdraw_tests(evidence);
    }
    return evidence;
}
