/* The sensitivity job: one selection under many reasonable settings. A task is a variant. */
#include "api/analysis/select_spec.h"
#include "core/select/lists.h"

#include <math.h>
#include <string.h>

enum {
    MOST_VARIANTS = 200,
};
static const double robust_share = 0.8;

/* The settings that vary, and the parts of a select spec that hold them. */
static const struct {
    const char *name;
    const char *part;
} choices[] = {
    {"transform", "prepare"},
    {"min_prevalence", "prepare"},
    {"abundance_lags", "model"},
    {"intervention_lags", "model"},
};

typedef struct {
    txs_select_spec select;
    json_t *variants;
} sensitivity_plan;

static bool same_value(const json_t *left, const json_t *right)
{
    return json_is_number(left) ? json_number_value(left) == json_number_value(right)
                                : json_equal(left, right);
}

/* Alternatives that ask the same question: amounts are not swapped for shares. */
static json_t *usual_choices(const txs_setup *setup)
{
    const char *own = txs_transform_names[setup->prepare.transform];
    txs_scale scale = txs_study_effective_scale(setup->study);
    json_t *transforms = json_pack("[s]", own);
    if (scale == TXS_SCALE_COUNTS || scale == TXS_SCALE_RELATIVE) {
        bool is_default = setup->prepare.transform == TXS_TRANSFORM_SIZE_FACTOR_ASINH;
        json_array_append_new(transforms, json_string(is_default ? "clr" : "size_factor_asinh"));
    }
    double prevalence = setup->prepare.min_prevalence;
    json_t *prevalences = json_pack("[f, f, f]", prevalence / 2, prevalence,
                                    fmin(2 * prevalence, round(50 * (1 + prevalence)) / 100));
    if (prevalence < 0.01 || prevalence > 0.95) {
        json_decref(prevalences);
        prevalences = json_pack("[f, f]", prevalence, prevalence < 0.01 ? 0.2 : 0.5);
    }
    int p = (int)setup->model.lags.abundance;
    int q = (int)setup->model.lags.intervention;
    /* The curves alone have no lags. */
    bool lagged = setup->model.learner->adds_to_curves;
    return json_pack("{s:o, s:o, s:[i, o*], s:[i, o*]}", "transform", transforms, "min_prevalence",
                     prevalences, "abundance_lags", p, lagged ? json_integer(p == 1 ? 2 : 1) : NULL,
                     "intervention_lags", q, lagged ? json_integer(q == 2 ? 4 : 2) : NULL);
}

/* The spec's own settings, then every other combination. */
static json_t *list_variants(const json_t *spec)
{
    const json_t *vary = json_object_get(spec, "vary");
    json_t *own = json_object();
    size_t combinations = 1;
    for (size_t c = 0; c < G_N_ELEMENTS(choices); c++) {
        const json_t *part = json_object_get(spec, choices[c].part);
        json_object_set(own, choices[c].name, json_object_get(part, choices[c].name));
        combinations *= json_array_size(json_object_get(vary, choices[c].name));
    }
    json_t *variants = json_pack("[o]", own);
    for (size_t number = 0; number < combinations; number++) {
        g_autoptr(json_t) variant = json_object();
        bool is_own = true;
        size_t span = combinations;
        for (size_t c = 0; c < G_N_ELEMENTS(choices); c++) {
            const json_t *values = json_object_get(vary, choices[c].name);
            span /= json_array_size(values);
            json_t *value = json_array_get(values, number / span % json_array_size(values));
            json_object_set(variant, choices[c].name, value);
            is_own &= same_value(value, json_object_get(own, choices[c].name));
        }
        if (!is_own) {
            json_array_append(variants, variant);
        }
    }
    return variants;
}

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    g_auto(txs_select_spec) select;
    if (!txs_select_spec_check(&select, spec, host, error)) {
        return false;
    }
    txs_setup *setup = &select.setup;
    json_object_update_missing_new(json_object_get(spec, "vary"), usual_choices(setup));
    g_autoptr(json_t) variants = list_variants(spec);
    size_t count = json_array_size(variants);
    if (count > MOST_VARIANTS) {
        return txs_add_fault(error, TXS_FIELD("vary"), "out_of_range",
                             "vary has %zu combinations, and the limit is %d.", count,
                             MOST_VARIANTS);
    }
    /* Every variant is costed as the largest one. */
    for (size_t v = 0; v < count; v++) {
        const json_t *variant = json_array_get(variants, v);
        txs_lags *lags = &setup->model.lags;
        lags->abundance = MAX(lags->abundance, txs_json_get_size(variant, "abundance_lags"));
        lags->intervention =
            MAX(lags->intervention, txs_json_get_size(variant, "intervention_lags"));
        setup->prepare.min_prevalence =
            fmin(setup->prepare.min_prevalence, txs_json_get_number(variant, "min_prevalence"));
    }
    double effects = 0;
    *cost = txs_select_cost(&select, &effects);
    cost->operations *= (double)count;
    return txs_result_size_check(4 * (double)(count * txs_setup_shape(setup).taxa),
                                 "Ask for fewer variants or taxa.", cost, error);
}

