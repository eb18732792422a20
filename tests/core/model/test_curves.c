/* The response curves against the textbook: dense covariances, a term for each subject's level, and
 * a regression of its own for each half. */
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/design/precision.h"
#include "core/model/estimates.h"
#include "core/model/halves.h"
#include "tests/support/plain.h"
#include "tests/support/studies.h"
#include "tests/support/support.h"
#include "tests/support/trials.h"

#include <gsl/gsl_linalg.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

enum {
    VISITS = 7,
    FEW_TAXA = 12, /* too few to say that the model deserves more than its four degrees */
};
static const double uneven[VISITS] = {-3, 0, 0.01, 1, 4, 30, 31.5};
static const txs_noise noises[] = {
    {0.55, 5, INFINITY}, {0.8, 20, 2}, {0, 1, INFINITY}, {0.3, 0.1, 0}};

/* An infinite level is left out. */
static double *covariance_of(txs_noise noise, const double *times, size_t count)
{
    double *covariance = txs_zeros(count * count);
    for (size_t k = 0; k < count * count; k++) {
        covariance[k] =
            noise.wander * exp(-fabs(times[k / count] - times[k % count]) / noise.memory) +
            (k / count == k % count ? 1 - noise.wander : 0) +
            (isinf(noise.level) ? 0 : noise.level);
    }
    return covariance;
}

START_TEST(whitening_is_that_of_a_dense_cholesky_factor)
{
    const double vast = 1e7;
    txs_noise finite = noises[_i];
    finite.level = MIN(finite.level, vast);
    for (size_t count = 1; count <= VISITS; count++) {
        g_autofree double *dense = covariance_of(finite, uneven, count);
        gsl_matrix_view factor = gsl_matrix_view_array(dense, count, count);
        ck_assert_int_eq(gsl_linalg_cholesky_decomp1(&factor.matrix), 0);
        double expected = isinf(noises[_i].level) ? -log(vast) : 0;
        g_autofree double *whitener = txs_zeros(count * count);
        for (size_t i = 0; i < count; i++) {
            expected += 2 * log(dense[i * count + i]);
            whitener[i * count + i] = 1;
        }
        ck_assert_double_eq_tol(txs_noise_whiten(noises[_i], uneven, count, whitener, count),
                                expected, 1e-5);
        gsl_linalg_cholesky_invert(&factor.matrix);
        g_autofree double *precision = txs_gram(whitener, count, count);
        for (size_t k = 0; k < count * count; k++) {
            ck_assert_double_eq_tol(precision[k], dense[k], 1e-5);
        }
    }
}
END_TEST

START_TEST(a_level_and_a_wander_are_their_best_linear_predictions)
{
    txs_noise noise = noises[_i];
    double level[VISITS];
    double wander[VISITS];
    txs_noise_weigh(noise, uneven, VISITS, level, wander);
    noise.level = 0;
    g_autofree double *covariance = covariance_of(noise, uneven, VISITS);
    g_autofree double *precision = txs_plain_power(covariance, VISITS, -1);
    double expected[VISITS] = {0};
    for (size_t k = 0; k < (size_t)VISITS * VISITS; k++) {
        expected[k % VISITS] += noise.wander *
                                exp((uneven[k / VISITS] - uneven[VISITS - 1]) / noise.memory) *
                                precision[k];
    }
    for (size_t i = 0; i < VISITS; i++) {
        double share = txs_mean(precision + i * VISITS, VISITS) /
                       txs_mean(precision, (size_t)VISITS * VISITS) / VISITS;
        ck_assert_double_eq_tol(level[i], share, 1e-9);
        ck_assert_double_eq_tol(wander[i],
                                expected[i] - share * VISITS * txs_mean(expected, VISITS), 1e-9);
    }
}
END_TEST

/* A study's curves, and its effect at the last time. */
typedef struct {
    txs_study *study;
    txs_question question;
    txs_design *design;
    txs_outcome *outcome;
    txs_curves *curves;
    double *contrast; /* [fixed term], and zeros for the subjects' levels */
    double *on_axes;
    txs_estimates estimates;
} fitted;

