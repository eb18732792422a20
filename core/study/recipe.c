/* Learning a recipe: every constant of the preparation, from the training samples alone. */
#include "core/base/diagnostic.h"
#include "core/base/numeric.h"
#include "core/study/covariates.h"
#include "core/study/grid.h"
#include "core/study/taxon_groups.h"
#include "core/study/transform.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

/* A fixed number, so that sums do not depend on the number of workers. */
enum {
    NUM_CHUNKS = 16
};
enum {
    FEWEST_CARRIERS = 3
};
static const double screened_prevalence = 0.5;
static const double uneven_depth_ratio = 2;
static const double thinned_quantile = 0.1;
static const double unlimited_margin = 10;
static const double min_relative_depth = 1e4;
static const double max_relative_depth = 1e7;

typedef struct {
    const txs_study *study;
    const txs_prepare_options *options;
    txs_recipe *recipe;
    txs_timeline *timeline;
    GPtrArray *notices;
    bool *used;      /* [sample] */
    size_t *samples; /* those used */
    size_t num_samples;
    txs_taxon_groups groups;
    double *tallies;  /* [chunk][2][group]: samples with it, and the sum of its logs */
    double *measures; /* [used sample], for the pass at hand */
} learning;

static void learning_clear(learning *work)
{
    g_clear_pointer(&work->recipe, txs_recipe_free);
    g_clear_pointer(&work->timeline, txs_timeline_free);
    txs_taxon_groups_clear(&work->groups);
    g_free(work->used);
    g_free(work->samples);
    g_free(work->tallies);
    g_free(work->measures);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(learning, learning_clear)

txs_prepare_options txs_prepare_defaults(void)
{
    return (txs_prepare_options){.min_prevalence = 0.2,
                                 .transform = TXS_TRANSFORM_DEFAULT,
                                 .until = INFINITY,
                                 .thin = true,
                                 .min_reads = NAN};
}

txs_scale txs_study_effective_scale(const txs_study *study)
{
    return study->loads != NULL ? TXS_SCALE_ABSOLUTE : study->scale;
}

bool txs_transform_resolve(const txs_study *study, txs_transform *transform, GError **error)
{
    txs_scale scale = txs_study_effective_scale(study);
    if (*transform == TXS_TRANSFORM_DEFAULT) {
        *transform = scale == TXS_SCALE_TRANSFORMED ? TXS_TRANSFORM_NONE
                     : scale == TXS_SCALE_ABSOLUTE  ? TXS_TRANSFORM_ASINH
                                                    : TXS_TRANSFORM_SIZE_FACTOR_ASINH;
    }
    return scale != TXS_SCALE_TRANSFORMED || *transform == TXS_TRANSFORM_NONE ||
           txs_add_fault(error, TXS_FIELD("prepare.transform"), "already_transformed",
                         "The dataset's values are already transformed, so the transform must be "
                         "none, not %s.",
                         txs_transform_names[*transform]);
}

bool txs_recipe_is_compositional(const txs_recipe *recipe)
{
    bool keeps_amounts =
        recipe->transform == TXS_TRANSFORM_ASINH || recipe->transform == TXS_TRANSFORM_NONE;
    return recipe->scale == TXS_SCALE_COUNTS || recipe->scale == TXS_SCALE_RELATIVE ||
           recipe->log_ratios || !keeps_amounts;
}

/* Centred log-ratios sum to zero in every sample, but for rounding. */
static bool holds_log_ratios(const txs_study *study)
{
    bool centred = study->scale == TXS_SCALE_TRANSFORMED;
    for (size_t i = 0; i < study->num_samples && centred; i++) {
        centred = fabs(txs_sample_depth(study, i)) < 0.01 * (double)study->num_taxa;
    }
    return centred;
}

static char **marked_names(char *const *names, const bool *marked, size_t count)
{
    char **list = g_new0(char *, count + 1);
    for (size_t i = 0, next = 0; i < count; i++) {
        if (marked[i]) {
            list[next++] = g_strdup(names[i]);
        }
    }
    return list;
}

static bool learn_exclusion(learning *work, GError **error)
{
    const txs_study *study = work->study;
    const char *field = "prepare.exclude";
    g_autofree bool *taxa = txs_excluded_taxa(study, work->options->exclusion, field, error);
    g_autofree bool *samples = txs_excluded_samples(study, work->options->exclusion, field, error);
    txs_recipe *recipe = work->recipe;
    recipe->excluded_taxa = marked_names(study->taxa, taxa, study->num_taxa);
    recipe->excluded_samples = marked_names(study->samples, samples, study->num_samples);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t j = 0; j < study->num_taxa; j++) {
        if (taxa[j]) {
            work->groups.columns[j] = TXS_EXCLUDED;
            g_ptr_array_add(names, study->taxa[j]);
        }
    }
    txs_diagnose_names(work->notices, TXS_NOTE, "taxa_excluded", names,
                       "Taxa were left out, as asked");
    return *error == NULL;
}

