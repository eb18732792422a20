#include "core/design/transfer.h"

#include "core/base/numeric.h"

#include <math.h>

enum {
    MOST_REPEATS = 4,  /* courses in a row with curves of their own; later ones share the last */
    COURSES_READ = 16, /* of each subject, to find the regimens */
    MOST_REGIMENS = 64,
    MEMORIES_KEPT = 30, /* after so many, nothing is left of a reading */
};
static const double successor_slip = 0.25;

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

static void choose_memories(txs_transfer *transfer, const txs_panel *panel)
{
    double longest = 0;
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        longest = MAX(longest, last_time(own) - own->times[0]);
    }
    /* A memory must be well short of the series, or it would be a trend. */
    double memory = txs_usual_gap(panel);
    while (transfer->num_memories < TXS_MOST_MEMORIES && 3 * memory <= longest) {
        transfer->memories[transfer->num_memories++] = memory;
        memory *= 3;
    }
    transfer->longest = longest;
}

/* Goes through one subject's courses in order, and tells each one's regimen. */
typedef struct {
    const txs_transfer *transfer;
    const txs_courses *courses; /* [intervention] */
    size_t repeats[TXS_MOST_DOSE_LEVELS];
} walk;

static txs_regimen next_regimen(walk *along, const txs_course *course)
{
    const txs_transfer *transfer = along->transfer;
    size_t level =
        transfer->doses.count > 0 ? txs_knots_nearest(&transfer->doses, course->dose) : 0;
    txs_regimen regimen = {level, MIN(along->repeats[level], MOST_REPEATS - 1), 0};
    along->repeats[level]++;
    for (txs_interventions left = transfer->partners; left != 0; left &= left - 1) {
        size_t e = (size_t)__builtin_ctz(left);
        bool beside = txs_courses_overlap(along->courses[e], course) ||
                      ((transfer->crossed & TXS_INTERVENTION(e)) == 0 &&
                       txs_courses_first_start(along->courses[e]) < course->start);
        regimen.companions |= beside ? TXS_INTERVENTION(e) : 0;
    }
    return regimen;
}

/* The regimen's own curve, or else that of the earlier courses, or of the dose given alone. */
static size_t find_curve(const txs_transfer *transfer, txs_regimen wanted)
{
    size_t best = 0;
    size_t best_likeness = 0;
    for (size_t k = 0; transfer->num_curves > 1 && k < transfer->num_curves; k++) {
        txs_regimen own = transfer->regimens[k];
        size_t likeness =
            own.level != wanted.level || own.repeat > wanted.repeat
                ? 0
                : 1 + own.repeat + (own.companions == wanted.companions ? MOST_REPEATS : 0U);
        best = likeness > best_likeness ? k : best;
        best_likeness = MAX(likeness, best_likeness);
    }
    return best;
}

static txs_courses *subject_courses(const txs_dosing *dosings, const txs_panel *panel,
                                    size_t subject)
{
    return txs_subject_courses(dosings, panel->num_interventions, subject);
}

static int by_regimen(const void *left, const void *right)
{
    const txs_regimen *one = left;
    const txs_regimen *other = right;
    if (one->level != other->level) {
        return one->level < other->level ? -1 : 1;
    }
    if (one->companions != other->companions) {
        return one->companions < other->companions ? -1 : 1;
    }
    return (one->repeat > other->repeat) - (one->repeat < other->repeat);
}

/* Lists the regimens that enough units share, and for each dose a first course in any case. */
static GArray *find_regimens(const txs_transfer *transfer, txs_transfer_source source)
{
    txs_regimen seen[MOST_REGIMENS];
    txs_quorum units[MOST_REGIMENS] = {0};
    size_t count = 0;
    const txs_panel *panel = source.panel;
    for (size_t i = 0; source.scope != NULL && i < panel->num_series; i++) {
        const txs_series *own = &panel->series[i];
        g_autofree txs_courses *courses = subject_courses(source.dosings, panel, own->subject);
        walk along = {transfer, courses, {0}};
        size_t begun = txs_courses_begun(courses[transfer->intervention], last_time(own));
        for (size_t c = 0; c < MIN(begun, COURSES_READ) && count < MOST_REGIMENS; c++) {
            seen[count] = next_regimen(&along, &courses[transfer->intervention].items[c]);
            size_t k = 0;
            while (by_regimen(&seen[k], &seen[count]) != 0) {
                k++;
            }
            count += k == count;
            txs_quorum_add(&units[k], source.units->of_subject[own->subject]);
        }
    }
    GArray *regimens = g_array_new(FALSE, FALSE, sizeof(txs_regimen));
    bool opened[TXS_MOST_DOSE_LEVELS] = {0};
    for (size_t k = 0; k < count; k++) {
        g_array_append_vals(regimens, &seen[k], txs_quorum_is_met(&units[k]));
        opened[seen[k].level] |= txs_quorum_is_met(&units[k]) && seen[k].repeat == 0;
    }
    for (size_t level = 0; level < MAX(transfer->doses.count, 1); level++) {
        txs_regimen first = {level, 0, 0};
        g_array_append_vals(regimens, &first, !opened[level]);
    }
    g_array_sort(regimens, by_regimen);
    return regimens;
}

