#include "core/assess/scores.h"

#include "core/base/record.h"

#include <math.h>

enum {
    SUMS_PER_TALLY = sizeof(txs_tally) / sizeof(double),
    SIZES_PER_POINT = sizeof(txs_point) / sizeof(size_t),
};
static const char record_kind[] = "scores";

void txs_tally_count(txs_tally *tally, double time_ahead, double observed, double predicted,
                     double lower, double upper)
{
    double miss = observed - predicted;
    txs_tally_add(tally,
                  &(txs_tally){1, fabs(miss), miss * miss, observed, predicted, observed * observed,
                               predicted * predicted, observed * predicted, !isnan(lower),
                               observed >= lower && observed <= upper, time_ahead});
}

void txs_tally_add(txs_tally *tally, const txs_tally *other)
{
    tally->count += other->count;
    tally->absolute_errors += other->absolute_errors;
    tally->squared_errors += other->squared_errors;
    tally->observed += other->observed;
    tally->predicted += other->predicted;
    tally->observed_squares += other->observed_squares;
    tally->predicted_squares += other->predicted_squares;
    tally->products += other->products;
    tally->bounded += other->bounded;
    tally->covered += other->covered;
    tally->time_ahead += other->time_ahead;
}

txs_accuracy txs_tally_accuracy(const txs_tally *tally)
{
    double count = tally->count > 0 ? tally->count : NAN;
    double observed = tally->observed_squares - tally->observed * tally->observed / count;
    double predicted = tally->predicted_squares - tally->predicted * tally->predicted / count;
    double shared = tally->products - tally->observed * tally->predicted / count;
    bool both_vary =
        observed > 1e-12 * tally->observed_squares && predicted > 1e-12 * tally->predicted_squares;
    return (txs_accuracy){
        .mae = tally->absolute_errors / count,
        .rmse = sqrt(tally->squared_errors / count),
        .correlation = both_vary ? shared / sqrt(observed * predicted) : NAN,
        .coverage = tally->bounded > 0 ? tally->covered / tally->bounded : NAN,
    };
}

static size_t num_tallies(const txs_scores *scores)
{
    return scores->num_methods * scores->horizon * TXS_QUARTILES;
}

txs_scores *txs_scores_new(size_t num_methods, size_t horizon, size_t num_subjects,
                           size_t num_points)
{
    txs_scores *scores = g_new(txs_scores, 1);
    *scores = (txs_scores){.num_methods = num_methods,
                           .horizon = horizon,
                           .num_subjects = num_subjects,
                           .subject_errors = g_new(double, (num_methods * num_subjects)),
                           .num_points = num_points,
                           .points = g_new0(txs_point, num_points),
                           .taxa = g_new0(char *, num_points + 1),
                           .labels = g_new0(char *, num_points + 1),
                           .observed = g_new0(double, num_points),
                           .predicted = g_new0(double, (num_methods * num_points))};
    scores->tallies = g_new0(txs_tally, num_tallies(scores));
    for (size_t k = 0; k < num_methods * num_subjects; k++) {
        scores->subject_errors[k] = NAN;
    }
    return scores;
}

void txs_scores_free(txs_scores *scores)
{
    g_free(scores->tallies);
    g_free(scores->subject_errors);
    g_free(scores->points);
    g_strfreev(scores->taxa);
    g_strfreev(scores->labels);
    g_free(scores->observed);
    g_free(scores->predicted);
    g_free(scores);
}

GBytes *txs_scores_encode(const txs_scores *scores)
{
    size_t points = scores->num_points;
    GVariantDict *record = txs_record_new(record_kind, 1);
    txs_record_put_size(record, "num_methods", scores->num_methods);
    txs_record_put_size(record, "horizon", scores->horizon);
    txs_record_put_size(record, "num_subjects", scores->num_subjects);
    txs_record_put_numbers(record, "subject_errors", scores->subject_errors,
                           scores->num_methods * scores->num_subjects);
    txs_record_put_size(record, "num_points", points);
    txs_record_put_numbers(record, "tallies", (const double *)scores->tallies,
                           num_tallies(scores) * SUMS_PER_TALLY);
    txs_record_put_sizes(record, "points", (const size_t *)scores->points,
                         points * SIZES_PER_POINT);
    txs_record_put_texts(record, "taxa", scores->taxa, points);
    txs_record_put_texts(record, "labels", scores->labels, points);
    txs_record_put_numbers(record, "observed", scores->observed, points);
    txs_record_put_numbers(record, "predicted", scores->predicted, scores->num_methods * points);
    return txs_record_finish(record);
}

txs_scores *txs_scores_decode(GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, record_kind, 1, error)) {
        return NULL;
    }
    g_autoptr(txs_scores) scores = g_new0(txs_scores, 1);
    scores->num_methods = txs_reader_size(&reader, "num_methods");
    scores->horizon = txs_reader_size(&reader, "horizon");
    scores->num_subjects = txs_reader_size(&reader, "num_subjects");
    scores->subject_errors =
        txs_reader_numbers(&reader, "subject_errors", scores->num_methods * scores->num_subjects);
    size_t points = scores->num_points = txs_reader_size(&reader, "num_points");
    scores->tallies =
        (txs_tally *)txs_reader_numbers(&reader, "tallies", num_tallies(scores) * SUMS_PER_TALLY);
    scores->points = (txs_point *)txs_reader_sizes(&reader, "points", points * SIZES_PER_POINT);
    scores->taxa = txs_reader_texts(&reader, "taxa", points);
    scores->labels = txs_reader_texts(&reader, "labels", points);
    scores->observed = txs_reader_numbers(&reader, "observed", points);
    scores->predicted = txs_reader_numbers(&reader, "predicted", scores->num_methods * points);
    return txs_reader_check(&reader, error) ? g_steal_pointer(&scores) : NULL;
}