static void learn_inputs(learning *work)
{
    txs_recipe *recipe = work->recipe;
    size_t count = work->num_samples;
    recipe->num_interventions = work->study->num_interventions;
    recipe->interventions = g_new0(char *, recipe->num_interventions + 1);
    recipe->inputs = g_new0(txs_input, recipe->num_interventions);
    for (size_t d = 0; d < recipe->num_interventions; d++) {
        recipe->interventions[d] = g_strdup(work->study->interventions[d].name);
        txs_input *input = &recipe->inputs[d];
        double *values = work->measures;
        for (size_t i = 0; i < count; i++) {
            values[i] = txs_timeline_value(work->timeline, d, work->samples[i]);
            input->continuous |= values[i] != 0 && values[i] != 1;
        }
        gsl_stats_minmax(&input->min, &input->max, values, 1, count);
        bool varies = input->max > input->min;
        input->scale = input->continuous && varies ? 2 * gsl_stats_sd(values, 1, count) : 1;
        double off = txs_timeline_rest(work->timeline, d);
        input->rest = isnan(off) ? txs_quantile(values, count, 0.5) : off;
    }
}

static bool is_on(const learning *work, size_t d, size_t sample)
{
    double value = txs_timeline_value(work->timeline, d, sample);
    double off = txs_timeline_rest(work->timeline, d);
    return isnan(off) ? value > work->recipe->inputs[d].rest : value != off;
}

/* Marks the subjects with samples both with the intervention on and off, or all if there are none.
 * A depth that differs between the arms throughout is part of their baselines, if they have any. */
static bool *compared_subjects(const learning *work, size_t d)
{
    const txs_study *study = work->study;
    g_autofree uint8_t *seen = g_new0(uint8_t, study->num_subjects);
    bool *compared = g_new0(bool, study->num_subjects);
    for (size_t i = 0; i < work->num_samples; i++) {
        size_t subject = study->sample_subjects[work->samples[i]];
        seen[subject] |= is_on(work, d, work->samples[i]) ? 2 : 1;
        compared[subject] = seen[subject] == 3;
    }
    return memchr(compared, true, study->num_subjects) != NULL
               ? compared
               : memset(compared, true, study->num_subjects);
}

typedef struct {
    double on;
    double off;
} median_depths;

/* Of the compared subjects. With `controls`, of the others instead: on the days when those are on,
 * and on the other days. */
static median_depths compare_depths(const learning *work, size_t d, const double *depths,
                                    bool controls)
{
    const txs_study *study = work->study;
    size_t count = work->num_samples;
    g_autofree bool *compared = compared_subjects(work, d);
    double first = INFINITY;
    double last = -INFINITY;
    for (size_t i = 0; controls && i < count; i++) {
        double time =
            is_on(work, d, work->samples[i]) ? study->sample_times[work->samples[i]] : NAN;
        first = fmin(first, time);
        last = fmax(last, time);
    }
    g_autofree double *sides = g_new(double, count);
    size_t num_on = 0;
    size_t num_off = 0;
    for (size_t i = 0; i < count; i++) {
        size_t sample = work->samples[i];
        bool on = is_on(work, d, sample);
        if (compared[study->sample_subjects[sample]] != controls && !(controls && on)) {
            on |= study->sample_times[sample] >= first && study->sample_times[sample] <= last;
            sides[on ? num_on++ : count - ++num_off] = depths[i];
        }
    }
    return (median_depths){txs_quantile(sides, num_on, 0.5),
                           txs_quantile(sides + count - num_off, num_off, 0.5)};
}

