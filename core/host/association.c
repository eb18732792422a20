#include "core/host/association.h"

#include "core/base/numeric.h"
#include "core/host/thresholds.h"
#include "core/model/estimates.h"
#include "core/select/shift.h"
#include "core/select/thresholds.h"

#include <math.h>
#include <string.h>

static const double negligible = 1e-9; /* of the measurement's sum of squares */

/* Writes a member's paired values at its visits, over NaN. Returns their number. */
static size_t pair_member(const txs_measured_table *measured, const double *values, size_t member,
                          size_t *row, double reach, double *paired)
{
    const txs_series *series = measured->taxa->members[member];
    const txs_knots visits = {series->num_visits, series->times};
    g_autofree double *gaps = txs_zeros(visits.count);
    size_t count = 0;
    for (; *row < measured->table->num_rows && measured->table->subjects[*row] == series->subject;
         ++*row) {
        size_t visit = txs_knots_nearest(&visits, measured->times[*row]);
        double gap = fabs(txs_elapsed(visits.at[visit], measured->times[*row]));
        if (measured->kept[*row] && !isnan(values[*row]) && gap <= reach &&
            (isnan(paired[visit]) || gap < gaps[visit])) {
            count += isnan(paired[visit]) != 0;
            paired[visit] = values[*row];
            gaps[visit] = gap;
        }
    }
    return count;
}

typedef struct {
    double *paired; /* [row of the design] */
    size_t pairs;
    size_t alone;  /* the pairs that are their subject's only one */
    double *means; /* [subject]: of all its values, or NaN */
    size_t values;
    size_t subjects; /* that have one */
} pairing;

static void pairing_clear(pairing *found)
{
    g_free(found->paired);
    g_free(found->means);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pairing, pairing_clear)

static double *unknowns(size_t count)
{
    double *values = txs_zeros(count);
    for (size_t i = 0; i < count; i++) {
        values[i] = NAN;
    }
    return values;
}

static pairing pair_up(const txs_measured_table *measured, const double *values)
{
    const txs_design *design = measured->taxa;
    const txs_measurements *table = measured->table;
    pairing found = {.paired = unknowns(txs_design_num_rows(design)),
                     .means = unknowns(design->study->num_subjects)};
    g_autofree size_t *firsts = g_new0(size_t, design->study->num_subjects);
    g_autofree size_t *counts = g_new0(size_t, design->study->num_subjects);
    for (size_t row = table->num_rows; row-- > 0;) {
        size_t subject = table->subjects[row];
        double *mean = &found.means[subject];
        firsts[subject] = row;
        if (measured->kept[row] && !isnan(values[row])) {
            *mean = ++counts[subject] > 1 ? *mean + (values[row] - *mean) / (double)counts[subject]
                                          : values[row];
        }
    }
    double reach = design->num_members < txs_design_num_rows(design) ? measured->gap / 2 : 0;
    for (size_t m = 0; m < design->num_members; m++) {
        size_t subject = design->members[m]->subject;
        size_t pairs = pair_member(measured, values, m, &firsts[subject], reach,
                                   found.paired + design->first_rows[m]);
        found.pairs += pairs;
        found.alone += pairs == 1;
        found.values += counts[subject];
        found.subjects += counts[subject] > 0;
    }
    return found;
}

txs_relation txs_relation_of(const txs_measured_table *measured, const double *values)
{
    g_auto(pairing) found = pair_up(measured, values);
    return measured->once || 2 * found.pairs < found.subjects ? TXS_BETWEEN_SUBJECTS
           : 2 * found.alone <= found.pairs                   ? TXS_WITHIN_SUBJECTS
                                                              : TXS_BETWEEN_SAMPLES;
}

double *txs_paired_values(const txs_measured_table *measured, const txs_adjusted_taxa *taxa,
                          const double *values)
{
    g_auto(pairing) found = pair_up(measured, values);
    if (taxa->relation == TXS_BETWEEN_SUBJECTS) {
        txs_gather(found.means, taxa->subjects, taxa->num_rows, found.paired);
    }
    return g_steal_pointer(&found.paired);
}

