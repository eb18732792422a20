#include "core/network/confirm.h"

#include "core/base/numeric.h"
#include "core/network/slow.h"
#include "core/network/target.h"

#include <math.h>
#include <string.h>

enum {
    SWEEPS = 200,
    LEAST_DF = 10,
};

static const double likely_from = 0.3;
static const double least_left = 1e-6; /* of a source's squares, or of a share */

typedef struct {
    txs_target target;
    size_t count;
    size_t taxa;
    double *sources;   /* [source][interval]: as predicted, and free of the target's terms */
    double *squares;   /* [source]: before those were taken out */
    double *change;    /* [interval] */
    double *leverages; /* [interval] */
    double *chances;   /* [source] */
} source_tests;

static void source_tests_clear(source_tests *work)
{
    txs_target_clear(&work->target);
    double *arrays[] = {work->sources, work->squares, work->change, work->leverages, work->chances};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++) {
        g_free(arrays[k]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(source_tests, source_tests_clear)

/* The variance is the larger of the model's and a sandwich estimate. The sandwich uses the
 * residuals without the link, so that a few extreme rows cannot make one significant. */
static void test_source(const source_tests *work, const double *source, const double *change,
                        double df, txs_link_evidence *evidence)
{
    const txs_intervals *intervals = work->target.background->intervals;
    double squares = txs_dot(source, source, work->count);
    double slope = txs_dot(source, change, work->count) / squares;
    g_autofree double *scores = txs_zeros(intervals->num_units);
    g_autofree double *shares = txs_zeros(intervals->num_units);
    double unlinked = 0;
    double linked = 0;
    for (size_t k = 0; k < work->count; k++) {
        double weight = source[k] / sqrt(MAX(1 - work->leverages[k], least_left));
        double score = weight * (change[k] - slope * source[k]);
        unlinked += weight * weight * change[k] * change[k];
        linked += score * score;
        scores[intervals->units[k]] += score;
        shares[intervals->units[k]] += source[k] * source[k] / squares;
    }
    double concentration = txs_dot(shares, shares, intervals->num_units);
    if (linked > 0 && concentration < 1 - least_left) {
        double by_model = (txs_dot(change, change, work->count) / squares - slope * slope) / df;
        evidence->slope = slope;
        evidence->variance = MAX(by_model, unlinked / (squares * squares));
        evidence->inflation =
            txs_dot(scores, scores, intervals->num_units) / (1 - concentration) / linked;
        evidence->unit_df = 1 / concentration - 1;
    }
}

/* Tests one likely source beside the others, or with `tested` past the last, all unlikely ones. */
static void test_beside_likely(const source_tests *work, size_t tested, txs_link_evidence *evidence)
{
    size_t count = work->count;
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree double *squares = txs_zeros(work->taxa);
    size_t width = 0;
    for (size_t j = 0; j < work->taxa; j++) {
        if (j != tested && work->chances[j] > likely_from) {
            g_array_append_vals(others, work->sources + j * count, (guint)count);
            squares[width++] = work->squares[j];
        }
    }
    size_t rank = 0;
    g_autofree double *axes =
        txs_axes_of((double *)others->data, squares, width, count, &rank, (txs_control){0}, NULL);
    size_t first = tested < work->taxa ? tested : 0;
    size_t number = tested < work->taxa ? 1 : work->taxa;
    g_autofree double *sources =
        g_memdup2(work->sources + first * count, number * count * sizeof(double));
    g_autofree double *change = g_memdup2(work->change, count * sizeof(double));
    txs_remove_axes(axes, rank, sources, number, count);
    txs_remove_axes(axes, rank, change, 1, count);
    double df = work->target.df - (double)rank - 1;
    for (size_t k = 0; k < number && df >= LEAST_DF; k++) {
        const double *source = sources + k * count;
        if (txs_dot(source, source, count) > least_left * work->squares[first + k]) {
            test_source(work, source, change, df, &evidence[first + k]);
        }
    }
}

bool txs_weigh_sources(const txs_background *background, size_t taxon, txs_link_evidence *evidence,
                       txs_control control, GError **error)
{
    size_t count = background->intervals->count;
    size_t taxa = background->intervals->num_taxa;
    g_auto(source_tests) work = {.target = txs_target_of(background, taxon),
                                 .count = count,
                                 .taxa = taxa,
                                 .sources = txs_zeros(taxa * count),
                                 .squares = txs_zeros(taxa),
                                 .chances = txs_zeros(taxa)};
    work.change = txs_target_guard(&work.target);
    if (!txs_control_check(control, error)) {
        return false;
    }
    work.leverages = txs_projection_leverages(&work.target.guard);
    for (size_t j = 0; j < taxa; j++) {
        double *own = work.sources + j * count;
        txs_add_products(own, j != taxon, background->expected + j * count, work.target.felt,
                         count);
        work.squares[j] = txs_dot(own, own, count);
    }
    txs_projection_remove(&work.target.guard, work.sources, taxa);

    g_autofree double *hints = txs_zeros(taxa);
    g_autofree double *strengths = txs_zeros(taxa);
    g_autofree double *hinted_strengths = txs_zeros(taxa);
    g_autofree double *slow = txs_zeros(taxa);
    txs_target_sample(&work.target, NULL, SWEEPS, work.chances, strengths);
    txs_target_sample(&work.target, work.sources, SWEEPS, hints, hinted_strengths);
    if (txs_background_slowness(background) > 0) {
        txs_slow_sample(background->intervals, taxon, SWEEPS, slow);
    }
    for (size_t j = 0; j < taxa; j++) {
        evidence[j] = (txs_link_evidence){
            .inclusion = MIN(work.chances[j], 1),
            .strength = work.chances[j] > 0 ? strengths[j] / work.chances[j] : 0,
            .slow_inclusion = slow[j],
            .hint = copysign(hints[j], hinted_strengths[j]),
            .slope = NAN};
    }
    test_beside_likely(&work, taxa, evidence);
    for (size_t j = 0; j < taxa; j++) {
        if (work.chances[j] > likely_from) {
            test_beside_likely(&work, j, evidence);
        }
    }
    return true;
}
