/* The community job: a selection's question, asked of the community as a whole. */
#include "api/analysis/outcome_result.h"
#include "api/analysis/select_spec.h"
#include "api/community/result.h"

enum {
    VALUES_PER_SAMPLE = 13
};

typedef struct {
    txs_select_spec select;
    GPtrArray *notices;
    txs_community_plan *community;
} job_plan;

static const txs_distance *distance_of(const json_t *spec)
{
    return txs_distance_find(txs_json_get_text(spec, "distance"));
}

static bool check_study(const json_t *spec, const txs_study *study, GError **error)
{
    if (study->scale == TXS_SCALE_TRANSFORMED) {
        return txs_add_fault(error, TXS_FIELD("dataset"), "already_transformed",
                             "The dataset's values are already transformed, so they show no "
                             "diversity. Import the counts or shares.");
    }
    if (distance_of(spec)->on_tree && study->tree == NULL) {
        txs_add_fault(error, TXS_FIELD("distance"), "no_tree",
                      "The %s needs a tree, and the study has none. Import it again with one, or "
                      "choose another distance.",
                      distance_of(spec)->label);
        for (const txs_distance *other = txs_distances; other->name != NULL; other++) {
            if (!other->on_tree) {
                txs_recommend(txs_last_fault(*error), "distance",
                              g_variant_new_string(other->name));
            }
        }
    }
    return *error == NULL;
}

/* What the job needs beyond a selection. */
static void add_cost(const json_t *spec, const txs_select_spec *select, txs_cost *cost)
{
    const double per_entry = 5000;     /* thinning, logs and diversity */
    const double per_shared = 4;       /* of an entry with another sample */
    const double per_arranged = 1500;  /* a unit in an arrangement, over a visit's tests */
    const double branches_per_tip = 4; /* that a sample's taxon brings along */
    const double bytes_per_entry = sizeof(uint32_t) + sizeof(double);
    const txs_study *study = select->setup.study;
    bool on_tree = distance_of(spec)->on_tree;
    double samples = (double)study->num_samples;
    double entries = (double)study->abundance.starts[study->num_samples];
    double width = (double)(on_tree ? study->tree->num_nodes : study->num_taxa);
    double point = MIN((on_tree ? branches_per_tip : 1) * entries / samples, width);
    double visits = (double)txs_times_estimate(&select->question, &select->setup) + 1;
    double subjects = (double)study->num_subjects;
    double units = MIN(subjects, 2 * TXS_MOST_PER_SIDE);
    /* A subject may serve as a control at several of its visits. */
    double compared = MIN(MIN(samples, 4 * subjects), 2 * TXS_MOST_PER_SIDE);
    double landmarks = MIN(samples, TXS_MOST_LANDMARKS);
    double permutations = txs_json_get_number(spec, "permutations");
    cost->bytes +=
        bytes_per_entry * (2 * entries + point * MAX(compared, 2 * landmarks)) +
        permutations * (2 * subjects + units) +
        sizeof(double) * (32 * width + compared * compared + 2 * units * units +
                          units * (double)study->num_taxa + 2 * permutations * (visits + 8));
    cost->operations += per_entry * entries + per_shared * point * samples * (landmarks + units) +
                        visits * units * permutations * (per_arranged + 4 * units);
}

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    g_auto(txs_select_spec) select;
    if (!txs_select_spec_check(&select, spec, host, error) ||
        !check_study(spec, select.setup.study, error)) {
        return false;
    }
    double effects = 0;
    *cost = txs_select_cost(&select, &effects);
    add_cost(spec, &select, cost);
    return txs_result_size_check(VALUES_PER_SAMPLE * (double)select.setup.study->num_samples,
                                 "Ask for fewer subjects.", cost, error);
}

