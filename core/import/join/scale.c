/* What the values are: counts, shares, amounts, or something already transformed. */
#include "core/import/join/stages.h"

#include <math.h>
#include <string.h>

/* Logarithms of abundances stay below this, and amounts rarely do. */
#define LARGEST_LOGARITHM 30
#define LARGEST_ABUNDANCE 1e100

typedef struct {
    bool whole;
    double largest;
    const txs_entry *negative;
    const txs_entry *huge;
    double least_total; /* of a sample's magnitudes */
    double greatest_total;
} survey;

static survey survey_values(const txs_matrix *matrix)
{
    size_t num_samples = matrix->ids[matrix->sample_side]->len;
    g_autofree double *totals = g_new0(double, num_samples);
    survey seen = {.whole = true, .least_total = INFINITY};
    for (size_t i = 0; i < matrix->num_entries; i++) {
        const txs_entry *entry = &matrix->entries[i];
        double size = fabs(entry->value);
        seen.whole = seen.whole && size == floor(size);
        seen.largest = MAX(seen.largest, size);
        totals[entry->at[matrix->sample_side]] += size;
        seen.negative = seen.negative == NULL && entry->value < 0 ? entry : seen.negative;
        seen.huge = size > LARGEST_ABUNDANCE ? entry : seen.huge;
    }
    for (size_t i = 0; i < num_samples; i++) {
        seen.least_total = totals[i] > 0 ? MIN(seen.least_total, totals[i]) : seen.least_total;
        seen.greatest_total = MAX(seen.greatest_total, totals[i]);
    }
    return seen;
}

/* Shares add up to 1 or 100, less what was filtered out; or to some other constant. */
static bool looks_relative(const txs_matrix *matrix, const survey *seen)
{
    double most = seen->greatest_total;
    bool percentages = most <= 101 && (most >= 90 || matrix->unstacked);
    return !seen->whole && (most <= 1.02 || percentages || seen->least_total >= 0.999 * most);
}

static void ask_for_scale(txs_join *join, txs_place place, const char *code, const char *message)
{
    place.field = "scale";
    txs_add_fault(join->error, place, code, "%s", message);
    txs_error_offer(*join->error, txs_scale_names);
}

static void refuse_value(txs_join *join, const txs_entry *entry, const char *advice)
{
    txs_place place = txs_matrix_place(join->matrix, entry->at);
    txs_add_fault(join->error, place, "out_of_range",
                  "%s, row %zu, column %s: an abundance cannot be %g. Correct it%s.", place.file,
                  place.row, txs_excerpt_of(place.column).text, entry->value, advice);
}

static txs_scale conclude(txs_join *join, txs_scale scale, const char *reason)
{
    txs_note_file(join->notices, join->matrix->name, "scale_guessed", "The values are %s.", reason);
    return scale;
}

static bool is_artifact(const txs_matrix *matrix, const char *type)
{
    g_autofree char *full = g_strdup_printf("FeatureTable[%s]", type);
    return matrix->artifact != NULL && g_str_has_prefix(matrix->artifact, full);
}

/* Nothing in the values can show that they are absolute amounts, so that is never guessed. */
static txs_scale guess_scale(txs_join *join, const survey *seen)
{
    const txs_matrix *matrix = join->matrix;
    size_t negatives = 0;
    for (size_t i = 0; seen->negative != NULL && i < matrix->num_entries; i++) {
        negatives += matrix->entries[i].value < 0;
    }
    bool ones = seen->whole && seen->largest == 1 && negatives == 0 && seen->greatest_total > 2;
    if (is_artifact(matrix, "PresenceAbsence") || (ones && matrix->artifact == NULL)) {
        return conclude(join, TXS_SCALE_TRANSFORMED,
                        "presence and absence. They are used as they are, so an effect is a change "
                        "in the chance that a taxon is seen");
    }
    if (is_artifact(matrix, "PercentileNormalized") || is_artifact(matrix, "Balance") ||
        is_artifact(matrix, "Design")) {
        return conclude(join, TXS_SCALE_TRANSFORMED,
                        "already transformed, by the type of the artifact");
    }
    if (is_artifact(matrix, "RelativeFrequency") ||
        (matrix->artifact != NULL && *matrix->artifact != '\0' && !seen->whole && negatives == 0)) {
        return conclude(join, TXS_SCALE_RELATIVE, "relative, by the type of the artifact");
    }
    if (seen->whole) {
        return conclude(join, TXS_SCALE_COUNTS, "whole numbers, and were taken as read counts");
    }
    /* A few negative values among amounts are slips, or codes for missing. */
    if (negatives > 0 && 20 * negatives >= matrix->num_entries &&
        seen->largest < 10 * LARGEST_LOGARITHM) {
        return conclude(join, TXS_SCALE_TRANSFORMED,
                        "partly negative, and were taken as already transformed");
    }
    if (looks_relative(matrix, seen)) {
        return conclude(join, TXS_SCALE_RELATIVE,
                        "shares of a constant total, and were taken as relative");
    }
    if (seen->largest < LARGEST_LOGARITHM && negatives == 0) {
        g_autofree char *message = g_strdup_printf(
            "The values of %s are at most %g, and do not add up to 1 or 100. They could be "
            "logarithms, shares or amounts. Which are they?",
            matrix->name, seen->largest);
        ask_for_scale(join, (txs_place){.file = matrix->name}, "ambiguous_scale", message);
    }
    return conclude(
        join, TXS_SCALE_RELATIVE,
        "neither whole numbers nor shares. They were taken as relative, since a sample's total "
        "mostly follows its sequencing depth. If they are measured amounts, say that they are "
        "absolute");
}

static void settle_scale(txs_join *join, const survey *seen)
{
    const txs_import_request *request = join->request;
    txs_scale scale = request->scale_given ? request->scale : guess_scale(join, seen);
    txs_place place = {.file = join->matrix->name};
    if (seen->huge != NULL) {
        refuse_value(join, seen->huge, "");
    } else if (seen->negative != NULL && scale != TXS_SCALE_TRANSFORMED) {
        refuse_value(join, seen->negative, ", or say that the values are transformed");
    } else if (scale == TXS_SCALE_COUNTS && !seen->whole && seen->greatest_total <= 101) {
        ask_for_scale(join, place, "wrong_scale",
                      "The values are fractions or percentages, not read counts. Say that they are "
                      "relative.");
    }
    if (scale == TXS_SCALE_TRANSFORMED &&
        (txs_join_is_given(join, TXS_INPUT_LOADS) || request->load_columns != NULL)) {
        ask_for_scale(join, place, "wrong_scale",
                      "Total loads apply to counts or shares, not to transformed values.");
    }
    join->study->scale = scale;
}

void txs_join_settle_scale(txs_join *join)
{
    survey seen = survey_values(join->matrix);
    settle_scale(join, &seen);
}
