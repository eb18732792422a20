/* Real studies, with an exposure that is made up or dealt out again, so that it has no effect. */
#include "tests/calibration/worlds.h"

/* Adds an intervention that lasts four steps from a random time in each subject. */
static void add_placebo(txs_study *study, gsl_rng *stream)
{
    const double length = 4;
    txs_course *courses = g_new(txs_course, study->num_subjects);
    for (size_t first = 0, end = 0; first < study->num_samples; first = end) {
        size_t subject = study->sample_subjects[first];
        while (end < study->num_samples && study->sample_subjects[end] == subject) {
            end++;
        }
        double start =
            study->sample_times[first + gsl_rng_uniform_int(stream, MAX(end - first, 2) - 1)];
        courses[subject] = (txs_course){subject, start, start + length, 1};
    }
    study->interventions =
        g_renew(txs_intervention, study->interventions, study->num_interventions + 1);
    study->interventions[study->num_interventions++] = (txs_intervention){
        g_strdup(TXS_SIMULATED_INTERVENTION), NULL, courses, study->num_subjects};
}

/* Gives the courses of a schedule, which are all alike, to subjects drawn at random. */
static void permute_treated(txs_study *study, gsl_rng *stream)
{
    txs_intervention *schedule = study->interventions;
    for (size_t i = 0, given = 0; given < schedule->num_courses; i++) {
        if (gsl_rng_uniform_int(stream, study->num_subjects - i) < schedule->num_courses - given) {
            schedule->courses[given++].subject = i;
        }
    }
}

/* Permutes which of two on/off columns a subject gets, or in a crossover gets first. Only the
 * contrast between the two is then null. */
static void permute_arms(txs_study *study, gsl_rng *stream)
{
    double *one = study->interventions[0].readings;
    double *other = study->interventions[1].readings;
    g_autofree bool *arms = g_new0(bool, study->num_subjects);
    for (size_t i = study->num_samples; i-- > 0;) {
        if (one[i] > 0 || other[i] > 0) {
            arms[study->sample_subjects[i]] = one[i] > 0;
        }
    }
    g_autofree bool *dealt = g_memdup2(arms, study->num_subjects * sizeof *arms);
    gsl_ran_shuffle(stream, dealt, study->num_subjects, sizeof *dealt);
    for (size_t i = 0; i < study->num_samples; i++) {
        if (dealt[study->sample_subjects[i]] != arms[study->sample_subjects[i]]) {
            double reading = one[i];
            one[i] = other[i];
            other[i] = reading;
        }
    }
}

#define VERSUS(one, other) "'treated': {'" one "': 1}, 'control': {'" other "': 1}"
#define HELD "'treated': {'treatment': 1}, 'horizon': 4"

// clang-format off
const calibration_world real_worlds[] = {
    {"method", "placebo", .real = "diet", add_placebo,
     .select = HELD ", 'prepare': {'min_prevalence': 0.4}"},
    {"stress", "placebo, postpartum", .real = "postpartum", add_placebo, .select = HELD},

    {"permuted", "probiotic", .real = "probiotic", permute_treated},
    {"permuted", "inulin", .real = "as_published/inulin", permute_treated},
    {"permuted", "fermented", .real = "fermented", permute_arms, .select = VERSUS("fermented", "fiber")},
    {"permuted", "diet", .real = "diet", permute_arms, .select = VERSUS("Animal", "Plant")},
    {"permuted", "yogurt", .real = "yogurt", permute_arms, .select = VERSUS("yogurt", "yogurt_oats")},
    {0},
};
// clang-format on
