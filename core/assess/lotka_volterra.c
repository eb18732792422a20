/* The generalized Lotka-Volterra regression: log x[t] - log x[t-1] = r + A x[t-1] + B w[t], from
 * each visit to the next.
 *
 * The model's scale stands for log x where it is logarithmic, and its asinh does otherwise. The
 * equations explode easily, so forecasts are held to the range seen in training. */
#include "core/assess/baselines.h"
#include "core/base/numeric.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    MOST_PARTNERS = 200,
};
static const double input_penalty = 0.5;

typedef struct {
    double lowest; /* of its log abundance */
    double highest;
    double centre; /* of its abundance, as a share of the highest */
    double spread;
    double limitation; /* the slope of its growth on its own standardised abundance */
} population;

typedef struct {
    txs_model base;
    size_t taxa;
    double unit; /* 0 if the scale is logarithmic */
    population *populations;
    size_t num_partners;
    size_t partners[MOST_PARTNERS];
    size_t terms;   /* the partners, the interventions and an intercept */
    double *slopes; /* [term][taxon] */
} lotka_volterra;

static double to_log(const lotka_volterra *model, double value)
{
    return model->unit > 0 ? asinh(value / model->unit) : value;
}

static double standardised(const lotka_volterra *model, size_t taxon, double value)
{
    const population *own = &model->populations[taxon];
    return (exp(fmin(to_log(model, value) - own->highest, 0)) - own->centre) / own->spread;
}

/* Of the change from `last`, at `from`, to the time `to`. */
static void write_terms(const lotka_volterra *model, const txs_panel *panel, const double *last,
                        const txs_courses *courses, double from, double to, double *terms)
{
    for (size_t k = 0; k < model->num_partners; k++) {
        *terms++ = standardised(model, model->partners[k], last[model->partners[k]]);
    }
    for (size_t d = 0; d < panel->num_interventions; d++) {
        const txs_input *input = &panel->inputs[d];
        g_autoptr(GArray) list = txs_course_list_splice(courses[d], to, (txs_courses){0});
        *terms++ = txs_dose_between(list, from, to, input->rest) / input->scale;
    }
    *terms = 1;
}

static void forecast(const txs_model *base, const txs_panel *panel,
                     const txs_forecast_request *request, double *values)
{
    const lotka_volterra *model = (const lotka_volterra *)base;
    g_autofree double *terms = g_new(double, model->terms);
    const double *last = txs_last_values(&request->path, model->taxa);
    double from = request->path.series->times[request->path.origin];
    for (size_t t = 0; t < request->num_times; t++) {
        double *out = values + t * model->taxa;
        write_terms(model, panel, last, request->courses, from, request->times[t], terms);
        txs_multiply(1, model->taxa, model->terms, TXS_PLAIN(terms, model->terms),
                     TXS_PLAIN(model->slopes, model->taxa), 0, out, model->taxa);
        for (size_t j = 0; j < model->taxa; j++) {
            const population *own = &model->populations[j];
            double next =
                to_log(model, last[j]) + out[j] + own->limitation * standardised(model, j, last[j]);
            next = CLAMP(next, own->lowest, own->highest);
            out[j] = model->unit > 0 ? model->unit * sinh(next) : next;
        }
        last = out;
        from = request->times[t];
    }
}

static void model_free(txs_model *base)
{
    lotka_volterra *model = (lotka_volterra *)base;
    g_free(model->populations);
    g_free(model->slopes);
    g_free(model);
}

static const txs_learner learner = {
    .name = "lotka_volterra", .forecast = forecast, .free = model_free};

static double linear_unit(const txs_design *design)
{
    const txs_panel *panel = design->panel;
    if (txs_transform_is_logarithmic(design->recipe->transform) || !isfinite(panel->floor)) {
        return 0;
    }
    double smallest = G_MAXDOUBLE;
    for (const txs_series *series = panel->series; series < panel->series + panel->num_series;
         series++) {
        for (size_t k = 0; k < series->num_visits * panel->num_taxa; k++) {
            smallest = series->abundance[k] > 0 ? fmin(smallest, series->abundance[k]) : smallest;
        }
    }
    return smallest;
}

