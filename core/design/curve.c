#include "core/design/curve.h"

#include <math.h>

enum {
    STRETCH_TERMS = 2,
    FEWEST_STRETCHED = 6, /* courses */
};
/* How far from the samples a time or a length still counts as seen: before the first, past the
 * last, and towards the end of a course after which there are samples again. */
static const double early_slip = 0.1;
static const double late_slip = 0.02;
static const double bridged_slip = 0.5;
static const double stretched_ratio = 1.5;

static void widen(txs_range *range, double value)
{
    *range = (txs_range){MIN(range->least, value), MAX(range->most, value)};
}

static bool holds(txs_range range, double value)
{
    return value >= (1 - late_slip) * range.least && value <= (1 + late_slip) * range.most;
}

static double held_time(const txs_course *course, double hold, double time)
{
    return course->start < hold ? MIN(time, hold) : time;
}

txs_curve_survey txs_curve_survey_new(void)
{
    const txs_range empty = {INFINITY, -INFINITY};
    return (txs_curve_survey){{.seen_during = empty, .seen_after = empty, .lengths = empty},
                              txs_sightings_new(),
                              txs_sightings_new(),
                              g_array_new(FALSE, FALSE, sizeof(double)),
                              empty};
}

void txs_curve_survey_add(txs_curve_survey *survey, const txs_course *course, txs_sighting seen,
                          const double *times, const double *real, size_t count, double hold,
                          bool sampled)
{
    txs_curve *curve = &survey->curve;
    bool ended = false;
    for (size_t v = 0; v < count; v++) {
        double time = held_time(course, hold, times[v]);
        double past = txs_elapsed(course->end, time);
        seen.time = past > 0 ? past : txs_elapsed(course->start, time);
        if (seen.time > 0 && isfinite(seen.time)) {
            g_array_append_vals(past > 0 ? survey->after : survey->during, &seen, sampled);
            txs_range *range = past > 0 ? &curve->seen_after : &curve->seen_during;
            double slip = time == times[v] ? real[v] - time : 0;
            widen(range, seen.time);
            widen(range, MAX(seen.time + slip, seen.time / 2));
        }
        ended |= past > 0;
        if (time == hold && course->start < hold) {
            break;
        }
    }
    double length = txs_elapsed(course->start, course->end);
    if (isfinite(length)) {
        widen(&survey->given, length);
    }
    if (ended && isfinite(length)) {
        g_array_append_val(survey->lengths, length);
        widen(&curve->lengths, length);
    }
}

txs_curve txs_curve_survey_finish(txs_curve_survey *survey)
{
    g_autoptr(GArray) during = survey->during;
    g_autoptr(GArray) after = survey->after;
    g_autoptr(GArray) lengths = survey->lengths;
    txs_curve curve = survey->curve;
    curve.usual_length = lengths->len > 0 ? txs_middle_value(lengths) : 0;
    curve.stretches = lengths->len >= FEWEST_STRETCHED &&
                      curve.lengths.most > stretched_ratio * curve.lengths.least;
    /* The last period of a crossover has no samples after it, and may be a day shorter. */
    if (lengths->len > 0) {
        curve.lengths =
            (txs_range){MAX(survey->given.least, (1 - TXS_LENGTH_SLIP) * curve.lengths.least),
                        MIN(survey->given.most, curve.lengths.most / (1 - TXS_LENGTH_SLIP))};
    }
    curve.during = txs_visits_knots(during, 0);
    curve.after = txs_visits_knots(after, curve.usual_length);
    return curve;
}

void txs_curve_clear(txs_curve *curve)
{
    txs_knots_clear(&curve->during);
    txs_knots_clear(&curve->after);
}

size_t txs_curve_width(const txs_curve *curve)
{
    return curve->during.count + curve->after.count + (curve->stretches ? STRETCH_TERMS : 0);
}

double txs_curve_term_time(const txs_curve *curve, size_t term)
{
    if (term < curve->during.count) {
        return curve->during.at[term];
    }
    size_t knot = term - curve->during.count;
    return curve->usual_length + (knot < curve->after.count ? curve->after.at[knot] : 0);
}

double txs_curve_nearest_length(const txs_curve *curve, const txs_course *course)
{
    double length = txs_elapsed(course->start, course->end);
    if (curve->lengths.least > curve->lengths.most) {
        return NAN;
    }
    return holds(curve->lengths, length) ? length
                                         : CLAMP(length, curve->lengths.least, curve->lengths.most);
}

/* Before the first sample under a course, the response is drawn as rising from zero. */
static bool add_during(const txs_curve *curve, double since, double weight, double *terms)
{
    bool early = since < (1 - early_slip) * curve->seen_during.least;
    txs_knots_add(&curve->during, since, early ? weight * since / curve->seen_during.least : weight,
                  terms);
    return !early && since <= (1 + (since <= curve->lengths.most ? bridged_slip : late_slip)) *
                                  curve->seen_during.most;
}

static void add_stretch(const txs_curve *curve, double length, double past, double weight,
                        double *terms)
{
    double unit = curve->lengths.most / 10;
    double stretch = log((length + unit) / (curve->usual_length + unit));
    terms[0] += weight * stretch * exp(-past / (curve->usual_length + unit));
    terms[1] += weight * stretch * exp(-past / curve->seen_after.most);
}

/* Before the first sample after a course, the response is drawn from where the course left it. */
static bool add_after(const txs_curve *curve, const txs_course *course, double past, double weight,
                      double *terms)
{
    double length = txs_elapsed(course->start, course->end);
    double nearest = txs_curve_nearest_length(curve, course);
    bool early = past < (1 - early_slip) * curve->seen_after.least;
    double share = early ? past / curve->seen_after.least : 1;
    bool bridged =
        !early || add_during(curve, isnan(nearest) ? length : nearest, weight * (1 - share), terms);
    txs_knots_add(&curve->after, past, weight * share, terms + curve->during.count);
    if (curve->stretches && isfinite(length)) {
        add_stretch(curve, nearest, past, weight * share,
                    terms + curve->during.count + curve->after.count);
    }
    return bridged && nearest == length && past <= (1 + late_slip) * curve->seen_after.most;
}

bool txs_curve_add(const txs_curve *curve, const txs_course *course, double hold, double time,
                   double weight, double *terms)
{
    double now = held_time(course, hold, time);
    double past = txs_elapsed(course->end, now);
    return past > 0 ? add_after(curve, course, past, weight, terms)
                    : add_during(curve, txs_elapsed(course->start, now), weight, terms);
}
