/* The host job: whether the intervention moved each host measurement, and which taxa go with it. A
 * task is a batch of measurements. */
#include "api/analysis/outcome_result.h"
#include "api/analysis/select_result.h"
#include "api/host/entry.h"
#include "api/host/host_methods.h"
#include "api/host/host_notices.h"
#include "api/host/host_result.h"
#include "core/base/numeric.h"
#include "core/host/nuisance_terms.h"
#include "core/select/multiplicity.h"

#include <math.h>

enum {
    MEASUREMENTS_PER_TASK = 64,
    MOST_PAIRS = 100000000,
    VALUES_PER_TIME = 24, /* an effect, and the arms' medians */
    VALUES_PER_PAIR = 10,
};

/* A design reports no more times than about the most visits of a subject or, where others are
 * measured each time, than there are days. */
static double estimate_times(const txs_select_spec *select)
{
    const txs_measurements *table = select->setup.study->measurements;
    size_t most = 0;
    for (size_t row = 0, own = 0; row < table->num_rows; row++) {
        own = row > 0 && table->subjects[row] == table->subjects[row - 1] ? own + 1 : 1;
        most = MAX(most, own);
    }
    return (double)MAX(most, txs_times_estimate(&select->question, &select->setup));
}

static bool estimate_cost(const txs_select_spec *select, size_t count, txs_cost *cost,
                          GError **error)
{
    const double operations_per_value = 5e5; /* of a measurement, for its covariance and guards */
    const double copies_of_state = 4;
    const double bytes_per_number_as_text = 40;
    const txs_study *study = select->setup.study;
    txs_shape shape = txs_setup_shape(&select->setup);
    double measurements = (double)count;
    double pairs = measurements * (double)shape.taxa;
    if (pairs > MOST_PAIRS) {
        return txs_fail(
            error, TXS_ERROR_LIMIT,
            "%zu measurements and up to %zu taxa make %.0f pairs, and the limit is %d. "
            "Name fewer measurements, or take a higher least prevalence or a broader rank.",
            count, shape.taxa, pairs, MOST_PAIRS);
    }
    *cost = txs_analysis_cost(&select->setup, shape, 0, 0);
    txs_shape related = shape;
    related.further_terms += txs_most_nuisance_terms(shape.rows, shape.interventions);
    txs_shape measured = shape;
    measured.taxa = 1;
    measured.rows = study->measurements->num_rows;
    double rows = (double)shape.rows;
    double visits = (double)measured.rows;
    double terms = txs_shape_terms(measured);
    double numbers = VALUES_PER_TIME * estimate_times(select) * measurements;
    double listed = measurements * (double)txs_most_listed(count, shape.taxa);
    /* The taxa may be adjusted both within subjects and between them. */
    double state =
        sizeof(double) * (2 * rows * (double)shape.taxa + measurements * (rows + visits)) +
        bytes_per_number_as_text * numbers + sizeof(txs_host_pair) * listed;
    cost->bytes += copies_of_state * state + txs_design_bytes(related) +
                   3 * txs_design_bytes(measured) + txs_names_bytes(study, (double)shape.taxa, 1);
    cost->operations += measurements * visits * (operations_per_value + 40 * terms * terms) +
                        pairs * (50 * rows + 1e4);
    listed = MIN(listed, pairs * txs_listed_p(pairs));
    return txs_long_lists_check(numbers + VALUES_PER_PAIR * listed,
                                "Name fewer measurements, or ask for fewer times.", cost, error);
}

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    g_auto(txs_select_spec) select;
    txs_select_spec_check(&select, spec, host, error);
    g_autoptr(GArray) asked =
        select.setup.study != NULL ? txs_measurements_asked(spec, select.setup.study, error) : NULL;
    return asked != NULL && estimate_cost(&select, asked->len, cost, error);
}

static size_t count_tasks(const txs_host_plan *plan)
{
    return (plan->asked->len + MEASUREMENTS_PER_TASK - 1) / MEASUREMENTS_PER_TASK;
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control,
                       size_t *num_tasks, GError **error)
{
    txs_host_plan *plan = txs_host_plan_new(spec, host, control, error);
    *num_tasks = plan != NULL ? count_tasks(plan) : 0;
    return plan;
}

static void free_plan(void *plan)
{
    txs_host_plan_free(plan);
}

/* Measurements that share a design. */
typedef struct {
    const txs_host_plan *plan;
    const txs_asked_measurement *asked;
    const txs_measured_design *design;
    txs_control control;
    txs_host_findings *found; /* [measurement] */
} batch;

static bool run_measurement(void *data, size_t k, GError **error)
{
    const batch *work = data;
    txs_host_entry *entry = txs_host_entry_new(work->plan, &work->asked[k], work->design,
                                               work->found[k].pairs, work->control, error);
    if (entry != NULL) {
        g_ptr_array_add(work->found[k].entries, entry);
    }
    return entry != NULL;
}

