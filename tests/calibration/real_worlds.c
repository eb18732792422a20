/* Real studies, with an exposure that is made up or dealt out again. It has no effect, or one that
 * is planted. */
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
/* Fivefold changes, give or take. */
#define PLANTED(count) .community = {.responders = {(count)}, .effect = 1.61}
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

    {"planted", "fermented, 2 visits", .real = "fermented", .plan = {ARMS_OF(36, 18, LIST(0, 4), 0, 4)},
     .times = LIST(4), PLANTED(12), BARS(0.31, 0.55)},
    {"planted", "fermented, 5 visits", .real = "fermented", .plan = {ARMS_OF(36, 18, LIST(-2, 0, 2, 6, 10), 0, 10)},
     .times = LIST(2, 6, 10), PLANTED(12), BARS(0.63, 0.55)},
    {"planted", "yogurt, 2 visits", .real = "yogurt", .plan = {ARMS_OF(60, 30, LIST(1, 2), 1, 2)},
     .times = LIST(1), PLANTED(20), BARS(0.52, 0.55)},
    {"planted", "yogurt, 4 visits", .real = "yogurt", .plan = {ARMS_OF(40, 20, LIST(1, 2, 3, 4), 1, 3)},
     .times = LIST(1, 2, 3), PLANTED(20), BARS(0.59, 0.55)},
    {"planted", "crohns", .real = "crohns", .plan = {ARMS_OF(80, 40, LIST(0, 1, 4, 8), 0, 8)},
     .times = LIST(1, 4, 8), PLANTED(7), BARS(0.20, 0.55)},
    {"planted", "pig-starch", .real = "pig-starch", .plan = {ARMS_OF(28, 14, LIST(0, 12, 15, 19, 21), 12, 21)},
     .times = LIST(3, 7, 9), PLANTED(20), BARS(0.10, 0.55)},
    {"planted", "eggs", .real = "eggs", .plan = {ARMS_OF(19, 10, LIST(0, 4, 8, 12), 4, 12)},
     .times = LIST(4, 8), PLANTED(12), BARS(0.22, 0.55)},
    {"planted", "gut-purge", .real = "gut-purge", .plan = {ARMS_OF(30, 15, LIST(1, 2, 3, 4, 5), 3, 5)},
     .times = LIST(1, 2), PLANTED(12), BARS(0.41, 0.55)},
    {0},
};
// clang-format on
