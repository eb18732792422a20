#include "core/select/shapes.h"

#include "core/base/numeric.h"
#include "core/select/multiplicity.h"
#include "core/select/thresholds.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

enum {
    MOST_POINTS = 64,
    LONE_TIMES = 4,  /* the first ones, each of which is a shape by itself */
    MOST_BUMPS = 12, /* over the later times */
    BROAD_BUMPS = 4,
    ROUNDS = 10,
    FOLDS = 8,
    NUM_SCALES = 4,
    NUM_RISES = NUM_SCALES,     /* at once, and at each scale but the shortest */
    NUM_FALLS = NUM_SCALES + 2, /* at once, at each scale, and never */
    NUM_FADINGS = NUM_SCALES - 1,
    NUM_SHAPES = NUM_RISES * NUM_FALLS + NUM_FADINGS + 1,
};

/* The points of the curve that are tested: times under the question's scenarios, and then times
 * under a course that goes on, where some subjects' did. */
typedef struct {
    const txs_design *design;
    const txs_curves *curves;
    size_t count;
    size_t num_asked;
    size_t places[MOST_POINTS]; /* of the first kind, among the design's times */
    double times[MOST_POINTS];
    txs_course lasting;
    double *contrasts;  /* [point][axis] */
    double *covariance; /* of the effects there */
    txs_span span;      /* of that covariance */
    GArray *weights;    /* [shape][point] */
    GArray *values;     /* likewise */
    size_t num_bumps;
} bank;

static void choose_times(bank *shapes, const double *contrasts, const bool *tested)
{
    const txs_design *design = shapes->design;
    size_t rank = shapes->curves->span.rank;
    g_autofree size_t *seen = g_new(size_t, design->times.count);
    size_t count = 0;
    for (size_t t = 0; t < design->times.count; t++) {
        if (tested[t]) {
            seen[count++] = t;
        }
    }
    /* Of too many, each early one and ever fewer late ones. */
    shapes->num_asked = shapes->count = MIN(count, MOST_POINTS);
    for (size_t k = 0; k < shapes->count; k++) {
        double share = (double)k / (MOST_POINTS - 1);
        size_t t = shapes->places[k] =
            seen[k + (size_t)lround(pow(share, 3) * (double)(count - shapes->count))];
        shapes->times[k] = design->times.at[t];
        memcpy(shapes->contrasts + k * rank, contrasts + t * rank, rank * sizeof(double));
    }
}