static void fitted_clear(fitted *fit)
{
    txs_estimates_clear(&fit->estimates);
    txs_curves_free(fit->curves);
    txs_outcome_free(fit->outcome);
    txs_design_free(fit->design);
    txs_question_clear(&fit->question);
    txs_study_unref(fit->study);
    g_free(fit->contrast);
    g_free(fit->on_axes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fitted, fitted_clear)

typedef struct {
    const txs_arm *arms;
    size_t taxa;
    bool randomised;
    bool caged;
    bool batched;
    bool gaps; /* whether some samples have no values */
} fit_case;

/* Multiplies the first taxon's counts by a factor for each level of a column. */
static void contaminate(txs_study *study, const double *levels)
{
    for (size_t i = 0; i < study->num_samples; i++) {
        study->abundance.values[study->abundance.starts[i]] *= 1 + 3 * levels[i];
    }
}

static void fit_arms(fitted *fit, fit_case given)
{
    g_autoptr(GError) error = NULL;
    txs_trial_settings settings = txs_test_quiet();
    settings.taxa = settings.end_rank = given.taxa;
    txs_study *study = fit->study = txs_test_arms(settings, given.arms);
    double *cages = txs_test_add_covariate(study, "cage", "a b c d e f");
    for (size_t s = 0; s < study->num_subjects; s++) {
        cages[s] = (double)(s / 2 % 6);
    }
    for (size_t i = 0; given.caged && i < study->num_samples; i++) {
        size_t cage = study->sample_subjects[i] / 2;
        for (size_t k = study->abundance.starts[i]; k < study->abundance.starts[i + 1]; k++) {
            study->abundance.values[k] *= (double)(1 + (cage * 7 + k - study->abundance.starts[i] +
                                                        (size_t)study->sample_times[i]) *
                                                           (cage + 3) % 5);
        }
    }
    if (given.batched) {
        double *plates = txs_test_add_sample_column(study, "plate", "a b c d e");
        for (size_t i = 0; i < study->num_samples; i++) {
            plates[i] = (double)(i / 3 % 5);
        }
        contaminate(study, plates);
    }
    fit->question = txs_question_as_given(study, 0);
    fit->question.group = given.caged ? study->covariates : NULL;
    fit->question.randomised = given.randomised;
    txs_design *design = fit->design = txs_test_design(study, &fit->question, NULL);
    fit->outcome = txs_outcome_of_taxa(&txs_outcome_abundance, txs_design_prepared(design),
                                       (txs_control){0}, NULL, &error);
    for (size_t i = 1; given.gaps && i < study->num_samples; i += 9) {
        fit->outcome->values[i] = NULL;
    }
    fit->curves = txs_curves_fit(design, fit->outcome, (txs_control){0}, &error);
    g_autofree double *row = txs_zeros(design->terms.width);
    fit->contrast = txs_zeros(design->terms.width + design->num_members);
    fit->on_axes = txs_zeros(design->terms.width);
    txs_design_add_contrast(design, TXS_TREATED, design->times.at[design->times.count - 1], row);
    txs_gather(row, (size_t *)design->form.fixed->data, design->form.fixed->len, fit->contrast);
    ck_assert(txs_curves_express(fit->curves, row, fit->on_axes));
    txs_assert_ok(
        txs_estimates_init(&fit->estimates, fit->curves, fit->on_axes, 1, (txs_control){0}, &error),
        error);
}

/* Of two rows, from the model's definition. An infinite level is left out. */
static double covariance_between(const fitted *fit, size_t a, size_t b)
{
    const txs_design *design = fit->design;
    const txs_covariance *given = &fit->curves->covariance;
    if (txs_row_unit(design, a) != txs_row_unit(design, b) ||
        given->weights[a] * given->weights[b] == 0) {
        return 0;
    }
    double times[] = {design->study->sample_times[design->rows[a].sample],
                      design->study->sample_times[design->rows[b].sample]};
    double noise = given->noise.wander * exp(-fabs(times[0] - times[1]) / given->noise.memory) +
                   (times[0] == times[1]) * (1 - given->noise.wander);
    double own = noise / (given->weights[a] * given->weights[b]) +
                 (isinf(given->noise.level) ? 0 : given->noise.level);
    return own * (given->shared + (design->rows[a].member == design->rows[b].member)) +
           given->group_level;
}

/* Generalised least squares, as ordinary ones on whitened rows. */
typedef struct {
    size_t rows;
    size_t width;
    double *terms;
    double *values;  /* [row] */
    double *weights; /* [row]: those that give the contrast */
} regression;

static void regression_clear(regression *plain)
{
    g_free(plain->terms);
    g_free(plain->values);
    g_free(plain->weights);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(regression, regression_clear)

/* The rows of the units that are not `included` are zero. `batches` is the variance of the first
 * random effect. */
static regression regress(const fitted *fit, size_t taxon, const bool *included, double batches)
{
    const txs_design *design = fit->design;
    size_t rows = txs_design_num_rows(design);
    size_t fixed = design->form.fixed->len;
    size_t width = fixed + design->num_members;
    g_autofree double *terms = txs_zeros(rows * width);
    g_autofree double *values = txs_zeros(rows);
    g_autofree double *covariance = txs_zeros(rows * rows);
    for (size_t a = 0; a < rows; a++) {
        const double *own = fit->outcome->values[design->rows[a].sample];
        if (own == NULL || (included != NULL && !included[txs_row_unit(design, a)])) {
            continue;
        }
        for (size_t k = 0; k < fixed; k++) {
            terms[a * width + k] =
                txs_sparse_at(&design->matrix, a, g_array_index(design->form.fixed, size_t, k));
        }
        terms[a * width + fixed + design->rows[a].member] =
            isinf(fit->curves->covariance.noise.level) ? 1 : 0;
        values[a] = own[taxon];
        for (size_t b = 0; b < rows; b++) {
            const double *plates = batches > 0 ? design->study->sample_columns->values : NULL;
            covariance[a * rows + b] =
                covariance_between(fit, a, b) +
                (plates != NULL && plates[design->rows[a].sample] == plates[design->rows[b].sample]
                     ? batches
                     : 0);
        }
    }
    g_autofree double *whitener = txs_plain_power(covariance, rows, -0.5);
    regression plain = {rows, width, txs_plain_product(whitener, terms, rows, rows, width),
                        txs_plain_product(whitener, values, rows, rows, 1), NULL};
    g_autofree double *solver = txs_plain_solver(plain.terms, rows, width);
    plain.weights = txs_plain_product(fit->contrast, solver, 1, width, rows);
    return plain;
}

/* The units' variance and its degrees of freedom, pulled towards the model's: by up to four with
 * few taxa, and then towards the larger of the two where the arms are unequal. Many may earn more,
 * and raise the model's variance by a common ratio, which is returned. */
static double assert_pulled(const fitted *fit, size_t taxon, double robust, double df, double model,
                            double model_df)
{
    double least = fit->design->units.grouped ? 0 : CLAMP(model_df - df, 0, 4);
    double borrowed = fit->estimates.dfs[0] - df;
    if (fit->curves->num_taxa > FEW_TAXA) {
        ck_assert(borrowed > least - 1e-6 && borrowed < MAX(df, 4) + 1e-6);
        return (fit->estimates.variances[taxon] * (df + borrowed) - df * robust) /
               (borrowed * model);
    }
    double balance = MIN(df / MAX((double)fit->design->units.count - 2, 1), 1);
    ck_assert_double_eq_tol(borrowed, balance * least, 1e-6);
    ck_assert_double_eq_tol(fit->estimates.variances[taxon],
                            balance * (df * robust + least * model) / (df + least) +
                                (1 - balance) * MAX(robust, model),
                            1e-9);
    return 1;
}

/* Writes (I - H)[, unit] (I - H)[unit, unit]^(-1/2) weights[unit], whose product with the values is
 * the unit's term in CR2. Returns the squares of the weights that leave the unit no residual. */
static double write_influence(const txs_design *design, size_t unit, const double *residual_maker,
                              const double *weights, double *influence)
{
    size_t rows = txs_design_num_rows(design);
    size_t first = txs_unit_first_row(design, unit);
    size_t count = txs_unit_num_rows(design, unit);
    g_autofree double *block = txs_zeros(count * count);
    for (size_t k = 0; k < count * count; k++) {
        block[k] = residual_maker[(first + k / count) * rows + first + k % count];
    }
    g_autofree double *root = txs_plain_power(block, count, -0.5);
    g_autofree double *span = txs_plain_power(block, count, 0);
    g_autofree double *raised = txs_plain_product(root, weights + first, count, count, 1);
    g_autofree double *kept = txs_plain_product(span, weights + first, count, count, 1);
    g_autofree double *own =
        txs_plain_product(raised, residual_maker + first * rows, 1, count, rows);
    memcpy(influence, own, rows * sizeof(double));
    return txs_dot(weights + first, weights + first, count) - txs_dot(kept, kept, count);
}

static double assert_cr2(const fitted *fit, size_t taxon)
{
    g_auto(regression) plain = regress(fit, taxon, NULL, 0);
    size_t rows = plain.rows;
    size_t units = fit->design->units.count;
    ck_assert_double_eq_tol(fit->estimates.effects[taxon],
                            txs_dot(plain.weights, plain.values, rows), 1e-8);
    g_autofree double *solver = txs_plain_solver(plain.terms, rows, plain.width);
    g_autofree double *maker = txs_plain_product(plain.terms, solver, rows, plain.width, rows);
    for (size_t k = 0; k < rows * rows; k++) {
        maker[k] = (k / rows == k % rows) - maker[k];
    }
    g_autofree double *residuals = txs_plain_product(maker, plain.values, rows, rows, 1);
    double left = -(double)txs_plain_rank(plain.terms, rows, plain.width);
    for (size_t i = 0; i < rows; i++) {
        left += fit->outcome->values[fit->design->rows[i].sample] != NULL;
    }
    double variance = txs_dot(residuals, residuals, rows) / left;
    g_autofree double *influences = txs_zeros(units * rows);
    double robust = 0;
    double trace = 0;
    double squares = 0;
    for (size_t u = 0; u < units; u++) {
        double *own = influences + u * rows;
        robust += variance * write_influence(fit->design, u, maker, plain.weights, own);
        robust += pow(txs_dot(own, plain.values, rows), 2);
        trace += txs_dot(own, own, rows);
    }
    for (size_t k = 0; k < units * units; k++) {
        squares +=
            pow(txs_dot(influences + k / units * rows, influences + k % units * rows, rows), 2);
    }
    return assert_pulled(fit, taxon, robust, trace * trace / squares,
                         variance * txs_dot(plain.weights, plain.weights, rows), left);
}

static const txs_arm ragged[] = {{4, "0 7 14 28", {{0, 14, 1, 0}}}, {1, "0 7 28", {{0, 14, 2, 0}}},
                                 {1, "0 14", {{0, 14, 1, 0}}},      {4, "0 7 14 28", TXS_UNTREATED},
                                 {2, "0 28", TXS_UNTREATED},        {0}};
static const txs_arm one_control[] = {
    {5, "0 7 14", {{0, 14, 1, 0}}}, {1, "0 7 14", TXS_UNTREATED}, {0}};

static const txs_arm even[] = {{6, "0 7 14", {{0, 14, 1, 0}}}, {6, "0 7 14", TXS_UNTREATED}, {0}};
static const fit_case fit_cases[] = {{ragged, FEW_TAXA, false, false, false, false},
                                     {ragged, 260, false, false, false, false},
                                     {ragged, FEW_TAXA, true, false, false, false},
                                     {ragged, FEW_TAXA, false, false, false, true},
                                     {even, FEW_TAXA, false, true, false, false},
                                     {even, FEW_TAXA, true, true, false, false},
                                     {one_control, FEW_TAXA, false, false, false, false}};

START_TEST(errors_are_bell_and_mccaffreys)
{
    g_auto(fitted) fit = {0};
    fit_arms(&fit, fit_cases[_i]);
    ck_assert(fit.design->form.timed);
    ck_assert(fit_cases[_i].caged == (fit.curves->covariance.shared > 0));
    ck_assert(fit_cases[_i].randomised == isfinite(fit.curves->covariance.noise.level));
    double ratio = assert_cr2(&fit, 0);
    ck_assert_double_ge(ratio, 1 - 1e-6);
    ck_assert_double_eq_tol(assert_cr2(&fit, fit.study->num_taxa - 1), ratio, 1e-6);
}
END_TEST

START_TEST(a_batch_is_a_random_effect_with_a_variance_for_each_taxon)
{
    g_auto(fitted) fit = {0};
    fit_arms(&fit, (fit_case){.arms = ragged, .taxa = 40, .batched = true});
    ck_assert_uint_eq(fit.curves->random->len, 1);
    /* Its first direction is one that the samples say nothing about. */
    const double *doubts = g_array_index(fit.curves->random, txs_random_fit, 0).doubts;
    for (size_t taxon = 0; taxon < 3; taxon++) {
        double size = doubts[taxon] / fit.curves->variances[taxon];
        ck_assert(taxon == 0 ? size > 0.5 : size < 0.1);
        g_auto(regression) plain = regress(&fit, taxon, NULL, size);
        ck_assert_double_eq_tol(fit.estimates.effects[taxon],
                                txs_dot(plain.weights, plain.values, plain.rows), 1e-8);
    }
}
END_TEST

START_TEST(two_visits_give_welchs_test_of_the_changes)
{
    enum {
        TREATED = 9,
        CONTROLS = 4
    };
    g_auto(fitted) fit = {0};
    fit_arms(&fit, (fit_case){.arms = (txs_arm[]){{TREATED, "0 7", {{0, 7, 1, 0}}},
                                                  {CONTROLS, "0 7", TXS_UNTREATED},
                                                  {0}},
                              .taxa = FEW_TAXA});
    double changes[TREATED + CONTROLS];
    for (size_t m = 0; m < TREATED + CONTROLS; m++) {
        changes[m] =
            fit.design->members[m]->abundance[FEW_TAXA] - fit.design->members[m]->abundance[0];
    }
    ck_assert_double_eq_tol(fit.estimates.effects[0],
                            txs_mean(changes, TREATED) - txs_mean(changes + TREATED, CONTROLS),
                            1e-9);
    double welch = gsl_stats_variance(changes, 1, TREATED) / TREATED +
                   gsl_stats_variance(changes + TREATED, 1, CONTROLS) / CONTROLS;
    double pooled = gsl_stats_pvariance(changes, 1, TREATED, changes + TREATED, 1, CONTROLS);
    double both = 1.0 / TREATED + 1.0 / CONTROLS;
    double df =
        both * both /
        (1.0 / (TREATED * TREATED * (TREATED - 1)) + 1.0 / (CONTROLS * CONTROLS * (CONTROLS - 1)));
    assert_pulled(&fit, 0, welch, df, pooled * both, TREATED + CONTROLS - 2);
}
END_TEST

/* Each arm's weights have a mean of 1 if three of its units have any, and else all are 1. */
static double *scaled_weights(const fitted *fit, const double *given, size_t taxon, double *sizes)
{
    const txs_design *design = fit->design;
    size_t taxa = fit->curves->num_taxa;
    double sums[2] = {0};
    size_t carriers[2] = {0};
    for (size_t u = 0; u < design->units.count; u++) {
        bool arm = design->exposed[design->first_members[u]];
        sizes[arm]++;
        sums[arm] += given[u * taxa + taxon];
        carriers[arm] += given[u * taxa + taxon] > 0;
    }
    double *weights = txs_zeros(txs_design_num_rows(design));
    for (size_t i = 0; i < txs_design_num_rows(design); i++) {
        bool arm = design->exposed[design->rows[i].member];
        weights[i] = MIN(carriers[0], carriers[1]) < 3
                         ? 1
                         : given[txs_row_unit(design, i) * taxa + taxon] * sizes[arm] / sums[arm];
    }
    return weights;
}

static void assert_reweighed(const fitted *fit, const txs_curves *weighted, const double *given,
                             size_t taxon)
{
    g_auto(regression) plain = regress(fit, taxon, NULL, 0);
    size_t rows = plain.rows;
    double sizes[2] = {0};
    g_autofree double *weights = scaled_weights(fit, given, taxon, sizes);
    g_autofree double *solver = txs_plain_solver(plain.terms, rows, plain.width);
    g_autofree double *hat = txs_plain_product(plain.terms, solver, rows, plain.width, rows);
    double *residuals = plain.values;
    double effect = 0;
    for (int step = 0; step < 3; step++) {
        g_autofree double *pulls = txs_zeros(rows);
        for (size_t i = 0; i < rows; i++) {
            pulls[i] = (step > 0 ? weights[i] : 1) * residuals[i];
        }
        effect += txs_dot(plain.weights, pulls, rows);
        g_autofree double *moves = txs_plain_product(hat, pulls, rows, rows, 1);
        txs_add_scaled(residuals, -1, moves, rows);
    }
    double found = 0;
    for (size_t a = 0; a < weighted->span.rank; a++) {
        found += fit->on_axes[a] * weighted->scores[a * weighted->num_taxa + taxon];
    }
    ck_assert_double_eq_tol(found, effect, 1e-8);
    double squares = 0;
    for (size_t i = 0; i < rows; i++) {
        double size = sizes[fit->design->exposed[fit->design->rows[i].member]];
        squares += pow(weights[i] * residuals[i], 2) * (size - 1) / (size - weights[i]);
    }
    ck_assert_double_eq_tol(weighted->variances[taxon], squares / weighted->df, 1e-8);
}

START_TEST(reweighing_takes_two_of_newtons_steps)
{
    static const txs_arm arms[] = {{4, "0 7 14 28", {{0, 14, 1, 0}}},
                                   {2, "0 7 28", {{0, 14, 1, 0}}},
                                   {4, "0 7 14 28", TXS_UNTREATED},
                                   {2, "0 28", TXS_UNTREATED},
                                   {0}};
    g_auto(fitted) fit = {0};
    fit_arms(&fit, (fit_case){.arms = arms, .taxa = 260, .randomised = _i == 1});
    size_t taxa = fit.curves->num_taxa;
    size_t cells = fit.design->units.count * taxa;
    g_autoptr(gsl_rng) stream = txs_random_new(1, "weights", 0);
    g_autofree double *given = txs_zeros(cells);
    for (size_t k = 0; k < cells; k++) {
        /* The first taxon is missing from one unit, and the second from all but two. */
        given[k] = k == 0 || (k % taxa == 1 && k / taxa > 1) ? 0 : gsl_rng_uniform_pos(stream);
    }
    g_autofree double *weights = g_memdup2(given, cells * sizeof(double));
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_curves) weighted = txs_curves_refit(
        fit.curves, fit.curves->write, fit.curves->data, weights, (txs_control){0}, &error);
    txs_assert_ok(weighted != NULL, error);
    assert_reweighed(&fit, weighted, given, 0);
    assert_reweighed(&fit, weighted, given, 1);
    assert_reweighed(&fit, weighted, given, taxa - 1);
    ck_assert_double_lt(weighted->unit_shares[0], 1);
    ck_assert_double_eq(weighted->unit_shares[1], 1);
}
END_TEST

START_TEST(a_refit_with_even_weights_finds_the_same_batches)
{
    g_auto(fitted) fit = {0};
    fit_arms(&fit, (fit_case){.arms = ragged, .taxa = 40, .batched = true});
    g_autofree double *none = txs_zeros(fit.design->units.count * 40);
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_curves) again = txs_curves_refit(fit.curves, fit.curves->write, fit.curves->data,
                                                   none, (txs_control){0}, &error);
    txs_assert_ok(again != NULL, error);
    g_autofree double *expected = txs_curves_coefficients(fit.curves);
    g_autofree double *found = txs_curves_coefficients(again);
    for (size_t k = 0; k < fit.design->terms.width * 40; k++) {
        ck_assert_double_eq_tol(found[k], expected[k], 1e-9);
    }
}
END_TEST

