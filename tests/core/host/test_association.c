/* A measurement's scale, and its associations against a slow twin with whole matrices. */
#include "core/base/numeric.h"
#include "core/host/association.h"
#include "core/host/scale.h"
#include "core/host/thresholds.h"
#include "tests/support/measured.h"
#include "tests/support/studies.h"
#include "tests/support/support.h"
#include "tests/support/trials.h"

static const struct {
    double values[8];
    txs_scale_kind asked;
    txs_measured_scale chosen;
} scales[] = {
    {{61, 70, 75, 82, 68, 90, 77, NAN}, TXS_ANY_SCALE, {TXS_AS_GIVEN, 0}},
    {{61, 70, 75, 82, 68, 90, 77, NAN}, TXS_LOG2, {TXS_LOG2, 0}},
    {{12, 40, 95, 300, 800, 2100, 55, 20}, TXS_ANY_SCALE, {TXS_LOG2, 0}},
    {{12, 40, 95, 300, 800, 2100, 55, 20}, TXS_AS_GIVEN, {TXS_AS_GIVEN, 0}},
    {{-1, 40, 95, 300, 800, 2100, 55, 20}, TXS_ANY_SCALE, {TXS_AS_GIVEN, 0}},
    {{0, 0, 400, 9e3, 2e5, 4e6, 3e7, 0}, TXS_ANY_SCALE, {TXS_LOG2, 400}},
    {{0, 2.5, 10, 15, 20, 32.5, 40, 25}, TXS_ANY_SCALE, {TXS_AS_GIVEN, 0}},
    {{1, 1, 1, 1, 2, 2, 3, 7}, TXS_ANY_SCALE, {TXS_AS_GIVEN, 0}},
    {{0, 1, 1, 0, 0, 0, NAN, 0}, TXS_ANY_SCALE, {TXS_SHARE, 0}},
    {{0, 0, 0, 0, 0, 0, 0, 0}, TXS_LOG2, {TXS_AS_GIVEN, 0}},
};

START_TEST(the_values_choose_their_scale)
{
    txs_measured_scale scale = txs_scale_choose(scales[_i].values, 8, scales[_i].asked);
    ck_assert_int_eq(scale.kind, scales[_i].chosen.kind);
    ck_assert_double_eq(scale.offset, scales[_i].chosen.offset);
    double value = scales[_i].values[2];
    ck_assert_double_eq_tol(txs_scale_undo(scale, txs_scale_apply(scale, value)), value, 1e-9);
}
END_TEST

/* [row][row]: what is left of a taxon once the levels, the axes and the measurement are fitted. */
static double *residual_maker(const txs_adjusted_taxa *taxa, const double *axis)
{
    size_t rows = taxa->num_rows;
    double *maker = txs_zeros(rows * rows);
    for (size_t i = 0; i < rows; i++) {
        double mates = 0;
        for (size_t k = 0; k < rows; k++) {
            mates += taxa->subjects[k] == taxa->subjects[i];
        }
        for (size_t k = 0; k < rows; k++) {
            double *cell = &maker[i * rows + k];
            *cell = (i == k) - axis[i] * axis[k] -
                    (taxa->nuisance.within && taxa->subjects[k] == taxa->subjects[i]) / mates;
            for (size_t a = 0; a < taxa->nuisance.rank; a++) {
                *cell -= taxa->nuisance.axes[a * rows + i] * taxa->nuisance.axes[a * rows + k];
            }
        }
    }
    return maker;
}

/* [unit][row]: the weights on a taxon's values that give each unit's score. Under independent noise
 * of variance 1, a score's variance is the unit's share of the measurement's squares. */
static double *score_weights(const txs_adjusted_taxa *taxa, const double *axis)
{
    size_t rows = taxa->num_rows;
    g_autofree double *maker = residual_maker(taxa, axis);
    double *weights = txs_zeros(taxa->num_units * rows);
    for (size_t u = 0; u < taxa->num_units; u++) {
        double *own = weights + u * rows;
        double share = 0;
        for (size_t i = taxa->first_rows[u]; i < taxa->first_rows[u + 1]; i++) {
            txs_add_scaled(own, axis[i], maker + i * rows, rows);
            share += axis[i] * axis[i];
        }
        txs_normalise_rows(own, 1, rows);
        for (size_t i = 0; i < rows; i++) {
            own[i] *= sqrt(share);
        }
    }
    return weights;
}

static double satterthwaite(const double *weights, size_t units, size_t rows)
{
    double trace = 0;
    double squares = 0;
    for (size_t k = 0; k < units * units; k++) {
        double product = txs_dot(weights + k / units * rows, weights + k % units * rows, rows);
        trace += k / units == k % units ? product : 0;
        squares += product * product;
    }
    return trace * trace / squares;
}

static double *without_gaps(const double *values, size_t count)
{
    double *known = txs_zeros(count);
    for (size_t i = 0; i < count; i++) {
        known[i] = isnan(values[i]) ? 0 : values[i];
    }
    return known;
}