/* Where the lengths differ, the usual course stands for them all, so the longer ones count too. */
static void add_longer_courses(bank *shapes, size_t d)
{
    const txs_design *design = shapes->design;
    txs_courses asked = txs_design_courses(design, TXS_TREATED)[d];
    if (design->dosings[d].continuous || design->hosts != NULL || design->num_scenarios > 2 ||
        txs_design_courses(design, TXS_CONTROL)[d].count > 0 || asked.count != 1 ||
        !txs_courses_equal(asked, txs_courses_in(design->dosings[d].usual))) {
        return;
    }
    const txs_curve *curve = txs_transfer_curve(&design->terms.transfers[d], asked.items->dose);
    /* Past the last time tested, only a term for each visit keeps the drift out. */
    bool unbounded = design->question->times->len == 0 && design->terms.calendar.middles.count > 0;
    double last = unbounded ? INFINITY : shapes->times[shapes->num_asked - 1];
    shapes->lasting = (txs_course){0, 0, INFINITY, asked.items->dose};
    g_autofree txs_courses *courses = g_new0(txs_courses, design->terms.num_interventions);
    courses[d] = (txs_courses){&shapes->lasting, 1};
    for (size_t k = 0; k < curve->during.count && shapes->count < MOST_POINTS; k++) {
        double time = shapes->times[shapes->count] = curve->during.at[k];
        g_autofree double *row = txs_zeros(design->terms.width);
        txs_terms_add_response(&design->terms, d, courses, design->usual_host, time, 1, row);
        shapes->count +=
            time > asked.items->end && time <= last &&
            txs_curves_express(shapes->curves, row,
                               shapes->contrasts + shapes->count * shapes->curves->span.rank);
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

static double courses_value(const bank *shapes, txs_courses courses, size_t d, size_t shape,
                            const double *scales, double time)
{
    double value = 0;
    for (size_t c = txs_courses_begun(courses, time); c-- > 0;) {
        const txs_course *course = &courses.items[c];
        value += (course->dose - shapes->design->terms.transfers[d].rest) *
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
    double on_axes[MOST_POINTS] = {0};
    double weights[MOST_POINTS] = {0};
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
    for (size_t k = 0; k < count; k++) {
        double value = values[k] / height;
        g_array_append_val(shapes->values, value);
    }
}

static void add_shapes(bank *shapes, size_t d)
{
    const txs_design *design = shapes->design;
    txs_courses treated = txs_design_courses(design, TXS_TREATED)[d];
    txs_courses control = txs_design_courses(design, TXS_CONTROL)[d];
    double start = MIN(txs_courses_first_start(treated), txs_courses_first_start(control));
    double longest = shapes->times[shapes->num_asked - 1] - start;
    double shortest = longest;
    for (size_t k = shapes->num_asked; k-- > 0 && shapes->times[k] > start;) {
        shortest = shapes->times[k] - start;
    }
    double scales[NUM_SCALES];
    for (size_t k = 0; k < NUM_SCALES; k++) {
        scales[k] = shortest / 2 * pow(longest / shortest, (double)k / (NUM_SCALES - 1));
    }
    for (size_t shape = 0; longest > 0 && shape < NUM_SHAPES; shape++) {
        double values[MOST_POINTS];
        for (size_t k = 0; k < shapes->count; k++) {
            txs_courses given =
                k < shapes->num_asked ? treated : (txs_courses){&shapes->lasting, 1};
            values[k] = (courses_value(shapes, given, d, shape, scales, shapes->times[k]) -
                         courses_value(shapes, control, d, shape, scales, shapes->times[k])) /
                        design->terms.transfers[d].scale;
        }
        add_shape(shapes, values);
    }
}

/* Tents over the times from `first` on, each reaching to the middle of the next. */
static void add_tents(bank *shapes, size_t first, size_t count)
{
    for (size_t tent = 0; tent < count; tent++) {
        double reach = (double)(shapes->num_asked - first) / (double)count;
        double centre = (double)first - 0.5 + ((double)tent + 0.5) * reach;
        double values[MOST_POINTS] = {0};
        for (size_t k = 0; k < shapes->num_asked; k++) {
            values[k] = MAX(1 - fabs((double)k - centre) / reach, 0);
        }
        add_shape(shapes, values);
    }
}

/* A bloom may come and go at any time, which no rise and fall from the start describes. It may be
 * over in one visit, or last for several. */
static void add_bumps(bank *shapes)
{
    size_t first = MIN(shapes->num_asked, LONE_TIMES);
    size_t before = shapes->weights->len;
    add_tents(shapes, first, MIN(shapes->num_asked - first, MOST_BUMPS));
    add_tents(shapes, 0, shapes->num_asked >= 2 * LONE_TIMES ? BROAD_BUMPS : 0);
    shapes->num_bumps = (shapes->weights->len - before) / shapes->count;
}

static void fill_bank(bank *shapes)
{
    const txs_design *design = shapes->design;
    size_t inputs = design->study->num_interventions;
    size_t lead = txs_design_first_asked(design);
    if (memchr(design->asked + lead + 1, true, inputs - lead - 1) == NULL) {
        add_longer_courses(shapes, lead);
    }
    size_t count = shapes->count;
    size_t rank = shapes->curves->span.rank;
    g_autofree double *covariance = shapes->covariance = txs_zeros(count * count);
    double variances[MOST_POINTS];
    txs_multiply(count, count, rank, TXS_PLAIN(shapes->contrasts, rank),
                 TXS_TRANSPOSED(shapes->contrasts, rank), 0, covariance, count);
    for (size_t k = 0; k < count; k++) {
        variances[k] = covariance[k * count + k];
    }
    shapes->span = txs_span_of(covariance, variances, count);
    for (size_t d = 0; d < inputs; d++) {
        if (design->asked[d]) {
            add_shapes(shapes, d);
        }
    }
    for (size_t k = 0; k < MIN(shapes->num_asked, LONE_TIMES); k++) {
        double values[MOST_POINTS] = {0};
        values[k] = 1;
        add_shape(shapes, values);
    }
    add_bumps(shapes);
    txs_span_clear(&shapes->span);
}

/* Between the points, a shape is taken as straight. */
static void write_by_time(const bank *shapes, size_t shape, txs_shapes *found)
{
    const txs_knots *times = &shapes->design->times;
    const double *weights = &g_array_index(shapes->weights, double, shape * shapes->count);
    const double *values = &g_array_index(shapes->values, double, shape * shapes->count);
    for (size_t k = 0; k < shapes->num_asked; k++) {
        size_t end = k + 1 < shapes->num_asked ? shapes->places[k + 1] : shapes->places[k] + 1;
        found->weights[shape * times->count + shapes->places[k]] = weights[k];
        for (size_t t = shapes->places[k]; t < end; t++) {
            double along = t > shapes->places[k] ? (times->at[t] - shapes->times[k]) /
                                                       (shapes->times[k + 1] - shapes->times[k])
                                                 : 0;
            found->values[shape * times->count + t] =
                along > 0 ? values[k] + along * (values[k + 1] - values[k]) : values[k];
        }
    }
}

txs_shapes txs_shapes_of(const txs_curves *curves, const double *by_time, const bool *tested)
{
    size_t rank = curves->span.rank;
    size_t times = curves->design->times.count;
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree double *points = txs_zeros(MOST_POINTS * rank);
    bank shapes = {.design = curves->design,
                   .curves = curves,
                   .contrasts = points,
                   .weights = weights,
                   .values = values};
    choose_times(&shapes, by_time, tested);
    if (shapes.count > 0) {
        fill_bank(&shapes);
    }
    size_t count = shapes.count > 0 ? weights->len / shapes.count : 0;
    txs_shapes found = {count,
                        shapes.num_bumps,
                        txs_zeros(count),
                        txs_zeros(count * rank),
                        txs_zeros(count * times),
                        txs_zeros(count * times)};
    txs_multiply(count, rank, shapes.count, TXS_PLAIN((double *)weights->data, shapes.count),
                 TXS_PLAIN(points, rank), 0, found.contrasts, rank);
    for (size_t shape = 0; shape < count; shape++) {
        write_by_time(&shapes, shape, &found);
        found.variances[shape] =
            txs_dot(found.contrasts + shape * rank, found.contrasts + shape * rank, rank);
    }
    return found;
}

void txs_shapes_clear(txs_shapes *shapes)
{
    g_free(shapes->variances);
    g_free(shapes->contrasts);
    g_free(shapes->weights);
    g_free(shapes->values);
}

/* Estimates by EM how many responders have each shape, from the taxa outside one fold. `factors`
 * are their Bayes factors, [taxon][shape]. */
static void count_shapes(const double *factors, const double *priors, size_t num_shapes,
                         size_t num_taxa, size_t fold, double *counts)
{
    g_autofree double *support = txs_zeros(num_shapes);
    for (int round = 0; round <= ROUNDS; round++) {
        double total = 0;
        for (size_t s = 0; s < num_shapes; s++) {
            counts[s] = priors[s] + (round > 0 ? counts[s] * support[s] : 0);
            total += counts[s];
            support[s] = 0;
        }
        for (size_t j = 0; j < num_taxa && round < ROUNDS; j++) {
            const double *own = factors + j * num_shapes;
            if (j % FOLDS != fold) {
                txs_add_scaled(support,
                               1 / (total / TXS_RESPONDER_ODDS + txs_dot(counts, own, num_shapes)),
                               own, num_shapes);
            }
        }
    }
}

static double *prior_weights(const txs_shapes *shapes, bool doubled)
{
    size_t count = shapes->count;
    size_t plain = count - shapes->num_bumps;
    double *priors = txs_zeros(2 * count + 1);
    for (size_t s = 0; s < count; s++) {
        priors[s] = s < plain ? 1 / (double)plain : TXS_BUMP_ODDS / (double)shapes->num_bumps;
    }
    /* Without a baseline, the plainest shape alone rests on differences between subjects, and needs
     * the weight more than the others do. */
    double usual = txs_known_quantile(shapes->variances, count, 0.5);
    priors[0] += TXS_PLAIN_SHAPE_ODDS * fmax(shapes->variances[0] / usual, 1);
    for (size_t s = 0; doubled && s < count; s++) {
        priors[count + s] = TXS_OWN_SCALE_WEIGHT * priors[s];
        priors[s] -= priors[count + s];
    }
    return priors;
}

/* How many taxa are sure to respond, by the prior weights alone, which no luck has swayed. */
static double count_sure(const double *p_values, const double *priors, size_t tests, size_t taxa)
{
    g_autofree double *own = txs_zeros(tests);
    g_autofree double *combined = txs_zeros(2 * taxa);
    for (size_t j = 0; j < taxa && tests > 0; j++) {
        for (size_t s = 0; s < tests; s++) {
            own[s] = p_values[s * taxa + j];
        }
        combined[j] = txs_cauchy_combination(own, priors, tests);
    }
    txs_q_values(combined, taxa, combined + taxa);
    double sure = 0;
    for (size_t j = 0; j < taxa; j++) {
        sure += combined[taxa + j] <= TXS_SURE_RATE;
    }
    return sure;
}

/* A new [taxon][test] of Bayes factors. Taxa that move together share their luck, and a test that
 * it favours has z-scores that spread widely in all of them. That spread is taken out, but less the
 * more taxa surely respond, since a response spreads them too. */
static double *bayes_factors(const double *p_values, size_t tests, size_t taxa, double sure)
{
    const double spread = 1 + TXS_RESPONDER_Z * TXS_RESPONDER_Z;
    double *factors = txs_zeros(taxa * tests);
    g_autofree double *scores = txs_zeros(taxa);
    for (size_t s = 0; s < tests; s++) {
        for (size_t j = 0; j < taxa; j++) {
            scores[j] = gsl_cdf_ugaussian_Qinv(MAX(p_values[s * taxa + j], 1e-100) / 2);
        }
        double usual =
            pow(MAX(txs_known_quantile(scores, taxa, 0.5) / TXS_USUAL_Z, 1), 1 / (1 + sure));
        for (size_t j = 0; j < taxa; j++) {
            double z = scores[j] / usual;
            factors[j * tests + s] = exp(z * z / 2 * (1 - 1 / spread)) / sqrt(spread);
        }
    }
    return factors;
}

/* No taxon has a say in its own weights, or it would be tested by its own best shape. */
void txs_shapes_combine(const txs_shapes *shapes, const double *p_values, bool doubled,
                        size_t num_taxa, double *combined, double *taxon_weights)
{
    size_t tests = doubled ? 2 * shapes->count : shapes->count;
    g_autofree double *priors = prior_weights(shapes, doubled);
    g_autofree double *factors =
        bayes_factors(p_values, tests, num_taxa, count_sure(p_values, priors, tests, num_taxa));
    g_autofree double *own = txs_zeros(tests);
    g_autofree double *weights = txs_zeros(tests);
    for (size_t fold = 0; fold < FOLDS; fold++) {
        count_shapes(factors, priors, tests, num_taxa, fold, weights);
        for (size_t j = fold; j < num_taxa; j += FOLDS) {
            for (size_t s = 0; s < tests; s++) {
                own[s] = p_values[s * num_taxa + j];
                taxon_weights[j * shapes->count + s % shapes->count] += weights[s];
            }
            combined[j] = tests > 0 ? txs_cauchy_combination(own, weights, tests) : NAN;
        }
    }
}
