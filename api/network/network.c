/* The network job: whose abundance precedes whose change. A task is a batch of targets. */
#include "api/analysis/scenario.h"
#include "api/network/result.h"
#include "core/base/record.h"
#include "core/network/support.h"
#include "core/study/taxon_groups.h"

#include <math.h>

enum {
    STATE_VERSION = 1,
    VALUES_PER_LINK = 10,
};

typedef struct {
    txs_setup setup; /* without a model */
    txs_network_options options;
    double fdr;
    GPtrArray *notices;
    txs_network *network;
} network_plan;

static void free_plan(void *data)
{
    network_plan *plan = data;
    g_clear_pointer(&plan->network, txs_network_free);
    txs_setup_clear(&plan->setup);
    g_ptr_array_unref(plan->notices);
    g_free(plan);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(network_plan, free_plan)

static network_plan *read_spec(const json_t *spec, const txs_host *host, GError **error)
{
    g_autoptr(network_plan) plan = g_new0(network_plan, 1);
    plan->notices = txs_diagnostics_new();
    txs_setup *setup = &plan->setup;
    setup->study = host->open_study(host->context, txs_json_get_text(spec, "dataset"), error);
    if (setup->study == NULL || !txs_courses_check(setup->study, error)) {
        return NULL;
    }
    txs_prepare_options_read(&setup->prepare, json_object_get(spec, "prepare"), setup->study,
                             error);
    txs_check_one_rank(setup->prepare.rank, "prepare.rank", error);
    setup->prepare.planned = txs_json_get_texts(spec, "taxa");
    plan->options = (txs_network_options){setup->study, &setup->prepare,
                                          txs_group_read(spec, setup->study, error),
                                          txs_json_get_size(spec, "taxa")};
    plan->fdr = txs_json_get_number(spec, "fdr");
    return *error == NULL ? g_steal_pointer(&plan) : NULL;
}

/* Also gives the most links that the result can list. */
static txs_cost estimate(const network_plan *plan, double *listed)
{
    const double operations_per_cell = 4e4;
    const double copies_of_cells = 18;
    const double copies_of_pairs = 24;
    /* Those of the design, which the links leave for sparse ones. */
    const double copies_of_terms = 2;
    const double copies_of_products = 6;
    const char *const *planned = plan->setup.prepare.planned;
    txs_shape shape = txs_setup_shape(&plan->setup);
    double linked = planned != NULL ? g_strv_length((char **)planned)
                                    : (double)MIN(plan->options.most_abundant, shape.taxa);
    double taxa = MAX(linked, (double)MIN(TXS_USUAL_LINKED_TAXA, shape.taxa));
    double rows = (double)shape.rows;
    double terms = txs_shape_terms(shape);
    *listed = MIN(linked * linked, TXS_MOST_LISTED_LINKS);
    return (txs_cost){
        .bytes =
            sizeof(double) * (rows * ((double)shape.taxa + copies_of_terms * terms) +
                              terms * (copies_of_products * terms + 2 * (double)shape.subjects)) +
            txs_courses_bytes(plan->setup.study) +
            sizeof(double) * taxa * (copies_of_cells * rows + copies_of_pairs * taxa) +
            txs_names_bytes(plan->setup.study, linked, 1 + 2 * *listed / MAX(linked, 1)),
        .operations = taxa * taxa * rows * (operations_per_cell + 20 * taxa)};
}

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    g_autoptr(network_plan) plan = read_spec(spec, host, error);
    g_autoptr(GPtrArray) findings = txs_diagnostics_new();
    if (plan == NULL) {
        return false;
    }
    if (!txs_review_loads(plan->setup.study, findings)) {
        return txs_obey_findings(findings, TXS_BLOCKS_SELECTION, NULL, error);
    }
    if (plan->setup.prepare.transform != TXS_TRANSFORM_ASINH) {
        txs_add_fault(
            error, TXS_FIELD("prepare.transform"), "invalid_value",
            "Links are found in the logs of absolute amounts. Choose no other transform.");
    }
    txs_group_check(spec, plan->setup.study, error);
    double listed = 0;
    *cost = estimate(plan, &listed);
    return *error == NULL &&
           txs_result_size_check(VALUES_PER_LINK * listed, "Ask for fewer taxa.", cost, error);
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control,
                       size_t *num_tasks, GError **error)
{
    g_autoptr(network_plan) plan = read_spec(spec, host, error);
    if (plan == NULL) {
        return NULL;
    }
    plan->network = txs_network_plan(plan->options, control, plan->notices, error);
    if (plan->network == NULL) {
        return NULL;
    }
    *num_tasks = txs_network_num_tasks(plan->network);
    return g_steal_pointer(&plan);
}

