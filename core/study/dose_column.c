#include "core/study/dose_column.h"

#include "core/base/numeric.h"

#include <math.h>

enum {
    MOST_STEPS = 6
};

typedef struct {
    size_t count; /* may pass MOST_STEPS */
    double doses[MOST_STEPS];
} regimen;

/* The doses that one subject went through, from its first sample on. Moves past its last. */
static regimen read_regimen(const txs_study *study, const double *readings, double rest,
                            size_t *sample)
{
    regimen own = {0};
    double previous = rest;
    size_t subject = study->sample_subjects[*sample];
    for (; *sample < study->num_samples && study->sample_subjects[*sample] == subject; ++*sample) {
        double dose = readings[*sample];
        if (!isnan(dose) && dose != rest && dose != previous) {
            own.doses[MIN(own.count, MOST_STEPS - 1)] = previous = dose;
            own.count++;
        }
    }
    return own;
}

/* A subject may have missed steps of the longest regimen. */
static bool follows_one_regimen(const txs_study *study, const double *readings, double rest)
{
    regimen longest = {0};
    for (size_t sample = 0; sample < study->num_samples;) {
        regimen own = read_regimen(study, readings, rest, &sample);
        longest = own.count > longest.count ? own : longest;
    }
    size_t complete = 0;
    for (size_t sample = 0; sample < study->num_samples && longest.count <= MOST_STEPS;) {
        regimen own = read_regimen(study, readings, rest, &sample);
        size_t matched = 0;
        for (size_t step = 0; step < longest.count && matched < own.count; step++) {
            matched += own.doses[matched] == longest.doses[step];
        }
        if (matched < own.count) {
            return false;
        }
        complete += own.count == longest.count;
    }
    return complete > 1;
}

/* The value that half of the subjects or more begin at, if some readings differ from it; else 0. */
static double usual_first(const txs_study *study, const double *readings)
{
    g_autofree double *firsts = txs_zeros(study->num_subjects);
    size_t count = 0;
    bool varies = false;
    for (size_t i = 0, subject = SIZE_MAX; i < study->num_samples; i++) {
        if (readings[i] == 0) {
            return 0;
        }
        if (!isnan(readings[i]) && study->sample_subjects[i] != subject) {
            subject = study->sample_subjects[i];
            firsts[count++] = readings[i];
        }
        varies |= !isnan(readings[i]) && readings[i] != firsts[0];
    }
    txs_sort(firsts, count);
    size_t half = (count + 1) / 2;
    for (size_t k = 0; varies && k + half <= count; k++) {
        if (firsts[k] == firsts[k + half - 1]) {
            return firsts[k];
        }
    }
    return 0;
}

double txs_column_rest(const txs_study *study, const double *readings)
{
    double rest = usual_first(study, readings);
    double first_dose = rest;
    double previous = rest;
    bool one_dose = true;
    bool steady = true;
    bool rests = false;
    for (size_t i = 0; i < study->num_samples; i++) {
        previous =
            i > 0 && study->sample_subjects[i] == study->sample_subjects[i - 1] ? previous : rest;
        if (!isnan(readings[i])) {
            first_dose = first_dose != rest ? first_dose : readings[i];
            one_dose &= readings[i] == rest || readings[i] == first_dose;
            steady &= readings[i] == rest || previous == rest || readings[i] == previous;
            rests |= readings[i] == rest;
            previous = readings[i];
        }
    }
    return one_dose || (rests && (steady || follows_one_regimen(study, readings, rest))) ? rest
                                                                                         : NAN;
}
