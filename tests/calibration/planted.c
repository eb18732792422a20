#include "tests/calibration/planted.h"

#include "core/base/numeric.h"
#include "core/simulate/internal.h"
#include "core/study/transform.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static const double reads_for_shares = 1e5;
static const double response_sd = 0.3;

/* The subject's samples on the plan's visits, one for each at most, in a new list. */
static GArray *planned_samples(const txs_study *real, size_t subject, numbers visits)
{
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t v = 0; v < visits.count; v++) {
        for (size_t i = 0; i < real->num_samples; i++) {
            if (real->sample_subjects[i] == subject &&
                real->sample_times[i] == number_at(visits, v)) {
                g_array_append_val(samples, i);
                break;
            }
        }
    }
    return samples;
}

static void copy_counts(const txs_study *real, const GArray *samples, txs_abundance *table)
{
    for (size_t i = 0, entry = 0; i < samples->len; table->starts[++i] = entry) {
        size_t from = g_array_index(samples, size_t, i);
        double factor =
            real->scale == TXS_SCALE_COUNTS ? 1 : reads_for_shares / txs_sample_depth(real, from);
        for (size_t k = real->abundance.starts[from]; k < real->abundance.starts[from + 1]; k++) {
            table->taxa[entry] = real->abundance.taxa[k];
            table->values[entry] = round(factor * real->abundance.values[k]);
            entry += table->values[entry] > 0;
        }
    }
}

txs_study *deal_real_study(const txs_study *real, const trial_plan *plan, const gsl_rng *stream)
{
    g_autoptr(txs_trial) trial =
        txs_trial_new(&(txs_trial_settings){.taxa = real->num_taxa, .end_rank = real->num_taxa}, 1);
    g_autofree size_t *order = g_new(size_t, real->num_subjects);
    for (size_t s = 0; s < real->num_subjects; s++) {
        order[s] = s;
    }
    gsl_ran_shuffle(stream, order, real->num_subjects, sizeof *order);
    double start = number_at(plan->starts, 0);
    txs_planned_course course = {start, start + number_at(plan->lengths, 0), 1, 0};
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t s = 0; s < real->num_subjects && trial->participants->len < plan->subjects; s++) {
        g_autoptr(GArray) own = planned_samples(real, order[s], plan->visits);
        if (own->len < 2) {
            continue;
        }
        txs_participant *participant = txs_trial_enrol(trial);
        g_array_append_vals(participant->courses, &course,
                            trial->participants->len <= plan->treated);
        for (size_t v = 0; v < own->len; v++) {
            g_array_append_val(participant->visits,
                               real->sample_times[g_array_index(own, size_t, v)]);
        }
        g_array_append_vals(samples, own->data, own->len);
    }
    txs_study *study = txs_trial_lay_out(trial);
    copy_counts(real, samples, &study->abundance);
    study->num_ranks = real->num_ranks;
    study->ranks = g_strdupv(real->ranks);
    study->lineages = g_strdupv(real->lineages);
    return study;
}

double *prevalences_of(const txs_study *study)
{
    double *prevalences = txs_zeros(study->num_taxa);
    for (size_t k = 0; k < study->abundance.starts[study->num_samples]; k++) {
        prevalences[study->abundance.taxa[k]] += 1 / (double)study->num_samples;
    }
    return prevalences;
}

double draw_planted_effect(double size, const gsl_rng *stream)
{
    double effect = size * gsl_ran_flat(stream, 0.6, 1.4);
    return gsl_ran_bernoulli(stream, 0.5) ? effect : -effect;
}

/* The median sample's smallest count, or 0 if single reads are kept. */
static double detection_limit_of(const txs_study *study)
{
    const txs_abundance *table = &study->abundance;
    g_autofree double *least = txs_zeros(study->num_samples);
    for (size_t i = 0; i < study->num_samples; i++) {
        size_t count = table->starts[i + 1] - table->starts[i];
        least[i] = count > 0 ? gsl_stats_min(table->values + table->starts[i], 1, count) : 0;
    }
    double usual = txs_quantile(least, study->num_samples, 0.5);
    return usual > 1 ? usual : 0;
}

static bool is_exposed(const txs_study *study, size_t sample)
{
    const txs_intervention *given = study->interventions;
    double time = study->sample_times[sample];
    return study->sample_subjects[sample] < given->num_courses && given->courses->start < time &&
           time <= given->courses->end;
}

void plant_effects(txs_study *study, const double *effects, const gsl_rng *stream)
{
    txs_abundance *table = &study->abundance;
    double limit = detection_limit_of(study);
    g_autofree double *gains = txs_zeros(study->num_taxa);
    for (size_t i = 0, entry = 0, k = 0; i < study->num_samples; table->starts[++i] = entry) {
        bool is_first = i == 0 || study->sample_subjects[i] != study->sample_subjects[i - 1];
        for (size_t j = 0; is_first && j < study->num_taxa; j++) {
            gains[j] = effects[j] != 0 ? 1 + gsl_ran_gaussian(stream, response_sd) : 0;
        }
        for (; k < table->starts[i + 1]; k++) {
            uint32_t j = table->taxa[k];
            double room = (1 + response_sd) * fmax(effects[j], 0);
            double kept = exp(fmin(is_exposed(study, i) * gains[j] * effects[j] - room, 0));
            double before = table->values[k];
            double after = kept < 1 ? gsl_ran_binomial(stream, kept, (unsigned)before) : before;
            table->taxa[entry] = j;
            table->values[entry] = after;
            entry += after > 0 && !txs_draw_loss(stream, before, after, limit);
        }
    }
}
