#include "core/assess/pilot.h"

#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/design/guards.h"
#include "core/model/curves.h"
#include "core/select/thresholds.h"
#include "core/study/transform.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    FEWEST_SUBJECTS = 3,
    FEWEST_DEGREES = 4,
    NUM_PAIRS = 8192,
    NUM_DISTANCES = 32,
    AMPLE_GAPS = 8,
    CARRIAGE_HALVINGS = 4,
};

/* The quantiles of pairs of normal scores, which are tabulated at several distances. A distance is
 * the square root of one less their correlation, and so grows about as their difference does. */
typedef struct {
    uint8_t first[NUM_PAIRS];
    uint8_t second[NUM_DISTANCES + 1][NUM_PAIRS];
} score_pairs;
G_STATIC_ASSERT(TXS_PROFILE_QUANTILES <= UINT8_MAX + 1);

static score_pairs *draw_pairs(void)
{
    score_pairs *pairs = g_new(score_pairs, 1);
    g_autoptr(gsl_rng) stream = txs_random_new(1, "pairs", 0);
    for (size_t i = 0; i < NUM_PAIRS; i++) {
        double score = gsl_ran_ugaussian(stream);
        double fresh = gsl_ran_ugaussian(stream);
        pairs->first[i] = (uint8_t)txs_profile_quantile(score);
        for (size_t d = 0; d <= NUM_DISTANCES; d++) {
            double kept = 1 - pow((double)d / NUM_DISTANCES, 2);
            pairs->second[d][i] =
                (uint8_t)txs_profile_quantile(kept * score + sqrt(1 - kept * kept) * fresh);
        }
    }
    return pairs;
}

/* The square of the difference between two amounts as a share of their sum. Like a selection's test
 * for sparse counts, it is bounded, and gives little weight to amounts below `noisy`. */
static double squared_relative_change(double one, double other, double noisy)
{
    double change = (one - other) / (one + other + 2 * noisy);
    return change * change;
}

static double simulated_change(const score_pairs *pairs, size_t distance, const double *amounts,
                               double noisy)
{
    double sum = 0;
    for (size_t i = 0; i < NUM_PAIRS; i++) {
        sum += squared_relative_change(amounts[pairs->first[i]],
                                       amounts[pairs->second[distance][i]], noisy);
    }
    return sum / NUM_PAIRS;
}

static double simulated_semivariance(const score_pairs *pairs, size_t distance,
                                     const double *values)
{
    double sum = 0;
    for (size_t i = 0; i < NUM_PAIRS; i++) {
        double change = values[pairs->first[i]] - values[pairs->second[distance][i]];
        sum += change * change;
    }
    return sum / (2 * NUM_PAIRS);
}

/* The distance at which simulated_change is as wanted. */
static double distance_for(const score_pairs *pairs, const double *amounts, double noisy,
                           double wanted)
{
    size_t near = 0;
    size_t far = NUM_DISTANCES;
    double at_near = 0;
    double at_far = simulated_change(pairs, far, amounts, noisy);
    if (wanted >= at_far) {
        return NUM_DISTANCES;
    }
    while (far - near > 1) {
        size_t middle = (near + far) / 2;
        double found = simulated_change(pairs, middle, amounts, noisy);
        *(found <= wanted ? &near : &far) = middle;
        *(found <= wanted ? &at_near : &at_far) = found;
    }
    double part = (sqrt(wanted) - sqrt(at_near)) / (sqrt(at_far) - sqrt(at_near));
    return (double)near + part;
}

/* The share of the noise's variance by which two samples of a subject differ, on average. */
static double mean_decorrelation(const txs_design *design, txs_noise noise)
{
    double mean = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        double visits = (double)series->num_visits;
        double span = series->times[series->num_visits - 1] - series->times[0];
        double mean_gap = span * (visits + 1) / (3 * (visits - 1));
        mean += (1 - noise.wander * exp(-mean_gap / noise.memory)) / (double)design->num_members;
    }
    return mean;
}

/* Writes a taxon's values in all rows. */
static void read_taxon(const txs_design *design, size_t taxon, double *values)
{
    for (size_t m = 0, row = 0; m < design->num_members; m++) {
        for (size_t v = 0; v < design->members[m]->num_visits; v++) {
            values[row++] = design->members[m]->abundance[v * design->panel->num_taxa + taxon];
        }
    }
}

/* The mean squared relative change between two samples of a subject. The pilot's responses, time
 * and batches are taken to have the same share in it as on the analysis' scale, where the fit
 * leaves the variance `within`. */
