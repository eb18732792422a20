#include "core/select/shares.h"

#include "core/base/numeric.h"
#include "core/design/observed.h"
#include "core/study/transform.h"

#include <math.h>

enum {
    EITHER_HOST = 2
};

typedef struct {
    txs_evidence *evidence;
    const txs_design *design;
    const GArray *places;
    const bool *used;
    txs_sample_reader *reader;
} describing;

/* A new [taxon][sample], for `taxa` (size_t) of the evidence. */
static double *read_shares(const describing *work, const GArray *taxa, const GArray *samples,
                           size_t count)
{
    double *shares = txs_zeros(taxa->len * count);
    for (size_t i = 0; i < count && taxa->len > 0; i++) {
        txs_sample_reader_load(work->reader, g_array_index(samples, size_t, i));
        for (size_t k = 0; k < taxa->len; k++) {
            size_t place = g_array_index(work->places, size_t, g_array_index(taxa, size_t, k));
            double amount = work->reader->amounts[place];
            shares[k * count + i] = amount > 0 ? amount / work->reader->total : 0;
        }
    }
    return shares;
}

/* Whether a sample's subject is on this side of the host factor; a number goes to the nearer. */
static bool is_on_side(const txs_design *design, size_t sample, size_t side)
{
    const txs_covariate *moderator = design->question->moderator;
    if (moderator == NULL || side == EITHER_HOST) {
        return true;
    }
    const double *sides = design->question->moderator_values;
    double own = moderator->values[design->study->sample_subjects[sample]];
    return moderator->levels != NULL ? own == sides[side]
                                     : fabs(own - sides[side]) <= fabs(own - sides[1 - side]);
}

/* NaN without samples. */
static double prevalence(const txs_design *design, const GArray *samples, const double *shares,
                         size_t count, size_t side)
{
    double present = 0;
    double all = 0;
    for (size_t i = 0; i < count; i++) {
        bool counts = is_on_side(design, g_array_index(samples, size_t, i), side);
        present += counts && shares[i] > design->recipe->least_share;
        all += counts;
    }
    return all > 0 ? present / all : NAN;
}

/* Describes the taxa whose peak is at `time`, or all at their baselines for SIZE_MAX. */
static void describe(const describing *work, size_t time)
{
    const txs_design *design = work->design;
    size_t when = time != SIZE_MAX;
    g_autoptr(GArray) taxa = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t k = 0; k < work->evidence->num_taxa; k++) {
        g_array_append_vals(taxa, &k, !when || work->evidence->overall[k].peak == (double)time);
    }
    if (taxa->len == 0) {
        return;
    }
    size_t at = when ? design->reported[time] : SIZE_MAX;
    bool has_shares = design->study->scale != TXS_SCALE_TRANSFORMED;
    g_autoptr(GArray) samples = txs_scenario_samples(design, TXS_TREATED, at);
    g_autoptr(GArray) controls = txs_control_samples(design, work->used, at);
    size_t count = has_shares ? samples->len : 0;
    size_t num_controls = has_shares ? controls->len : 0;
    g_autofree double *shares = read_shares(work, taxa, samples, count);
    g_autofree double *control_shares = read_shares(work, taxa, controls, num_controls);
    for (size_t k = 0; k < taxa->len; k++) {
        size_t taxon = g_array_index(taxa, size_t, k);
        txs_taxon_facts *facts = &work->evidence->overall[taxon];
        const double *own = shares + k * count;
        facts->prevalences[when] = prevalence(design, samples, own, count, EITHER_HOST);
        double least = fmin(prevalence(design, samples, own, count, 0),
                            prevalence(design, samples, own, count, 1));
        facts->least_prevalence = when ? fmin(facts->least_prevalence, least) : least;
        facts->shares[when] = txs_quantile(shares + k * count, count, 0.5);
        work->evidence->control_shares[2 * taxon + when] =
            txs_quantile(control_shares + k * num_controls, num_controls, 0.5);
    }
}

double *txs_prevalences(const txs_design *design, const GArray *places, const GArray *samples,
                        GError **error)
{
    g_autofree uint32_t *columns = txs_recipe_columns(design->recipe, design->study, error);
    if (columns == NULL) {
        return NULL;
    }
    g_auto(txs_sample_reader) reader;
    txs_sample_reader_init(&reader, design->study, design->recipe, columns,
                           design->recipe->num_taxa);
    g_autoptr(GArray) taxa = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t k = 0; k < places->len; k++) {
        g_array_append_val(taxa, k);
    }
    size_t count = design->study->scale != TXS_SCALE_TRANSFORMED ? samples->len : 0;
    describing work = {.design = design, .places = places, .reader = &reader};
    g_autofree double *shares = read_shares(&work, taxa, samples, count);
    double *prevalences = txs_zeros(places->len);
    for (size_t k = 0; k < places->len; k++) {
        prevalences[k] = prevalence(design, samples, shares + k * count, count, EITHER_HOST);
    }
    return prevalences;
}

bool txs_shares_write(txs_evidence *evidence, const txs_analysis *analysis, const GArray *places,
                      GError **error)
{
    const txs_design *design = analysis->design;
    g_autofree uint32_t *columns = txs_recipe_columns(design->recipe, design->study, error);
    if (columns == NULL) {
        return false;
    }
    g_auto(txs_sample_reader) reader;
    txs_sample_reader_init(&reader, design->study, design->recipe, columns,
                           design->recipe->num_taxa);
    g_autofree bool *used = txs_training_samples(design->study, analysis->options.prepare);
    describing work = {evidence, design, places, used, &reader};
    describe(&work, SIZE_MAX);
    for (size_t time = 0; time < evidence->num_times; time++) {
        describe(&work, time);
    }
    return true;
}