static bool run_batch(batch work, size_t count, txs_control control, GError **error)
{
    g_autoptr(txs_measured_design) own = NULL;
    g_autofree char *nobody_measured = NULL;
    if (work.asked->pattern > 0) {
        work.design = own = txs_measured_design_new(
            &work.plan->measured, work.asked->column->values, work.control, error);
    }
    return (*error == NULL || txs_take_refusal(error, &nobody_measured)) &&
           txs_parallel_for(control, count, run_measurement, &work, error);
}

static GBytes *run_task(const void *data, size_t index, txs_control control, GError **error)
{
    const txs_host_plan *plan = data;
    const txs_asked_measurement *asked =
        &g_array_index(plan->asked, txs_asked_measurement, index * MEASUREMENTS_PER_TASK);
    size_t count = MIN(MEASUREMENTS_PER_TASK, plan->asked->len - index * MEASUREMENTS_PER_TASK);
    txs_host_findings found[MEASUREMENTS_PER_TASK];
    for (size_t k = 0; k < count; k++) {
        found[k] = txs_host_findings_new();
    }
    for (size_t first = 0, end = 0; first < count && *error == NULL; first = end) {
        while (end < count && asked[end].pattern == asked[first].pattern) {
            end++;
        }
        batch work = {plan, asked + first, plan->shared, txs_control_part(control, 0),
                      found + first};
        run_batch(work, end - first,
                  txs_control_part(control, (double)(end - first) / (double)count), error);
    }
    g_auto(txs_host_findings) all = txs_host_findings_new();
    for (size_t k = 0; k < count; k++) {
        g_ptr_array_extend_and_steal(all.entries, g_steal_pointer(&found[k].entries));
        g_array_append_vals(all.pairs, found[k].pairs->data, found[k].pairs->len);
        txs_host_findings_clear(&found[k]);
    }
    return *error == NULL ? txs_host_findings_encode(&all) : NULL;
}

static int by_place(const void *left, const void *right)
{
    size_t one = (*(const txs_host_entry *const *)left)->place;
    size_t other = (*(const txs_host_entry *const *)right)->place;
    return (one > other) - (one < other);
}

/* The pairs that are not listed count as having a p-value of 1. */
static size_t rank_pairs(txs_host_findings *findings)
{
    size_t tested = 0;
    for (size_t k = 0; k < findings->entries->len; k++) {
        tested += ((const txs_host_entry *)findings->entries->pdata[k])->num_pairs;
    }
    size_t listed = findings->pairs->len;
    g_array_sort(findings->pairs, txs_compare_pairs);
    txs_host_pair *pairs = (txs_host_pair *)findings->pairs->data;
    g_autofree double *values = txs_zeros(2 * listed);
    for (size_t k = 0; k < listed; k++) {
        values[k] = pairs[k].p * ((double)tested / (double)listed);
    }
    txs_q_values(values, listed, values + listed);
    for (size_t k = 0; k < listed; k++) {
        pairs[k].q = values[listed + k];
    }
    return tested;
}

static void keep_visits(txs_host_state *state, const txs_host_plan *plan)
{
    const txs_design *design = plan->shared->design;
    const txs_recipe *recipe = plan->analysis->design->recipe;
    state->taxa = g_strdupv(recipe->taxa);
    state->labels = g_strdupv(recipe->labels);
    state->subjects = g_strdupv(design->study->subjects);
    state->arms = g_strdupv(plan->arms);
    state->num_visits = txs_design_num_rows(design);
    state->visit_subjects = g_new(size_t, state->num_visits);
    state->times = txs_zeros(state->num_visits);
    state->since = g_memdup2(plan->since, state->num_visits * sizeof(double));
    for (size_t i = 0; i < state->num_visits; i++) {
        state->visit_subjects[i] = design->study->sample_subjects[design->rows[i].sample];
        state->times[i] = design->study->sample_times[design->rows[i].sample];
    }
    for (size_t r = 0; r < TXS_NUM_RELATIONS; r++) {
        state->adjusted[r] =
            plan->adjusted[r] != NULL ? txs_adjusted_taxa_encode(plan->adjusted[r]) : NULL;
    }
}

static json_t *question_json(const txs_host_plan *plan)
{
    const txs_design *taxa = plan->analysis->design;
    const txs_design *design = plan->shared->design;
    json_t *result = txs_result_new(taxa->study, taxa->recipe, plan->notices);
    json_object_update_new(
        result, json_pack("{s:o, s:o, s:o, s:o, s:b}", "treated",
                          txs_scenario_json(design, TXS_TREATED), "control",
                          txs_scenario_json(design, TXS_CONTROL), "times", txs_times_json(design),
                          "start", txs_json_number(design->start), "once", plan->measured.once));
    return result;
}

