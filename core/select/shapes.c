#include "core/select/shapes.h"

#include "core/base/numeric.h"
#include "core/select/multiplicity.h"
#include "core/select/thresholds.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum {
    MOST_TIMES = 64,
    LONE_TIMES = 4, /* the first ones, each of which is a shape by itself */
    ROUNDS = 10,
    NUM_SCALES = 4,
    NUM_RISES = NUM_SCALES,     /* at once, and at each scale but the shortest */
    NUM_FALLS = NUM_SCALES + 2, /* at once, at each scale, and never */
    NUM_FADINGS = NUM_SCALES - 1,
    NUM_SHAPES = NUM_RISES * NUM_FALLS + NUM_FADINGS + 1,
};

typedef struct {
    const txs_design *design;
    size_t count;             /* of the times tested */
    size_t times[MOST_TIMES]; /* their indices in the design */
    double *covariance;       /* of the effects then */
    txs_span span;            /* of that covariance */
    GArray *weights;          /* [shape][time tested] */
} bank;

static void choose_times(bank *shapes)
{
    const txs_design *design = shapes->design;
    g_autofree size_t *seen = g_new(size_t, design->times.count);
    size_t count = 0;
    for (size_t t = 0; t < design->times.count; t++) {
        if (design->standings[TXS_TREATED * design->times.count + t] == TXS_SEEN) {
            seen[count++] = t;
        }
    }
    /* Of too many, each early one and ever fewer late ones. */
    shapes->count = MIN(count, MOST_TIMES);
    for (size_t k = 0; k < shapes->count; k++) {
        double share = (double)k / (MOST_TIMES - 1);
        shapes->times[k] =
            seen[k + (size_t)lround(pow(share, 3) * (double)(count - shapes->count))];
    }
}

/* The response to one course, `since` its start and `after` its end. `scales` ascend to half of the
 * follow-up. */
static double shape_value(size_t shape, const double *scales, double since, double after)
{
    if (shape < NUM_RISES * NUM_FALLS) {
        size_t rise = shape / NUM_FALLS;
        size_t fall = shape % NUM_FALLS;
        double risen = rise == 0 ? 1 : -expm1((after - since) / scales[rise]);
        return risen * (after == 0 || fall == NUM_FALLS - 1 ? 1
                        : fall == 0                         ? 0
                                                            : exp(-after / scales[fall - 1]));
    }
    if (shape < NUM_SHAPES - 1) {
        double phase = since / scales[shape - NUM_RISES * NUM_FALLS];
        return phase * exp(1 - phase);
    }
    double third = 2 * scales[NUM_SCALES - 1] / 3;
    return CLAMP(since / third - 1, 0, 1);
}

static double scenario_value(const bank *shapes, size_t scenario, size_t d, size_t shape,
                             const double *scales, double time)
{
    txs_courses courses = txs_design_courses(shapes->design, scenario)[d];
    double value = 0;
    for (size_t c = txs_courses_begun(courses, time); c-- > 0;) {
        const txs_course *course = &courses.items[c];
        value += (course->dose - shapes->design->terms.curves[d].rest) *
                 shape_value(shape, scales, time - course->start,
                             MAX(txs_elapsed(course->end, time), 0));
    }
    return value;
}

static double covariance_of(const bank *shapes, const double *left, const double *right)
{
    double sum = 0;
    for (size_t k = 0; k < shapes->count; k++) {
        sum += left[k] * txs_dot(shapes->covariance + k * shapes->count, right, shapes->count);
    }
    return sum;
}

/* Generalised least squares, unless the bank has a test that is much the same. */
static void add_shape(bank *shapes, const double *values)
{
    size_t count = shapes->count;
    size_t rank = shapes->span.rank;
    double on_axes[MOST_TIMES] = {0};
    double weights[MOST_TIMES] = {0};
    double height = 0;
    for (size_t k = 0; k < count; k++) {
        txs_add_scaled(on_axes, values[k], shapes->span.basis + k * rank, rank);
        height = fabs(values[k]) > fabs(height) ? values[k] : height;
    }
    double information = txs_dot(on_axes, on_axes, rank);
    if (fabs(height) < 1e-6 || information == 0) {
        return;
    }
    for (size_t k = 0; k < count; k++) {
        weights[k] = height / information * txs_dot(shapes->span.basis + k * rank, on_axes, rank);
    }
    for (size_t first = 0; first < shapes->weights->len; first += count) {
        const double *other = &g_array_index(shapes->weights, double, first);
        if (pow(covariance_of(shapes, weights, other), 2) >
            TXS_SAME_SHAPE * TXS_SAME_SHAPE * height * height / information *
                covariance_of(shapes, other, other)) {
            return;
        }
    }
    g_array_append_vals(shapes->weights, weights, (guint)count);
}

