#include "core/design/visits.h"

#include "core/base/numeric.h"

#include <math.h>

enum {
    MOST_PLANNED_KNOTS = 32,
    MOST_SPREAD_KNOTS = 8,
    SAMPLES_PER_SPREAD_KNOT = 5,
    MOST_TIMES = 500,
};
static const double second_visits = 0.1;   /* the share of a window's samples that may repeat one */
static const double widest_window = 0.6;   /* times its distance from the course's start */
static const double planned_share = 0.7;   /* of the samples, in windows that stand apart */
static const double attending_share = 0.6; /* of the owners, in a window that need not */
static const double stray_share = 0.25;    /* of the largest visit's samples */
static const double least_gap = 0.1; /* between the visits of subjects who came once, likewise */

typedef struct {
    size_t first; /* of the sorted sightings */
    size_t end;
    double middle;
    size_t units;
} window;

typedef struct {
    const txs_sighting *sightings;
    size_t count;
    double offset; /* what is added to a time to count it from the start */
    bool bounded;  /* whether the start is a course's, which keeps early windows narrow */
    size_t *marks; /* by owner or unit: the last round that met it */
    size_t round;
    GArray *windows;
} windowing;

static void windowing_clear(windowing *work)
{
    g_free(work->marks);
    g_array_unref(work->windows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(windowing, windowing_clear)

GArray *txs_sightings_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(txs_sighting));
}

bool txs_sample_is_alone(const txs_study *study, size_t sample)
{
    const size_t *subjects = study->sample_subjects;
    return (sample == 0 || subjects[sample - 1] != subjects[sample]) &&
           (sample + 1 == study->num_samples || subjects[sample + 1] != subjects[sample]);
}

static int by_time(const void *left, const void *right)
{
    double first = ((const txs_sighting *)left)->time;
    double second = ((const txs_sighting *)right)->time;
    return (first > second) - (first < second);
}

static size_t count_distinct(windowing *work, size_t first, size_t end, bool units)
{
    size_t count = 0;
    work->round++;
    for (size_t i = first; i < end; i++) {
        size_t *mark = &work->marks[units ? work->sightings[i].unit : work->sightings[i].owner];
        count += *mark != work->round;
        *mark = work->round;
    }
    return count;
}

static double width_of(const windowing *work, size_t first, size_t end)
{
    return work->sightings[end - 1].time - work->sightings[first].time;
}

/* Of equal gaps, the one nearest the middle, which keeps the splitting shallow. */
static size_t widest_gap(const windowing *work, size_t first, size_t end)
{
    size_t cut = first + 1;
    for (size_t i = first + 2; i < end; i++) {
        double excess = width_of(work, i - 1, i + 1) - width_of(work, cut - 1, cut + 1);
        cut = excess > 1e-9 || (excess > -1e-9 && i + cut < first + end) ? i : cut;
    }
    return width_of(work, cut - 1, cut + 1) > 0 ? cut : end;
}

static double middle_of(const windowing *work, size_t first, size_t end)
{
    return work->sightings[(first + end - 1) / 2].time;
}

/* Subjects who come again show where a visit ends. Where most come once, only the gaps do. */
static bool is_one_visit(windowing *work, size_t first, size_t end)
{
    double width = width_of(work, first, end);
    if (width == 0) {
        return true;
    }
    size_t alone = 0;
    for (size_t i = first; i < end; i++) {
        alone += work->sightings[i].alone;
    }
    bool unfollowed = 2 * alone > end - first;
    double since = middle_of(work, first, end) + work->offset;
    double repeats = (double)(end - first - count_distinct(work, first, end, false));
    if (repeats > second_visits * (double)(end - first) ||
        ((work->bounded || unfollowed) && width > widest_window * since)) {
        return false;
    }
    size_t cut = unfollowed ? widest_gap(work, first, end) : end;
    return cut == end || width_of(work, cut - 1, cut + 1) <=
                             MAX(least_gap * since,
                                 MAX(width_of(work, first, cut), width_of(work, cut, end)) / 2);
}

static window window_of(windowing *work, size_t first, size_t end)
{
    return (window){first, end, middle_of(work, first, end),
                    count_distinct(work, first, end, true)};
}

static const window *window_at(const windowing *work, size_t k)
{
    return &g_array_index(work->windows, window, k);
}

/* A gap within a visit may be wider than those around it, so its parts are joined again. */
static void rejoin(windowing *work)
{
    window *all = (window *)work->windows->data;
    guint count = 0;
    for (guint k = 0; k < work->windows->len; k++) {
        size_t first = count > 0 ? all[count - 1].first : 0;
        double middle = middle_of(work, first, all[k].end);
        double room = MIN(count > 1 ? middle - all[count - 2].middle : INFINITY,
                          k + 1 < work->windows->len ? all[k + 1].middle - middle : INFINITY);
        if (count > 0 && width_of(work, first, all[k].end) < room &&
            is_one_visit(work, first, all[k].end)) {
            all[count - 1] = window_of(work, first, all[k].end);
        } else {
            all[count++] = all[k];
        }
    }
    g_array_set_size(work->windows, count);
}