static double observed_change(const txs_design *design, const double *values, double noisy,
                              double within)
{
    size_t rows = txs_design_num_rows(design);
    g_autofree double *amounts = g_memdup2(values, rows * sizeof(double));
    txs_sinh_each(amounts, rows);
    double relative = 0;
    double semivariance = 0;
    double count = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        size_t first = design->first_rows[m];
        size_t visits = design->members[m]->num_visits;
        size_t stride = visits / AMPLE_GAPS + 1;
        double weight = (double)stride / (double)visits;
        for (size_t gap = (stride + 1) / 2; gap < visits; gap += stride) {
            for (size_t row = first; row + gap < first + visits; row++) {
                relative +=
                    weight * squared_relative_change(amounts[row], amounts[row + gap], noisy);
                semivariance += weight * pow(values[row] - values[row + gap], 2) / 2;
                count += weight;
            }
        }
    }
    return semivariance > 0 ? relative / count * fmin(1, within * count / semivariance) : 0;
}

static double share_never_seen(const txs_design *design, const double *values)
{
    double count = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        size_t visits = design->members[m]->num_visits;
        count += txs_sum(values + design->first_rows[m], visits) == 0 ? (double)visits : 0;
    }
    return count / (double)txs_design_num_rows(design);
}

static double *find_prevalences(const txs_design *design)
{
    size_t taxa = design->panel->num_taxa;
    double *prevalences = txs_zeros(taxa);
    for (size_t m = 0; m < design->num_members; m++) {
        for (size_t k = 0; k < design->members[m]->num_visits * taxa; k++) {
            prevalences[k % taxa] += design->members[m]->abundance[k] > 0;
        }
    }
    for (size_t j = 0; j < taxa; j++) {
        prevalences[j] /= (double)txs_design_num_rows(design);
    }
    return prevalences;
}

typedef struct {
    const txs_curves *curves;
    const size_t *order; /* of the panel's taxa */
    const score_pairs *pairs;
    double decorrelation;
    txs_profile *profile;
    double *within_sds;
    double *between_sds;
} profiling;

/* Fits the profile of the carriers to the `wanted` relative change, given the share of the subjects
 * that are none. Returns the semivariance that all subjects then have on the analysis' scale. */
static double fit_carriers(const profiling *work, size_t k, const double *sorted, double wanted)
{
    txs_profile *profile = work->profile;
    size_t rows = txs_design_num_rows(work->curves->design);
    size_t skipped = (size_t)(profile->not_carried[k] * (double)rows);
    double carried = 1 - profile->not_carried[k];
    double values[TXS_PROFILE_QUANTILES];
    double amounts[TXS_PROFILE_QUANTILES];
    for (size_t q = 0; q < TXS_PROFILE_QUANTILES; q++) {
        values[q] = sorted[skipped + (2 * q + 1) * (rows - skipped) / (2 * TXS_PROFILE_QUANTILES)];
        amounts[q] = sinh(values[q]);
        profile->log_amounts[k * TXS_PROFILE_QUANTILES + q] = log(amounts[q]);
    }
    double distance =
        distance_for(work->pairs, amounts, TXS_NOISY_READS * profile->smallest, wanted / carried);
    profile->within[k] = fmin(1, pow(distance / NUM_DISTANCES, 2) / work->decorrelation);
    return carried * simulated_semivariance(work->pairs, (size_t)lround(distance), values);
}

/* Of the subjects in whom the pilot never saw a taxon, some lack it and some hold too little to be
 * seen. The more of them lack it, the fewer jumps from zero there are, so as many are taken to lack
 * it as give the pilot's variance. */
static bool profile_taxon(void *data, size_t k, GError **error G_GNUC_UNUSED)
{
    const profiling *work = data;
    const txs_design *design = work->curves->design;
    size_t rows = txs_design_num_rows(design);
    g_autofree double *values = txs_zeros(rows);
    read_taxon(design, work->order[k], values);
    double within = work->curves->variances[work->order[k]] * work->decorrelation;
    double wanted =
        observed_change(design, values, TXS_NOISY_READS * work->profile->smallest, within);
    double never_seen = fmin(share_never_seen(design, values), 1 - 1 / (double)rows);
    txs_sort(values, rows);
    double bounds[2] = {0, never_seen};
    for (size_t step = 0; step < (never_seen > 0 ? CARRIAGE_HALVINGS : 1); step++) {
        double middle = work->profile->not_carried[k] = (bounds[0] + bounds[1]) / 2;
        bounds[fit_carriers(work, k, values, wanted) <= within] = middle;
    }
    work->within_sds[k] = sqrt(within);
    work->between_sds[k] = sqrt(fmax(0, gsl_stats_variance(values, 1, rows) - within));
    return true;
}

