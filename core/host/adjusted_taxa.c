#include "core/host/adjusted_taxa.h"

#include "core/base/numeric.h"
#include "core/design/arms.h"
#include "core/host/nuisance_terms.h"
#include "core/host/thresholds.h"

#include <math.h>

enum {
    LAYOUT_VERSION = 1,
    TAXA_PER_BLOCK = 64,
};

typedef struct {
    const txs_design *design;
    txs_adjusted_taxa *taxa;
    const txs_nuisance *of_samples; /* between whole subjects, what is taken out first */
    size_t *rows;                   /* [row]: its row of the design, or its subject's last */
    size_t *counts;                 /* [row]: how many, up to that one, it is the mean of */
} adjusting;

static const double *abundances_at(const txs_design *design, size_t row)
{
    size_t member = design->rows[row].member;
    return design->members[member]->abundance +
           (row - design->first_rows[member]) * design->panel->num_taxa;
}

static void list_rows(adjusting *work)
{
    const txs_design *design = work->design;
    const txs_study *study = design->study;
    txs_adjusted_taxa *taxa = work->taxa;
    bool whole = taxa->relation == TXS_BETWEEN_SUBJECTS;
    g_autofree double *starts = txs_arm_starts(study, design->dosings, design->asked);
    for (size_t i = 0, since = 0; i < txs_design_num_rows(design); i++) {
        txs_design_row row = design->rows[i];
        size_t subject = study->sample_subjects[row.sample];
        double time = study->sample_times[row.sample];
        since =
            (i > design->first_rows[row.member] ? since : 0) + (time <= starts[subject] ? 0U : 1U);
        if (!whole || (since > 0 && i + 1 == design->first_rows[row.member + 1])) {
            size_t own = taxa->num_rows++;
            work->rows[own] = i;
            work->counts[own] = whole ? since : 1;
            taxa->subjects[own] = subject;
            taxa->times[own] = time;
            taxa->first_rows[txs_row_unit(design, i) + 1]++;
        }
    }
    for (size_t u = 0; u < taxa->num_units; u++) {
        taxa->first_rows[u + 1] += taxa->first_rows[u];
    }
}

bool txs_floors_taxa(const txs_design *design)
{
    return isfinite(design->panel->floor) &&
           txs_transform_is_logarithmic(design->recipe->transform);
}

/* On a log scale a zero lies far below the amounts that are seen, and would drown their order. */
static void raise_floor(double *values, size_t count)
{
    g_autofree double *seen = txs_zeros(count);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        seen[size] = values[i];
        size += values[i] > 0;
    }
    double least = size > 0 ? txs_quantile(seen, size, TXS_FLOOR_QUANTILE) - G_LN2 : 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = MAX(values[i], least);
    }
}

static bool adjust_block(void *data, size_t block, GError **error G_GNUC_UNUSED)
{
    const adjusting *work = data;
    txs_adjusted_taxa *taxa = work->taxa;
    size_t first = block * TAXA_PER_BLOCK;
    size_t width = MIN(TAXA_PER_BLOCK, taxa->num_taxa - first);
    size_t samples = txs_design_num_rows(work->design);
    g_autofree double *sampled = txs_zeros(width * samples);
    for (size_t i = 0; i < samples; i++) {
        const double *values = abundances_at(work->design, i) + first;
        for (size_t j = 0; j < width; j++) {
            sampled[j * samples + i] = values[j];
        }
    }
    for (size_t j = 0; txs_floors_taxa(work->design) && j < width; j++) {
        raise_floor(sampled + j * samples, samples);
    }
    if (work->of_samples != NULL) {
        txs_nuisance_remove(work->of_samples, sampled, width);
    }
    size_t rows = taxa->num_rows;
    g_autofree double *series = txs_zeros(width * rows);
    for (size_t j = 0; j < width; j++) {
        for (size_t i = 0; i < rows; i++) {
            series[j * rows + i] = txs_mean(
                sampled + j * samples + work->rows[i] + 1 - work->counts[i], work->counts[i]);
        }
    }
    txs_nuisance_adjust(&taxa->nuisance, series, width);
    for (size_t j = 0; j < width; j++) {
        taxa->squares[first + j] = txs_dot(series + j * rows, series + j * rows, rows);
        for (size_t i = 0; i < rows; i++) {
            taxa->values[i * taxa->num_taxa + first + j] = series[j * rows + i];
        }
    }
    return true;
}

static bool span_rows(txs_nuisance *nuisance, const txs_measured_table *measured,
                      const size_t *rows, bool whole_subjects, txs_control control, GError **error)
{
    size_t width = 0;
    g_autofree double *terms =
        txs_nuisance_terms(measured, rows, nuisance->num_rows, whole_subjects, &width);
    return txs_nuisance_span(nuisance, terms, width, control, error);
}