static void compare_with_twin(const txs_adjusted_taxa *taxa, const txs_associations *found)
{
    size_t rows = taxa->num_rows;
    size_t count = taxa->num_taxa;
    g_autofree double *axis = without_gaps(found->adjusted, rows);
    txs_normalise_rows(axis, 1, rows);
    g_autofree double *weights = score_weights(taxa, axis);
    double own = satterthwaite(weights, taxa->num_units, rows);
    double df = -1;
    for (size_t i = 0, levelled = SIZE_MAX; i < rows; i++) {
        if (!isnan(found->adjusted[i])) {
            df += (!taxa->nuisance.within || taxa->subjects[i] == levelled) - taxa->leverages[i];
            levelled = taxa->subjects[i];
        }
    }
    g_autofree double *variances = txs_zeros(count);
    g_autofree double *effects = txs_zeros(count);
    double ratios = 1;
    for (size_t j = 0; j < count; j++) {
        g_autofree double *given = txs_association_points(taxa, found->adjusted, 0, j);
        g_autofree double *points = without_gaps(given, rows);
        double length = sqrt(txs_dot(points, points, rows));
        effects[j] = txs_dot(points, axis, rows) / length;
        for (size_t u = 0; u < taxa->num_units; u++) {
            double score = 0;
            for (size_t i = 0; i < rows; i++) {
                score += weights[u * rows + i] * taxa->values[i * count + j];
            }
            variances[j] += pow(score / length, 2);
        }
        ratios += variances[j] * df / (1 - effects[j] * effects[j]);
    }
    double ratio = MAX(ratios / (double)(count + 1), 1);
    for (size_t j = 0; j < count; j++) {
        double square = effects[j] * effects[j];
        double variance = MAX(variances[j], ratio * (1 - square) / df) + square / (own * df);
        ck_assert_double_eq_tol(found->effects[j], effects[j], 1e-7);
        ck_assert_double_eq_tol(found->errors[j], sqrt(variance), 1e-7);
    }
    ck_assert_double_ge(found->df, own);
    ck_assert_double_le(found->df, own + (own + TXS_EARNED_DF) / ratio + 1e-7);
}

/* Each arm at each visit, and within subjects each of them, has nothing left. */
static void assert_adjusted(const txs_adjusted_taxa *taxa, const double *values)
{
    for (size_t i = 0; i < taxa->num_rows; i++) {
        double cell = 0;
        double level = 0;
        for (size_t k = 0; k < taxa->num_rows; k++) {
            double value = isnan(values[k]) ? 0 : values[k];
            bool same_arm = (taxa->subjects[k] < 12) == (taxa->subjects[i] < 12);
            cell += same_arm && taxa->times[k] == taxa->times[i] ? value : 0;
            level += taxa->nuisance.within && taxa->subjects[k] == taxa->subjects[i] ? value : 0;
        }
        ck_assert_double_eq_tol(cell, 0, 1e-7);
        ck_assert_double_eq_tol(level, 0, 1e-7);
    }
}

/* Each relation, with and without gaps, and with and without cages. */
START_TEST(associations_agree_with_their_twin)
{
    txs_relation relation = (txs_relation)(_i % TXS_NUM_RELATIONS);
    bool gaps = _i / TXS_NUM_RELATIONS % 2 == 1;
    txs_trial_settings settings = txs_test_quiet();
    settings.cage_size = _i / TXS_NUM_RELATIONS / 2 == 1 ? 3 : 0;
    settings.cage_share = 0.5;
    g_autoptr(txs_study) study = txs_test_arms(
        settings,
        (txs_arm[]){{12, "0 7 14 28", TXS_UNTREATED}, {12, "0 7 14 28", {{0, 14, 1, 0}}}, {0}});
    txs_measurements *table = txs_test_measure(study, TXS_MEASURED_BY_SAMPLE, NULL, "m");
    txs_test_add_noise(table, 1, 1);
    double *values = table->columns->values;
    for (size_t row = 0; row < table->num_rows; row++) {
        bool missing = gaps && (row % 7 == 3 || table->subjects[row] % 11 == 2);
        bool taken = relation == TXS_WITHIN_SUBJECTS || table->times[row] == 28;
        values[row] = taken && !missing ? values[row] : NAN;
    }
    g_auto(txs_question) question = txs_question_as_given(study, 0);
    question.group = txs_study_group(study);
    g_autoptr(txs_design) design = txs_test_design(study, &question, NULL);
    ck_assert_int_eq(design->units.grouped, settings.cage_size > 0);
    txs_measured_table measured = txs_measured_table_of(design);
    ck_assert_int_eq(txs_relation_of(&measured, values), MIN(relation, TXS_BETWEEN_SAMPLES));

    g_autoptr(GError) error = NULL;
    g_autofree double *no_shift = txs_zeros(design->panel->num_taxa);
    g_autoptr(txs_adjusted_taxa) taxa =
        txs_adjusted_taxa_new(&measured, relation, no_shift, (txs_control){0}, &error);
    g_autofree double *paired = txs_paired_values(&measured, taxa, values);
    g_auto(txs_associations) found;
    txs_assert_ok(txs_associations_init(&found, taxa, paired, (txs_control){0}, &error), error);
    assert_adjusted(taxa, found.adjusted);
    compare_with_twin(taxa, &found);
    txs_measured_table_clear(&measured);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, the_values_choose_their_scale, 0, G_N_ELEMENTS(scales));
    tcase_add_loop_test(cases, associations_agree_with_their_twin, 0, 4 * TXS_NUM_RELATIONS);
}
