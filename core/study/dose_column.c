#include "core/study/dose_column.h"

#include <math.h>

enum {
    MOST_STEPS = 6
};

typedef struct {
    size_t count; /* may pass MOST_STEPS */
    double doses[MOST_STEPS];
} regimen;

/* The doses that one subject went through, from its first sample on. Moves past its last. */
static regimen read_regimen(const txs_study *study, const double *readings, size_t *sample)
{
    regimen own = {0};
    double previous = 0;
    size_t subject = study->sample_subjects[*sample];
    for (; *sample < study->num_samples && study->sample_subjects[*sample] == subject; ++*sample) {
        double dose = readings[*sample];
        if (!isnan(dose) && dose != 0 && dose != previous) {
            own.doses[MIN(own.count, MOST_STEPS - 1)] = previous = dose;
            own.count++;
        }
    }
    return own;
}

/* A subject may have missed steps of the longest regimen. */
static bool follows_one_regimen(const txs_study *study, const double *readings)
{
    regimen longest = {0};
    for (size_t sample = 0; sample < study->num_samples;) {
        regimen own = read_regimen(study, readings, &sample);
        longest = own.count > longest.count ? own : longest;
    }
    size_t complete = 0;
    for (size_t sample = 0; sample < study->num_samples && longest.count <= MOST_STEPS;) {
        regimen own = read_regimen(study, readings, &sample);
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

bool txs_column_holds_doses(const txs_study *study, const double *readings)
{
    double first_dose = 0;
    double previous = 0;
    bool one_dose = true;
    bool steady = true;
    bool has_zero = false;
    for (size_t i = 0; i < study->num_samples; i++) {
        previous =
            i > 0 && study->sample_subjects[i] == study->sample_subjects[i - 1] ? previous : 0;
        if (!isnan(readings[i])) {
            first_dose = first_dose != 0 ? first_dose : readings[i];
            one_dose &= readings[i] == 0 || readings[i] == first_dose;
            steady &= readings[i] == 0 || previous == 0 || readings[i] == previous;
            has_zero |= readings[i] == 0;
            previous = readings[i];
        }
    }
    return one_dose || (has_zero && (steady || follows_one_regimen(study, readings)));
}