static double hold_of(const txs_transfer *transfer, const txs_courses *courses)
{
    return transfer->successor >= 0 ? txs_courses_first_start(courses[transfer->successor])
                                    : INFINITY;
}

static void survey_series(txs_transfer *transfer, txs_transfer_source source,
                          const txs_series *series, size_t every, txs_curve_survey *surveys)
{
    const txs_dosing *dosing = &source.dosings[transfer->intervention];
    g_autofree txs_courses *courses =
        subject_courses(source.dosings, source.panel, series->subject);
    g_autofree double *times = txs_zeros(series->num_visits);
    for (size_t v = 0; v < series->num_visits; v++) {
        times[v] = txs_visit_time(dosing, series, v);
    }
    txs_courses own = courses[transfer->intervention];
    size_t begun = txs_courses_begun(own, times[series->num_visits - 1]);
    transfer->repeated |= begun > 1;
    walk along = {transfer, courses, {0}};
    for (size_t c = 0; c < begun; c++) {
        txs_sighting seen = {0, (size_t)(own.items + c - (const txs_course *)dosing->list->data),
                             source.units->of_subject[series->subject], 0, series->num_visits == 1};
        size_t curve = find_curve(transfer, next_regimen(&along, &own.items[c]));
        txs_curve_survey_add(&surveys[curve], &own.items[c], seen, times, series->times,
                             series->num_visits, hold_of(transfer, courses),
                             c % every == 0 || c < MOST_REPEATS);
    }
}

static void place_knots(txs_transfer *transfer, txs_transfer_source source)
{
    const txs_panel *panel = source.panel;
    size_t pairs = 0;
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        pairs +=
            source.dosings[transfer->intervention].of_subject[own->subject].count * own->num_visits;
    }
    g_autofree txs_curve_survey *surveys = g_new(txs_curve_survey, transfer->num_curves);
    for (size_t k = 0; k < transfer->num_curves; k++) {
        surveys[k] = txs_curve_survey_new();
    }
    /* A sample of very many courses places the knots as well, and sorts in time for a cancellation.
     */
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        if (own->num_visits > 1 || source.scope != NULL) {
            survey_series(transfer, source, own, pairs / TXS_MOST_SIGHTINGS + 1, surveys);
        }
    }
    transfer->curves = g_new(txs_curve, transfer->num_curves);
    for (size_t k = 0; k < transfer->num_curves; k++) {
        transfer->curves[k] = txs_curve_survey_finish(&surveys[k]);
    }
}

static void take_scope(txs_transfer *transfer, txs_transfer_source source)
{
    txs_interventions own = TXS_INTERVENTION(transfer->intervention);
    const txs_scope *scope = source.scope;
    bool prescribed = (scope->prescribed & own) != 0;
    for (size_t e = 0; prescribed && e < source.panel->num_interventions; e++) {
        transfer->partners |= source.dosings[e].continuous ? 0 : TXS_INTERVENTION(e);
    }
    transfer->partners &= (scope->prescribed | scope->crossed) & ~own;
    transfer->crossed = scope->crossed;
    transfer->doses = txs_dosing_levels(&source.dosings[transfer->intervention], source.units);
    if (transfer->doses.count < 2) {
        txs_knots_clear(&transfer->doses);
    }
}

txs_transfer txs_transfer_of(txs_transfer_source source, size_t intervention)
{
    const txs_input *input = &source.panel->inputs[intervention];
    txs_transfer transfer = {.intervention = intervention,
                             .rest = input->rest,
                             .scale = input->scale,
                             .continuous = source.dosings[intervention].continuous,
                             .successor = -1};
    if (transfer.continuous) {
        choose_memories(&transfer, source.panel);
    } else {
        transfer.successor = find_successor(source.dosings, intervention, source.panel);
        if (source.scope != NULL) {
            take_scope(&transfer, source);
        }
        g_autoptr(GArray) regimens = find_regimens(&transfer, source);
        transfer.regimens = g_array_steal(regimens, &transfer.num_curves);
        place_knots(&transfer, source);
    }
    transfer.width = txs_transfer_first_term(&transfer, transfer.num_curves);
    return transfer;
}

