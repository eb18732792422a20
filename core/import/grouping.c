#include "core/import/grouping.h"

#include "core/base/numeric.h"

#include <math.h>

enum {
    LEAST_GROUPS = 3, /* two are a trait such as sex, or the arms themselves */
    MOST_DOSES = 12,  /* more are readings of a continuous input, which make no arms */
};

/* Labels that cross the arms are a factor, such as a vendor, if they are few. Up to many, they are
 * blocks if they outnumber the subjects in each. Both numbers are of groups of equal size. */
#define FEW_GROUPS 4.5
#define MANY_GROUPS 10

#define NEARLY_ALL 0.85   /* leaves room for those who dropped out or were moved */
#define BEYOND_CHANCE 3.3 /* standard errors */

/* The usual time from a subject's sample to its next; 0 if nobody has two. */
static double usual_interval(const txs_study *study)
{
    g_autofree double *gaps = g_new(double, study->num_samples);
    size_t count = 0;
    for (size_t i = 1; i < study->num_samples; i++) {
        gaps[count] = study->sample_times[i] - study->sample_times[i - 1];
        count += study->sample_subjects[i] == study->sample_subjects[i - 1] && gaps[count] > 0;
    }
    return count > 0 ? txs_quantile(gaps, count, 0.5) : 0;
}

static int compare_numbers(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* Gives each value the first of its run, in which none is more than `gap` above the one before.
 * Returns the number of runs. */
static size_t merge_close(double *values, size_t count, double gap)
{
    g_autofree double *sorted = g_memdup2(values, count * sizeof(double));
    g_autofree double *firsts = g_new(double, count);
    txs_sort(sorted, count);
    size_t runs = 0;
    for (size_t i = 0; i < count; i++) {
        bool opens = i == 0 || sorted[i] - sorted[i - 1] > gap;
        firsts[i] = opens ? sorted[i] : firsts[i - 1];
        runs += opens;
    }
    for (size_t i = 0; i < count; i++) {
        const double *found = bsearch(&values[i], sorted, count, sizeof(double), compare_numbers);
        values[i] = firsts[found - sorted];
    }
    return runs;
}

/* The courses, or a course for each change of a reading to other than zero. */
static GArray *list_starts(const txs_study *study, const txs_intervention *item)
{
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(txs_course));
    g_array_append_vals(starts, item->courses, (guint)item->num_courses);
    double before = 0;
    for (size_t i = 0; item->readings != NULL && i < study->num_samples; i++) {
        size_t subject = study->sample_subjects[i];
        double reading = item->readings[i];
        before = i > 0 && study->sample_subjects[i - 1] == subject ? before : 0;
        if (!isnan(reading) && reading != before && reading != 0) {
            txs_course course = {subject, study->sample_times[i], INFINITY, reading};
            g_array_append_val(starts, course);
        }
        before = isnan(reading) ? before : reading;
    }
    return starts;
}

static uint64_t mix(uint64_t digest, double value)
{
    union {
        double number;
        uint64_t bits;
    } word = {value + 0.0};
    digest = (digest ^ word.bits) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return digest ^ digest >> 29;
}

static void digest_intervention(const txs_study *study, size_t index, double interval,
                                uint64_t *regimens, uint64_t *sequences)
{
    g_autoptr(GArray) starts = list_starts(study, &study->interventions[index]);
    const txs_course *courses = (const txs_course *)(void *)starts->data;
    g_autofree double *doses = g_new(double, starts->len);
    g_autofree double *times = g_new(double, starts->len);
    for (guint c = 0; c < starts->len; c++) {
        doses[c] = courses[c].dose;
        times[c] = courses[c].start;
    }
    if (merge_close(doses, starts->len, 0) > MOST_DOSES) {
        return;
    }
    merge_close(times, starts->len, interval / 2);
    for (guint c = 0; c < starts->len; c++) {
        size_t s = courses[c].subject;
        if (c == 0 || courses[c - 1].subject != s || doses[c - 1] != doses[c]) {
            regimens[s] = mix(mix(regimens[s], (double)index), doses[c]);
        }
        sequences[s] = mix(mix(mix(sequences[s], (double)index), doses[c]), times[c]);
    }
}

/* Numbers the keys from 0, in the order in which they first come. */
static size_t *number_keys(const uint64_t *keys, size_t count)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    size_t *numbers = g_new(size_t, count);
    for (size_t i = 0; i < count; i++) {
        const size_t *known = g_hash_table_lookup(seen, &keys[i]);
        numbers[i] = known != NULL ? *known : g_hash_table_size(seen);
        g_hash_table_insert(seen, (void *)&keys[i], &numbers[i]);
    }
    return numbers;
}

