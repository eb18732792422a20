/* The notice that reconciles the file with the study: what it held, what was kept, and where the
 * rest went. */
#include "core/import/join/stages.h"

#include <math.h>

#define TOLERANCE 1e-6 /* relative: the sums are taken in different orders */

static void append_count(GString *text, size_t count, const char *one, const char *several)
{
    g_string_append_printf(text, "%zu %s", count, count == 1 ? one : several);
}

static void append_size(GString *text, size_t taxa, size_t samples, double total)
{
    append_count(text, taxa, "taxon", "taxa");
    append_count(g_string_append(text, " and "), samples, "sample", "samples");
    g_string_append_printf(text, ", with a total of %.12g", total);
}

void txs_join_give_account(txs_join *join)
{
    const txs_matrix *matrix = join->matrix;
    const txs_study *study = join->study;
    if (*join->error != NULL) {
        return;
    }
    txs_side samples = matrix->sample_side;
    txs_side taxa = txs_other_side(samples);
    double kept = txs_study_total(study);
    g_autoptr(GString) text = g_string_new("The file holds ");
    append_size(text, matrix->read.counts[taxa], matrix->read.counts[samples], matrix->read.total);
    append_size(g_string_append(text, ". The study keeps "), study->num_taxa, study->num_samples,
                kept);
    const char *lead = ". Left out: ";
    txs_loss unexplained = matrix->read;
    double magnitude = kept;
    bool lost_unasked = false;
    for (guint i = 0; i < matrix->ledger->len; i++) {
        const txs_loss *loss = &g_array_index(matrix->ledger, txs_loss, i);
        g_string_append_printf(text, "%s%s (", lead, loss->reason);
        if (loss->counts[taxa] > 0) {
            append_count(text, loss->counts[taxa], "taxon, ", "taxa, ");
        }
        if (loss->counts[samples] > 0) {
            append_count(text, loss->counts[samples], "sample, ", "samples, ");
        }
        g_string_append_printf(text, "total %.12g)", loss->total);
        lead = "; ";
        lost_unasked |=
            loss->counts[samples] > 0 && !g_str_equal(loss->reason, TXS_SAMPLES_UNWANTED);
        unexplained.counts[taxa] -= loss->counts[taxa];
        unexplained.counts[samples] -= loss->counts[samples];
        unexplained.total -= loss->total;
        magnitude += fabs(loss->total);
    }
    txs_diagnose(join->notices, lost_unasked ? TXS_WARNING : TXS_NOTE,
                 (txs_place){.file = matrix->name}, "accounted", "%s.", text->str);
    /* Transformed values may add up to nothing, which leaves no measure for the rounding. */
    bool balanced = study->scale == TXS_SCALE_TRANSFORMED ||
                    !(fabs(unexplained.total - kept) > TOLERANCE * magnitude);
    if (!balanced || unexplained.counts[taxa] != study->num_taxa ||
        unexplained.counts[samples] != study->num_samples) {
        txs_fail(join->error, TXS_ERROR_INTERNAL, "The account of %s does not balance. %s.",
                 matrix->name, text->str);
    }
}