static bool is_uneven(double ratio)
{
    return ratio > uneven_depth_ratio || ratio < 1 / uneven_depth_ratio;
}

/* Thins if the median depth with some intervention on is far from that with it off, unless the
 * controls' depth went the same way. */
static void learn_thinning(learning *work)
{
    size_t count = work->num_samples;
    double *depths = work->measures;
    for (size_t i = 0; i < count; i++) {
        depths[i] = txs_sample_reads(work->study, work->groups.columns, work->samples[i]);
    }
    for (size_t d = 0; d < work->recipe->num_interventions; d++) {
        median_depths own = compare_depths(work, d, depths, false);
        if ((work->options->unasked >> d & 1) != 0 || !is_uneven(own.on / own.off)) {
            continue;
        }
        median_depths others = compare_depths(work, d, depths, true);
        if (isnan(others.on / others.off) || is_uneven(own.on / own.off * others.off / others.on)) {
            work->recipe->thinned_depth = ceil(txs_quantile(depths, count, thinned_quantile));
            txs_warn(work->notices, "depth_thinned",
                     "%s median depth is %.0f reads with %s on and %.0f with it off, which would "
                     "make rare taxa seem to change. Deeper samples were thinned to %.0f reads.",
                     work->study->scale == TXS_SCALE_COUNTS
                         ? "The"
                         : "If each sample's smallest share is one read, the",
                     own.on, work->recipe->interventions[d], own.off, work->recipe->thinned_depth);
            return;
        }
    }
}

/* Puts the detection limit, a sample's usual smallest amount, near 1. Without zeros there is no
 * such limit, and all amounts go where asinh is a logarithm. */
static void learn_unit(learning *work)
{
    const txs_study *study = work->study;
    txs_recipe *recipe = work->recipe;
    g_autofree double *depths = g_new(double, work->num_samples);
    for (size_t i = 0; i < work->num_samples; i++) {
        size_t sample = work->samples[i];
        size_t first = study->abundance.starts[sample];
        size_t count = study->abundance.starts[sample + 1] - first;
        double smallest = gsl_stats_min(study->abundance.values + first, 1, count);
        depths[i] = txs_sample_depth(study, sample);
        if (study->loads != NULL) {
            smallest *= study->loads[sample] / depths[i];
        }
        work->measures[i] = smallest;
    }
    bool has_zeros = txs_study_has_zeros(study);
    recipe->unit = txs_quantile(work->measures, work->num_samples, has_zeros ? 0.5 : 0);
    recipe->unit /= has_zeros ? 1 : unlimited_margin;
    if (recipe->scale == TXS_SCALE_RELATIVE) {
        double total = txs_quantile(depths, work->num_samples, 0.5);
        recipe->unit = CLAMP(recipe->unit, total / max_relative_depth, total / min_relative_depth);
        recipe->unit = recipe->thinned_depth > 0 ? total / recipe->thinned_depth : recipe->unit;
    }
}

static bool tally_chunk(void *data, size_t chunk, GError **error G_GNUC_UNUSED)
{
    learning *work = data;
    size_t width = work->groups.count;
    double *seen = work->tallies + chunk * 2 * width;
    double *logs = seen + width;
    g_auto(txs_sample_reader) reader;
    txs_sample_reader_init(&reader, work->study, work->recipe, work->groups.columns, width);
    for (size_t i = chunk; i < work->num_samples; i += NUM_CHUNKS) {
        txs_sample_reader_load(&reader, work->samples[i]);
        const double *own = txs_sample_reader_logs(&reader);
        for (size_t k = 0; k < reader.count; k++) {
            seen[reader.present[k]]++;
            logs[reader.present[k]] += own[k];
        }
    }
    return true;
}