static bool merge(void *data, GBytes *const *task_outputs, txs_control control, txs_output *output,
                  GError **error)
{
    txs_host_plan *plan = data;
    g_autoptr(txs_host_state) state = txs_host_state_new();
    txs_host_findings *findings = &state->findings;
    for (size_t task = 0; task < count_tasks(plan); task++) {
        if (!txs_control_check(control, error) ||
            !txs_host_findings_decode(findings, task_outputs[task], error)) {
            return false;
        }
    }
    g_ptr_array_sort(findings->entries, by_place);
    keep_visits(state, plan);
    if (findings->entries->len != plan->asked->len || !txs_host_state_is_whole(state)) {
        return txs_fail(error, TXS_ERROR_CORRUPT, "A task's output is damaged.");
    }
    size_t tested = rank_pairs(findings);
    if (findings->pairs->len < tested) {
        txs_note(
            plan->notices, "pairs_unlisted",
            "Of %zu pairs, only those with a p-value up to %.2g are listed, and at most %zu for "
            "a measurement. The q-values allow for all. Name fewer measurements to see more.",
            tested, txs_listed_p((double)plan->tested->len * plan->asked->len),
            txs_most_listed(plan->asked->len, plan->tested->len));
    }
    output->result = question_json(plan);
    if (!txs_host_gather_notices(findings->entries, json_object_get(output->result, "notices"),
                                 error)) {
        return false;
    }
    state->methods = txs_host_methods(plan, findings->entries);
    output->state = txs_host_state_encode(state);
    txs_host_view view = {.fdr = plan->select.fdr, .confidence = TXS_DEFAULT_CONFIDENCE};
    return txs_host_result_write(output, state, view, error);
}

static void write_outcome(const txs_output *output G_GNUC_UNUSED, json_t *outcome,
                          txs_writer *writer)
{
    static const char *const repeated[] = {"unit", "q", "selected", "causal"};
    const json_t *effects = json_object_get(outcome, "effects");
    for (size_t k = 0; k < json_array_size(effects) * G_N_ELEMENTS(repeated); k++) {
        const char *name = repeated[k % G_N_ELEMENTS(repeated)];
        json_object_set(json_array_get(effects, k / G_N_ELEMENTS(repeated)), name,
                        json_object_get(outcome, name));
    }
    txs_outcome_write_rows(outcome, writer);
}

static void write_association(const txs_output *output G_GNUC_UNUSED, json_t *row,
                              txs_writer *writer)
{
    txs_write_row(writer, json_incref(row));
}

static void table(const txs_output *output, const json_t *query, txs_writer *writer)
{
    const char *name = txs_json_get_text(query, "table");
    if (g_strcmp0(name, "associations") == 0) {
        txs_output_write_items(output, "associations", write_association, writer);
    } else if (name == NULL && json_object_get(query, "measurement") != NULL) {
        const char *detail = json_object_get(query, "taxon") != NULL ? "points" : "series";
        txs_write_rows(writer, json_object_get(output->result, detail));
    } else {
        txs_output_write_items(output, "outcomes", write_outcome, writer);
    }
}

static double asked_or_stored(const json_t *query, const json_t *result, const char *name)
{
    return txs_json_get_number(json_object_get(query, name) != NULL ? query : result, name);
}

static bool revise(txs_output *output, const json_t *query, txs_control control G_GNUC_UNUSED,
                   GError **error)
{
    txs_host_view view = {asked_or_stored(query, output->result, "fdr"),
                          asked_or_stored(query, output->result, "confidence"),
                          txs_json_get_text(query, "measurement"),
                          txs_json_get_text(query, "taxon")};
    if (json_object_get(query, "mirrors") != NULL) {
        return txs_add_fault(error, TXS_FIELD("mirrors"), "unknown_field",
                             "The result of a host job has no mirror statistics.");
    }
    if (view.measurement == NULL && view.taxon != NULL) {
        return txs_add_fault(error, TXS_FIELD("measurement"), "required",
                             "Name the measurement that the taxon is to be shown with.");
    }
    g_autoptr(txs_host_state) state = txs_host_state_decode(output->state, error);
    return state != NULL && txs_host_result_write(output, state, view, error);
}

static txs_support support(const txs_design_facts *facts, GError **error G_GNUC_UNUSED)
{
    const txs_measurements *measured = facts->study->measurements;
    if (measured == NULL || facts->selectable == NULL) {
        return txs_unsupported(measured == NULL ? "This takes a table of host measurements."
                                                : facts->obstacle);
    }
    return (txs_support){
        true, g_strdup_printf("%zu host measurement%s can be tested, and related to the taxa.",
                              measured->num_columns, measured->num_columns == 1 ? "" : "s")};
}

const txs_job_type txs_job_host = {
    .name = "host",
    .schema = "HostSpec",
    .check = check,
    .plan = make_plan,
    .run_task = run_task,
    .merge = merge,
    .free_plan = free_plan,
    .table = table,
    .tables = (const char *const[]){"effects", "associations", NULL},
    .long_lists = {"outcomes", "associations"},
    .revise = revise,
    .narrows = true,
    .support = support,
};
