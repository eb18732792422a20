#include "core/study/outcome.h"

#include "core/base/numeric.h"
#include "core/study/transform.h"

#include <math.h>
#include <string.h>

enum {
    AMPLE_SAMPLES = 64
};

static double usual_smallest(const txs_panel *panel)
{
    double least[AMPLE_SAMPLES];
    size_t count = 0;
    for (size_t k = 0; k < AMPLE_SAMPLES && panel->num_series > 0; k++) {
        const txs_series *series = &panel->series[k * panel->num_series / AMPLE_SAMPLES];
        const double *values = series->abundance + k % series->num_visits * panel->num_taxa;
        least[count] = INFINITY;
        for (size_t j = 0; j < panel->num_taxa; j++) {
            least[count] = values[j] > 0 ? MIN(least[count], values[j]) : least[count];
        }
        count += isfinite(least[count]) ? 1U : 0U;
    }
    return sinh(txs_quantile(least, count, 0.5));
}

static bool fill_abundance(txs_outcome *outcome, txs_prepared prepared,
                           txs_control control G_GNUC_UNUSED, GPtrArray *notices G_GNUC_UNUSED,
                           GError **error G_GNUC_UNUSED)
{
    const txs_panel *panel = prepared.panel;
    outcome->recipe = prepared.recipe;
    if (txs_transform_is_logarithmic(prepared.recipe->transform) && isfinite(panel->floor)) {
        outcome->smallest = usual_smallest(panel);
    }
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        for (size_t v = 0; v < own->num_visits; v++) {
            outcome->values[own->samples[v]] = own->abundance + v * panel->num_taxa;
        }
    }
    return true;
}

typedef struct {
    txs_outcome *outcome;
    txs_prepared prepared;
    txs_recipe recipe;
    const uint32_t *columns;
    const bool *deep; /* [sample] */
} detecting;

static bool detect_series(void *data, size_t index, GError **error G_GNUC_UNUSED)
{
    const detecting *work = data;
    const txs_study *study = work->prepared.study;
    const txs_series *series = &work->prepared.panel->series[index];
    size_t taxa = work->outcome->num_columns;
    g_auto(txs_sample_reader) reader;
    txs_sample_reader_init(&reader, study, &work->recipe, work->columns, taxa);
    for (size_t v = 0; v < series->num_visits; v++) {
        size_t last = series->samples[v];
        double *row = work->outcome->storage + last * taxa;
        double count = 0;
        for (size_t i = txs_first_of_visit(study, last); i <= last; i++) {
            if (work->deep[i]) {
                txs_sample_reader_load(&reader, i);
                double least = work->outcome->detection.least_share * reader.total;
                count++;
                for (size_t j = 0; j < taxa; j++) {
                    row[j] += ((reader.amounts[j] > least) - row[j]) / count;
                }
                work->outcome->values[last] = row;
            }
        }
    }
    return true;
}

static bool fill_presence(txs_outcome *outcome, txs_prepared prepared, txs_control control,
                          GPtrArray *notices, GError **error)
{
    const txs_study *study = prepared.study;
    g_autofree uint32_t *columns = txs_recipe_columns(prepared.recipe, study, error);
    if (columns == NULL) {
        return false;
    }
    outcome->detection = txs_even_detection(study, prepared.options, notices);
    outcome->storage = txs_zeros(study->num_samples * outcome->num_columns);
    g_autofree bool *deep = txs_deep_samples(study, prepared.options, outcome->detection, notices);
    detecting work = {outcome, prepared, txs_detecting_recipe(outcome, prepared.recipe), columns,
                      deep};
    return txs_parallel_for(control, prepared.panel->num_series, detect_series, &work, error);
}

const txs_outcome_kind txs_outcome_abundance = {
    .name = "abundance", .label = "Abundance", .fill = fill_abundance};

static const txs_outcome_kind presence = {.name = "presence",
                                          .label = "Presence",
                                          .unit = "presence",
                                          .qualifier = ", in how often they were detected",
                                          .binary = true,
                                          .fill = fill_presence};

const txs_outcome_kind *txs_outcome_kind_find(const char *name)
{
    static const txs_outcome_kind *const kinds[] = {&txs_outcome_abundance, &presence};
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        if (g_strcmp0(kinds[k]->name, name) == 0) {
            return kinds[k];
        }
    }
    return NULL;
}

static txs_outcome *outcome_new(const txs_outcome_kind *kind, size_t columns, size_t samples)
{
    txs_outcome *outcome = g_new(txs_outcome, 1);
    *outcome = (txs_outcome){.kind = kind,
                             .num_columns = columns,
                             .smallest = NAN,
                             .values = g_new0(const double *, samples)};
    return outcome;
}

txs_outcome *txs_outcome_of_taxa(const txs_outcome_kind *kind, txs_prepared prepared,
                                 txs_control control, GPtrArray *notices, GError **error)
{
    g_autoptr(txs_outcome) outcome =
        outcome_new(kind, prepared.recipe->num_taxa, prepared.study->num_samples);
    outcome->ids = prepared.recipe->taxa;
    outcome->labels = prepared.recipe->labels;
    return kind->fill(outcome, prepared, control, notices, error) ? g_steal_pointer(&outcome)
                                                                  : NULL;
}

txs_outcome *txs_outcome_of_measure(const txs_outcome_kind *kind, txs_prepared prepared,
                                    const double *values)
{
    const txs_panel *panel = prepared.panel;
    txs_outcome *outcome = outcome_new(kind, 1, prepared.study->num_samples);
    outcome->storage = txs_zeros(prepared.study->num_samples);
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        for (size_t v = 0; v < own->num_visits; v++) {
            size_t last = own->samples[v];
            double count = 0;
            for (size_t i = txs_first_of_visit(prepared.study, last); i <= last; i++) {
                if (!isnan(values[i])) {
                    outcome->storage[last] += (values[i] - outcome->storage[last]) / ++count;
                    outcome->values[last] = &outcome->storage[last];
                }
            }
        }
    }
    return outcome;
}

void txs_outcome_free(txs_outcome *outcome)
{
    g_free(outcome->values);
    g_free(outcome->storage);
    g_free(outcome->terms);
    g_free(outcome);
}

txs_recipe txs_detecting_recipe(const txs_outcome *outcome, const txs_recipe *recipe)
{
    txs_recipe own = *recipe;
    own.thinned_depth = outcome->recipe != NULL ? own.thinned_depth : outcome->detection.depth;
    return own;
}