/* Marks the groups that half the samples of some screened set carry. Returns the fewest samples
 * that a group must be seen in to have had the chance. */
static double screen(const learning *work, bool *carried)
{
    const GPtrArray *sets = work->options->screened;
    size_t width = work->groups.count;
    double share = MAX(work->options->min_prevalence, screened_prevalence);
    double fewest = INFINITY;
    g_auto(txs_sample_reader) reader;
    txs_sample_reader_init(&reader, work->study, work->recipe, work->groups.columns, width);
    for (size_t s = 0; sets != NULL && s < sets->len; s++) {
        const GArray *set = sets->pdata[s];
        double needed = MAX(ceil(share * set->len - 1e-9), FEWEST_CARRIERS);
        g_autofree uint32_t *carriers = g_new0(uint32_t, width);
        fewest = MIN(fewest, needed);
        for (size_t i = 0; i < set->len; i++) {
            txs_sample_reader_load(&reader, g_array_index(set, size_t, i));
            for (size_t k = 0; k < reader.count; k++) {
                carried[reader.present[k]] |= ++carriers[reader.present[k]] >= needed;
            }
        }
    }
    return fewest;
}

static void report_filter(const learning *work, size_t num_prevalent, size_t num_groups)
{
    const txs_recipe *recipe = work->recipe;
    g_autoptr(GPtrArray) screened = g_ptr_array_new();
    for (size_t j = 0; j < recipe->num_taxa; j++) {
        if (recipe->screened[j]) {
            g_ptr_array_add(screened, recipe->labels[j]);
        }
    }
    if (num_prevalent < num_groups) {
        txs_note(work->notices, "taxa_filtered",
                 "%zu of %zu taxa are seen in at least %g%% of the samples, and were kept.",
                 num_prevalent, num_groups, 100 * work->options->min_prevalence);
    }
    txs_diagnose_names(work->notices, TXS_NOTE, "taxa_screened", screened,
                       "Rarer taxa were kept too, as half of the exposed carry them at some visit");
}

/* A rare taxon still counts towards its clades. */
static void keep_clades(learning *work, uint32_t *places)
{
    txs_recipe *recipe = work->recipe;
    const txs_taxon_groups *groups = &work->groups;
    recipe->ranks = g_new0(char *, recipe->num_taxa + 1);
    for (size_t g = 0; g < groups->count; g++) {
        if (places[g] != TXS_NO_COLUMN) {
            recipe->ranks[places[g]] = g_strdup(groups->ranks[g] != NULL ? groups->ranks[g] : "");
        }
    }
    g_free(recipe->parents);
    recipe->parents = txs_clades_keep(groups->parents, groups->count, places, recipe->num_taxa);
}

/* What is left over at a rank is no taxon, so it must not become a finding. */
static void leave_out_leftovers(const learning *work, bool *included)
{
    const txs_taxon_groups *groups = &work->groups;
    size_t count = 0;
    for (size_t j = 0; groups->leftover != NULL && j < work->study->num_taxa; j++) {
        uint32_t g = groups->columns[j];
        if (g != TXS_EXCLUDED && groups->leftover[g]) {
            included[g] = false;
            work->tallies[g] = 0;
            count++;
        }
    }
    if (count > 0) {
        txs_note(work->notices, "taxa_unclassified",
                 "The taxonomy gives no %s, nor any broader name below the kingdom, for %zu of the "
                 "%zu taxa. They form no group and were not tested. To test them, leave the taxa "
                 "as uploaded.",
                 work->options->rank, count, work->study->num_taxa);
    }
}