START_TEST(a_taxon_that_never_changes_has_no_say_in_the_others_errors)
{
    const double constants[] = {0, 0.7};
    double variances[2];
    for (size_t k = 0; k < 2; k++) {
        g_auto(fitted) fit = {0};
        fit_arms(&fit, (fit_case){.arms = (txs_arm[]){{12, "0 7 14", {{0, 14, 1, 0}}},
                                                      {12, "0 7 14", TXS_UNTREATED},
                                                      {0}},
                                  .taxa = 40});
        for (size_t i = 0; i < txs_design_num_rows(fit.design); i++) {
            for (size_t j = 0; j < 10; j++) {
                ((double *)fit.outcome->values[fit.design->rows[i].sample])[j] =
                    constants[k] * (double)(1 + fit.design->rows[i].member);
            }
        }
        g_autoptr(GError) error = NULL;
        g_autoptr(txs_curves) curves =
            txs_curves_fit(fit.design, fit.outcome, (txs_control){0}, &error);
        txs_assert_ok(curves != NULL, error);
        g_auto(txs_estimates) estimates = {0};
        txs_assert_ok(
            txs_estimates_init(&estimates, curves, fit.on_axes, 1, (txs_control){0}, &error),
            error);
        variances[k] = estimates.variances[39];
    }
    ck_assert_double_eq_tol(variances[0], variances[1], 1e-12);
}
END_TEST

