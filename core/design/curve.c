#include "core/design/curve.h"

#include <math.h>

enum {
    STRETCH_TERMS = 2,
    FEWEST_STRETCHED = 6, /* courses */
    MOST_DOSES = 5,
    COURSES_PER_DOSE = 3,
    DOSES_READ = 16,    /* of a subject's courses */
    MEMORIES_KEPT = 30, /* after so many, nothing is left of a reading */
};
/* How far from the samples a time or a length still counts as seen: before the first, past the
 * last, and towards the end of a course after which there are samples again. */
static const double early_slip = 0.1;
static const double late_slip = 0.02;
static const double bridged_slip = 0.5;
static const double successor_slip = 0.25;
static const double stretched_ratio = 1.5;
static const double separate_dose_ratio = 1.5;
static const double dose_slip = 0.15;

static const txs_range empty_range = {INFINITY, -INFINITY};

static void widen(txs_range *range, double value)
{
    *range = (txs_range){MIN(range->least, value), MAX(range->most, value)};
}

static bool holds(txs_range range, double value)
{
    return value >= (1 - late_slip) * range.least && value <= (1 + late_slip) * range.most;
}

static double last_time(const txs_series *series)
{
    return series->times[series->num_visits - 1];
}

/* Whether all who got either intervention got the second at one delay after the first. */
static bool always_follows(const txs_dosing *first, const txs_dosing *second,
                           const txs_panel *panel)
{
    g_autoptr(GArray) delays = g_array_new(FALSE, FALSE, sizeof(double));
    double longest_without = -INFINITY;
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        double start = txs_courses_first_start(first->of_subject[own->subject]);
        double next = txs_courses_first_start(second->of_subject[own->subject]);
        double delay = next - start;
        if (next < INFINITY) {
            g_array_append_val(delays, delay);
            if (!(delay > 0 && isfinite(delay))) {
                return false;
            }
        } else if (start < INFINITY) {
            longest_without = MAX(longest_without, last_time(own) - start);
        }
    }
    double usual = txs_middle_value(delays);
    return delays->len > 0 && longest_without <= (1 + successor_slip) * usual &&
           txs_spans_agree(usual, g_array_index(delays, double, 0), successor_slip) &&
           txs_spans_agree(usual, g_array_index(delays, double, delays->len - 1), successor_slip);
}

static gssize find_successor(const txs_dosing *dosings, size_t intervention, const txs_panel *panel)
{
    gssize successor = -1;
    for (size_t d = 0; d < panel->num_interventions; d++) {
        if (!dosings[d].continuous && always_follows(&dosings[intervention], &dosings[d], panel) &&
            (successor < 0 || always_follows(&dosings[d], &dosings[successor], panel))) {
            successor = (gssize)d;
        }
    }
    return successor;
}

double txs_usual_gap(const txs_panel *panel)
{
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(double));
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        for (size_t v = 1; v < own->num_visits; v++) {
            double gap = own->times[v] - own->times[v - 1];
            g_array_append_val(gaps, gap);
        }
    }
    return txs_middle_value(gaps);
}

static void choose_memories(txs_curve *curve, const txs_panel *panel)
{
    double longest = 0;
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        longest = MAX(longest, last_time(own) - own->times[0]);
    }
    /* A memory must be well short of the series, or it would be a trend. */
    double memory = txs_usual_gap(panel);
    while (curve->num_memories < TXS_MOST_MEMORIES && 3 * memory <= longest) {
        curve->memories[curve->num_memories++] = memory;
        memory *= 3;
    }
    curve->seen_during = (txs_range){0, longest};
}

static double held_time(const txs_course *course, double hold, double time)
{
    return course->start < hold ? MIN(time, hold) : time;
}

/* Adds what one subject's visits show of one course, to the lists unless they are NULL. Returns
 * whether any came after its end. */
static bool sight(txs_curve *curve, const txs_course *course, txs_sighting seen,
                  const txs_series *series, double hold, GArray *during, GArray *after)
{
    bool ended = false;
    for (size_t v = 0; v < series->num_visits; v++) {
        double time = held_time(course, hold, series->times[v]);
        double since = txs_elapsed(course->start, time);
        double past = txs_elapsed(course->end, time);
        seen.time = past > 0 ? past : since;
        if (seen.time > 0 && isfinite(seen.time)) {
            if (during != NULL) {
                g_array_append_val(past > 0 ? after : during, seen);
            }
            widen(past > 0 ? &curve->seen_after : &curve->seen_during, seen.time);
        }
        ended |= past > 0;
        if (time == hold) {
            break;
        }
    }
    return ended;
}