/* Keeps the prevalent groups, and points the study's taxa at their places among those. */
static bool keep_prevalent(learning *work, GError **error)
{
    txs_recipe *recipe = work->recipe;
    const char *const *planned = work->options->planned;
    size_t width = work->groups.count;
    double *seen = work->tallies;
    double total = (double)work->num_samples;
    for (size_t i = 2 * width; i < NUM_CHUNKS * 2 * width; i++) {
        work->tallies[i % (2 * width)] += work->tallies[i];
    }
    g_autofree bool *included = g_new0(bool, width);
    for (size_t j = 0; j < work->study->num_taxa; j++) {
        if (work->groups.columns[j] != TXS_EXCLUDED) {
            included[work->groups.columns[j]] = true;
        }
    }
    for (size_t g = 0; recipe->parents != NULL && g < width; g++) {
        if (recipe->parents[g] != TXS_NO_PARENT) {
            included[recipe->parents[g]] |= included[g];
        }
    }
    leave_out_leftovers(work, included);
    g_autofree bool *carried = g_new0(bool, width);
    double fewest_carriers = screen(work, carried);
    recipe->taxa = g_new0(char *, width + 1);
    recipe->labels = g_new0(char *, width + 1);
    recipe->log_references = g_new(double, width);
    recipe->screened = g_new0(bool, width);
    g_autofree uint32_t *places = g_new(uint32_t, width);
    size_t num_prevalent = 0;
    size_t num_included = 0;
    for (size_t g = 0; g < width; g++) {
        bool prevalent = included[g] && seen[g] / total >= work->options->min_prevalence - 1e-12;
        bool asked =
            included[g] && planned != NULL && g_strv_contains(planned, work->groups.ids[g]);
        num_included += included[g];
        num_prevalent += prevalent;
        recipe->num_candidates += !prevalent && seen[g] >= fewest_carriers;
        places[g] = TXS_NO_COLUMN;
        if (prevalent || asked || (included[g] && carried[g])) {
            size_t j = recipe->num_taxa++;
            places[g] = (uint32_t)j;
            recipe->taxa[j] = g_strdup(work->groups.ids[g]);
            recipe->labels[j] = g_strdup(work->groups.labels[g]);
            recipe->log_references[j] = prevalent && seen[g] > 0 ? seen[width + g] / total : NAN;
            recipe->screened[j] = !prevalent && !asked;
        }
    }
    if (recipe->parents != NULL) {
        keep_clades(work, places);
    }
    for (size_t j = 0; j < work->study->num_taxa; j++) {
        uint32_t *column = &work->groups.columns[j];
        *column = *column != TXS_EXCLUDED ? places[*column] : TXS_EXCLUDED;
    }
    if (num_prevalent == 0 && width > 0) {
        double best = gsl_stats_max(seen, 1, width) / total;
        double digit = best > 0 ? pow(10, floor(log10(best)) - 1) : 1;
        double enough = floor(best / digit) * digit;
        txs_add_fault(error, TXS_FIELD("prepare.min_prevalence"), "no_taxa_left",
                      "No taxon is seen in %g%% of the samples, so none is left. Asking for %g%% "
                      "or less would keep some.",
                      100 * work->options->min_prevalence, 100 * enough);
        txs_recommend(txs_last_fault(*error), "prepare.min_prevalence",
                      g_variant_new_double(enough));
        return false;
    }
    report_filter(work, num_prevalent, num_included);
    return true;
}

static bool factor_chunk(void *data, size_t chunk, GError **error G_GNUC_UNUSED)
{
    learning *work = data;
    g_auto(txs_sample_reader) reader;
    txs_sample_reader_init(&reader, work->study, work->recipe, work->groups.columns,
                           work->recipe->num_taxa);
    for (size_t i = chunk; i < work->num_samples; i += NUM_CHUNKS) {
        txs_sample_reader_load(&reader, work->samples[i]);
        work->measures[i] = txs_sample_reader_log_factor(&reader);
    }
    return true;
}