/* The noise is white, and a random level has its variance. Any other level is a term. */
START_TEST(a_forms_precision_is_that_of_a_dense_regression)
{
    g_auto(fitted) fit = {0};
    fit_arms(&fit, (fit_case){.arms = ragged, .taxa = FEW_TAXA, .caged = true});
    const txs_design *design = fit.design;
    txs_levels levels = (txs_levels)_i;
    size_t rows = txs_design_num_rows(design);
    size_t width = design->terms.width + design->num_members;
    g_autofree double *terms = txs_zeros(rows * width);
    g_autofree double *covariance = txs_zeros(rows * rows);
    for (size_t a = 0; a < rows; a++) {
        size_t member = design->rows[a].member;
        txs_sparse_add_rows(&design->matrix, a, 1, 1, terms + a * width);
        terms[a * width + design->terms.width +
              (levels == TXS_LEVELS_OF_UNITS ? txs_row_unit(design, a) : member)] =
            levels != TXS_LEVELS_RANDOM;
        for (size_t b = 0; b < rows; b++) {
            covariance[a * rows + b] =
                (a == b) + (levels == TXS_LEVELS_RANDOM && design->rows[b].member == member);
        }
    }
    g_autofree double *whitener = txs_plain_power(covariance, rows, -0.5);
    g_autofree double *white = txs_plain_product(whitener, terms, rows, rows, width);
    g_autofree double *solver = txs_plain_solver(white, rows, width);
    g_autofree double *contrast = txs_zeros(width);
    txs_design_add_contrast(design, TXS_TREATED, design->times.at[0], contrast);
    g_autofree double *weights = txs_plain_product(contrast, solver, 1, width, rows);
    double largest = 0;
    for (size_t u = 0; u < design->units.count; u++) {
        const double *own = weights + txs_unit_first_row(design, u);
        largest = MAX(largest, txs_dot(own, own, txs_unit_num_rows(design, u)));
    }

    g_auto(txs_precision) precision = txs_precision_of(design, (txs_control){0});
    memcpy(precision.contrasts, contrast, design->terms.width * sizeof(double));
    g_autofree bool *kept = memset(g_new(bool, width), true, width);
    g_autofree double *dominance = txs_zeros(precision.num_cells);
    g_autoptr(GError) error = NULL;
    g_free(txs_precision_variances(&precision, (txs_levels)((_i + 1) % 3), kept, NULL, &error));
    g_autofree double *variances =
        txs_precision_variances(&precision, levels, kept, dominance, &error);
    ck_assert_double_eq_tol(variances[0], txs_dot(weights, weights, rows), 1e-9);
    ck_assert_double_eq_tol(dominance[0], largest / variances[0], 1e-9);
}
END_TEST