/* The measurement as the one regressor. */
typedef struct {
    const txs_adjusted_taxa *taxa;
    txs_nuisance narrow;          /* to its rows, if it has gaps */
    const txs_nuisance *nuisance; /* that, or the taxa's */
    double *axis;                 /* [row]: its adjusted values, of length 1 */
    double *shares;               /* [unit]: of their squares */
    double *raises; /* [unit]: what makes up for the part of its noise that the fit takes */
    double *slopes; /* [taxon], like the rest */
    double *variances;
    double *misfits; /* the sum of the squared residuals */
    double row_df;   /* of those */
} relating;

static void relating_clear(relating *work)
{
    txs_nuisance_clear(&work->narrow);
    void *arrays[] = {work->axis,   work->shares,    work->raises,
                      work->slopes, work->variances, work->misfits};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++) {
        g_free(arrays[k]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(relating, relating_clear)

/* Leaves the values that have no other in their subject to be compared with. */
static void drop_lone_values(const txs_adjusted_taxa *taxa, double *values)
{
    for (size_t first = 0, end = 0; first < taxa->num_rows; first = end) {
        size_t count = 0;
        for (; end < taxa->num_rows && taxa->subjects[end] == taxa->subjects[first]; end++) {
            count += isnan(values[end]) == 0;
        }
        for (size_t i = first; count == 1 && i < end; i++) {
            values[i] = NAN;
        }
    }
}

static bool adjust_measurement(relating *work, txs_associations *found, txs_control control,
                               GError **error)
{
    const txs_adjusted_taxa *taxa = work->taxa;
    size_t rows = taxa->num_rows;
    if (taxa->nuisance.within) {
        drop_lone_values(taxa, found->adjusted);
    }
    double middle = txs_known_quantile(found->adjusted, rows, 0.5);
    for (size_t i = 0; i < rows; i++) {
        found->num_points += isnan(found->adjusted[i]) == 0;
        work->axis[i] = isnan(found->adjusted[i]) ? 0 : found->adjusted[i] - middle;
    }
    work->nuisance = found->num_points < rows ? &work->narrow : &taxa->nuisance;
    if (found->num_points < rows &&
        !txs_nuisance_narrow(&work->narrow, &taxa->nuisance, found->adjusted, control, error)) {
        return false;
    }
    txs_nuisance_adjust(work->nuisance, work->axis, 1);
    for (size_t i = 0; i < rows; i++) {
        found->adjusted[i] = isnan(found->adjusted[i]) ? NAN : work->axis[i];
    }
    txs_normalise_rows(work->axis, 1, rows);
    return true;
}

/* Bell and McCaffrey's correction, with one factor for each unit. Returns the degrees of freedom.
 */
static double weigh_units(relating *work, size_t *num_varying)
{
    const txs_adjusted_taxa *taxa = work->taxa;
    const txs_nuisance *whole = &taxa->nuisance;
    size_t rank = whole->rank + 1;
    g_autofree double *fitted = txs_zeros(taxa->num_units * rank);
    g_autofree double *squares = txs_zeros(taxa->num_units);
    for (size_t u = 0; u < taxa->num_units; u++) {
        size_t first = taxa->first_rows[u];
        size_t rows = taxa->first_rows[u + 1] - first;
        double *own = fitted + u * rank;
        for (size_t axis = 0; axis < whole->rank; axis++) {
            own[axis] =
                txs_dot(whole->axes + axis * taxa->num_rows + first, work->axis + first, rows);
        }
        work->shares[u] = own[whole->rank] = txs_dot(work->axis + first, work->axis + first, rows);
        double left = work->shares[u] - txs_dot(own, own, rank);
        work->raises[u] = left > negligible ? work->shares[u] / left : 0;
        *num_varying += left > negligible;
        squares[u] = work->raises[u] * work->shares[u];
        for (size_t axis = 0; axis < rank; axis++) {
            own[axis] *= sqrt(work->raises[u]);
        }
    }
    return txs_units_df(squares, fitted, NULL, taxa->num_units, rank);
}

/* Writes each taxon's sum of squares over the measurement's rows, and returns their degrees of
 * freedom. */
static double sum_squares(const relating *work, double *squares)
{
    const txs_adjusted_taxa *taxa = work->taxa;
    const bool *known = work->nuisance->known;
    size_t count = taxa->num_taxa;
    memcpy(squares, taxa->squares, count * sizeof(double));
    double df = taxa->nuisance.df;
    g_autofree double *sums = txs_zeros(count);
    for (size_t first = 0, end = 0; known != NULL && first < taxa->num_rows; first = end) {
        double gaps = 0;
        for (; end < taxa->num_rows && taxa->subjects[end] == taxa->subjects[first]; end++) {
            const double *values = taxa->values + end * count;
            if (!known[end]) {
                txs_add_products(squares, -1, values, values, count);
                txs_add_scaled(sums, 1, values, count);
                df -= 1 - taxa->leverages[end];
                gaps++;
            }
        }
        /* A subject's values sum to 0, so those of its gaps give the level of the rest. */
        double rest = (double)(end - first) - gaps;
        if (taxa->nuisance.within && gaps > 0) {
            txs_add_products(squares, rest > 0 ? -1 / rest : 0, sums, sums, count);
            df += rest == 0;
            memset(sums, 0, count * sizeof(double));
        }
    }
    return df;
}

/* Writes the slopes, and their variances from whole units. */
static void regress(relating *work)
{
    const txs_adjusted_taxa *taxa = work->taxa;
    size_t count = taxa->num_taxa;
    g_autofree double *scores = txs_zeros(count);
    g_autofree double *crossed = txs_zeros(count);
    double shares = 0;
    for (size_t u = 0; u < taxa->num_units; u++) {
        memset(scores, 0, count * sizeof(double));
        for (size_t i = taxa->first_rows[u]; i < taxa->first_rows[u + 1]; i++) {
            txs_add_scaled(scores, work->axis[i], taxa->values + i * count,
                           work->axis[i] != 0 ? count : 0);
        }
        txs_add_scaled(work->slopes, 1, scores, count);
        txs_add_products(work->variances, work->raises[u], scores, scores, count);
        txs_add_scaled(crossed, work->raises[u] * work->shares[u], scores, count);
        shares += work->raises[u] * work->shares[u] * work->shares[u];
    }
    work->row_df = MAX(sum_squares(work, work->misfits) - 1, 1);
    for (size_t j = 0; j < count; j++) {
        double slope = work->slopes[j];
        bool varies = work->misfits[j] > negligible * taxa->squares[j];
        work->misfits[j] = varies ? MAX(work->misfits[j] - slope * slope, 0) : NAN;
        work->variances[j] += slope * slope * shares - 2 * slope * crossed[j];
    }
}

/* The units' variances exceed those of independent rows by a usual ratio. None may fall below what
 * that foretells, which earns more degrees of freedom the nearer the ratio is to 1. Sparse values
 * can agree perfectly by chance, so each variance also counts one more unit without a slope.
 * Returns the degrees of freedom. */
static double moderate(relating *work, double own)
{
    size_t count = work->taxa->num_taxa;
    double rows = work->row_df;
    double sum = 1;
    double taxa = 1;
    for (size_t j = 0; j < count; j++) {
        if (work->misfits[j] > negligible * work->taxa->squares[j]) {
            sum += work->variances[j] * rows / work->misfits[j];
            taxa++;
        }
    }
    double ratio = MAX(sum / taxa, 1);
    for (size_t j = 0; j < count; j++) {
        double foretold = ratio * work->misfits[j] / rows;
        work->variances[j] = isnan(foretold) ? 0
                                             : MAX(work->variances[j], foretold) +
                                                   work->slopes[j] * work->slopes[j] / (own * rows);
    }
    return MAX(own, MIN(own + (own + TXS_EARNED_DF) / ratio, work->nuisance->df - 1));
}

/* If one taxon that goes with the measurement takes many reads, all others seem to go against it.
 */
static txs_shift find_shift(const relating *work, double df)
{
    const txs_adjusted_taxa *taxa = work->taxa;
    txs_shift shift =
        txs_shift_mode(work->slopes, work->variances, taxa->slopes, taxa->num_taxa, NULL);
    return txs_shift_has_rival(work->slopes, work->variances, taxa->slopes, taxa->num_taxa,
                               shift.value, df)
               ? (txs_shift){0}
               : shift;
}

bool txs_associations_init(txs_associations *found, const txs_adjusted_taxa *taxa,
                           const double *paired, txs_control control, GError **error)
{
    size_t count = taxa->num_taxa;
    *found = (txs_associations){.df = NAN,
                                .adjusted = txs_zeros(taxa->num_rows),
                                .effects = unknowns(count),
                                .errors = unknowns(count),
                                .doubtful = g_new0(bool, count)};
    memcpy(found->adjusted, paired, taxa->num_rows * sizeof(double));
    g_auto(relating) work = {.taxa = taxa,
                             .axis = txs_zeros(taxa->num_rows),
                             .shares = txs_zeros(taxa->num_units),
                             .raises = txs_zeros(taxa->num_units),
                             .slopes = txs_zeros(count),
                             .variances = txs_zeros(count),
                             .misfits = txs_zeros(count)};
    if (!adjust_measurement(&work, found, control, error)) {
        return false;
    }
    double df = weigh_units(&work, &found->num_units);
    if (found->num_units < TXS_FEWEST_RELATED_UNITS ||
        work.nuisance->df < TXS_FEWEST_RELATED_UNITS - 1) {
        return true;
    }
    regress(&work);
    found->df = moderate(&work, df);
    txs_shift shift = find_shift(&work, found->df);
    found->shift = shift.value;
    for (size_t j = 0; j < count; j++) {
        double felt = taxa->slopes[j];
        double net = work.slopes[j] - shift.value * felt;
        double length = sqrt(work.misfits[j] + net * net);
        found->effects[j] = net / length;
        found->errors[j] = sqrt(work.variances[j] + shift.variance * felt * felt) / length;
        found->doubtful[j] = !txs_moved_by_itself(work.slopes[j], shift.value * felt);
    }
    return true;
}

void txs_associations_clear(txs_associations *found)
{
    g_clear_pointer(&found->adjusted, g_free);
    g_clear_pointer(&found->effects, g_free);
    g_clear_pointer(&found->errors, g_free);
    g_clear_pointer(&found->doubtful, g_free);
}

double txs_association_p(const txs_associations *found, size_t taxon)
{
    double error = found->errors[taxon];
    double p = txs_t_test(found->effects[taxon], error * error, found->df);
    return found->doubtful[taxon] ? MAX(p, TXS_NO_EVIDENCE) : p;
}

double *txs_association_points(const txs_adjusted_taxa *taxa, const double *adjusted, double shift,
                               size_t taxon)
{
    size_t rows = taxa->num_rows;
    g_auto(txs_nuisance) levels = {rows, taxa->subjects, taxa->relation == TXS_WITHIN_SUBJECTS,
                                   .known = g_new(bool, rows)};
    double *points = txs_zeros(rows);
    double squares = 0;
    for (size_t i = 0; i < rows; i++) {
        levels.known[i] = !isnan(adjusted[i]);
        points[i] = taxa->values[i * taxa->num_taxa + taxon];
        squares += levels.known[i] ? adjusted[i] * adjusted[i] : 0;
    }
    txs_nuisance_centre(&levels, points);
    double reference = squares > 0 ? shift * taxa->slopes[taxon] / sqrt(squares) : 0;
    txs_add_scaled(points, -reference, adjusted, rows);
    return points;
}