txs_allocation txs_allocation_of(const txs_study *study)
{
    size_t count = study->num_subjects;
    g_autofree uint64_t *regimens = g_new0(uint64_t, count);
    g_autofree uint64_t *sequences = g_new0(uint64_t, count);
    double interval = usual_interval(study);
    for (size_t d = 0; d < study->num_interventions; d++) {
        digest_intervention(study, d, interval, regimens, sequences);
    }
    /* Where each subject is sampled once, the day of its sample is part of its lot. */
    for (size_t i = 0; interval == 0 && i < study->num_samples; i++) {
        size_t s = study->sample_subjects[i];
        if (i == 0 || study->sample_subjects[i - 1] != s) {
            sequences[s] = mix(sequences[s], study->sample_times[i]);
        }
    }
    return (txs_allocation){count, number_keys(regimens, count), number_keys(sequences, count)};
}

void txs_allocation_clear(txs_allocation *allocation)
{
    g_clear_pointer(&allocation->regimens, g_free);
    g_clear_pointer(&allocation->sequences, g_free);
}

/* How a partition of some subjects is filled. */
typedef struct {
    double classes;
    double pairs;   /* of subjects in one class */
    double sharing; /* subjects that are not alone in theirs */
    double even;    /* subjects in classes of the commonest size above one */
} filling;

static filling fill(const uint64_t *keys, size_t count)
{
    g_autofree size_t *numbers = number_keys(keys, count);
    g_autofree size_t *sizes = g_new0(size_t, count);
    g_autofree double *by_size = g_new0(double, count + 1);
    for (size_t i = 0; i < count; i++) {
        sizes[numbers[i]]++;
    }
    filling found = {0};
    for (size_t k = 0; k < count && sizes[k] > 0; k++) {
        double size = (double)sizes[k];
        found.classes++;
        found.pairs += size * (size - 1) / 2;
        found.sharing += size > 1 ? size : 0;
        by_size[sizes[k]] += size > 1 ? size : 0;
        found.even = fmax(found.even, by_size[sizes[k]]);
    }
    return found;
}

/* The partitions of the subjects that have a value: by the column, by their arms, and by both. */
typedef struct {
    double count;
    bool whole; /* whether the values could be labels */
    filling groups;
    filling arms;
    filling cells;
} crossing;

static crossing cross(const size_t *arms, const double *values, size_t count)
{
    g_autofree uint64_t *keys = g_new(uint64_t, 3 * count);
    size_t known = 0;
    bool whole = true;
    for (size_t s = 0; s < count; s++) {
        if (!isnan(values[s])) {
            whole = whole && values[s] == floor(values[s]);
            keys[known] = mix(0, values[s]);
            keys[count + known] = arms[s];
            keys[2 * count + known] = mix(keys[known], (double)arms[s]);
            known++;
        }
    }
    return (crossing){(double)known, whole, fill(keys, known), fill(keys + count, known),
                      fill(keys + 2 * count, known)};
}

/* Whether the arm tells the value, as it does in a column that names the arm or the sequence. */
static bool restates(crossing with)
{
    return 2 * with.arms.sharing > with.count && with.cells.pairs >= NEARLY_ALL * with.arms.pairs;
}

/* How much more often than by chance two subjects of a group share an arm: 1 if they always do. It
 * is the correlation of treatment within groups, by which a group inflates the errors. */
static double nesting(crossing with, double *standard_errors)
{
    double chance = with.arms.pairs / (with.count * (with.count - 1) / 2);
    double excess = with.cells.pairs / with.groups.pairs - chance;
    bool varied = chance > 0 && chance < 1;
    *standard_errors = varied ? excess * sqrt(with.groups.pairs / (chance * (1 - chance))) : 0;
    return varied ? excess / (1 - chance) : 0;
}

txs_grouping txs_judge_grouping(const txs_allocation *allocation, const txs_covariate *column)
{
    const crossing ways[] = {cross(allocation->regimens, column->values, allocation->count),
                             cross(allocation->sequences, column->values, allocation->count)};
    filling groups = ways[0].groups;
    double count = ways[0].count;
    if (!ways[0].whole || groups.classes < LEAST_GROUPS || groups.pairs == 0 || restates(ways[0]) ||
        restates(ways[1])) {
        return TXS_GROUPS_NOTHING;
    }
    /* Ages coincide too, so numbers are labels only if they come in equal lots. */
    bool labels = 2 * groups.sharing >= (double)allocation->count &&
                  (column->levels != NULL || groups.even >= 0.8 * count);
    bool paired = false;
    for (size_t k = 0; k < G_N_ELEMENTS(ways); k++) {
        double standard_errors = 0;
        if (nesting(ways[k], &standard_errors) >= 0.5 &&
            (labels || standard_errors >= BEYOND_CHANCE)) {
            return TXS_GROUPS_WITHIN_ARMS;
        }
        paired |= ways[k].cells.pairs == 0 && 2 * ways[k].arms.sharing > count;
    }
    double effective = count * count / (2 * groups.pairs + count);
    bool many = effective >= fmax(FEW_GROUPS, fmin(sqrt(count), MANY_GROUPS));
    return labels && (paired || many) ? TXS_GROUPS_ACROSS_ARMS : TXS_GROUPS_NOTHING;
}
