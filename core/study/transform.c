#include "core/study/transform.h"

#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/study/taxon_groups.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

const char *const txs_transform_names[] = {
    "size_factor_asinh", "size_factor", "relative", "clr", "asinh", "none", "share_asinh", NULL};
const char *const txs_interpolation_names[] = {"linear", "constant", NULL};

static const double clr_pseudocount = 0.5;

bool txs_transform_has_factor(txs_transform transform)
{
    return transform == TXS_TRANSFORM_SIZE_FACTOR_ASINH || transform == TXS_TRANSFORM_SIZE_FACTOR ||
           transform == TXS_TRANSFORM_SHARE_ASINH;
}

bool txs_transform_is_logarithmic(txs_transform transform)
{
    return transform == TXS_TRANSFORM_SIZE_FACTOR_ASINH || transform == TXS_TRANSFORM_ASINH ||
           transform == TXS_TRANSFORM_SHARE_ASINH || transform == TXS_TRANSFORM_CLR;
}

uint32_t *txs_recipe_columns(const txs_recipe *recipe, const txs_study *study, GError **error)
{
    g_auto(txs_taxon_groups) groups;
    if (!txs_taxon_groups_init(&groups, study, recipe->rank, error)) {
        return NULL;
    }
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t j = 0; j < recipe->num_taxa; j++) {
        g_hash_table_insert(places, recipe->taxa[j], &recipe->taxa[j]);
    }
    g_autoptr(GHashTable) excluded = txs_name_set(recipe->excluded_taxa);
    g_autofree uint32_t *columns = g_new(uint32_t, groups.count);
    for (size_t g = 0; g < groups.count; g++) {
        char **entry = g_hash_table_lookup(places, groups.ids[g]);
        if (entry == NULL && groups.lineages != NULL) {
            entry = g_hash_table_lookup(places, groups.lineages[g]);
        }
        columns[g] = entry != NULL ? (uint32_t)(entry - recipe->taxa) : TXS_NO_COLUMN;
    }
    if (groups.parents != NULL) {
        g_free(txs_clades_keep(groups.parents, groups.count, columns, recipe->num_taxa));
    }
    for (size_t j = 0; j < study->num_taxa; j++) {
        groups.columns[j] = g_hash_table_contains(excluded, study->taxa[j])
                                ? TXS_EXCLUDED
                                : columns[groups.columns[j]];
    }
    return g_steal_pointer(&groups.columns);
}

double txs_sample_depth(const txs_study *study, size_t sample)
{
    const size_t *starts = study->abundance.starts + sample;
    return txs_sum(study->abundance.values + starts[0], starts[1] - starts[0]);
}

double txs_included_depth(const txs_study *study, const uint32_t *columns, size_t sample)
{
    if (columns == NULL) {
        return txs_sample_depth(study, sample);
    }
    const txs_abundance *table = &study->abundance;
    double depth = 0;
    for (size_t i = table->starts[sample]; i < table->starts[sample + 1]; i++) {
        depth += columns[table->taxa[i]] != TXS_EXCLUDED ? table->values[i] : 0;
    }
    return depth;
}

bool txs_study_has_zeros(const txs_study *study)
{
    return study->abundance.starts[study->num_samples] < study->num_samples * study->num_taxa;
}

bool txs_study_shows_depth(const txs_study *study)
{
    return study->scale == TXS_SCALE_COUNTS ||
           (study->scale == TXS_SCALE_RELATIVE && txs_study_has_zeros(study));
}

/* What one read amounts to. */
static double read_of(const txs_study *study, size_t sample)
{
    const size_t *starts = study->abundance.starts + sample;
    return study->scale == TXS_SCALE_COUNTS || starts[1] == starts[0]
               ? 1
               : gsl_stats_min(study->abundance.values + starts[0], 1, starts[1] - starts[0]);
}

double txs_sample_reads(const txs_study *study, const uint32_t *columns, size_t sample)
{
    return txs_included_depth(study, columns, sample) / read_of(study, sample);
}

void txs_sample_reader_init(txs_sample_reader *reader, const txs_study *study,
                            const txs_recipe *recipe, const uint32_t *columns, size_t num_columns)
{
    *reader = (txs_sample_reader){.study = study,
                                  .recipe = recipe,
                                  .columns = columns,
                                  .num_columns = num_columns,
                                  .present = g_new(uint32_t, MAX(study->num_taxa, num_columns)),
                                  .amounts = g_new0(double, num_columns),
                                  .scratch = g_new(double, MAX(study->num_taxa, num_columns))};
}

void txs_sample_reader_clear(txs_sample_reader *reader)
{
    g_free(reader->present);
    g_free(reader->amounts);
    g_free(reader->scratch);
}