static void free_plan(void *data)
{
    sensitivity_plan *plan = data;
    txs_select_spec_clear(&plan->select);
    json_decref(plan->variants);
    g_free(plan);
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control G_GNUC_UNUSED,
                       size_t *num_tasks, GError **error)
{
    sensitivity_plan *plan = g_new0(sensitivity_plan, 1);
    plan->variants = list_variants(spec);
    *num_tasks = json_array_size(plan->variants);
    if (!txs_select_spec_read(&plan->select, spec, host, error)) {
        g_clear_pointer(&plan, free_plan);
    }
    return plan;
}

/* The head of a select result, with `taxa` as rows of id, label and outcome. */
static json_t *select_variant(const txs_select_spec *select, const json_t *variant,
                              txs_control control, GError **error)
{
    txs_prepare_options prepare = select->setup.prepare;
    txs_model_options model = select->setup.model;
    prepare.transform =
        (txs_transform)txs_find_name(txs_transform_names, txs_json_get_text(variant, "transform"));
    prepare.min_prevalence = txs_json_get_number(variant, "min_prevalence");
    model.lags = (txs_lags){txs_json_get_size(variant, "abundance_lags"),
                            txs_json_get_size(variant, "intervention_lags")};
    txs_analysis_options options = txs_select_options(select);
    options.prepare = &prepare;
    options.model = &model;
    options.mirrors = false;
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    g_autoptr(txs_analysis) analysis = NULL;
    g_autoptr(txs_evidence) evidence = txs_select(options, control, notices, &analysis, error);
    g_auto(txs_lists) lists = {0};
    if (evidence == NULL ||
        !txs_lists_init(&lists, evidence, select->fdr, txs_control_part(control, 0), error)) {
        return NULL;
    }
    if (analysis->design->collapse.happened && prepare.transform == TXS_TRANSFORM_CLR &&
        select->setup.prepare.transform != TXS_TRANSFORM_CLR) {
        txs_fail(error, TXS_ERROR_INVALID,
                 "The community collapsed. Centred log-ratios then rise for a taxon that is lost "
                 "along with the rest, so they are no test of this selection.");
        return NULL;
    }
    json_t *taxa = json_array();
    for (size_t j = 0; j < evidence->num_taxa; j++) {
        const char *outcomes[] = {"down", "unselected", "up"};
        json_array_append_new(taxa, json_pack("[s, s, s]", evidence->taxa[j], evidence->labels[j],
                                              outcomes[1 + lists.taxa[j].direction]));
    }
    json_t *head = txs_result_new(options.study, analysis->design->recipe, notices);
    txs_json_set_number(head, "start", analysis->design->start);
    json_object_update_new(
        head, json_pack("{s:o, s:o, s:n, s:o}", "claim", txs_claim_json(&evidence->claim), "times",
                        txs_times_json(analysis->design), "error", "taxa", taxa));
    return head;
}

/* Only the spec's own settings have to work. */
static GBytes *run_task(const void *data, size_t index, txs_control control, GError **error)
{
    const sensitivity_plan *plan = data;
    g_autoptr(json_t) output =
        select_variant(&plan->select, json_array_get(plan->variants, index), control, error);
    g_autofree char *reason = NULL;
    if (output == NULL && index > 0 && txs_take_refusal(error, &reason)) {
        output = json_pack("{s:s}", "error", reason);
    }
    return output != NULL ? txs_json_dump(output) : NULL;
}

/* Enters one variant's outcomes in `rows`, a map from taxon to its row. Returns those selected. */
static size_t enter_outcomes(json_t *rows, const json_t *taxa, size_t variant, size_t num_variants)
{
    size_t selected = 0;
    for (size_t j = 0; j < json_array_size(taxa); j++) {
        const json_t *entry = json_array_get(taxa, j);
        const char *id = json_string_value(json_array_get(entry, 0));
        if (json_object_get(rows, id) == NULL) {
            json_t *outcomes = json_array();
            for (size_t v = 0; v < num_variants; v++) {
                json_array_append_new(outcomes, json_null());
            }
            json_object_set_new(rows, id,
                                json_pack("{s:s, s:O, s:o}", "taxon", id, "label",
                                          json_array_get(entry, 1), "outcomes", outcomes));
        }
        json_t *outcome = json_array_get(entry, 2);
        json_array_set(json_object_get(json_object_get(rows, id), "outcomes"), variant, outcome);
        selected += strcmp(json_string_value(outcome), "unselected") != 0;
    }
    return selected;
}