static void measure_populations(lotka_volterra *model, const txs_panel *panel)
{
    size_t visits = txs_panel_num_rows(panel) + panel->num_series;
    g_autofree double *column = g_new0(double, visits);
    g_autofree double *means = g_new(double, model->taxa);
    for (size_t j = 0; j < model->taxa; j++) {
        size_t count = 0;
        for (size_t i = 0; i < panel->num_series; i++) {
            for (size_t v = 0; v < panel->series[i].num_visits; v++) {
                column[count++] = to_log(model, panel->series[i].abundance[v * model->taxa + j]);
            }
        }
        population *own = &model->populations[j];
        means[j] = txs_mean(column, visits);
        gsl_stats_minmax(&own->lowest, &own->highest, column, 1, visits);
        for (size_t k = 0; k < visits; k++) {
            column[k] = exp(column[k] - own->highest);
        }
        own->centre = txs_mean(column, visits);
        double squares = txs_dot(column, column, visits) - (double)visits * pow(own->centre, 2);
        own->spread =
            own->highest > own->lowest ? sqrt(fmax(squares / (double)(visits - 1), 1e-18)) : 1;
    }
    gsl_sort_largest_index(model->partners, model->num_partners, means, 1, model->taxa);
}

/* Writes the terms, the growth and the standardised own abundance of each training row. */
static void gather_rows(const lotka_volterra *model, const txs_design *design, double *terms,
                        double *growth, double *own)
{
    const txs_panel *panel = design->panel;
    for (const txs_series *series = panel->series; series < panel->series + panel->num_series;
         series++) {
        g_autofree txs_courses *courses =
            txs_subject_courses(design->dosings, panel->num_interventions, series->subject);
        for (size_t v = 1; v < series->num_visits; v++, terms += model->terms) {
            const double *last = series->abundance + (v - 1) * model->taxa;
            write_terms(model, panel, last, courses, series->times[v - 1], series->times[v], terms);
            for (size_t j = 0; j < model->taxa; j++) {
                *growth++ = to_log(model, last[model->taxa + j]) - to_log(model, last[j]);
                *own++ = standardised(model, j, last[j]);
            }
        }
    }
}

static void remove_limitation(lotka_volterra *model, size_t rows, double *growth, const double *own)
{
    size_t taxa = model->taxa;
    for (size_t j = 0; j < taxa; j++) {
        double product = 0;
        double square = 1;
        for (size_t k = j; k < rows * taxa; k += taxa) {
            product += own[k] * growth[k];
            square += own[k] * own[k];
        }
        model->populations[j].limitation = product / square;
        for (size_t k = j; k < rows * taxa; k += taxa) {
            growth[k] -= product / square * own[k];
        }
    }
}

txs_model *txs_lotka_volterra_fit(const txs_design *design, GError **error)
{
    const txs_panel *panel = design->panel;
    size_t taxa = panel->num_taxa;
    size_t rows = txs_panel_num_rows(panel);
    size_t partners = MIN(taxa, MOST_PARTNERS);
    size_t width = partners + panel->num_interventions + 1;
    lotka_volterra *model = g_new(lotka_volterra, 1);
    *model = (lotka_volterra){.base = {&learner},
                              .taxa = taxa,
                              .unit = linear_unit(design),
                              .populations = g_new(population, taxa),
                              .num_partners = partners,
                              .terms = width,
                              .slopes = g_new(double, (width * taxa))};
    g_autoptr(txs_model) owner = &model->base;
    measure_populations(model, panel);
    g_autofree double *terms = g_new(double, (rows * width));
    g_autofree double *growth = g_new0(double, (rows * taxa));
    g_autofree double *own = g_new0(double, (rows * taxa));
    gather_rows(model, design, terms, growth, own);
    remove_limitation(model, rows, growth, own);

    g_autofree double *inverse = g_new(double, (width * width));
    g_autofree double *products = g_new(double, (width * taxa));
    txs_operand transposed = TXS_TRANSPOSED(terms, width);
    txs_multiply(width, width, rows, transposed, TXS_PLAIN(terms, width), 0, inverse, width);
    txs_multiply(width, taxa, rows, transposed, TXS_PLAIN(growth, taxa), 0, products, taxa);
    for (size_t k = 0; k + 1 < width; k++) {
        inverse[k * width + k] += k < partners ? 10 * (double)partners : input_penalty;
    }
    if (!txs_invert_positive(inverse, width)) {
        txs_fail(error, TXS_ERROR_INVALID, "The interventions are too large to compute with.");
        return NULL;
    }
    txs_multiply(width, taxa, width, TXS_PLAIN(inverse, width), TXS_PLAIN(products, taxa), 0,
                 model->slopes, taxa);
    return g_steal_pointer(&owner);
}