void txs_sample_reader_load(txs_sample_reader *reader, size_t sample)
{
    const txs_study *study = reader->study;
    const txs_recipe *recipe = reader->recipe;
    double *restrict amounts = reader->amounts;
    uint32_t *restrict present = reader->present;
    if (reader->count > reader->num_columns / 8) {
        memset(amounts, 0, reader->num_columns * sizeof(double));
    } else {
        for (size_t i = 0; i < reader->count; i++) {
            amounts[present[i]] = 0;
        }
    }

    double depth = recipe->thinned_depth > 0 ? txs_sample_reads(study, reader->columns, sample) : 0;
    double kept = 1;
    g_autoptr(gsl_rng) stream = NULL;
    if (depth > recipe->thinned_depth) {
        kept = recipe->thinned_depth / depth;
        /* Seeded by the sample alone, so that no seed changes a finding. */
        stream = txs_random_new(1, study->samples[sample], 0);
    }
    double factor =
        study->loads != NULL ? study->loads[sample] / txs_sample_depth(study, sample) : 1;
    /* Thinned counts stay counts. Shares and amounts keep their totals. */
    factor /= recipe->unit * (txs_study_effective_scale(study) == TXS_SCALE_COUNTS ? 1 : kept);

    size_t first = study->abundance.starts[sample];
    size_t entries = study->abundance.starts[sample + 1] - first;
    const uint32_t *taxa = study->abundance.taxa + first;
    const double *values = study->abundance.values + first;
    if (stream != NULL) {
        /* Every entry draws, so that a count's fate does not depend on the filter. */
        double read = read_of(study, sample);
        for (size_t i = 0; i < entries; i++) {
            double reads = values[i] / read;
            reader->scratch[i] =
                read * (reads < 1e9 ? gsl_ran_binomial(stream, kept, (unsigned)lround(reads))
                                    : round(reads * kept));
        }
        values = reader->scratch;
    }
    size_t count = 0;
    double total = 0;
    for (size_t i = 0; i < entries; i++) {
        uint32_t column = reader->columns[taxa[i]];
        total += column != TXS_EXCLUDED ? values[i] : 0;
        if (column < TXS_EXCLUDED && values[i] != 0) {
            if (amounts[column] == 0) {
                present[count++] = column;
            }
            amounts[column] += values[i] * factor;
        }
    }
    for (size_t c = 0; recipe->parents != NULL && c < reader->num_columns; c++) {
        uint32_t parent = recipe->parents[c];
        if (amounts[c] != 0 && parent != TXS_NO_PARENT) {
            if (amounts[parent] == 0) {
                present[count++] = parent;
            }
            amounts[parent] += amounts[c];
        }
    }
    reader->count = count;
    reader->total = total * factor;
}

double *txs_sample_reader_logs(txs_sample_reader *reader)
{
    for (size_t i = 0; i < reader->count; i++) {
        reader->scratch[i] = reader->amounts[reader->present[i]];
    }
    txs_log_each(reader->scratch, reader->count);
    return reader->scratch;
}

double txs_sample_reader_log_factor(txs_sample_reader *reader)
{
    if (reader->recipe->transform == TXS_TRANSFORM_SHARE_ASINH) {
        return reader->total > 0 ? log(reader->total) : NAN;
    }
    double *ratios = txs_sample_reader_logs(reader);
    size_t count = 0;
    for (size_t i = 0; i < reader->count; i++) {
        ratios[count] = ratios[i] - reader->recipe->log_references[reader->present[i]];
        count += isnan(ratios[count]) ? 0 : 1;
    }
    return txs_quantile(ratios, count, 0.5);
}

/* What the amounts are divided by; NaN or 0 if the sample gives nothing to go by. */
static double divisor(txs_sample_reader *reader)
{
    double total = 0;
    if (txs_transform_has_factor(reader->recipe->transform)) {
        return exp(txs_sample_reader_log_factor(reader) - reader->recipe->log_centre);
    }
    switch (reader->recipe->transform) {
    case TXS_TRANSFORM_RELATIVE:
        for (size_t i = 0; i < reader->count; i++) {
            const uint32_t *parents = reader->recipe->parents;
            bool within = parents != NULL && parents[reader->present[i]] != TXS_NO_PARENT;
            total += within ? 0 : reader->amounts[reader->present[i]];
        }
        return total;
    case TXS_TRANSFORM_CLR:
        return reader->count > 0;
    default:
        return 1;
    }
}

bool txs_sample_reader_transform(txs_sample_reader *reader, double *values)
{
    size_t taxa = reader->recipe->num_taxa;
    txs_transform transform = reader->recipe->transform;
    double factor = 1 / divisor(reader);
    if (!isfinite(factor)) {
        return false;
    }
    for (size_t j = 0; j < taxa; j++) {
        values[j] = reader->amounts[j] * factor;
    }
    if (transform == TXS_TRANSFORM_CLR) {
        for (size_t j = 0; j < taxa; j++) {
            values[j] = log(values[j] + clr_pseudocount);
        }
        double centre = txs_mean(values, taxa);
        for (size_t j = 0; j < taxa; j++) {
            values[j] -= centre;
        }
    } else if (txs_transform_is_logarithmic(transform)) {
        txs_asinh_each(values, taxa);
    }
    return true;
}

double txs_recipe_slope(const txs_recipe *recipe, double value)
{
    if (recipe->transform == TXS_TRANSFORM_CLR || recipe->log_ratios) {
        return 1;
    }
    return txs_transform_is_logarithmic(recipe->transform) ? tanh(value) : value;
}