static GBytes *run_task(const void *data, size_t index, txs_control control, GError **error)
{
    const network_plan *plan = data;
    return txs_network_run_task(plan->network, index, control, error);
}

static bool merge(void *data, GBytes *const *task_outputs, txs_control control G_GNUC_UNUSED,
                  txs_output *output, GError **error)
{
    network_plan *plan = data;
    g_autoptr(GArray) links = txs_network_merge(plan->network, task_outputs, error);
    if (links == NULL) {
        return false;
    }
    g_autofree char *methods = txs_network_methods(plan->network);
    output->result = txs_network_result(plan->network, links, plan->notices);
    txs_network_select(output->result, methods, plan->fdr);
    GVariantDict *state = txs_record_new("network", STATE_VERSION);
    txs_record_put_text(state, "methods", methods);
    output->state = txs_record_finish(state);
    return true;
}

static void table(const txs_output *output, const json_t *query, txs_writer *writer)
{
    bool of_taxa = g_strcmp0(txs_json_get_text(query, "table"), "taxa") == 0;
    txs_write_rows(writer, json_object_get(output->result, of_taxa ? "taxa" : "links"));
}

static bool revise(txs_output *output, const json_t *query, txs_control control G_GNUC_UNUSED,
                   GError **error)
{
    if (json_object_get(query, "confidence") != NULL ||
        json_is_true(json_object_get(query, "mirrors"))) {
        return txs_add_fault(error, (txs_place){0}, "unknown_field",
                             "A network has no bounds and no mirror statistics. It takes fdr.");
    }
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, output->state, "network", STATE_VERSION, error)) {
        return false;
    }
    g_autofree char *methods = txs_reader_text(&reader, "methods");
    if (!txs_reader_check(&reader, error)) {
        return false;
    }
    txs_network_select(output->result, methods, txs_json_get_number(query, "fdr"));
    return true;
}

static txs_support support(const txs_design_facts *facts, GError **error)
{
    txs_network_options options = {facts->study, facts->options, facts->group,
                                   TXS_USUAL_LINKED_TAXA};
    g_autoptr(txs_link_support) links = txs_link_support_new(options, facts->control, NULL, error);
    if (links == NULL) {
        return (txs_support){0};
    }
    const txs_diagnostic *obstacle = txs_diagnostics_worst(links->findings, TXS_BLOCKS_SELECTION);
    const txs_diagnostic *doubt = txs_diagnostics_worst(links->findings, TXS_WARNING);
    return obstacle != NULL ? txs_unsupported(obstacle->message)
           : doubt != NULL
               ? txs_supported(doubt->message)
               : (txs_support){
                     true,
                     g_strdup_printf(
                         "Links between taxa can be looked for, in %zu close pairs of visits.",
                         links->num_close)};
}

const txs_job_type txs_job_network = {
    .name = "network",
    .schema = "NetworkSpec",
    .check = check,
    .plan = make_plan,
    .run_task = run_task,
    .merge = merge,
    .free_plan = free_plan,
    .table = table,
    .revise = revise,
    .support = support,
};