/* Splits the times at their widest gaps until each part is one visit. `offset` is NaN for times in
 * the study. */
static windowing find_windows(GArray *sightings, double offset)
{
    g_array_sort(sightings, by_time);
    windowing work = {.sightings = (const txs_sighting *)sightings->data,
                      .count = sightings->len,
                      .offset = offset,
                      .bounded = !isnan(offset),
                      .windows = g_array_new(FALSE, FALSE, sizeof(window))};
    if (!work.bounded && work.count > 0) {
        work.offset = -work.sightings->time;
    }
    size_t largest = 0;
    for (size_t i = 0; i < work.count; i++) {
        largest = MAX(largest, MAX(work.sightings[i].owner, work.sightings[i].unit));
    }
    work.marks = g_new0(size_t, largest + 1);
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_array_append_val(ends, work.count);
    for (size_t first = 0; first < work.count;) {
        size_t end = g_array_index(ends, size_t, ends->len - 1);
        size_t cut = is_one_visit(&work, first, end) ? end : widest_gap(&work, first, end);
        if (cut < end) {
            g_array_append_val(ends, cut);
            continue;
        }
        window found = window_of(&work, first, end);
        g_array_append_val(work.windows, found);
        g_array_set_size(ends, ends->len - 1);
        first = end;
    }
    rejoin(&work);
    return work;
}

/* Random days fall into windows too, but those touch each other, and few come to each. */
static bool is_planned(windowing *work)
{
    double owners = (double)count_distinct(work, 0, work->count, false);
    g_autoptr(GPtrArray) attended = g_ptr_array_new();
    for (size_t k = 0; k < work->windows->len; k++) {
        if (window_at(work, k)->units >= TXS_FEWEST_EXPOSED_UNITS) {
            g_ptr_array_add(attended, (window *)window_at(work, k));
        }
    }
    size_t covered = 0;
    for (size_t k = 0; k < attended->len; k++) {
        const window *own = attended->pdata[k];
        const window *earlier = k > 0 ? attended->pdata[k - 1] : NULL;
        const window *later = k + 1 < attended->len ? attended->pdata[k + 1] : NULL;
        double room =
            MIN(earlier != NULL ? width_of(work, earlier->end - 1, own->first + 1) : INFINITY,
                later != NULL ? width_of(work, own->end - 1, later->first + 1) : INFINITY);
        size_t size = own->end - own->first;
        bool stands = width_of(work, own->first, own->end) <= room ||
                      (double)size >= attending_share * owners;
        covered += stands ? size : 0;
    }
    return covered > 0 && (double)covered >= planned_share * (double)work->count;
}

static txs_knots middles(const windowing *work, size_t fewest_units)
{
    GArray *times = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t k = 0; k < work->windows->len; k++) {
        g_array_append_vals(times, &window_at(work, k)->middle,
                            window_at(work, k)->units >= fewest_units);
    }
    return txs_knots_take(times);
}

/* The number of sightings up to the last time to which enough units were followed. */
static size_t count_followed(windowing *work, size_t fewest_units)
{
    size_t units = 0;
    size_t end = work->count;
    for (work->round++; end > 0; end--) {
        size_t *mark = &work->marks[work->sightings[end - 1].unit];
        units += *mark != work->round;
        *mark = work->round;
        if (units >= fewest_units) {
            break;
        }
    }
    return end;
}

/* Up to `most` sampled times, more early than late, beside the days that a third of the units share
 * if those are few. */
static txs_knots spread(windowing *work, size_t most)
{
    size_t units = count_distinct(work, 0, work->count, true);
    size_t count = count_followed(work, MIN(units, TXS_FEWEST_EXPOSED_UNITS));
    GArray *shared = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < work->count && work->sightings[end].time == work->sightings[first].time) {
            end++;
        }
        if (count_distinct(work, first, end, true) >= MAX(units / 3, TXS_FEWEST_EXPOSED_UNITS)) {
            g_array_append_val(shared, work->sightings[first].time);
        }
    }
    g_array_set_size(shared, shared->len <= MOST_SPREAD_KNOTS ? shared->len : 0);
    g_auto(txs_knots) popular = txs_knots_take(shared);
    GArray *times = g_array_new(FALSE, FALSE, sizeof(double));
    g_array_append_vals(times, popular.at, (guint)popular.count);
    double first = work->sightings[0].time;
    double last = work->sightings[count - 1].time;
    for (size_t k = 0, i = 0; k < most; k++) {
        double share = (double)k / (double)(most - 1);
        double wanted = sqrt(work->sightings[lround(share * (double)(count - 1))].time * first *
                             pow(last / first, share));
        while (i + 1 < count &&
               work->sightings[i].time + work->sightings[i + 1].time < 2 * wanted) {
            i++;
        }
        double time = work->sightings[i].time;
        if (popular.count == 0 ||
            fabs(popular.at[txs_knots_nearest(&popular, time)] - time) > time / 3) {
            g_array_append_val(times, time);
        }
    }
    return txs_knots_take(times);
}