void txs_transfer_clear(txs_transfer *transfer)
{
    for (size_t k = 0; k < transfer->num_curves; k++) {
        txs_curve_clear(&transfer->curves[k]);
    }
    g_free(transfer->curves);
    g_free(transfer->regimens);
    txs_knots_clear(&transfer->doses);
}

size_t txs_transfer_first_term(const txs_transfer *transfer, size_t curve)
{
    size_t first = transfer->continuous ? 1 + transfer->num_memories : 0;
    for (size_t k = 0; k < curve; k++) {
        first += txs_curve_width(&transfer->curves[k]);
    }
    return first;
}

const txs_curve *txs_transfer_curve(const txs_transfer *transfer, double dose)
{
    size_t level = transfer->doses.count > 0 ? txs_knots_nearest(&transfer->doses, dose) : 0;
    return &transfer->curves[find_curve(transfer, (txs_regimen){level, 0, 0})];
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

static bool add_readings(const txs_transfer *transfer, txs_courses courses, double time,
                         double weight, double *terms)
{
    double forgotten =
        MEMORIES_KEPT *
        (transfer->num_memories > 0 ? transfer->memories[transfer->num_memories - 1] : 0);
    for (size_t c = txs_courses_begun(courses, time); c-- > 0;) {
        const txs_course *course = &courses.items[c];
        double past = MAX(txs_elapsed(course->end, time), 0);
        double dose = weight * (course->dose - transfer->rest) / transfer->scale;
        if (past > forgotten) {
            break;
        }
        terms[0] += past == 0 ? dose : 0;
        for (size_t m = 0; m < transfer->num_memories; m++) {
            terms[1 + m] += dose * (exp(-past / transfer->memories[m]) -
                                    exp((course->start - time) / transfer->memories[m]));
        }
    }
    return time - departure(courses, time) <= transfer->longest;
}

/* Writes how much of each level's curve a dose takes. Returns their number. */
static size_t weigh_levels(const txs_transfer *transfer, double dose, double *weights)
{
    const txs_knots *doses = &transfer->doses;
    if (doses->count == 0) {
        weights[0] = (dose - transfer->rest) / transfer->scale;
        return 1;
    }
    double nearest = CLAMP(dose, doses->at[0], doses->at[doses->count - 1]);
    txs_knots_add(doses, dose,
                  nearest == dose ? 1 : (dose - transfer->rest) / (nearest - transfer->rest),
                  weights);
    return doses->count;
}

/* Marks the curves that it takes in `taken`, or adds their terms; either may be NULL. */
static bool route_courses(const txs_transfer *transfer, const txs_courses *courses, double time,
                          double weight, double *terms, bool *taken)
{
    txs_courses own = courses[transfer->intervention];
    size_t begun = txs_courses_begun(own, time);
    bool seen = begun <= 1 || transfer->repeated;
    walk along = {transfer, courses, {0}};
    for (size_t c = 0; c < begun; c++) {
        txs_regimen regimen =
            transfer->num_curves > 1 ? next_regimen(&along, &own.items[c]) : (txs_regimen){0};
        double weights[TXS_MOST_DOSE_LEVELS] = {0};
        for (size_t level = weigh_levels(transfer, own.items[c].dose, weights); level-- > 0;) {
            regimen.level = level;
            size_t k = weights[level] != 0 ? find_curve(transfer, regimen) : SIZE_MAX;
            if (k != SIZE_MAX && taken != NULL) {
                taken[k] = true;
            } else if (k != SIZE_MAX) {
                seen &= txs_curve_add(&transfer->curves[k], &own.items[c],
                                      hold_of(transfer, courses), time, weight * weights[level],
                                      terms + txs_transfer_first_term(transfer, k));
            }
        }
    }
    return seen;
}

bool txs_transfer_add(const txs_transfer *transfer, const txs_courses *courses, double time,
                      double weight, double *terms)
{
    return transfer->continuous
               ? add_readings(transfer, courses[transfer->intervention], time, weight, terms)
               : route_courses(transfer, courses, time, weight, terms, NULL);
}

void txs_transfer_mark(const txs_transfer *transfer, const txs_courses *courses, bool *terms)
{
    g_autofree bool *taken = g_new0(bool, transfer->num_curves + 1);
    if (!transfer->continuous) {
        route_courses(transfer, courses, G_MAXDOUBLE, 0, NULL, taken);
    }
    for (size_t term = 0, k = 0; term < transfer->width; term++) {
        while (k < transfer->num_curves && term >= txs_transfer_first_term(transfer, k + 1)) {
            k++;
        }
        terms[term] |= transfer->continuous ? courses[transfer->intervention].count > 0 : taken[k];
    }
}