txs_adjusted_taxa *txs_adjusted_taxa_new(const txs_measured_table *measured, txs_relation relation,
                                         const double *slopes, txs_control control, GError **error)
{
    const txs_design *design = measured->taxa;
    size_t samples = txs_design_num_rows(design);
    size_t count = design->panel->num_taxa;
    g_autoptr(txs_adjusted_taxa) taxa = g_new(txs_adjusted_taxa, 1);
    *taxa = (txs_adjusted_taxa){.relation = relation,
                                .num_taxa = count,
                                .subjects = g_new(size_t, samples),
                                .times = txs_zeros(samples),
                                .slopes = g_memdup2(slopes, count * sizeof(double)),
                                .num_units = design->units.count,
                                .first_rows = g_new0(size_t, design->units.count + 1),
                                .squares = txs_zeros(count)};
    g_autofree size_t *places = g_new(size_t, 4 * samples);
    size_t *all_rows = places + 2 * samples;
    size_t *members = places + 3 * samples;
    for (size_t i = 0; i < samples; i++) {
        all_rows[i] = i;
        members[i] = design->rows[i].member;
    }
    bool whole = relation == TXS_BETWEEN_SUBJECTS;
    g_auto(txs_nuisance) of_samples = {.num_rows = samples, .subjects = members};
    adjusting work = {design, taxa, whole ? &of_samples : NULL, places, places + samples};
    list_rows(&work);
    size_t rows = taxa->num_rows;
    taxa->nuisance = (txs_nuisance){
        .num_rows = rows, .subjects = taxa->subjects, .within = relation == TXS_WITHIN_SUBJECTS};
    taxa->values = txs_zeros(rows * count);
    taxa->leverages = txs_zeros(rows);
    txs_control silent = txs_control_part(control, 0);
    if ((whole && !span_rows(&of_samples, measured, all_rows, false, silent, error)) ||
        !span_rows(&taxa->nuisance, measured, work.rows, whole, silent, error) ||
        !txs_parallel_for(control, (count + TAXA_PER_BLOCK - 1) / TAXA_PER_BLOCK, adjust_block,
                          &work, error)) {
        return NULL;
    }
    for (size_t axis = 0; axis < taxa->nuisance.rank; axis++) {
        const double *own = taxa->nuisance.axes + axis * rows;
        txs_add_products(taxa->leverages, 1, own, own, rows);
    }
    return g_steal_pointer(&taxa);
}

void txs_adjusted_taxa_free(txs_adjusted_taxa *taxa)
{
    txs_nuisance_clear(&taxa->nuisance);
    void *arrays[] = {taxa->subjects,   taxa->times,     taxa->values,  taxa->slopes,
                      taxa->first_rows, taxa->leverages, taxa->squares, taxa};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++) {
        g_free(arrays[k]);
    }
}

GBytes *txs_adjusted_taxa_encode(const txs_adjusted_taxa *taxa)
{
    GVariantDict *record = txs_record_new("adjusted taxa", LAYOUT_VERSION);
    txs_record_put_text(record, "relation", txs_relation_names[taxa->relation]);
    txs_record_put_size(record, "num_rows", taxa->num_rows);
    txs_record_put_size(record, "num_taxa", taxa->num_taxa);
    txs_record_put_sizes(record, "subjects", taxa->subjects, taxa->num_rows);
    txs_record_put_numbers(record, "times", taxa->times, taxa->num_rows);
    txs_record_put_numbers(record, "slopes", taxa->slopes, taxa->num_taxa);
    txs_record_lend_array(record, "values", "d", taxa->values,
                          taxa->num_rows * taxa->num_taxa * sizeof(double));
    return txs_record_finish(record);
}

txs_adjusted_taxa *txs_adjusted_taxa_decode(GBytes *bytes, size_t num_subjects, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, "adjusted taxa", LAYOUT_VERSION, error)) {
        return NULL;
    }
    g_autoptr(txs_adjusted_taxa) taxa = g_new0(txs_adjusted_taxa, 1);
    taxa->relation = (txs_relation)txs_reader_choice(&reader, "relation", txs_relation_names);
    taxa->num_rows = txs_reader_size(&reader, "num_rows");
    taxa->num_taxa = txs_reader_size(&reader, "num_taxa");
    taxa->subjects = txs_reader_sizes(&reader, "subjects", taxa->num_rows);
    taxa->times = txs_reader_numbers(&reader, "times", taxa->num_rows);
    taxa->slopes = txs_reader_numbers(&reader, "slopes", taxa->num_taxa);
    taxa->values = txs_reader_numbers(&reader, "values", taxa->num_rows * taxa->num_taxa);
    for (size_t i = 0; i < taxa->num_rows && !reader.damaged; i++) {
        reader.damaged = taxa->subjects[i] >= num_subjects;
    }
    return txs_reader_check(&reader, error) ? g_steal_pointer(&taxa) : NULL;
}