static txs_knots spread_few(windowing *work)
{
    return spread(work, CLAMP(work->count / SAMPLES_PER_SPREAD_KNOT, 2, MOST_SPREAD_KNOTS));
}

/* A few samples on days of their own between the visits are no visit: a term for them would leave
 * nothing to compare them with. */
static void drop_strays(windowing *work)
{
    window *all = (window *)work->windows->data;
    size_t most = 0;
    for (guint k = 0; k < work->windows->len; k++) {
        most = MAX(most, all[k].end - all[k].first);
    }
    guint count = 0;
    for (guint k = 0; k < work->windows->len; k++) {
        bool shared_day = width_of(work, all[k].first, all[k].end) == 0 &&
                          all[k].units >= TXS_FEWEST_EXPOSED_UNITS;
        all[count] = all[k];
        count += shared_day || (double)(all[k].end - all[k].first) >= stray_share * (double)most;
    }
    g_array_set_size(work->windows, count);
}

txs_calendar txs_calendar_of(GArray *sightings)
{
    g_auto(windowing) work = find_windows(sightings, NAN);
    if (!is_planned(&work)) {
        return (txs_calendar){0};
    }
    drop_strays(&work);
    txs_calendar calendar = {middles(&work, 0), g_new(txs_range, work.windows->len),
                             g_new(size_t, work.windows->len)};
    for (size_t k = 0; k < work.windows->len; k++) {
        const window *own = window_at(&work, k);
        calendar.days[k] =
            (txs_range){work.sightings[own->first].time, work.sightings[own->end - 1].time};
        calendar.sizes[k] = own->end - own->first;
    }
    return calendar;
}

txs_calendar txs_study_calendar(const txs_study *study, const bool *used)
{
    g_autoptr(GArray) sightings = txs_sightings_new();
    for (size_t i = 0, previous = SIZE_MAX; i < study->num_samples; i++) {
        size_t subject = study->sample_subjects[i];
        txs_sighting seen = {study->sample_times[i], subject, subject, i,
                             txs_sample_is_alone(study, i)};
        bool repeats = previous != SIZE_MAX && study->sample_subjects[previous] == subject &&
                       study->sample_times[previous] == seen.time;
        g_array_append_vals(sightings, &seen, used[i] && !repeats);
        previous = used[i] ? i : previous;
    }
    return txs_calendar_of(sightings);
}

txs_calendar txs_calendar_copy(const txs_calendar *calendar)
{
    size_t count = calendar->middles.count;
    return (txs_calendar){txs_knots_copy(&calendar->middles),
                          g_memdup2(calendar->days, count * sizeof(txs_range)),
                          g_memdup2(calendar->sizes, count * sizeof(size_t))};
}

void txs_calendar_clear(txs_calendar *calendar)
{
    txs_knots_clear(&calendar->middles);
    g_clear_pointer(&calendar->days, g_free);
    g_clear_pointer(&calendar->sizes, g_free);
}

gssize txs_calendar_find(const txs_calendar *calendar, double time)
{
    size_t next = txs_knots_below(&calendar->middles, time);
    if (next < calendar->middles.count && time >= calendar->days[next].least) {
        return (gssize)next;
    }
    return next > 0 && time <= calendar->days[next - 1].most ? (gssize)next - 1 : -1;
}

txs_knots txs_visits_knots(GArray *sightings, double offset)
{
    g_auto(windowing) work = find_windows(sightings, offset);
    if (work.count == 0) {
        return (txs_knots){0};
    }
    if (!is_planned(&work)) {
        return spread_few(&work);
    }
    return work.windows->len <= MOST_PLANNED_KNOTS ? middles(&work, 0)
                                                   : spread(&work, MOST_PLANNED_KNOTS);
}

txs_knots txs_visits_times(GArray *sightings)
{
    g_auto(windowing) work = find_windows(sightings, 0);
    if (work.count == 0) {
        return (txs_knots){0};
    }
    bool few_units = count_distinct(&work, 0, work.count, true) < TXS_FEWEST_EXPOSED_UNITS;
    if (!few_units && !is_planned(&work)) {
        return spread_few(&work);
    }
    return work.windows->len <= MOST_TIMES
               ? middles(&work, few_units ? 0 : TXS_FEWEST_EXPOSED_UNITS)
               : spread(&work, MOST_PLANNED_KNOTS);
}