static void free_plan(void *data)
{
    job_plan *plan = data;
    g_clear_pointer(&plan->community, txs_community_plan_free);
    txs_select_spec_clear(&plan->select);
    g_ptr_array_unref(plan->notices);
    g_free(plan);
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control,
                       size_t *num_tasks, GError **error)
{
    job_plan *plan = g_new0(job_plan, 1);
    plan->notices = txs_diagnostics_new();
    if (txs_select_spec_read(&plan->select, spec, host, error)) {
        plan->community = txs_community_plan_new(
            txs_select_options(&plan->select), distance_of(spec),
            txs_json_get_size(spec, "permutations"), control, plan->notices, error);
    }
    if (plan->community == NULL) {
        free_plan(plan);
        return NULL;
    }
    *num_tasks = txs_community_num_tasks(plan->community);
    return plan;
}

static GBytes *run_task(const void *data, size_t index, txs_control control, GError **error)
{
    const job_plan *plan = data;
    return txs_community_run_task(plan->community, index, control, error);
}

static bool merge(void *data, GBytes *const *task_outputs, txs_control control, txs_output *output,
                  GError **error)
{
    const job_plan *plan = data;
    g_autoptr(txs_community) community =
        txs_community_new(plan->community, task_outputs, control, plan->notices, error);
    output->result = community != NULL ? txs_community_result(community, plan->notices) : NULL;
    return community != NULL;
}

static void write_samples(const json_t *samples, txs_writer *writer)
{
    for (size_t i = 0; i < json_array_size(samples) && txs_writer_ok(writer); i++) {
        json_t *row = json_copy(json_array_get(samples, i));
        json_object_set(row, "axis_1", json_array_get(json_object_get(row, "axes"), 0));
        json_object_set(row, "axis_2", json_array_get(json_object_get(row, "axes"), 1));
        json_object_del(row, "axes");
        txs_write_row(writer, row);
    }
}

static void table(const txs_output *output, const json_t *query, txs_writer *writer)
{
    if (g_strcmp0(txs_json_get_text(query, "table"), "samples") == 0) {
        write_samples(json_object_get(output->result, "samples"), writer);
        return;
    }
    if (g_strcmp0(txs_json_get_text(query, "table"), "separation") == 0) {
        txs_write_rows(writer, json_object_get(output->result, "separation"));
        return;
    }
    const json_t *outcomes = json_object_get(output->result, "outcomes");
    for (size_t m = 0; m < json_array_size(outcomes); m++) {
        txs_outcome_write_rows(json_array_get(outcomes, m), writer);
    }
}

static bool revise(txs_output *output, const json_t *query, txs_control control G_GNUC_UNUSED,
                   GError **error)
{
    if (json_object_get(query, "fdr") != NULL || json_object_get(query, "mirrors") != NULL) {
        return txs_add_fault(error, (txs_place){0}, "unknown_field",
                             "The result of a community job takes format, table and confidence.");
    }
    txs_community_result_bound(output->result, txs_json_get_number(query, "confidence"));
    return true;
}

static txs_support support(const txs_design_facts *facts, GError **error G_GNUC_UNUSED)
{
    if (facts->study->scale == TXS_SCALE_TRANSFORMED) {
        return txs_unsupported("Transformed values show no diversity.");
    }
    if (facts->selectable == NULL) {
        return txs_unsupported(facts->obstacle);
    }
    return (txs_support){true,
                         g_strconcat("The community's response, its diversity and its separation "
                                     "at each visit can be tested",
                                     facts->study->tree != NULL
                                         ? ", with UniFrac and Faith's diversity too."
                                         : ". UniFrac and Faith's diversity would take a tree.",
                                     NULL)};
}

const txs_job_type txs_job_community = {
    .name = "community",
    .schema = "CommunitySpec",
    .check = check,
    .plan = make_plan,
    .run_task = run_task,
    .merge = merge,
    .free_plan = free_plan,
    .table = table,
    .tables = (const char *const[]){"effects", "samples", "separation", NULL},
    .revise = revise,
    .support = support,
};