static void add_shapes(bank *shapes, size_t d)
{
    const txs_design *design = shapes->design;
    double start = MIN(txs_courses_first_start(txs_design_courses(design, TXS_TREATED)[d]),
                       txs_courses_first_start(txs_design_courses(design, TXS_CONTROL)[d]));
    double longest = design->times.at[shapes->times[shapes->count - 1]] - start;
    double shortest = longest;
    for (size_t k = shapes->count; k-- > 0 && design->times.at[shapes->times[k]] > start;) {
        shortest = design->times.at[shapes->times[k]] - start;
    }
    double scales[NUM_SCALES];
    for (size_t k = 0; k < NUM_SCALES; k++) {
        scales[k] = shortest / 2 * pow(longest / shortest, (double)k / (NUM_SCALES - 1));
    }
    for (size_t shape = 0; longest > 0 && shape < NUM_SHAPES; shape++) {
        double values[MOST_TIMES];
        for (size_t k = 0; k < shapes->count; k++) {
            double time = design->times.at[shapes->times[k]];
            values[k] = (scenario_value(shapes, TXS_TREATED, d, shape, scales, time) -
                         scenario_value(shapes, TXS_CONTROL, d, shape, scales, time)) /
                        design->terms.curves[d].scale;
        }
        add_shape(shapes, values);
    }
}

double *txs_shapes_weights(const txs_design *design, const double *contrasts, size_t rank,
                           size_t *count)
{
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(double));
    bank shapes = {.design = design, .weights = weights};
    choose_times(&shapes);
    size_t tested = shapes.count;
    g_autofree double *covariance = shapes.covariance = txs_zeros(tested * tested);
    double variances[MOST_TIMES];
    for (size_t k = 0; k < tested * tested; k++) {
        covariance[k] = txs_dot(contrasts + shapes.times[k / tested] * rank,
                                contrasts + shapes.times[k % tested] * rank, rank);
        variances[k / tested] = covariance[k / tested * (tested + 1)];
    }
    shapes.span = txs_span_of(covariance, variances, tested);
    for (size_t d = 0; tested > 0 && d < design->study->num_interventions; d++) {
        if (design->asked[d]) {
            add_shapes(&shapes, d);
        }
    }
    for (size_t k = 0; k < MIN(tested, LONE_TIMES); k++) {
        double values[MOST_TIMES] = {0};
        values[k] = 1;
        add_shape(&shapes, values);
    }
    txs_span_clear(&shapes.span);
    *count = tested > 0 ? weights->len / tested : 0;
    double *all = txs_zeros(*count * design->times.count);
    for (size_t k = 0; k < weights->len; k++) {
        all[k / tested * design->times.count + shapes.times[k % tested]] =
            g_array_index(weights, double, k);
    }
    return all;
}

/* One round of EM for how common each shape is among the responders. `factors` are Bayes factors
 * and `shares` gets each taxon's chance of having each shape, both [taxon][shape]. */
static void count_shapes(const double *factors, size_t num_shapes, size_t num_taxa, double *counts,
                         double *shares)
{
    double total = txs_mean(counts, num_shapes) * (double)num_shapes;
    for (size_t j = 0; j < num_taxa; j++) {
        const double *own = factors + j * num_shapes;
        double all = total / TXS_RESPONDER_ODDS + txs_dot(counts, own, num_shapes);
        for (size_t s = 0; s < num_shapes; s++) {
            shares[j * num_shapes + s] = counts[s] * own[s] / all;
        }
    }
    for (size_t s = 0; s < num_shapes; s++) {
        counts[s] = 1 / (double)num_shapes;
    }
    for (size_t j = 0; j < num_taxa; j++) {
        txs_add_scaled(counts, 1, shares + j * num_shapes, num_shapes);
    }
}

void txs_shapes_combine(const double *p_values, size_t num_shapes, size_t num_taxa,
                        double *combined)
{
    const double spread = 1 + TXS_RESPONDER_Z * TXS_RESPONDER_Z;
    g_autofree double *factors = txs_zeros(num_taxa * num_shapes);
    g_autofree double *shares = txs_zeros(num_taxa * num_shapes);
    g_autofree double *counts = txs_zeros(num_shapes);
    for (size_t k = 0; k < num_shapes * num_taxa; k++) {
        double z = gsl_cdf_ugaussian_Qinv(MAX(p_values[k], 1e-100) / 2);
        factors[k % num_taxa * num_shapes + k / num_taxa] =
            exp(z * z / 2 * (1 - 1 / spread)) / sqrt(spread);
        counts[k / num_taxa] = 1;
    }
    for (int round = 0; round < ROUNDS && num_shapes > 0; round++) {
        count_shapes(factors, num_shapes, num_taxa, counts, shares);
    }
    g_autofree double *own = txs_zeros(num_shapes);
    g_autofree double *weights = txs_zeros(num_shapes);
    for (size_t j = 0; j < num_taxa; j++) {
        for (size_t s = 0; s < num_shapes; s++) {
            own[s] = p_values[s * num_taxa + j];
            weights[s] = counts[s] - shares[j * num_shapes + s];
        }
        combined[j] = num_shapes > 0 ? txs_cauchy_combination(own, weights, num_shapes) : NAN;
    }
}