static void count_survivals(json_t *row)
{
    const json_t *outcomes = json_object_get(row, "outcomes");
    size_t tested = 0;
    size_t up = 0;
    size_t down = 0;
    for (size_t v = 0; v < json_array_size(outcomes); v++) {
        const char *outcome = json_string_value(json_array_get(outcomes, v));
        tested += outcome != NULL;
        up += g_strcmp0(outcome, "up") == 0;
        down += g_strcmp0(outcome, "down") == 0;
    }
    const char *first = json_string_value(json_array_get(outcomes, 0));
    bool selected = first != NULL && strcmp(first, "unselected") != 0;
    bool rises = selected ? strcmp(first, "up") == 0 : up >= down;
    size_t survived = rises ? up : down;
    const char *direction = rises ? "up" : "down";
    json_object_update_new(
        row, json_pack("{s:b, s:s?, s:o, s:o, s:f}", "selected", selected, "direction",
                       survived > 0 ? direction : NULL, "tested", txs_json_size(tested), "survived",
                       txs_json_size(survived), "share", (double)survived / (double)tested));
}

static int by_share(const void *left, const void *right)
{
    const json_t *first = *(json_t *const *)left;
    const json_t *second = *(json_t *const *)right;
    double gap = txs_json_get_number(second, "share") - txs_json_get_number(first, "share");
    return gap != 0 ? (gap > 0) - (gap < 0)
                    : txs_compare_names(txs_json_get_text(first, "taxon"),
                                        txs_json_get_text(second, "taxon"));
}

static void write_taxa(json_t *result, json_t *rows, size_t num_run)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    size_t selected = 0;
    size_t robust = 0;
    for (void *i = json_object_iter(rows); i != NULL; i = json_object_iter_next(rows, i)) {
        json_t *row = json_object_iter_value(i);
        count_survivals(row);
        g_ptr_array_add(order, row);
        if (json_is_true(json_object_get(row, "selected"))) {
            selected++;
            robust += txs_json_get_number(row, "share") >= robust_share;
        }
    }
    g_ptr_array_sort(order, by_share);
    json_t *taxa = json_array();
    for (size_t j = 0; j < order->len; j++) {
        json_array_append(taxa, order->pdata[j]);
    }
    g_autofree char *summary =
        selected > 0 ? g_strdup_printf("Of the taxa selected with the given settings, %zu of %zu "
                                       "held in at least %.0f%% of the %zu variants.",
                                       robust, selected, 100 * robust_share, num_run)
                     : g_strdup("No taxon is selected with the given settings. Those that only "
                                "other variants select have no error control.");
    json_object_set_new(result, "summary", json_string(summary));
    json_object_set_new(result, "taxa", taxa);
}

static bool merge(void *data, GBytes *const *task_outputs, txs_control control, txs_output *output,
                  GError **error)
{
    const sensitivity_plan *plan = data;
    size_t count = json_array_size(plan->variants);
    g_autoptr(json_t) variants = json_deep_copy(plan->variants);
    g_autoptr(json_t) rows = json_object();
    size_t num_run = 0;
    for (size_t v = 0; v < count; v++) {
        g_autoptr(json_t) run =
            txs_control_check(control, error) ? txs_json_parse(task_outputs[v], error) : NULL;
        if (run == NULL) {
            return false;
        }
        const json_t *taxa = json_object_get(run, "taxa");
        size_t selected = enter_outcomes(rows, taxa, v, count);
        num_run += json_array_size(taxa) > 0;
        json_object_update_new(json_array_get(variants, v),
                               json_pack("{s:o, s:o, s:O}", "num_taxa",
                                         txs_json_size(json_array_size(taxa)), "num_selected",
                                         txs_json_size(selected), "error",
                                         json_object_get(run, "error")));
        if (json_object_get(run, "scale") != NULL) {
            json_object_set(json_array_get(variants, v), "transform",
                            json_object_get(run, "scale"));
        }
        if (v == 0) {
            output->result = g_steal_pointer(&run);
        }
    }
    json_object_del(output->result, "error");
    json_object_set(output->result, "variants", variants);
    write_taxa(output->result, rows, num_run);
    return true;
}

static void table(const txs_output *output, const json_t *query G_GNUC_UNUSED, txs_writer *writer)
{
    const json_t *taxa = json_object_get(output->result, "taxa");
    for (size_t j = 0; j < json_array_size(taxa); j++) {
        json_t *row = json_copy(json_array_get(taxa, j));
        json_object_del(row, "outcomes");
        txs_write_row(writer, row);
    }
}

static txs_support support(const txs_design_facts *facts, GError **error G_GNUC_UNUSED)
{
    return facts->selectable == NULL
               ? txs_unsupported(facts->obstacle)
               : txs_supported("A selection can be repeated under other settings.");
}

const txs_job_type txs_job_sensitivity = {
    .name = "sensitivity",
    .schema = "SensitivitySpec",
    .check = check,
    .plan = make_plan,
    .run_task = run_task,
    .merge = merge,
    .free_plan = free_plan,
    .table = table,
    .support = support,
};