static void place_knots(txs_curve *curve, const txs_dosing *dosings, size_t intervention,
                        const txs_panel *panel, const txs_units *units)
{
    const txs_dosing *dosing = &dosings[intervention];
    g_autoptr(GArray) during = txs_sightings_new();
    g_autoptr(GArray) after = txs_sightings_new();
    g_autoptr(GArray) lengths = g_array_new(FALSE, FALSE, sizeof(double));
    size_t pairs = 0;
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        pairs += dosing->of_subject[own->subject].count * own->num_visits;
    }
    /* A sample of very many courses places the knots as well, and sorts in time for a cancellation.
     */
    size_t every = pairs / TXS_MOST_SIGHTINGS + 1;
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        txs_courses courses = dosing->of_subject[own->subject];
        size_t unit = units->of_subject[own->subject];
        double hold =
            curve->successor < 0
                ? INFINITY
                : txs_courses_first_start(dosings[curve->successor].of_subject[own->subject]);
        size_t begun = own->num_visits > 1 ? txs_courses_begun(courses, last_time(own)) : 0;
        curve->repeated |= begun > 1;
        for (const txs_course *course = courses.items; begun-- > 0; course++) {
            txs_sighting seen = {0, (size_t)(course - (const txs_course *)dosing->list->data), unit,
                                 0};
            double length = txs_elapsed(course->start, course->end);
            bool sampled = (size_t)(course - courses.items) % every == 0;
            if (sight(curve, course, seen, own, hold, sampled ? during : NULL, after) &&
                isfinite(length)) {
                g_array_append_val(lengths, length);
                widen(&curve->lengths, length);
            }
        }
    }
    curve->usual_length = lengths->len > 0 ? txs_middle_value(lengths) : 0;
    curve->stretches = lengths->len >= FEWEST_STRETCHED &&
                       curve->lengths.most > stretched_ratio * curve->lengths.least;
    curve->during = txs_visits_knots(during, 0);
    curve->after = txs_visits_knots(after, curve->usual_length);
}

static size_t width_per_dose(const txs_curve *curve)
{
    return curve->during.count + curve->after.count + (curve->stretches ? STRETCH_TERMS : 0);
}

static size_t width_per_course(const txs_curve *curve)
{
    return width_per_dose(curve) * MAX(curve->doses.count, 1);
}

size_t txs_curve_width(const txs_curve *curve)
{
    return curve->continuous ? 1 + curve->num_memories
                             : width_per_course(curve) << curve->separate_repeats << curve->paired;
}

void txs_curve_separate_doses(txs_curve *curve, const txs_dosing *dosing, const txs_panel *panel)
{
    g_autoptr(GArray) doses = g_array_new(FALSE, FALSE, sizeof(double));
    txs_range range = empty_range;
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        txs_courses courses = dosing->of_subject[own->subject];
        size_t begun = own->num_visits > 1 ? txs_courses_begun(courses, last_time(own)) : 0;
        for (size_t c = 0; c < MIN(begun, DOSES_READ); c++) {
            g_array_append_val(doses, courses.items[c].dose);
            widen(&range, courses.items[c].dose);
        }
    }
    if (!curve->continuous && curve->doses.count == 0 && range.least > 0 &&
        range.most >= separate_dose_ratio * range.least) {
        curve->doses = txs_knots_at_quantiles((double *)doses->data, doses->len,
                                              CLAMP(doses->len / COURSES_PER_DOSE, 2, MOST_DOSES));
    }
}

static bool are_crossed(const txs_dosing *first, const txs_dosing *second, const txs_panel *panel)
{
    size_t together = 0;
    size_t alone[2] = {0};
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        txs_courses courses[] = {first->of_subject[own->subject], second->of_subject[own->subject]};
        together += txs_courses_overlap(courses[0], courses[1], last_time(own));
        alone[0] += courses[0].count > 0 && courses[1].count == 0;
        alone[1] += courses[1].count > 0 && courses[0].count == 0;
    }
    return !first->continuous && !second->continuous && together > 1 && alone[0] > 0 &&
           alone[1] > 0;
}