/* The first has more units and taxa than the halves take at once, and the second more axes. */
static const txs_arm halved[][4] = {
    {{20, "0 7 14", {{0, 7, 1, 0}}},
     {20, "0 14", {{0, 7, 1, 0}}},
     {30, "0 14", TXS_UNTREATED},
     {0}},
    {{5, "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17", {{0, 9, 1, 0}}},
     {5, "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17", TXS_UNTREATED},
     {0}}};

START_TEST(each_half_is_a_fit_of_its_own)
{
    enum {
        TAXA = 70,
        SPLITS = 2
    };
    g_auto(fitted) fit = {0};
    fit_arms(&fit, (fit_case){.arms = halved[_i], .taxa = TAXA});
    ck_assert(_i == 0 || fit.curves->span.rank > 32);
    size_t units = fit.design->units.count;
    g_autoptr(gsl_rng) stream = txs_random_new(1, "halves", 0);
    g_autofree bool *first = g_new(bool, (SPLITS * units));
    for (size_t k = 0; k < SPLITS * units; k++) {
        /* Each half has some of both arms. */
        first[k] = k % 5 < 2 ? k % 5 == 0 : gsl_rng_uniform(stream) < 0.5;
    }
    double effects[SPLITS][2][TAXA];
    g_autoptr(GError) error = NULL;
    txs_assert_ok(txs_curves_in_halves(fit.curves, first, SPLITS, fit.on_axes, 1, (txs_control){0},
                                       effects[0][0], &error),
                  error);
    for (size_t half = 0; half < (size_t)2 * SPLITS; half++) {
        g_autofree bool *included = g_new(bool, units);
        for (size_t u = 0; u < units; u++) {
            included[u] = first[half / 2 * units + u] == (half % 2 == 0);
        }
        size_t taxon = half * (TAXA - 1) / 3;
        g_auto(regression) plain = regress(&fit, taxon, included, 0);
        ck_assert_double_eq_tol(effects[half / 2][half % 2][taxon],
                                txs_dot(plain.weights, plain.values, plain.rows), 1e-6);
    }
}
END_TEST