static void describe_samples(txs_pilot *pilot, const txs_design *design)
{
    pilot->time_unit = g_strdup(design->study->time_unit);
    pilot->subjects = design->num_members;
    pilot->samples = txs_design_num_rows(design);
    g_autofree double *spans = txs_zeros(pilot->subjects);
    g_autofree double *depths = txs_zeros(pilot->samples);
    for (size_t m = 0, row = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        spans[m] = series->times[series->num_visits - 1] - series->times[0];
        for (size_t v = 0; v < series->num_visits; v++) {
            depths[row++] = txs_sample_depth(design->study, series->samples[v]);
        }
    }
    pilot->span = txs_quantile(spans, pilot->subjects, 0.5);
    pilot->depth =
        design->study->scale == TXS_SCALE_COUNTS ? txs_quantile(depths, pilot->samples, 0.5) : NAN;
}

static txs_pilot *pilot_of(const txs_curves *curves, size_t most_taxa, txs_control control,
                           GError **error)
{
    const txs_design *design = curves->design;
    size_t taxa = MIN(most_taxa, curves->num_taxa);
    g_autoptr(txs_pilot) pilot = g_new(txs_pilot, 1);
    *pilot =
        (txs_pilot){.taxa = taxa,
                    .profile = {txs_zeros(taxa), txs_zeros(taxa * TXS_PROFILE_QUANTILES),
                                txs_zeros(taxa), txs_zeros(taxa), curves->covariance.noise.wander,
                                fmax(curves->outcome->smallest, 0)},
                    .memory = curves->covariance.noise.memory};
    describe_samples(pilot, design);
    g_autofree double *prevalences = find_prevalences(design);
    g_autofree size_t *order = txs_rank_from_largest(prevalences, curves->num_taxa);
    for (size_t k = 0; k < taxa; k++) {
        pilot->profile.prevalences[k] = prevalences[order[k]];
    }
    g_autofree score_pairs *pairs = draw_pairs();
    g_autofree double *sds = txs_zeros(2 * taxa);
    profiling work = {
        curves,          order, pairs,     mean_decorrelation(design, curves->covariance.noise),
        &pilot->profile, sds,   sds + taxa};
    if (!txs_parallel_for(control, taxa, profile_taxon, &work, error)) {
        return NULL;
    }
    pilot->zeros = fmax(0, 1 - txs_mean(pilot->profile.prevalences, taxa));
    pilot->within_sd = txs_quantile(work.within_sds, taxa, 0.5);
    pilot->between_sd = txs_quantile(work.between_sds, taxa, 0.5);
    return g_steal_pointer(&pilot);
}

static txs_pilot *refuse_small_pilot(GError **error)
{
    txs_add_fault(error, TXS_FIELD("pilot"), "pilot_too_small",
                  "The pilot is too small to show how taxa vary within a subject. It needs two "
                  "taxa, and about six subjects with two samples each, or three with more.");
    return NULL;
}

txs_pilot *txs_pilot_measure(const txs_study *study, const char *rank, size_t most_taxa,
                             txs_control control, GError **error)
{
    txs_control quarter = txs_control_part(control, 0.25);
    txs_prepare_options options = txs_prepare_defaults();
    options.rank = rank;
    options.transform = TXS_TRANSFORM_SIZE_FACTOR_ASINH;
    g_auto(txs_question) question = txs_question_new();
    g_autoptr(txs_design) design = txs_design_new(study, &options, &question, quarter, NULL, error);
    if (design == NULL) {
        return NULL;
    }
    if (design->num_members < FEWEST_SUBJECTS || design->panel->num_taxa < 2) {
        return refuse_small_pilot(error);
    }
    g_autoptr(txs_outcome) outcome = txs_outcome_of_taxa(
        &txs_outcome_abundance, txs_design_prepared(design), quarter, NULL, error);
    g_autoptr(txs_curves) curves = txs_design_check_width(design, error)
                                       ? txs_curves_fit(design, outcome, quarter, error)
                                       : NULL;
    if (curves == NULL) {
        return NULL;
    }
    return curves->df >= FEWEST_DEGREES ? pilot_of(curves, most_taxa, quarter, error)
                                        : refuse_small_pilot(error);
}

void txs_pilot_free(txs_pilot *pilot)
{
    g_free(pilot->profile.prevalences);
    g_free(pilot->profile.log_amounts);
    g_free(pilot->profile.within);
    g_free(pilot->profile.not_carried);
    g_free(pilot->time_unit);
    g_free(pilot);
}

size_t txs_pilot_count_prevalent(const txs_pilot *pilot, double prevalence)
{
    size_t count = 0;
    while (count < pilot->taxa && pilot->profile.prevalences[count] >= prevalence) {
        count++;
    }
    return count;
}