static bool learn_log_centre(learning *work, txs_control control, GError **error)
{
    if (!txs_transform_has_factor(work->recipe->transform)) {
        return true;
    }
    if (!txs_parallel_for(control, NUM_CHUNKS, factor_chunk, work, error)) {
        return false;
    }
    size_t count = 0;
    for (size_t i = 0; i < work->num_samples; i++) {
        if (!isnan(work->measures[i])) {
            work->measures[count++] = work->measures[i];
        }
    }
    work->recipe->log_centre = txs_mean(work->measures, count);
    return true;
}

txs_recipe *txs_recipe_learn(const txs_study *study, const txs_prepare_options *options,
                             txs_control control, GPtrArray *notices, GError **error)
{
    g_auto(learning) work = {.study = study,
                             .options = options,
                             .recipe = g_new0(txs_recipe, 1),
                             .timeline = txs_timeline_new(study),
                             .notices = notices,
                             .used = txs_training_samples(study, options),
                             .samples = g_new(size_t, study->num_samples),
                             .measures = g_new(double, study->num_samples)};
    txs_recipe *recipe = work.recipe;
    *recipe = (txs_recipe){.scale = txs_study_effective_scale(study),
                           .transform = options->transform,
                           .interpolation = options->interpolation,
                           .step = options->step,
                           .rank = g_strdup(options->rank),
                           .unit = 1,
                           .least_reads = txs_least_reads(study, options),
                           .log_ratios = holds_log_ratios(study)};
    g_autofree bool *trained = g_new0(bool, study->num_subjects);
    for (size_t i = 0; i < study->num_samples; i++) {
        if (work.used[i]) {
            work.samples[work.num_samples++] = i;
            trained[study->sample_subjects[i]] = true;
        }
    }
    if (work.num_samples == 0) {
        txs_add_fault(error, TXS_FIELD("prepare"), "no_samples_left",
                      "The choice of subjects, times and fewest reads, and what was left out, "
                      "leave no sample to train on.");
        return NULL;
    }
    if (!txs_transform_resolve(study, &recipe->transform, error) ||
        !txs_taxon_groups_init(&work.groups, study, options->rank, error) ||
        !learn_exclusion(&work, error) ||
        !txs_covariates_learn(recipe, study, options, trained, error)) {
        return NULL;
    }
    if (recipe->step == 0) {
        recipe->step = txs_timeline_choose_step(work.timeline, work.used);
    }
    learn_inputs(&work);
    if (options->thin && txs_study_shows_depth(study)) {
        learn_thinning(&work);
    }
    bool unitless = recipe->scale == TXS_SCALE_RELATIVE || recipe->scale == TXS_SCALE_ABSOLUTE;
    if (unitless && recipe->transform != TXS_TRANSFORM_NONE) {
        learn_unit(&work);
    }
    recipe->parents = g_memdup2(work.groups.parents, work.groups.count * sizeof(uint32_t));
    work.tallies = txs_zeros(NUM_CHUNKS * 2 * work.groups.count);
    txs_control half = txs_control_part(control, 0.5);
    bool learned = txs_parallel_for(half, NUM_CHUNKS, tally_chunk, &work, error) &&
                   keep_prevalent(&work, error) && learn_log_centre(&work, half, error);
    return learned ? g_steal_pointer(&work.recipe) : NULL;
}

void txs_recipe_free(txs_recipe *recipe)
{
    for (size_t c = 0; c < recipe->num_encodings; c++) {
        g_free(recipe->encodings[c].name);
        g_strfreev(recipe->encodings[c].levels);
        g_free(recipe->encodings[c].centres);
    }
    g_free(recipe->encodings);
    g_free(recipe->rank);
    g_strfreev(recipe->taxa);
    g_strfreev(recipe->labels);
    g_free(recipe->parents);
    g_strfreev(recipe->ranks);
    g_free(recipe->log_references);
    g_strfreev(recipe->excluded_taxa);
    g_strfreev(recipe->excluded_samples);
    g_free(recipe->screened);
    g_strfreev(recipe->interventions);
    g_free(recipe->inputs);
    g_free(recipe);
}
