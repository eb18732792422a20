#include "core/assess/folds.h"

#include "core/base/numeric.h"
#include "core/design/units.h"

#include <math.h>

const char *const txs_holdout_names[] = {"subjects", "times", NULL};

/* The grid steps of a subject's usable samples; NaN where it has none so far on. */
typedef struct {
    double first;
    double second;
} opening;

static double step_of(double time, const txs_prepare_options *options)
{
    return floor(time / options->step + 0.5);
}

static opening *find_openings(const txs_study *study, const txs_prepare_options *options,
                              const bool *used)
{
    opening *openings = g_new0(opening, study->num_subjects);
    for (size_t s = 0; s < study->num_subjects; s++) {
        openings[s] = (opening){NAN, NAN};
    }
    for (size_t i = 0; i < study->num_samples; i++) {
        opening *own = &openings[study->sample_subjects[i]];
        double step = step_of(study->sample_times[i], options);
        if (used[i] && isnan(own->first)) {
            own->first = step;
        } else if (used[i] && isnan(own->second) && step > own->first) {
            own->second = step;
        }
    }
    return openings;
}

static bool split_subjects(txs_folds *folds, const txs_study *study, const bool *used,
                           GError **error)
{
    size_t subjects = study->num_subjects;
    g_auto(txs_units) units = txs_units_of(study, txs_study_group(study), used);
    size_t num_units = units.count;
    if (folds->count < 2) {
        return txs_add_fault(error, TXS_FIELD("folds"), "out_of_range",
                             "Holding out subjects takes at least 2 folds.");
    }
    if (num_units < 2) {
        txs_add_fault(error, TXS_FIELD("holdout"), "too_few_subjects",
                      "Holding out subjects takes at least two %s with repeated samples, and this "
                      "study has %zu. Hold out later times instead.",
                      txs_units_noun(&units), num_units);
        txs_error_offer(*error, (const char *[]){"times", NULL});
        return false;
    }
    folds->count = MIN(folds->count, num_units);
    for (size_t s = 0; s < subjects; s++) {
        if (units.of_subject[s] != TXS_NO_UNIT) {
            size_t at = units.of_subject[s] % folds->count * subjects + s;
            folds->scored[at] = folds->trained[at];
            folds->trained[at] = false;
        }
    }
    return true;
}

static bool split_times(txs_folds *folds, const txs_study *study,
                        const txs_prepare_options *options, const bool *used,
                        const opening *openings, GError **error)
{
    g_autofree double *steps = g_new(double, study->num_samples);
    size_t count = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        if (used[i]) {
            steps[count++] = step_of(study->sample_times[i], options);
        }
    }
    txs_sort(steps, count);
    double earliest = INFINITY;
    for (size_t s = 0; s < study->num_subjects; s++) {
        earliest = fmin(earliest, openings[s].second);
    }
    size_t wanted = folds->count;
    folds->count = 0;
    for (size_t k = 0; k < wanted && count > 0; k++) {
        double step = steps[(count - 1) * (wanted + k) / (2 * wanted)];
        if (step >= earliest && step < steps[count - 1]) {
            folds->cuts[folds->count++] = (step + 0.5 - 1e-6) * options->step;
            earliest = step + 1;
        }
    }
    for (size_t at = 0; at < folds->count * study->num_subjects; at++) {
        folds->scored[at] = folds->trained[at];
    }
    return folds->count > 0 ||
           txs_add_fault(error, TXS_FIELD("holdout"), "too_few_times",
                         "Holding out later times takes samples at three steps or more.");
}

txs_folds *txs_folds_new(const txs_study *study, const txs_prepare_options *options,
                         txs_holdout holdout, size_t wanted, GError **error)
{
    size_t subjects = study->num_subjects;
    g_autoptr(txs_folds) folds = g_new(txs_folds, 1);
    *folds = (txs_folds){holdout, wanted, g_new0(bool, (wanted * subjects)),
                         g_new0(bool, (wanted * subjects)), g_new(double, wanted)};
    for (size_t fold = 0; fold < wanted; fold++) {
        folds->cuts[fold] = options->until;
        for (size_t s = 0; s < subjects; s++) {
            folds->trained[fold * subjects + s] = options->subjects == NULL || options->subjects[s];
        }
    }
    g_autofree bool *used = txs_training_samples(study, options);
    g_autofree opening *openings = find_openings(study, options, used);
    bool made = holdout == TXS_HOLD_OUT_SUBJECTS
                    ? split_subjects(folds, study, used, error)
                    : split_times(folds, study, options, used, openings, error);
    return made ? g_steal_pointer(&folds) : NULL;
}

void txs_folds_free(txs_folds *folds)
{
    g_free(folds->trained);
    g_free(folds->scored);
    g_free(folds->cuts);
    g_free(folds);
}