void txs_curve_find_partner(txs_curve *curve, const txs_dosing *dosings, size_t intervention,
                            const txs_panel *panel)
{
    for (size_t d = intervention + 1; d < panel->num_interventions && !curve->paired; d++) {
        curve->partner = d;
        curve->paired = are_crossed(&dosings[intervention], &dosings[d], panel);
    }
}

bool txs_curve_pools(const txs_curve *curve, double dose, double asked)
{
    return curve->doses.count == 0 || txs_spans_agree(dose, asked, dose_slip);
}

txs_curve txs_curve_of(const txs_dosing *dosings, size_t intervention, const txs_panel *panel,
                       const txs_units *units)
{
    txs_curve curve = {.rest = panel->inputs[intervention].rest,
                       .scale = panel->inputs[intervention].scale,
                       .continuous = dosings[intervention].continuous,
                       .seen_during = empty_range,
                       .seen_after = empty_range,
                       .lengths = empty_range,
                       .successor = -1};
    if (curve.continuous) {
        choose_memories(&curve, panel);
    } else {
        curve.successor = find_successor(dosings, intervention, panel);
        place_knots(&curve, dosings, intervention, panel, units);
    }
    curve.width = txs_curve_width(&curve);
    return curve;
}

txs_curve txs_curve_copy(const txs_curve *curve)
{
    txs_curve copy = *curve;
    copy.during = txs_knots_copy(&curve->during);
    copy.after = txs_knots_copy(&curve->after);
    copy.doses = txs_knots_copy(&curve->doses);
    return copy;
}

void txs_curve_clear(txs_curve *curve)
{
    txs_knots_clear(&curve->doses);
    txs_knots_clear(&curve->during);
    txs_knots_clear(&curve->after);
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

/* When a scenario took over. After a subject's own readings, which have no start, that is the last
 * change. */
static double departure(txs_courses courses, double time)
{
    if (txs_courses_first_start(courses) > -INFINITY) {
        return txs_courses_first_start(courses);
    }
    const txs_course *last = &courses.items[txs_courses_begun(courses, time) - 1];
    return last->end < time ? last->end : last->start;
}

static bool add_readings(const txs_curve *curve, txs_courses courses, double time, double weight,
                         double *terms)
{
    double forgotten =
        MEMORIES_KEPT * (curve->num_memories > 0 ? curve->memories[curve->num_memories - 1] : 0);
    for (size_t c = txs_courses_begun(courses, time); c-- > 0;) {
        const txs_course *course = &courses.items[c];
        double past = MAX(txs_elapsed(course->end, time), 0);
        double dose = weight * (course->dose - curve->rest) / curve->scale;
        if (past > forgotten) {
            break;
        }
        terms[0] += past == 0 ? dose : 0;
        for (size_t m = 0; m < curve->num_memories; m++) {
            terms[1 + m] += dose * (exp(-past / curve->memories[m]) -
                                    exp((course->start - time) / curve->memories[m]));
        }
    }
    return time - departure(courses, time) <= curve->seen_during.most;
}

/* Writes how much of each dose's terms a course takes. Returns their number. */
static size_t weigh_doses(const txs_curve *curve, double dose, double *weights)
{
    const txs_knots *doses = &curve->doses;
    if (doses->count == 0) {
        weights[0] = dose / curve->scale;
        return 1;
    }
    txs_knots_add(doses, dose, dose / CLAMP(dose, doses->at[0], doses->at[doses->count - 1]),
                  weights);
    return doses->count;
}

bool txs_curve_add(const txs_curve *curve, txs_courses courses, double hold, double time,
                   double weight, double *terms)
{
    if (curve->continuous) {
        return add_readings(curve, courses, time, weight, terms);
    }
    size_t begun = txs_courses_begun(courses, time);
    bool seen = begun <= 1 || curve->repeated;
    for (size_t c = 0; c < begun; c++) {
        const txs_course *course = &courses.items[c];
        double now = held_time(course, hold, time);
        double past = txs_elapsed(course->end, now);
        double weights[MOST_DOSES] = {0};
        for (size_t k = weigh_doses(curve, course->dose, weights); k-- > 0;) {
            double *own = terms + k * width_per_dose(curve) +
                          (c > 0 && curve->separate_repeats ? width_per_course(curve) : 0);
            seen &= past > 0 ? add_after(curve, course, past, weight * weights[k], own)
                             : add_during(curve, txs_elapsed(course->start, now),
                                          weight * weights[k], own);
        }
    }
    return seen;
}