START_TEST(a_half_without_a_control_has_no_estimate)
{
    g_auto(fitted) fit = {0};
    fit_arms(&fit, (fit_case){.arms = one_control, .taxa = 24});
    double effects[2][24];
    g_autoptr(GError) error = NULL;
    txs_assert_ok(txs_curves_in_halves(fit.curves, (bool[]){true, true, true, false, false, false},
                                       1, fit.on_axes, 1, (txs_control){0}, effects[0], &error),
                  error);
    ck_assert_double_nan(effects[0][5]);
    ck_assert_double_finite(effects[1][5]);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, whitening_is_that_of_a_dense_cholesky_factor, 0,
                        G_N_ELEMENTS(noises));
    tcase_add_loop_test(cases, a_level_and_a_wander_are_their_best_linear_predictions, 0,
                        G_N_ELEMENTS(noises));
    tcase_add_loop_test(cases, errors_are_bell_and_mccaffreys, 0, G_N_ELEMENTS(fit_cases));
    tcase_add_test(cases, a_batch_is_a_random_effect_with_a_variance_for_each_taxon);
    tcase_add_test(cases, two_visits_give_welchs_test_of_the_changes);
    tcase_add_loop_test(cases, reweighing_takes_two_of_newtons_steps, 0, 2);
    tcase_add_test(cases, a_refit_with_even_weights_finds_the_same_batches);
    tcase_add_test(cases, a_taxon_that_never_changes_has_no_say_in_the_others_errors);
    tcase_add_loop_test(cases, a_forms_precision_is_that_of_a_dense_regression, 0, 3);
    tcase_add_loop_test(cases, each_half_is_a_fit_of_its_own, 0, G_N_ELEMENTS(halved));
    tcase_add_test(cases, a_half_without_a_control_has_no_estimate);
}
